//! Views of buffers with strides.

use std::{fmt, marker::PhantomData, ops::RangeBounds};

use gpu_intrinsics::{
    DeviceCopy,
    in_kernels::{Axes, in_memory, range_on_axis},
};

use super::{
    Allocation, Binding, Bindings, BufferView, BufferViewMut, Sink, Source, Strided, buffer::shape_of,
};
use crate::{Device, Error, Result, backend::Operand, kernel::Kernel};

/// Elements of a [`Buffer`](crate::Buffer) with any strides, for reading. A kernel takes it as a
/// [`StridedView`](crate::StridedView).
///
/// No method but `to_vec` copies an element. A wrong axis, range or shape is an [`Error::InvalidInput`].
///
/// ```
/// use gpu_runtime::prelude::*;
///
/// let matrix = Device::best()?.upload_shaped([2, 3], &[1, 2, 3, 4, 5, 6])?;
/// assert_eq!(matrix.t().to_vec()?, [1, 4, 2, 5, 3, 6]);
/// assert_eq!(matrix.strided().step_axis(1, 2)?.index_axis(0, 1)?.to_vec()?, [4, 6]);
/// # Ok::<(), gpu_runtime::Error>(())
/// ```
pub struct StridedBufferView<'a, T, const N: usize> {
    allocation: &'a Allocation,
    /// Of the first element, in bytes.
    offset: usize,
    axes: Axes<N>,
    element: PhantomData<T>,
}

/// A [`StridedBufferView`] for reading and writing, which a kernel takes as a [`StridedViewMut`](crate::StridedViewMut). No two
/// of its indices name one element, and no other view has any of its elements.
///
/// The methods that make another view take this one by value. To keep it, start with [`as_view_mut`](Self::as_view_mut).
pub struct StridedBufferViewMut<'a, T, const N: usize>(StridedBufferView<'a, T, N>);

/// A strided view of a buffer that was given where dense elements are wanted. Its operand has the extents 0.
pub(crate) struct Irregular {
    pub axes: Axes<4>,
    /// The extents that a dense copy's operand would have.
    pub extents: [usize; 4],
    /// Copies one view of four dimensions into another.
    pub copy: &'static Kernel,
}

impl<T, const N: usize> Clone for StridedBufferView<'_, T, N> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T, const N: usize> Copy for StridedBufferView<'_, T, N> {}

impl<'a, T: DeviceCopy, const N: usize> From<BufferView<'a, T, N>> for StridedBufferView<'a, T, N> {
    fn from(view: BufferView<'a, T, N>) -> Self {
        // SAFETY: these are the view's elements.
        unsafe { Self::at(view.allocation, view.offset, Axes::dense(view.shape)) }
    }
}

impl<'a, T: DeviceCopy, const N: usize> From<BufferViewMut<'a, T, N>> for StridedBufferViewMut<'a, T, N> {
    fn from(view: BufferViewMut<'a, T, N>) -> Self {
        Self(view.0.into())
    }
}

fn invalid<T>(text: String) -> Result<T> {
    Err(Error::InvalidInput(text))
}

impl<'a, T: DeviceCopy, const N: usize> StridedBufferView<'a, T, N> {
    /// # Safety
    /// As for [`BufferView::at`], of the elements that the axes reach.
    pub(crate) unsafe fn at(allocation: &'a Allocation, offset: usize, axes: Axes<N>) -> Self {
        const { assert!(N <= 4, "a view has at most four dimensions") };
        Self { allocation, offset, axes, element: PhantomData }
    }

