//! Views with strides, in kernels and of host memory.
//!
//! Two views may interleave, so neither holds a reference to all that lies between its elements.

#[allow(missing_docs)]
mod axes;
mod span;

use std::{
    fmt,
    ops::{Bound, Index, IndexMut, RangeBounds},
};

use gpu_macros::{inline_all, library};

pub use self::axes::Axes;
use crate::{
    DeviceCopy, Parameter,
    library::{
        index::RangeKey,
        primitive::{element, recast},
    },
    semantics::{Borrowed, Lent, OperandVisitor, Span, Value, ops},
};

/// The start and the end of a range on an axis. An end that overflows is past any axis.
pub fn range_on_axis(range: impl RangeBounds<usize>, extent: usize) -> (usize, usize) {
    let start = match range.start_bound() {
        Bound::Included(&start) => start,
        Bound::Excluded(&start) => start.saturating_add(1),
        Bound::Unbounded => 0,
    };
    let end = match range.end_bound() {
        Bound::Included(&end) => end.saturating_add(1),
        Bound::Excluded(&end) => end,
        Bound::Unbounded => extent,
    };
    (start, end)
}

/// `$life` is how long what it lends for reading lasts.
macro_rules! strided {
    ($(#[$attribute:meta])* $name:ident<$own:lifetime>($($mutable:ident)?) -> $life:lifetime, $of:ident, $is_mutable:literal) => {
        $(#[$attribute])*
        #[library]
        pub struct $name<$own, T, const N: usize>(Span<&$own $($mutable)? [T]>, Axes<N>);

        #[library(host)]
        impl<$own, T, const N: usize> $name<$own, T, N> {
            /// Gives a shape to elements that come row after row.
            ///
            /// # Panics
            /// If the shape does not have that many.
            pub fn new(elements: &$own $($mutable)? [T], shape: [usize; N]) -> $name<$own, T, N> {
                let (axes, len) = (Axes::dense(shape), elements.len());
                assert!(axes.is_countable(), "the shape has too many elements");
                assert!(axes.count() == len, "the shape has {} elements, but the slice has {}", axes.count(), len);
                $name(Span::$of(elements), axes)
            }

            /// The shape must have as many elements as the slice.
            pub(super) fn dense(elements: &$own $($mutable)? [T], shape: [usize; N]) -> $name<$own, T, N> {
                $name(Span::$of(elements), Axes::dense(shape))
            }

            /// The view whose element `[i, j]` is `elements[i * strides[0] + j * strides[1]]`, and so on for any rank.
            ///
            /// # Panics
            /// If it reaches past the slice. In a mutable view, each stride must also step over all axes with smaller ones.
            pub fn with_strides(elements: &$own $($mutable)? [T], shape: [usize; N], strides: [usize; N]) -> $name<$own, T, N> {
                let axes = Axes { shape, strides };
                assert!(axes.fits(elements.len()), "the view reaches past the slice, which has {} elements", elements.len());
                assert!(!$is_mutable || axes.is_nested(), "the strides of a mutable view must not let its elements overlap");
                $name(Span::$of(elements), axes)
            }

            /// The extent of each axis.
            pub fn shape(&self) -> [usize; N] {
                self.1.shape
            }

            /// The distance in elements between neighbours along each axis.
            pub fn strides(&self) -> [usize; N] {
                self.1.strides
            }

            /// The number of elements, along all axes together.
            pub fn len(&self) -> usize {
                self.1.count()
            }

            /// Whether there are no elements.
            pub fn is_empty(&self) -> bool {
                self.1.count() == 0
            }

            /// The same elements, for reading.
            pub fn as_view(&self) -> StridedView<$life, T, N> {
                // SAFETY: the result borrows this view, unless that only reads too.
                StridedView(unsafe { self.0.for_reading() }, self.1)
            }

            /// All elements, if they come row after row with no gaps.
            pub fn as_slice(&self) -> Option<&$life [T]> {
                // SAFETY: a dense view has all the elements of its span.
                if self.1.is_dense() { Some(unsafe { self.span() }) } else { None }
            }

            /// The memory from the first element to the last, with the gaps.
            ///
            /// # Safety
            /// A kernel must leave the gaps alone. On the host there must be none.
            #[doc(hidden)]
            pub unsafe fn span(&self) -> &$life [T] {
                // SAFETY: the caller's.
                unsafe { self.0.for_reading().run(0, self.1.span()) }
            }

            /// The transpose, which has the axes in reverse order.
            #[must_use]
            pub fn t(self) -> $name<$own, T, N> {
                $name(self.0, self.1.reversed())
            }

            /// The view whose axis `i` is this one's axis `order[i]`.
            ///
            /// # Panics
            /// Unless `order` names each axis once.
            #[must_use]
            pub fn permuted_axes(self, order: [usize; N]) -> $name<$own, T, N> {
                let Some(axes) = self.1.permuted(order) else { panic!("the order must name each axis once") };
                $name(self.0, axes)
            }

            fn extent(&self, axis: usize) -> usize {
                assert!(axis < N, "a view of {} dimensions has no axis {}", N, axis);
                self.1.shape[axis]
            }

            /// # Safety
            /// The result takes these elements from this view.
            unsafe fn cut(&self, axis: usize, start: usize, end: usize) -> $name<$own, T, N> {
                let extent = self.extent(axis);
                assert!(
                    (start <= end) & (end <= extent),
                    "the range {}..{} is not within a length of {} on axis {}", start, end, extent, axis
                );
                let (position, axes) = self.1.sliced(axis, start, end);
                // SAFETY: the range is within the axis.
                $name(unsafe { self.0.onward(position) }, axes)
            }

            /// Every `step`th index of an axis, from the first on.
            ///
            /// # Panics
            /// If there is no such axis, or `step` is 0.
            #[must_use]
            pub fn step_axis(self, axis: usize, step: usize) -> $name<$own, T, N> {
                self.extent(axis);
                assert!(step > 0, "the step must not be 0");
                $name(self.0, self.1.stepped(axis, step))
            }

            /// The parts before and from `mid` along an axis.
            ///
            /// # Panics
            /// If there is no such axis, or `mid` is past its end.
            pub fn split_at(self, axis: usize, mid: usize) -> ($name<$own, T, N>, $name<$own, T, N>) {
                // SAFETY: this view ends here, and the parts share no index.
                unsafe { (self.cut(axis, 0, mid), self.cut(axis, mid, self.extent(axis))) }
            }

            /// The same elements, row after row, in another shape.
            ///
            /// # Panics
            /// If that has another number of elements, or merges axes that do not follow one another in memory.
            pub fn reshape<const M: usize>(self, shape: [usize; M]) -> $name<$own, T, M> {
                let Some(axes) = self.1.reshaped(shape) else {
                    panic!("the view's {} elements cannot take this shape without a copy", self.1.count())
                };
                $name(self.0, axes)
            }
        }

        impl<$own, T, const N: usize> $name<$own, T, N> {
            /// A range of an axis.
            ///
            /// # Panics
            /// If there is no such axis, or the range is not within it.
            #[must_use]
            pub fn slice_axis(self, axis: usize, range: impl RangeBounds<usize>) -> Self {
                let (start, end) = range_on_axis(range, self.extent(axis));
                // SAFETY: this view ends here.
                unsafe { self.cut(axis, start, end) }
            }

            /// An element, with no check.
            ///
            /// # Safety
            /// The index must be within the shape.
            pub unsafe fn uget(&self, index: [usize; N]) -> &$life T {
                // SAFETY: the caller's.
                unsafe { &self.0.for_reading().run(self.1.position(index), 1)[0] }
            }

            /// Copies the elements, row after row. It is for the host only.
            pub fn to_vec(&self) -> Vec<T>
            where
                T: Clone,
            {
                let mut elements = Vec::with_capacity(self.len());
                for run in self.1.runs() {
                    // SAFETY: these are the view's elements.
                    elements.extend_from_slice(unsafe { self.0.for_reading().run(run.start, run.len()) });
                }
                elements
            }

            /// The first element and the axes. The pointer may do what the view may.
            #[doc(hidden)]
            pub fn __raw_parts(&self) -> (*mut T, Axes<N>)
            where
                T: DeviceCopy,
            {
                (self.0.elements().0.cast(), self.1)
            }
        }

        #[library]
        impl<$own, T, const N: usize> $name<$own, T, N> {
            pub fn slice_axis<R: RangeKey>(self, axis: usize, range: R) -> $name<$own, T, N> {
                let (start, end) = range.bounds(self.extent(axis));
                unsafe { self.cut(axis, start, if R::CLOSED { end.saturating_add(1) } else { end }) }
            }

            pub unsafe fn uget(&self, index: [usize; N]) -> &$life T {
                Axes::<N>::each(|axis| {
                    let (extent, at) = (self.1.shape[axis], index[axis]);
                    assume!(OutOfBounds, at < extent, "`uget` is out of range: the len is {} but the index is {} on axis {}", extent, at, axis);
                });
                element(recast::<_, &[T]>(self.0), self.1.position(index))
            }
        }

        #[library]
        impl<T, const N: usize> Index<[usize; N]> for $name<'_, T, N> {
            type Output = T;

            fn index(&self, index: [usize; N]) -> &T {
                Axes::<N>::each(|axis| {
                    let (extent, at) = (self.1.shape[axis], index[axis]);
                    check!(OutOfBounds, at < extent, "index out of bounds: the len is {} but the index is {} on axis {}", extent, at, axis);
                });
                element(recast::<_, &[T]>(self.0), self.1.position(index))
            }
        }

        impl<T, const N: usize> Index<[usize; N]> for $name<'_, T, N> {
            type Output = T;

            fn index(&self, index: [usize; N]) -> &T {
                check_index(self.1.shape, index);
                // SAFETY: it was just checked.
                unsafe { self.uget(index) }
            }
        }

        #[library(host)]
        impl<T> Index<usize> for $name<'_, T, 1> {
            type Output = T;

            fn index(&self, index: usize) -> &T {
                &self[[index]]
            }
        }

        impl<T, const N: usize> fmt::Debug for $name<'_, T, N> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.debug_struct(stringify!($name)).field("shape", &self.1.shape).field("strides", &self.1.strides).finish()
            }
        }

        // SAFETY: its operands are its fields, and only the span of a mutable view is passed for writing.
        #[inline_all]
        #[diagnostic::do_not_recommend]
        unsafe impl<$own, T: DeviceCopy, const N: usize> Parameter for $name<$own, T, N> {
            type ParameterKind = Lent;

            fn visit_parameter_parts(_: Option<&Self>, visitor: &mut impl OperandVisitor) {
                visitor.part::<Self, Span<&$own $($mutable)? [T]>>(0, "", None);
                visitor.part::<Self, Axes<N>>(1, "axes", None);
            }

            fn visit_operands(value: Option<&Self>, visitor: &mut impl OperandVisitor) {
                visitor.strided::<Self, _, N>(value.map(|view| (&view.0, [view.1.shape, view.1.strides])));
            }
        }

        index_axis!($name: 2 => 1, 3 => 2, 4 => 3);
    };
}

