//! The geometry of a strided view, which views in kernels, of host memory and of buffers share.
//!
//! An empty view, and an axis of extent 1, may have any strides, so the arithmetic wraps.

use std::{array, cmp::Reverse, ops::Range};

use gpu_macros::library;

use crate::{Parameter, semantics::Whole};

/// The extent of each axis, and the distance in elements between neighbours along it.
#[library]
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Axes<const N: usize> {
    pub shape: [usize; N],
    pub strides: [usize; N],
}

// SAFETY: it is plain data.
#[doc(hidden)]
unsafe impl<const N: usize> Parameter for Axes<N> {
    type ParameterKind = Whole;
}

#[library(host)]
impl<const N: usize> Axes<N> {
    /// Visits each axis. A loop would keep a kernel's axes in memory, where no proof can follow them.
    pub fn each(mut visit: impl FnMut(usize)) {
        const { assert!(N <= 4, "a view has at most four dimensions") };
        if const { N > 0 } {
            visit(0);
        }
        if const { N > 1 } {
            visit(1);
        }
        if const { N > 2 } {
            visit(2);
        }
        if const { N > 3 } {
            visit(3);
        }
    }

    pub fn dense(shape: [usize; N]) -> Axes<N> {
        let (mut strides, mut stride) = ([0; N], 1usize);
        Axes::<N>::each(|step| {
            strides[N - 1 - step] = stride;
            stride = stride.wrapping_mul(shape[N - 1 - step]);
        });
        Axes { shape, strides }
    }

    pub fn count(self) -> usize {
        let mut count = 1usize;
        Axes::<N>::each(|axis| {
            count = count.wrapping_mul(self.shape[axis]);
        });
        count
    }

    /// Whether the count of the view, and of any with some of its axes, is less than `usize::MAX`.
    pub fn is_countable(self) -> bool {
        let mut count = 1usize;
        Axes::<N>::each(|axis| {
            count = count.saturating_mul(self.shape[axis].max(1));
        });
        count < usize::MAX
    }

    /// The distance of an element from the first.
    pub fn position(self, index: [usize; N]) -> usize {
        let mut position = 0usize;
        Axes::<N>::each(|axis| {
            position = position.wrapping_add(index[axis].wrapping_mul(self.strides[axis]));
        });
        position
    }

    /// The number of places from the first element to the last, with the gaps.
    pub fn span(self) -> usize {
        let mut last = self.shape;
        Axes::<N>::each(|axis| {
            last[axis] = last[axis].wrapping_sub(1);
        });
        if self.count() == 0 { 0 } else { self.position(last) + 1 }
    }

    /// Whether all elements are among the first `len` places, for axes of which nothing is known yet.
    pub fn fits(self, len: usize) -> bool {
        let mut last = 0usize;
        Axes::<N>::each(|axis| {
            last = last.saturating_add(self.shape[axis].saturating_sub(1).saturating_mul(self.strides[axis]));
        });
        self.is_countable() & ((self.count() == 0) | (last < len))
    }

    /// How far the axes with smaller strides reach together. Of two with one stride, the earlier counts as smaller.
    fn reach_below(self, axis: usize) -> usize {
        let (limit, mut reach) = (self.strides[axis], 0usize);
        Axes::<N>::each(|other| {
            let stride = self.strides[other];
            if (stride < limit) | ((stride == limit) & (other < axis)) {
                reach = reach.wrapping_add(self.shape[other].wrapping_sub(1).wrapping_mul(stride));
            }
        });
        reach
    }

    /// Whether each axis steps over all smaller ones, so that no two indices name one element.
    pub fn is_nested(self) -> bool {
        let mut is_nested = true;
        Axes::<N>::each(|axis| {
            is_nested &= (self.shape[axis] == 1) | (self.strides[axis] > self.reach_below(axis));
        });
        is_nested | (self.count() == 0)
    }

    /// Whether the elements come row after row, with no gaps.
    pub fn is_dense(self) -> bool {
        let (dense, mut is_dense) = (Axes::dense(self.shape), true);
        Axes::<N>::each(|axis| {
            is_dense &= (self.shape[axis] == 1) | (self.strides[axis] == dense.strides[axis]);
        });
        is_dense | (self.count() == 0)
    }

    pub fn reversed(self) -> Axes<N> {
        let mut reversed = self;
        Axes::<N>::each(|axis| {
            reversed.shape[axis] = self.shape[N - 1 - axis];
            reversed.strides[axis] = self.strides[N - 1 - axis];
        });
        reversed
    }

    /// `None` unless `order` names each axis once.
    pub fn permuted(self, order: [usize; N]) -> Option<Axes<N>> {
        let (mut permuted, mut named) = (self, 0usize);
        Axes::<N>::each(|axis| {
            let old = order[axis];
            if old < N {
                named |= 1 << old;
                permuted.shape[axis] = self.shape[old];
                permuted.strides[axis] = self.strides[old];
            }
        });
        if named == (1 << N) - 1 { Some(permuted) } else { None }
    }

    /// The position and the axes of a range, which must be within its axis.
    pub fn sliced(mut self, axis: usize, start: usize, end: usize) -> (usize, Axes<N>) {
        self.shape[axis] = end - start;
        (start.wrapping_mul(self.strides[axis]), self)
    }

