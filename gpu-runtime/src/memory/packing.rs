//! Strided views of host memory as operands.
//!
//! The host's own devices use one in place. Any other copies whole ranges, and what lies between a view's elements may be
//! another thread's, or another argument's. So there the elements are *packed* into a vector first, and unpacked afterwards.

use std::ptr;

use gpu_intrinsics::{DeviceCopy, StridedView, StridedViewMut, in_kernels::Axes};

use super::{Binding, Bindings, Flat, Sink, Source, Strided, binding::extents};
use crate::{
    Device,
    backend::{Address, Operand, Place},
};

/// [`pack`], for some type and rank.
pub(crate) type Packer<'a> = unsafe fn(*mut u8, Axes<4>, bool) -> [Binding<'a>; 2];

/// A dense copy of a view, which goes back to it on drop if it is mutable.
struct Packed<T: Copy, const N: usize> {
    dense: Vec<T>,
    /// The view's first element, if it is mutable.
    home: Option<Address>,
    axes: Axes<N>,
}

impl<T: Copy, const N: usize> Drop for Packed<T, N> {
    fn drop(&mut self) {
        let Some(home) = self.home else { return };
        let mut rest = &self.dense[..];
        for run in self.axes.runs() {
            let (elements, later) = rest.split_at(run.len());
            // SAFETY: these are elements of the view, which is borrowed mutably for as long as this lives.
            unsafe {
                home.pointer()
                    .cast::<T>()
                    .add(run.start)
                    .copy_from_nonoverlapping(elements.as_ptr(), run.len())
            };
            rest = later;
        }
    }
}

impl Binding<'_> {
    /// A view's elements, row after row, through a copy unless they are that way.
    ///
    /// # Safety
    /// They must be borrowed for as long as the result lives, and if `mutable` then mutably and each only once.
    pub(crate) unsafe fn dense<T: DeviceCopy, const N: usize>(
        first: *mut T,
        axes: Axes<N>,
        mutable: bool,
    ) -> Self {
        let (count, shape) = (axes.count(), extents(axes.shape));
        if axes.is_dense() && count > 0 {
            // SAFETY: the caller's.
            return unsafe { Self::host_raw(ptr::slice_from_raw_parts_mut(first, count), shape, mutable) };
        }
        let mut dense = Vec::with_capacity(count);
        for run in axes.runs() {
            // SAFETY: these are elements of the view.
            dense.extend_from_slice(unsafe { std::slice::from_raw_parts(first.add(run.start), run.len()) });
        }
        let elements = ptr::slice_from_raw_parts_mut(dense.as_mut_ptr(), count);
        let owner = Packed { dense, home: mutable.then(|| Address::new(first.cast())), axes };
        // SAFETY: the binding owns the vector, whose elements do not move with it.
        unsafe { Self::host_raw(elements, shape, mutable) }.owned_by(owner)
    }
}

/// The operands of a copy of a view that has no gaps. What the view repeats by broadcasting is copied once.
///
/// # Safety
/// As for [`Binding::dense`], with `first` as a pointer to `T`.
unsafe fn pack<'a, T: DeviceCopy, const N: usize>(
    first: *mut u8,
    axes: Axes<4>,
    mutable: bool,
) -> [Binding<'a>; 2] {
    let Axes::<N> { shape, strides } = axes.with_rank();
    let distinct =
        std::array::from_fn(|axis| if strides[axis] == 0 { shape[axis].min(1) } else { shape[axis] });
    // SAFETY: the caller's.
    let copy = unsafe { Binding::dense(first.cast::<T>(), Axes { shape: distinct, strides }, mutable) };
    let dense = Axes::<N>::dense(distinct).strides;
    let strides = std::array::from_fn(|axis| if strides[axis] == 0 { 0 } else { dense[axis] });
    copy.with_axes(Axes { shape, strides })
}