macro_rules! index_axis {
    ($name:ident: $($rank:literal => $less:literal),*) => {$(
        #[library(host)]
        impl<'a, T> $name<'a, T, $rank> {
            /// The elements that have `index` on an axis, as a view without that axis.
            ///
            /// # Panics
            /// If there is no such axis, or the index is not within it.
            pub fn index_axis(self, axis: usize, index: usize) -> $name<'a, T, $less> {
                let extent = self.extent(axis);
                assert!(index < extent, "index out of bounds: the len is {} but the index is {} on axis {}", extent, index, axis);
                let (position, axes) = self.1.indexed(axis, index);
                // SAFETY: this view ends here, and the index is within the axis.
                $name(unsafe { self.0.onward(position) }, axes)
            }
        }
    )*};
}

fn check_index<const N: usize>(shape: [usize; N], index: [usize; N]) {
    for (axis, (extent, at)) in shape.into_iter().zip(index).enumerate() {
        assert!(at < extent, "index out of bounds: the len is {extent} but the index is {at} on axis {axis}");
    }
}

strided! {
    /// A read-only array of `N` dimensions with any strides, indexed `v[[i, j]]` with each axis checked.
    ///
    /// As a kernel's parameter it takes any array or view of that rank, on the host or in a buffer. No method copies an element.
    #[derive(Clone, Copy)]
    StridedView<'a>() -> 'a, of, false
}
strided! {
    /// A [`StridedView`] that may be written. No two of its indices name one element, and no other view has any of its elements.
    ///
    /// The methods that make another view take this one by value. To keep it, start with [`as_view_mut`](Self::as_view_mut).
    StridedViewMut<'a>(mut) -> '_, of_mut, true
}