    /// Some of this view's elements, from the one at `position` on.
    fn part<const M: usize>(self, (position, axes): (usize, Axes<M>)) -> StridedBufferView<'a, T, M> {
        let skipped = if axes.count() == 0 { 0 } else { position * in_memory::<T>().size };
        // SAFETY: the callers have checked their arguments against the axes.
        unsafe { StridedBufferView::at(self.allocation, self.offset + skipped, axes) }
    }

    fn extent(&self, axis: usize) -> Result<usize> {
        let extent = self.axes.shape.get(axis);
        extent.map_or_else(
            || invalid(format!("a view of {N} dimensions has no axis {axis}")),
            |&extent| Ok(extent),
        )
    }

    /// The same elements as a dense view, if they come row after row with no gaps.
    pub(crate) fn as_dense(&self) -> Option<BufferView<'a, T, N>> {
        // SAFETY: these are the same elements.
        self.axes.is_dense().then(|| unsafe { BufferView::at(self.allocation, self.offset, self.axes.shape) })
    }

    /// The memory from the first element to the last.
    ///
    /// # Safety
    /// It is only for kernels that leave the gaps alone.
    pub(crate) unsafe fn span(self) -> BufferView<'a, T> {
        // SAFETY: the caller's.
        unsafe { BufferView::at(self.allocation, self.offset, [self.axes.span()]) }
    }

    /// Only a mutable view may ask for it as `mutable`.
    pub(crate) fn bind_span(self, mutable: bool) -> Binding<'a> {
        // SAFETY: whoever gets the binding gets the axes too.
        unsafe { self.span() }.binding(mutable)
    }

    pub(crate) fn push(self, mutable: bool, bindings: &mut Bindings<'a>) {
        self.bind_span(mutable).with_axes(self.axes).into_iter().for_each(|operand| bindings.push(operand));
    }

    /// The same elements, with leading axes of extent 1.
    pub(crate) fn lifted(self) -> StridedBufferView<'a, T, 4> {
        self.part((0, self.axes.with_rank()))
    }

    /// A copy of this view.
    pub fn as_view(&self) -> Self {
        *self
    }

    fn map<const M: usize>(
        self,
        part: impl FnOnce(Self) -> Result<(usize, Axes<M>)>,
    ) -> Result<StridedBufferView<'a, T, M>> {
        part(self).map(|part| self.part(part))
    }

    /// The transpose, which has the axes in reverse order.
    #[must_use]
    pub fn t(self) -> Self {
        self.part((0, self.axes.reversed()))
    }

    /// The parts before and from `mid` along an axis.
    pub fn split_at(self, axis: usize, mid: usize) -> Result<(Self, Self)> {
        Ok((self.slice_axis(axis, ..mid)?, self.slice_axis(axis, mid..)?))
    }

    /// Repeats the elements along new leading axes, and along those of extent 1.
    pub fn broadcast<const M: usize>(self, shape: [usize; M]) -> Result<StridedBufferView<'a, T, M>> {
        match self.axes.broadcast(shape) {
            Some(axes) => Ok(self.part((0, axes))),
            None => invalid(format!("the shape {:?} cannot be broadcast to {shape:?}", self.axes.shape)),
        }
    }
}

impl<'a, T: DeviceCopy, const N: usize> StridedBufferViewMut<'a, T, N> {
    /// # Safety
    /// As for [`BufferViewMut::new`], and no two of the view's indices may name one element.
    pub(crate) unsafe fn new(view: StridedBufferView<'a, T, N>) -> Self {
        Self(view)
    }

    pub(crate) fn into_view(self) -> StridedBufferView<'a, T, N> {
        self.0
    }

    /// The same elements, with leading axes of extent 1.
    pub(crate) fn lifted(self) -> StridedBufferViewMut<'a, T, 4> {
        StridedBufferViewMut(self.0.lifted())
    }

    /// A view of no elements, for a parameter that is not used.
    pub(crate) fn nothing(&self) -> StridedBufferView<'a, T, 4> {
        self.0.part((0, Axes::dense([0; 4])))
    }

    /// The same elements, for reading.
    pub fn as_view(&self) -> StridedBufferView<'_, T, N> {
        self.0
    }

    /// The same elements, for a shorter time.
    pub fn as_view_mut(&mut self) -> StridedBufferViewMut<'_, T, N> {
        StridedBufferViewMut(self.0)
    }

    fn map<const M: usize>(
        self,
        part: impl FnOnce(StridedBufferView<'a, T, N>) -> Result<(usize, Axes<M>)>,
    ) -> Result<StridedBufferViewMut<'a, T, M>> {
        self.0.map(part).map(StridedBufferViewMut)
    }

    /// The transpose, which has the axes in reverse order.
    #[must_use]
    pub fn t(self) -> Self {
        Self(self.0.t())
    }

    /// The parts before and from `mid` along an axis, which can be written at once.
    pub fn split_at(self, axis: usize, mid: usize) -> Result<(Self, Self)> {
        self.0.split_at(axis, mid).map(|(before, from)| (Self(before), Self(from)))
    }
}

impl<'a, T: DeviceCopy> StridedBufferViewMut<'a, T, 4> {
    /// Applies [`Axes::simplify`] to this view.
    pub(crate) fn simplify(self, free: usize) -> Self {
        Self(self.0.part((0, Axes::simplify([self.0.axes], free)[0])))
    }

    /// The same for `input` and this view together.
    pub(crate) fn simplify_with<'b, U: DeviceCopy>(
        self,
        input: StridedBufferView<'b, U, 4>,
        free: usize,
    ) -> (StridedBufferView<'b, U, 4>, Self) {
        assert_eq!(input.shape()[..free], self.shape()[..free]);
        let [read, written] = Axes::simplify([input.axes, self.0.axes], free);
        (input.part((0, read)), Self(self.0.part((0, written))))
    }
}