impl Bindings<'_> {
    /// Adds the operands of a strided view of host memory.
    ///
    /// # Safety
    /// As for [`Binding::dense`].
    pub(crate) unsafe fn push_host<T: DeviceCopy, const N: usize>(
        &mut self,
        first: *mut T,
        axes: Axes<N>,
        mutable: bool,
    ) {
        // Converting and repairing go through all elements of a span.
        let is_converted = !T::HAS_HOST_LAYOUT || (mutable && T::NEEDS_REPAIR);
        let operands = if axes.count() == 0 || (is_converted && axes.has_gaps()) {
            // SAFETY: the caller's.
            unsafe { pack::<T, N>(first.cast(), axes.with_rank(), mutable) }
        } else {
            if axes.has_gaps() {
                self.scattered.push((self.operands.len(), pack::<T, N>));
            }
            let span = ptr::slice_from_raw_parts_mut(first, axes.span());
            // SAFETY: the caller vouches for the elements. Kernels leave the gaps alone, and `pack_for` keeps drivers from them.
            unsafe { Binding::host_raw(span, extents([span.len()]), mutable) }.with_axes(axes)
        };
        operands.into_iter().for_each(|operand| self.push(operand));
    }

    /// Leaves no gaps in host memory that `device` would copy. It must come before the bindings go there.
    #[inline]
    pub(crate) fn pack_for(&mut self, device: &Device) {
        if !self.scattered.is_empty() && !device.is_host() {
            self.pack();
        }
    }

    fn pack(&mut self) {
        for (index, packer) in std::mem::take(&mut self.scattered) {
            let (&Operand::Elements { place: Place::Host(first), mutable, .. }, Some((axes, _))) =
                (&self.operands[index], Operand::axes(&self.operands[index..]))
            else {
                unreachable!("only spans on the host are scattered")
            };
            // SAFETY: these are the arguments that `push_host` was given.
            let [copy, axes] = unsafe { packer(first.pointer(), axes, mutable) };
            (self.operands[index], self.operands[index + 1]) = (copy.operand, axes.operand);
            self.epilogues.extend(copy.epilogue);
        }
    }
}

/// Each line is a way to take a view, with its rank there and what becomes of the dense binding.
macro_rules! elements {
    (@source $view:ident, $how:ty, $rank:tt, $adapt:expr) => {
        impl<T: DeviceCopy, const N: usize> Source<T, $rank, $how> for $view<'_, T, N> {
            fn __bind(&self) -> Binding<'_> {
                let (first, axes) = self.__raw_parts();
                // SAFETY: the view is borrowed.
                $adapt(unsafe { Binding::dense(first, axes, false) })
            }

            fn __push_strided<'a>(&'a self, bindings: &mut Bindings<'a>) {
                let (first, axes) = self.__raw_parts();
                // SAFETY: as above.
                unsafe { bindings.push_host(first, axes, false) };
            }
        }
    };
    ($($how:ty, $rank:tt: $adapt:expr;)*) => {$(
        elements!(@source StridedView, $how, $rank, $adapt);
        elements!(@source StridedViewMut, $how, $rank, $adapt);

        impl<T: DeviceCopy, const N: usize> Sink<T, $rank, $how> for StridedViewMut<'_, T, N> {
            fn __bind_mut(&mut self) -> Binding<'_> {
                let (first, axes) = self.__raw_parts();
                // SAFETY: the view is borrowed mutably.
                $adapt(unsafe { Binding::dense(first, axes, true) })
            }

            fn __push_strided_mut<'a>(&'a mut self, bindings: &mut Bindings<'a>) {
                let (first, axes) = self.__raw_parts();
                // SAFETY: as above.
                unsafe { bindings.push_host(first, axes, true) };
            }
        }
    )*};
}

elements! {
    super::elements::Exact, N: std::convert::identity;
    Strided, N: std::convert::identity;
    Flat, 1: Binding::flat;
}
