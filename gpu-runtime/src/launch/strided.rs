//! Strided views as arguments, and the kernel that copies one.

use gpu_intrinsics::in_kernels::{Axes, Lent};

use super::{
    Launch,
    argument::{Pass, value},
};
use crate::{
    BufferView, BufferViewMut, ConstantSlice, Result, StridedBufferView, StridedBufferViewMut, StridedView,
    StridedViewMut, View2, View2Mut, View3, View3Mut,
    backend::Operand,
    memory::{Binding, Bindings, Flat, Irregular, Sink, Source, Strided},
    prelude::*,
};

#[kernel]
fn copy<T: DeviceCopy>(input: StridedView<T, 4>, mut output: StridedViewMut<T, 4>) {
    let (Dim3 { x, y, z }, planes) = (global_id(), output.shape()[1]);
    let index = [z / planes, z % planes, y, x];
    output[index] = input[index];
}

/// The launch that copies a view into another of its shape, on [`Grid::per_element`].
pub(crate) fn copying<'a, T: DeviceCopy, const N: usize>(
    input: StridedBufferView<'a, T, N>,
    output: StridedBufferViewMut<'a, T, N>,
) -> Launch<'a> {
    let (input, output) = output.lifted().simplify_with(input.lifted(), 4);
    copy(input, output)
}

impl<T: DeviceCopy, const N: usize> StridedBufferView<'_, T, N> {
    /// Copies the elements to the host, row after row.
    pub fn to_vec(&self) -> Result<Vec<T>> {
        if let Some(dense) = self.as_dense() {
            return dense.to_vec();
        }
        let mut dense = Buffer::allocate(self.device(), self.shape(), false)?;
        copying(*self, dense.strided_mut()).launch(self.device(), Grid::per_element())?;
        dense.to_vec()
    }
}

impl<T: DeviceCopy, const N: usize> StridedBufferViewMut<'_, T, N> {
    /// Copies the elements to the host, row after row.
    pub fn to_vec(&self) -> Result<Vec<T>> {
        self.as_view().to_vec()
    }
}

/// A view of a buffer for a dense parameter of the given shape. Unless it is dense, only an algorithm will take it.
fn as_dense<'a, T: DeviceCopy, const N: usize>(
    view: StridedBufferView<'a, T, N>,
    shape: &[usize],
    mutable: bool,
) -> Binding<'a> {
    let (mut binding, axes) =
        (view.bind_span(mutable), Axes { shape: view.shape(), strides: view.strides() });
    let Operand::Elements { extents, .. } = &mut binding.operand else { unreachable!("a span has elements") };
    *extents = std::array::from_fn(|axis| shape.get(axis).copied().unwrap_or(1));
    if !axes.is_dense() {
        let copy = copy::<T>(StridedView::new(&[], [0; 4]), StridedViewMut::new(&mut [], [0; 4])).kernel;
        let irregular = Irregular { axes: axes.with_rank(), extents: std::mem::take(extents), copy };
        binding.irregular = Some(Box::new(irregular));
    }
    binding
}

impl<T: DeviceCopy, const N: usize> Source<T, 1, Flat> for StridedBufferView<'_, T, N> {
    fn __bind(&self) -> Binding<'_> {
        as_dense(*self, &[self.len()], false)
    }
}

impl<T: DeviceCopy, const N: usize> Source<T, 1, Flat> for StridedBufferViewMut<'_, T, N> {
    fn __bind(&self) -> Binding<'_> {
        as_dense(self.as_view(), &[self.len()], false)
    }
}

impl<T: DeviceCopy, const N: usize> Sink<T, 1, Flat> for StridedBufferViewMut<'_, T, N> {
    fn __bind_mut(&mut self) -> Binding<'_> {
        as_dense(self.as_view(), &[self.len()], true)
    }
}

