//! Views of two and three dimensions, as kernel parameters.

use std::ops::{Index, IndexMut};

use gpu_compiler::Passing;
use gpu_macros::{inline_all, library};

use crate::{
    DeviceCopy,
    library::primitive::{element, recast},
    semantics::{
        Borrowed, Indirect, Machine, Place, Val, Value, assign, build, field, refer, set_element, witness,
    },
};

/// A view of the argument at `index`.
#[inline_all]
fn receive<M: Machine, T: Value, V: Value, const RANK: usize>(
    index: usize,
    passing: Passing,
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
        let elements: Val<M, &[T]> = refer(Place::new(Indirect(m.argument::<T>(index, passing)), len), m);
        assign(elements, field::<0, 0, _, _, _, &[T]>(view, witness(), m), m);
    })
}

macro_rules! view {
    ($(#[$attribute:meta])* $name:ident($($mutable:ident)?) $is_mutable:literal, $rank:literal: $first:literal $($axis:literal)*) => {
        $(#[$attribute])*
        #[library]
        #[derive(Debug)]
        pub struct $name<'a, T>(&'a $($mutable)? [T], [usize; $rank]);

        #[library(host)]
        impl<T> $name<'_, T> {
            /// The extent of each axis. The last one varies fastest in memory.
            pub fn shape(&self) -> [usize; $rank] {
                self.1
            }

            /// All elements, row after row.
            pub fn as_slice(&self) -> &[T] {
                self.0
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

        #[inline_all]
        #[diagnostic::do_not_recommend]
        impl<T: DeviceCopy> Borrowed for $name<'_, T> {
            type Element = T;
            const PASSING: Passing = Passing::Global { rank: $rank, mutable: $is_mutable };

            fn receive<M: Machine>(index: usize, m: &mut M) -> Val<M, Self> {
                receive::<M, T, Self, $rank>(index, Self::PASSING, m)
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
    View2() false, 2: 0 1
}
view! {
    /// A matrix that the kernel may write, indexed `m[[row, column]]` with each axis checked.
    View2Mut(mut) true, 2: 0 1
}
view! {
    /// A read-only volume, indexed `v[[plane, row, column]]` with each axis checked.
    #[derive(Clone, Copy)]
    View3() false, 3: 0 1 2
}
view! {
    /// A volume that the kernel may write, indexed `v[[plane, row, column]]` with each axis checked.
    View3Mut(mut) true, 3: 0 1 2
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

        impl<T: Value + 'static> crate::semantics::ops::IndexMut<[usize; $rank]> for $name<'_, T> {}
    )*};
}

writable!(View2Mut 2, View3Mut 3);