#[library(host)]
impl<'a, T, const N: usize> StridedView<'a, T, N> {
    /// Repeats the elements along new leading axes, and along those of extent 1.
    ///
    /// # Panics
    /// If any other axis differs from its counterpart at the end of `shape`.
    pub fn broadcast<const M: usize>(self, shape: [usize; M]) -> StridedView<'a, T, M> {
        let Some(axes) = self.1.broadcast(shape) else {
            panic!("the view cannot be broadcast to this shape")
        };
        StridedView(self.0, axes)
    }
}

#[library(host)]
impl<T, const N: usize> StridedViewMut<'_, T, N> {
    /// The same elements, for a shorter time.
    pub fn as_view_mut(&mut self) -> StridedViewMut<'_, T, N> {
        // SAFETY: the result borrows this view.
        StridedViewMut(unsafe { self.0.onward(0) }, self.1)
    }

    /// All elements, if they come row after row with no gaps.
    pub fn as_mut_slice(&mut self) -> Option<&mut [T]> {
        // SAFETY: a dense view has all the elements of its span.
        if self.1.is_dense() { Some(unsafe { self.span_mut() }) } else { None }
    }

    /// # Safety
    /// As for `span`.
    #[doc(hidden)]
    pub unsafe fn span_mut(&mut self) -> &mut [T] {
        // SAFETY: the caller's.
        unsafe { self.0.run(0, self.1.span()) }
    }
}

