//! Dense views of two and three dimensions.
//!
//! What indexes has two bodies. The kernel's checks each axis and nothing else; the host's is safe Rust.

use std::ops::{Index, IndexMut};

use gpu_compiler::Passing;
use gpu_macros::{inline_all, library};

use super::{StridedView, StridedViewMut};
use crate::{
    DeviceCopy,
    library::primitive::{element, part, recast},
    semantics::{
        Borrowed, Indirect, Machine, Place, Val, Value, assign, build, field, lent, pointer_in, refer,
        set_element, witness,
    },
};

/// A view of the operand at `index`.
#[inline_all]
fn assemble<M: Machine, T: Value, V: Value, const RANK: usize>(
    start: M::Ptr,
    index: usize,
    m: &mut M,
) -> Val<M, V> {
    build(m, |view, m| {
        let view = Place::<M, V, _>::sized(view);
        let shape = field::<0, 1, _, _, _, [usize; RANK]>(view, witness(), m);
        let mut len = m.constant(1usize);
        for axis in 0..RANK {
            let extent = m.extent(index, axis);
            set_element(Val::<M, usize>(extent), shape, axis, m);
            len = m.binary::<gpu_compiler::scalar::op::Mul, usize>(len, extent);
        }
        let elements: Val<M, &[T]> = refer(Place::new(Indirect(start), len), m);
        assign(elements, field::<0, 0, _, _, _, &[T]>(view, witness(), m), m);
    })
}

/// `$life` is how long what it lends for reading lasts.
macro_rules! view {
    ($(#[$attribute:meta])* $name:ident<$own:lifetime>($($mutable:ident)?) -> $life:lifetime, $strided:ident, $is_mutable:literal, $rank:literal: $first:literal $($axis:literal)*) => {
        $(#[$attribute])*
        #[library]
        #[derive(Debug)]
        pub struct $name<$own, T>(&$own $($mutable)? [T], [usize; $rank]);

        #[library(host)]
        impl<$own, T> $name<$own, T> {
            /// Gives a shape to elements that come row after row.
            ///
            /// # Panics
            /// If the shape does not have that many.
            pub fn new(elements: &$own $($mutable)? [T], shape: [usize; $rank]) -> $name<$own, T> {
                let count = shape[$first]$(.saturating_mul(shape[$axis]))*;
                let len = elements.len();
                assert!(count == len && count < usize::MAX, "the shape has {} elements, but the slice has {}", count, len);
                $name(elements, shape)
            }

            /// The extent of each axis. The last one varies fastest in memory.
            pub fn shape(&self) -> [usize; $rank] {
                self.1
            }

            /// All elements, row after row.
            pub fn as_slice(&self) -> &$life [T] {
                self.0
            }

            /// The same elements as a view that can be transposed, and cut along any axis.
            pub fn strided(self) -> $strided<$own, T, $rank> {
                $strided::dense(self.0, self.1)
            }
        }

        #[library]
        impl<T> Index<[usize; $rank]> for $name<'_, T> {
            type Output = T;

            fn index(&self, index: [usize; $rank]) -> &T {
                let (extent, at) = (self.1[$first], index[$first]);
                check!(OutOfBounds, at < extent, "index out of bounds: the len is {extent} but the index is {at} on axis 0");
                let position = at;
                $(
                    let (extent, at) = (self.1[$axis], index[$axis]);
                    check!(OutOfBounds, at < extent, "index out of bounds: the len is {} but the index is {} on axis {}", extent, at, $axis);
                    let position = position * extent + at;
                )*
                recast(element(self.0, position))
            }
        }

        impl<T> Index<[usize; $rank]> for $name<'_, T> {
            type Output = T;

            fn index(&self, index: [usize; $rank]) -> &T {
                &self.0[position(self.1, index)]
            }
        }

        lent!([T: DeviceCopy] $name<'_, T>);

        // SAFETY: only a view that holds a `&mut` is passed for writing.
        #[inline_all]
        #[doc(hidden)]
        unsafe impl<T: DeviceCopy> Borrowed for $name<'_, T> {
            type Element = T;
            const PASSING: Passing = Passing::Global { rank: $rank, mutable: $is_mutable };

            fn elements(&self) -> (*mut [T], [usize; 4]) {
                // SAFETY: the field is a reference to a slice.
                (unsafe { pointer_in(&self.0) }, std::array::from_fn(|axis| self.1.get(axis).copied().unwrap_or(1)))
            }

            fn assemble<M: Machine>(start: M::Ptr, index: usize, m: &mut M) -> Val<M, Self> {
                assemble::<M, T, Self, $rank>(start, index, m)
            }
        }
    };
}