    /// `step` must not be 0.
    pub fn stepped(mut self, axis: usize, step: usize) -> Axes<N> {
        self.shape[axis] = self.shape[axis].div_ceil(step);
        self.strides[axis] = self.strides[axis].wrapping_mul(step);
        self
    }

    /// The position and the other axes of an index, which must be within its axis. `M` is `N - 1`.
    pub fn indexed<const M: usize>(self, axis: usize, index: usize) -> (usize, Axes<M>) {
        let mut rest = Axes { shape: [0; M], strides: [0; M] };
        Axes::<M>::each(|new| {
            let old = if new < axis { new } else { new + 1 };
            rest.shape[new] = self.shape[old];
            rest.strides[new] = self.strides[old];
        });
        (index.wrapping_mul(self.strides[axis]), rest)
    }

    /// `None` unless the axes match the last ones of `shape`, but for those of extent 1.
    pub fn broadcast<const M: usize>(self, shape: [usize; M]) -> Option<Axes<M>> {
        let mut wide = Axes { shape, strides: [0; M] };
        if N > M {
            return None;
        }
        let mut matches = wide.is_countable();
        Axes::<N>::each(|old| {
            let (new, extent) = (M + old - N, self.shape[old]);
            wide.strides[new] = if extent == 1 { 0 } else { self.strides[old] };
            matches &= (extent == 1) | (extent == shape[new]);
        });
        if matches { Some(wide) } else { None }
    }

    /// The same elements in the same order. `None` if the counts differ, or if that would merge axes with gaps between them.
    pub fn reshaped<const M: usize>(self, shape: [usize; M]) -> Option<Axes<M>> {
        let mut reshaped = Axes::dense(shape);
        if !reshaped.is_countable() || reshaped.count() != self.count() {
            return None;
        }
        if self.is_dense() {
            return Some(reshaped);
        }
        // From the last axis on, the old axes up to `old` have been merged into `left` elements at a distance of `stride`.
        let (mut old, mut left, mut stride, mut is_gapless) = (N, 1usize, 1usize, true);
        Axes::<M>::each(|step| {
            let new = M - 1 - step;
            while !left.is_multiple_of(shape[new]) {
                old -= 1;
                if left == 1 {
                    stride = self.strides[old];
                }
                is_gapless &= (self.shape[old] == 1) | (self.strides[old] == stride.wrapping_mul(left));
                left *= self.shape[old];
            }
            reshaped.strides[new] = stride;
            stride = stride.wrapping_mul(shape[new]);
            left /= shape[new];
        });
        if is_gapless { Some(reshaped) } else { None }
    }
}

impl<const N: usize> Axes<N> {
    /// Adds or drops leading axes, which have the extent 1.
    pub fn with_rank<const M: usize>(self) -> Axes<M> {
        let last =
            |all: [usize; N], or| array::from_fn(|new| (new + N).checked_sub(M).map_or(or, |old| all[old]));
        Axes { shape: last(self.shape, 1), strides: last(self.strides, 0) }
    }

    /// Whether the span has places that are not the view's.
    pub fn has_gaps(self) -> bool {
        let skips = |axis: usize| self.shape[axis] > 1 && self.strides[axis] > self.reach_below(axis) + 1;
        self.count() > 0 && (0..N).any(skips)
    }

    /// The positions of all elements, row after row, as runs of neighbours.
    pub fn runs(mut self) -> impl Iterator<Item = Range<usize>> {
        let (mut outer, mut run) = (N, usize::from(self.count() > 0));
        while outer > 0 && (self.shape[outer - 1] == 1 || self.strides[outer - 1] == run) {
            outer -= 1;
            run *= std::mem::replace(&mut self.shape[outer], 1);
        }
        let mut index = [0; N];
        (0..if run == 0 { 0 } else { self.count() }).map(move |_| {
            let start = self.position(index);
            for axis in (0..outer).rev() {
                index[axis] += 1;
                if index[axis] < self.shape[axis] {
                    break;
                }
                index[axis] = 0;
            }
            start..start + run
        })
    }

    /// Puts the first `free` axes of some views in the order of the first view's memory, and merges those that allow it in all.
    /// The views must agree in the extents of these axes. Elements that had one index still do.
    pub fn simplify<const K: usize>(views: [Self; K], free: usize) -> [Self; K] {
        let mut order: [usize; N] = array::from_fn(|axis| axis);
        order[..free].sort_by_key(|&axis| Reverse(views[0].strides[axis]));
        let (mut simple, mut inner) = (views, free);
        simple.iter_mut().for_each(|view| view.shape[..free].fill(1));
        for &axis in order[..free].iter().rev().filter(|&&axis| views[0].shape[axis] != 1) {
            let continues = |(new, old): (&Self, &Self)| {
                old.strides[axis] == new.strides[inner].wrapping_mul(new.shape[inner])
            };
            if inner == free || !simple.iter().zip(&views).all(continues) {
                inner -= 1;
                simple.iter_mut().zip(&views).for_each(|(new, old)| new.strides[inner] = old.strides[axis]);
            }
            simple.iter_mut().for_each(|view| view.shape[inner] *= views[0].shape[axis]);
        }
        simple
    }
}