/// The methods of both types, which have `as_view` and `map`. What one lends for reading lives for `$life`.
macro_rules! common {
    ($type:ident<$own:lifetime>, $life:lifetime, $($rank:literal => $less:literal),*) => {
        impl<$own, T: DeviceCopy, const N: usize> $type<$own, T, N> {
            /// The extent of each axis.
            pub fn shape(&self) -> [usize; N] {
                self.as_view().axes.shape
            }

            /// The distance in elements between neighbours along each axis.
            pub fn strides(&self) -> [usize; N] {
                self.as_view().axes.strides
            }

            /// The number of elements, along all axes together.
            pub fn len(&self) -> usize {
                self.as_view().axes.count()
            }

            /// Whether there are no elements.
            pub fn is_empty(&self) -> bool {
                self.len() == 0
            }

            /// The device that holds the elements.
            pub fn device(&self) -> &$life Device {
                &self.as_view().allocation.device
            }

            /// The view whose axis `i` is this one's axis `order[i]`.
            pub fn permuted_axes(self, order: [usize; N]) -> Result<Self> {
                self.map(|view| match view.axes.permuted(order) {
                    Some(axes) => Ok((0, axes)),
                    None => invalid(format!("the order {order:?} does not name each axis once")),
                })
            }

            /// A range of an axis.
            pub fn slice_axis(self, axis: usize, range: impl RangeBounds<usize>) -> Result<Self> {
                self.map(|view| {
                    let extent = view.extent(axis)?;
                    let (start, end) = range_on_axis(range, extent);
                    if start > end || end > extent {
                        return invalid(format!("the range {start}..{end} is not within a length of {extent} on axis {axis}"));
                    }
                    Ok(view.axes.sliced(axis, start, end))
                })
            }

            /// Every `step`th index of an axis, from the first on.
            pub fn step_axis(self, axis: usize, step: usize) -> Result<Self> {
                self.map(|view| match (view.extent(axis)?, step) {
                    (_, 0) => invalid("the step must not be 0".into()),
                    _ => Ok((0, view.axes.stepped(axis, step))),
                })
            }

            /// The same elements, row after row, in another shape. It can merge only axes that follow one another in memory.
            pub fn reshape<const M: usize>(self, shape: [usize; M]) -> Result<$type<$own, T, M>> {
                self.map(|view| {
                    super::view::check_shape(view.len(), &shape)?;
                    match view.axes.reshaped(shape) {
                        Some(axes) => Ok((0, axes)),
                        None => invalid(format!(
                            "the shape {:?} with the strides {:?} cannot become {shape:?} without a copy",
                            view.shape(),
                            view.strides()
                        )),
                    }
                })
            }
        }

        $(impl<$own, T: DeviceCopy> $type<$own, T, $rank> {
            /// The elements that have `index` on an axis, as a view without that axis.
            pub fn index_axis(self, axis: usize, index: usize) -> Result<$type<$own, T, $less>> {
                self.map(|view| match view.extent(axis)? {
                    extent if index < extent => Ok(view.axes.indexed(axis, index)),
                    extent => invalid(format!("the index {index} is not within a length of {extent} on axis {axis}")),
                })
            }
        })*

        impl<T: DeviceCopy, const N: usize> Source<T, N, Strided> for $type<'_, T, N> {
            fn __bind(&self) -> Binding<'_> {
                unreachable!("a strided view is pushed with its axes")
            }

            fn __push_strided<'b>(&'b self, bindings: &mut Bindings<'b>) {
                self.as_view().push(false, bindings);
            }
        }

        impl<T: DeviceCopy, const N: usize> fmt::Debug for $type<'_, T, N> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                let mut fields = f.debug_struct(stringify!($type));
                fields.field("shape", &self.shape()).field("strides", &self.strides()).field("device", self.device()).finish()
            }
        }
    };
}

common!(StridedBufferView<'a>, 'a, 2 => 1, 3 => 2, 4 => 3);
common!(StridedBufferViewMut<'a>, '_, 2 => 1, 3 => 2, 4 => 3);

impl<T: DeviceCopy, const N: usize> Sink<T, N, Strided> for StridedBufferViewMut<'_, T, N> {
    fn __bind_mut(&mut self) -> Binding<'_> {
        unreachable!("a strided view is pushed with its axes")
    }

    fn __push_strided_mut<'b>(&'b mut self, bindings: &mut Bindings<'b>) {
        self.0.push(true, bindings);
    }
}

impl Binding<'_> {
    /// The two operands of a strided view, of which these elements are the span.
    #[inline]
    pub(crate) fn with_axes<const N: usize>(self, axes: Axes<N>) -> [Self; 2] {
        let mut span = self.flat();
        if let Operand::Elements { is_span, .. } = &mut span.operand {
            *is_span = true;
        }
        [span, Self::value(Some(&axes))]
    }
}

impl<'a> Bindings<'a> {
    /// Adds a dense array of `N` dimensions as a strided view.
    #[inline]
    pub(crate) fn push_dense<const N: usize>(&mut self, array: Binding<'a>) {
        let axes = Axes::<N>::dense(shape_of(&array));
        array.with_axes(axes).into_iter().for_each(|operand| self.push(operand));
    }

    /// An error if an operand should be dense and is not. `name` describes one by its index.
    #[inline]
    pub(crate) fn check_dense<D: fmt::Display>(&self, name: impl Fn(usize) -> D) -> Result<()> {
        self.irregular.as_ref().map_or(Ok(()), |&(index, _)| {
            invalid(format!(
                "{} must be dense, but the view is not; make the parameter a `StridedView` or a `StridedViewMut`, or \
                 `algorithms::copy` the view to a buffer",
                name(index)
            ))
        })
    }
}