fn position<const RANK: usize>(shape: [usize; RANK], index: [usize; RANK]) -> usize {
    shape.into_iter().zip(index).fold(0, |position, (extent, at)| {
        assert!(at < extent, "index out of bounds: the len is {extent} but the index is {at}");
        position * extent + at
    })
}

view! {
    /// A read-only matrix, indexed `m[[row, column]]` with each axis checked.
    #[derive(Clone, Copy)]
    View2<'a>() -> 'a, StridedView, false, 2: 0 1
}
view! {
    /// A matrix that the kernel may write, indexed `m[[row, column]]` with each axis checked.
    View2Mut<'a>(mut) -> '_, StridedViewMut, true, 2: 0 1
}
view! {
    /// A read-only volume, indexed `v[[plane, row, column]]` with each axis checked.
    #[derive(Clone, Copy)]
    View3<'a>() -> 'a, StridedView, false, 3: 0 1 2
}
view! {
    /// A volume that the kernel may write, indexed `v[[plane, row, column]]` with each axis checked.
    View3Mut<'a>(mut) -> '_, StridedViewMut, true, 3: 0 1 2
}

macro_rules! writable {
    ($($name:ident $rank:literal),*) => {$(
        #[library(host)]
        impl<T> $name<'_, T> {
            /// All elements, row after row.
            pub fn as_mut_slice(&mut self) -> &mut [T] {
                self.0
            }
        }

        impl<T> IndexMut<[usize; $rank]> for $name<'_, T> {
            fn index_mut(&mut self, index: [usize; $rank]) -> &mut T {
                &mut self.0[position(self.1, index)]
            }
        }

        #[doc(hidden)]
        impl<T: Value + 'static> crate::semantics::ops::IndexMut<[usize; $rank]> for $name<'_, T> {}
    )*};
}

writable!(View2Mut 2, View3Mut 3);

/// The part at `at` of the `extent` parts of `len` elements each.
#[library]
fn nth_part<T>(elements: &[T], at: usize, extent: usize, len: usize) -> &[T] {
    check!(
        OutOfBounds,
        at < extent,
        "index out of bounds: the len is {extent} but the index is {at} on axis 0"
    );
    part(elements, at * len, len)
}

/// The rows of a matrix and the planes of a volume, through `&self` or `&mut self`.
macro_rules! parts {
    ($($matrix:ident, $volume:ident<$own:lifetime>($($mutable:ident)?) -> $life:lifetime:
        $row:ident, $plane:ident -> $result:ident;)*) => {$(
        impl<$own, T> $matrix<$own, T> {
            /// One row. It panics if there is no such row.
            pub fn $row(&$($mutable)? self, row: usize) -> &$life $($mutable)? [T] {
                &$($mutable)? self.0[position([self.1[0]], [row]) * self.1[1]..][..self.1[1]]
            }
        }

        impl<$own, T> $volume<$own, T> {
            /// One plane, as a matrix. It panics if there is no such plane.
            pub fn $plane(&$($mutable)? self, plane: usize) -> $result<$life, T> {
                let [planes, rows, columns] = self.1;
                let start = position([planes], [plane]) * (rows * columns);
                $result(&$($mutable)? self.0[start..][..rows * columns], [rows, columns])
            }
        }

        #[library]
        impl<$own, T> $matrix<$own, T> {
            pub fn $row(&$($mutable)? self, row: usize) -> &$life $($mutable)? [T] {
                recast(nth_part(self.0, row, self.1[0], self.1[1]))
            }
        }

        #[library]
        impl<$own, T> $volume<$own, T> {
            pub fn $plane(&$($mutable)? self, plane: usize) -> $result<$life, T> {
                let [planes, rows, columns] = self.1;
                $result(recast(nth_part(self.0, plane, planes, rows * columns)), [rows, columns])
            }
        }
    )*};
}

parts! {
    View2, View3<'a>() -> 'a: row, plane -> View2;
    View2Mut, View3Mut<'a>() -> '_: row, plane -> View2;
    View2Mut, View3Mut<'a>(mut) -> '_: row_mut, plane_mut -> View2Mut;
}
