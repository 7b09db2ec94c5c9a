//! The slices that are in neither global memory nor a variable.

use std::ops::{Deref, DerefMut};

/// A read-only slice in constant memory, which is fastest when all threads read the same element.
#[derive(Clone, Copy, Debug)]
#[repr(transparent)]
pub struct ConstantSlice<'a, T>(&'a [T]);

/// A slice in shared memory. The launch passes its length.
#[derive(Debug)]
#[repr(transparent)]
pub struct SharedSlice<'a, T>(&'a mut [T]);

impl<T> Deref for ConstantSlice<'_, T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        self.0
    }
}

impl<T> Deref for SharedSlice<'_, T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        self.0
    }
}

impl<T> DerefMut for SharedSlice<'_, T> {
    fn deref_mut(&mut self) -> &mut [T] {
        self.0
    }
}