impl<T, const N: usize> StridedViewMut<'_, T, N> {
    /// An element, with no check.
    ///
    /// # Safety
    /// The index must be within the shape.
    pub unsafe fn uget_mut(&mut self, index: [usize; N]) -> &mut T {
        // SAFETY: the caller's.
        unsafe { &mut self.0.run(self.1.position(index), 1)[0] }
    }
}

#[library]
impl<T, const N: usize> StridedViewMut<'_, T, N> {
    pub unsafe fn uget_mut(&mut self, index: [usize; N]) -> &mut T {
        recast(unsafe { self.uget(index) })
    }
}

impl<T, const N: usize> IndexMut<[usize; N]> for StridedViewMut<'_, T, N> {
    fn index_mut(&mut self, index: [usize; N]) -> &mut T {
        check_index(self.1.shape, index);
        // SAFETY: it was just checked.
        unsafe { self.uget_mut(index) }
    }
}

impl<T> IndexMut<usize> for StridedViewMut<'_, T, 1> {
    fn index_mut(&mut self, index: usize) -> &mut T {
        &mut self[[index]]
    }
}

#[doc(hidden)]
impl<T: Value + 'static, const N: usize> ops::IndexMut<[usize; N]> for StridedViewMut<'_, T, N> {}
#[doc(hidden)]
impl<T: Value + 'static> ops::IndexMut<usize> for StridedViewMut<'_, T, 1> {}
