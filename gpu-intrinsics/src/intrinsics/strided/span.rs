//! What a strided view does with its memory. Each function has one body for kernels and one for the host.

use std::ptr;

use gpu_macros::library;

use crate::{
    library::primitive::{len, part, recast},
    semantics::{Span, pointer_in},
};

macro_rules! spans {
    ($of:ident($($mutable:ident)?)) => {
        #[library]
        impl<'a, T> Span<&'a $($mutable)? [T]> {
            pub(super) fn $of(elements: &'a $($mutable)? [T]) -> Span<&'a $($mutable)? [T]> {
                recast(elements)
            }

            pub(super) unsafe fn onward(&self, start: usize) -> Span<&'a $($mutable)? [T]> {
                let whole: &[T] = recast(*self);
                recast(part(whole, start, len(whole) - start))
            }

            pub(super) unsafe fn for_reading(&self) -> Span<&'a [T]> {
                recast(*self)
            }

            pub(super) unsafe fn run(&self, start: usize, count: usize) -> &'a $($mutable)? [T] {
                let whole: &[T] = recast(*self);
                recast(part(whole, start, count))
            }
        }

        impl<'a, T> Span<&'a $($mutable)? [T]> {
            pub(super) fn $of(elements: &'a $($mutable)? [T]) -> Self {
                Self::holding(elements)
            }

            fn pointer(&self) -> *mut [T] {
                // SAFETY: a span is laid out as its reference.
                unsafe { pointer_in(self) }
            }

            /// A second span, from `start` on.
            ///
            /// # Safety
            /// Its view must have only elements of this one's, and borrow them as a reference would.
            pub(super) unsafe fn onward(&self, start: usize) -> Self {
                let (first, len) = (self.pointer().cast::<T>(), self.pointer().len());
                // SAFETY: the caller's.
                unsafe { Self::at(ptr::slice_from_raw_parts_mut(first.wrapping_add(start), len.saturating_sub(start))) }
            }

            /// # Safety
            /// As for `onward`.
            pub(super) unsafe fn for_reading(&self) -> Span<&'a [T]> {
                // SAFETY: the caller's.
                unsafe { Span::at(self.pointer()) }
            }

            /// # Safety
            /// These must be elements of the view, which stays borrowed for as long as they are.
            pub(super) unsafe fn run(&self, start: usize, count: usize) -> &'a $($mutable)? [T] {
                let first = if count == 0 { ptr::dangling_mut() } else { self.pointer().cast::<T>().wrapping_add(start) };
                // SAFETY: the caller's.
                unsafe { &$($mutable)? *ptr::slice_from_raw_parts_mut(first, count) }
            }
        }
    };
}

spans!(of());
spans!(of_mut(mut));