/// Each line is the generics besides `'k` and `T`, a parameter, its argument, and how to add that.
macro_rules! pass {
    ($([$($generics:tt)*] $parameter:ty: $argument:ty => $push:expr;)*) => {$(
        #[doc(hidden)]
        impl<'k, T: DeviceCopy, $($generics)*> Pass<'k, $parameter, Lent> for $argument {
            #[inline]
            fn pass(self, bindings: &mut Bindings<'k>) {
                let push: fn(Self, &mut Bindings<'k>) = $push;
                push(self, bindings);
            }
        }
    )*};
}

pass! {
    [const N: usize, S: Source<T, N, Strided> + ?Sized] StridedView<'_, T, N>: &'k S => S::__push_strided;
    [const N: usize, S: Source<T, N, Strided> + ?Sized] StridedView<'_, T, N>: &'k mut S => |array, to| S::__push_strided(array, to);
    [const N: usize] StridedView<'_, T, N>: BufferView<'k, T, N> => |view, to| view.strided().push(false, to);
    [const N: usize] StridedView<'_, T, N>: BufferViewMut<'k, T, N> => |view, to| view.into_view().strided().push(false, to);
    [const N: usize] StridedView<'_, T, N>: StridedBufferView<'k, T, N> => |view, to| view.push(false, to);
    [const N: usize] StridedView<'_, T, N>: StridedBufferViewMut<'k, T, N> => |view, to| view.into_view().push(false, to);
    [const N: usize] StridedView<'_, T, N>: StridedView<'k, T, N> => value;
    [const N: usize] StridedView<'_, T, N>: StridedViewMut<'k, T, N> => |view, to| {
        let (first, axes) = view.__raw_parts();
        // SAFETY: the view lent its elements for `'k`.
        unsafe { to.push_host(first, axes, false) }
    };
    [const N: usize, S: Sink<T, N, Strided> + ?Sized] StridedViewMut<'_, T, N>: &'k mut S => S::__push_strided_mut;
    [const N: usize] StridedViewMut<'_, T, N>: BufferViewMut<'k, T, N> => |view, to| to.push_dense::<N>(view.bind());
    [const N: usize] StridedViewMut<'_, T, N>: StridedBufferViewMut<'k, T, N> => |view, to| view.into_view().push(true, to);
    [const N: usize] StridedViewMut<'_, T, N>: StridedViewMut<'k, T, N> => value;
    [] StridedView<'_, T, 2>: View2<'k, T> => |view, to| value(view.strided(), to);
    [] StridedView<'_, T, 3>: View3<'k, T> => |view, to| value(view.strided(), to);
    [] StridedViewMut<'_, T, 2>: View2Mut<'k, T> => |view, to| value(view.strided(), to);
    [] StridedViewMut<'_, T, 3>: View3Mut<'k, T> => |view, to| value(view.strided(), to);
}

/// Lets a dense parameter take strided views of a rank: of a buffer, and of host memory. With `flat` it is a slice.
macro_rules! dense {
    ($([$($generics:tt)*] $parameter:ty: $rank:tt, $buffer:ident, $host:ident, $mutable:literal $(, $flat:ident)?;)*) => {$(pass! {
        [$($generics)*] $parameter: $buffer<'k, T, $rank> => |view, to| {
            let view = dense!(@shared $buffer view);
            to.push(as_dense(view, &dense!(@shape view $($flat)?), $mutable));
        };
        [$($generics)*] $parameter: $host<'k, T, $rank> => |view, to| {
            let (first, axes) = view.__raw_parts();
            // SAFETY: the view lent its elements for `'k`, and for writing if the parameter is mutable.
            to.push(unsafe { Binding::dense(first, axes, $mutable) }$(.$flat())?);
        };
    })*};
    (@shared StridedBufferView $view:ident) => { $view };
    (@shared StridedBufferViewMut $view:ident) => { $view.into_view() };
    (@shape $view:ident) => { $view.shape() };
    (@shape $view:ident flat) => { [$view.len()] };
}

dense! {
    [const N: usize] &[T]: N, StridedBufferView, StridedView, false, flat;
    [const N: usize] ConstantSlice<'_, T>: N, StridedBufferView, StridedView, false, flat;
    [const N: usize] &mut [T]: N, StridedBufferViewMut, StridedViewMut, true, flat;
    [] View2<'_, T>: 2, StridedBufferView, StridedView, false;
    [] View3<'_, T>: 3, StridedBufferView, StridedView, false;
    [] View2Mut<'_, T>: 2, StridedBufferViewMut, StridedViewMut, true;
    [] View3Mut<'_, T>: 3, StridedBufferViewMut, StridedViewMut, true;
}
