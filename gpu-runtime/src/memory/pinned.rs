//! Host memory that a device copies from and to directly.

use std::{
    fmt,
    ops::{Deref, DerefMut},
    ptr::NonNull,
};

use gpu_intrinsics::DeviceCopy;

use crate::{Device, Error, Result, backend::Memory};

/// A slice in page-locked host memory, from [`Device::pinned`].
///
/// A GPU copies it faster than ordinary memory, and only such copies overlap the host on CUDA. It is an
/// ordinary slice to the host and to other devices.
pub struct Pinned<T> {
    elements: NonNull<[T]>,
    _memory: Memory,
}

// SAFETY: it owns its elements, as a `Box<[T]>` does.
unsafe impl<T: Send> Send for Pinned<T> {}
// SAFETY: as above.
unsafe impl<T: Sync> Sync for Pinned<T> {}

impl Device {
    /// `len` copies of `value`, in host memory that this device reaches directly.
    pub fn pinned<T: DeviceCopy>(&self, value: T, len: usize) -> Result<Pinned<T>> {
        let no_room =
            || Error::OutOfMemory(format!("no room to pin {len} elements of {} bytes", size_of::<T>()));
        // The padding leaves room to align the start, and keeps the size from being 0.
        let bytes = len.checked_mul(size_of::<T>()).and_then(|bytes| bytes.checked_add(align_of::<T>()));
        let memory = self
            .backend()
            .pin(bytes.filter(|&bytes| bytes <= isize::MAX as usize).ok_or_else(no_room)?, false)?;
        let start = memory.start.handle.map_addr(|address| address.next_multiple_of(align_of::<T>()));
        let start = NonNull::new(start.cast::<T>()).ok_or_else(no_room)?;
        // SAFETY: each element is aligned, and within the allocation.
        (0..len).for_each(|index| unsafe { start.add(index).write(value) });
        Ok(Pinned { elements: NonNull::slice_from_raw_parts(start, len), _memory: memory })
    }
}

impl<T> Deref for Pinned<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        // SAFETY: the elements are initialised and owned, and devices only use them while they are borrowed.
        unsafe { self.elements.as_ref() }
    }
}

impl<T> DerefMut for Pinned<T> {
    fn deref_mut(&mut self) -> &mut [T] {
        // SAFETY: as above.
        unsafe { self.elements.as_mut() }
    }
}

impl<T> AsRef<[T]> for Pinned<T> {
    fn as_ref(&self) -> &[T] {
        self
    }
}

impl<T> AsMut<[T]> for Pinned<T> {
    fn as_mut(&mut self) -> &mut [T] {
        self
    }
}

impl<T: fmt::Debug> fmt::Debug for Pinned<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (**self).fmt(f)
    }
}
