//! The parameters that are references, and the slices that are in neither global memory nor a variable.

use std::{
    mem::MaybeUninit,
    ops::{Deref, DerefMut},
    ptr,
};

use gpu_compiler::Passing;
use gpu_macros::inline_all;

use super::{Borrowed, DeviceCopy, Indirect, Machine, Place, PlaceType, Size, Val, lent, refer};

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

/// The memory from a strided view's first element on, which kernels hold as they do the reference `R`. It is none on the host,
/// as another view may have the elements in its gaps.
#[repr(transparent)]
pub struct Span<R>(MaybeUninit<R>);

impl<R: Copy> Clone for Span<R> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<R: Copy> Copy for Span<R> {}

impl<R> Span<R> {
    pub(crate) fn holding(reference: R) -> Self {
        Self(MaybeUninit::new(reference))
    }

    /// # Safety
    /// `R` must be a reference to a `[T]`.
    pub(crate) unsafe fn at<T>(pointer: *mut [T]) -> Self {
        // SAFETY: a reference and a raw pointer have one layout.
        unsafe { std::mem::transmute_copy(&pointer) }
    }
}

/// What a type needs to be held as a reference, for the sake of constants.
impl<R: Deref> Deref for Span<R> {
    type Target = R::Target;

    fn deref(&self) -> &R::Target {
        unreachable!("no constant can make a strided view")
    }
}

/// What a parameter can refer to.
///
/// # Safety
/// It must be held as one `Element`, or with a `RANK` of 1 as a slice of them.
#[doc(hidden)]
pub unsafe trait Lendable: PlaceType {
    type Element: DeviceCopy;
    const RANK: u8;

    fn as_elements(pointer: *mut Self) -> *mut [Self::Element];
    fn operand_len<M: Machine>(index: usize, m: &mut M) -> <Self::PlaceTypeSize as Size>::Len<M>;
}

/// What a parameter can refer to mutably.
///
/// # Safety
/// Any valid elements must make a valid value.
#[doc(hidden)]
pub unsafe trait Writable: Lendable {}

// SAFETY: it is its one element.
#[inline_all]
#[doc(hidden)]
unsafe impl<T: DeviceCopy> Lendable for T {
    type Element = T;
    const RANK: u8 = 0;

    fn as_elements(pointer: *mut T) -> *mut [T] {
        ptr::slice_from_raw_parts_mut(pointer, 1)
    }

    fn operand_len<M: Machine>(_: usize, _: &mut M) {}
}

// SAFETY: it is its elements.
#[inline_all]
unsafe impl<T: DeviceCopy> Lendable for [T] {
    type Element = T;
    const RANK: u8 = 1;

    fn as_elements(pointer: *mut [T]) -> *mut [T] {
        pointer
    }

    fn operand_len<M: Machine>(index: usize, m: &mut M) -> M::Reg<usize> {
        m.extent(index, 0)
    }
}

// SAFETY: it is held as its bytes are.
#[inline_all]
unsafe impl Lendable for str {
    type Element = u8;
    const RANK: u8 = 1;

    fn as_elements(pointer: *mut str) -> *mut [u8] {
        pointer as *mut [u8]
    }

    fn operand_len<M: Machine>(index: usize, m: &mut M) -> M::Reg<usize> {
        m.extent(index, 0)
    }
}

// SAFETY: it is nothing but its element.
#[doc(hidden)]
unsafe impl<T: DeviceCopy> Writable for T {}
// SAFETY: it is nothing but its elements.
unsafe impl<T: DeviceCopy> Writable for [T] {}

/// The pointer that a reference holds, which may write if the reference may. Borrowing through `&R` would lose that.
///
/// # Safety
/// `R` must be laid out as a reference to a `T`.
#[inline]
pub(crate) unsafe fn pointer_in<R, T: ?Sized>(reference: &R) -> *mut T {
    // SAFETY: a reference and a raw pointer have one layout.
    unsafe { ptr::from_ref(reference).cast::<*mut T>().read() }
}

macro_rules! borrowed {
    ($([$($generics:tt)*] $ty:ty => $referent:ty, $passing:expr;)*) => {$(
        lent!([$($generics)*] $ty);

        // SAFETY: only the types that hold a `&mut` are passed for writing.
        #[inline_all]
        unsafe impl<$($generics)*> Borrowed for $ty {
            type Element = <$referent as Lendable>::Element;
            const PASSING: Passing = $passing;

            fn elements(&self) -> (*mut [Self::Element], [usize; 4]) {
                // SAFETY: the type is such a reference, or a transparent wrapper of one.
                let elements = <$referent>::as_elements(unsafe { pointer_in(self) });
                (elements, [elements.len(), 1, 1, 1])
            }

            fn assemble<M: Machine>(start: M::Ptr, index: usize, m: &mut M) -> Val<M, Self> {
                refer(Place::new(Indirect(start), <$referent>::operand_len(index, m)), m)
            }
        }
    )*};
}

borrowed! {
    [T: Lendable + ?Sized] &T => T, Passing::Global { rank: T::RANK, mutable: false };
    [T: Writable + ?Sized] &mut T => T, Passing::Global { rank: T::RANK, mutable: true };
    [T: DeviceCopy] ConstantSlice<'_, T> => [T], Passing::Constant;
    [T: DeviceCopy] SharedSlice<'_, T> => [T], Passing::Shared;
    [T: DeviceCopy] Span<&[T]> => [T], Passing::Global { rank: 1, mutable: false };
    [T: DeviceCopy] Span<&mut [T]> => [T], Passing::Global { rank: 1, mutable: true };
}
