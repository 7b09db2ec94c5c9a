//! Where a chain starts: slices, buffers and ranges.

use std::ops::{Range, RangeInclusive};

use super::{Parallel, adapters::invalid};
use crate::{
    Buffer, BufferView, BufferViewMut, DeviceCopy, Int, Result,
    algorithms::fused::{
        Array, Chain, Count, Dense, Follow, Index, Indices, Mapped, Plain, Runs, Step, Store, operands,
    },
    in_kernels::{Machine, Prim, Val, op, read, register},
};

/// The receiver of `par_iter` and its kin. They are reached through these, as rayon's traits may be in scope too.
pub trait AsSliceOrBuffer {
    type Shared<'a>
    where
        Self: 'a;
    type Unique<'a>
    where
        Self: 'a;

    fn as_slice_or_buffer(&self) -> Source<Self::Shared<'_>>;
    fn as_mut_slice_or_buffer(&mut self) -> Source<Self::Unique<'_>>;
}

impl<T: DeviceCopy> AsSliceOrBuffer for [T] {
    type Shared<'a> = &'a [T];
    type Unique<'a> = &'a mut [T];

    fn as_slice_or_buffer(&self) -> Source<&[T]> {
        Source(self)
    }

    fn as_mut_slice_or_buffer(&mut self) -> Source<&mut [T]> {
        Source(self)
    }
}

macro_rules! buffers {
    ($($ty:ty: $unique:ident by $view:ident;)*) => {$(
        impl<T: DeviceCopy, const N: usize> AsSliceOrBuffer for $ty {
            type Shared<'a> = BufferView<'a, T> where Self: 'a;
            type Unique<'a> = $unique<'a, T> where Self: 'a;

            fn as_slice_or_buffer(&self) -> Source<BufferView<'_, T>> {
                Source(self.as_view().reshape([self.len()]).expect("the length is its own"))
            }

            fn as_mut_slice_or_buffer(&mut self) -> Source<$unique<'_, T>> {
                let len = self.len();
                Source(self.$view().reshape([len]).expect("the length is its own"))
            }
        }
    )*};
}

buffers! {
    Buffer<T, N>: BufferViewMut by as_view_mut;
    BufferViewMut<'_, T, N>: BufferViewMut by as_view_mut;
    BufferView<'_, T, N>: BufferView by as_view;
}

/// Elements, which have yet to be told how they are taken.
pub struct Source<S>(pub(super) S);

impl<S: Store> Source<S> {
    pub fn par_iter(self) -> Parallel<Array<S>> {
        Parallel::over::<S>(Ok(self.0.elements()), Array(self.0))
    }

    #[track_caller]
    pub fn par_chunks<N: Count>(self, size: N) -> Parallel<Runs<S, N, false, false>> {
        self.runs(size, usize::div_ceil)
    }

    #[track_caller]
    pub fn par_chunks_exact<N: Count>(self, size: N) -> Parallel<Runs<S, N, false, true>> {
        self.runs(size, |len, size| len / size)
    }

    #[track_caller]
    pub fn par_windows<N: Count>(self, size: N) -> Parallel<Runs<S, N, true, true>> {
        self.runs(size, |len, size| len.saturating_sub(size - 1))
    }

    #[track_caller]
    fn runs<N: Count, const OVERLAP: bool, const EXACT: bool>(
        self,
        size: N,
        count: fn(usize, usize) -> usize,
    ) -> Parallel<Runs<S, N, OVERLAP, EXACT>> {
        let len: Result<usize> = match size.get() {
            0 => Err(invalid("the size of a chunk or a window must not be zero")),
            size => Ok(count(self.0.elements(), size)),
        };
        Parallel::over::<S>(len, Runs { array: Array(self.0), size })
    }
}

/// The receiver of `into_par_iter`, or the argument of `zip`.
#[diagnostic::on_unimplemented(
    message = "`offload!` cannot iterate over a `{Self}`",
    note = "it takes ranges of integers, and slices, arrays, `Vec`s and buffers of `DeviceCopy` elements"
)]
pub trait IntoParallel {
    type Chain: Chain<Density = Dense>;

    #[track_caller]
    fn into_range_or_elements(self) -> Parallel<Self::Chain>;
}

macro_rules! borrowed {
    ($([$($generics:tt)*] $ty:ty: $shared:ty, $unique:ty;)*) => {$(
        #[diagnostic::do_not_recommend]
        impl<'a, T: DeviceCopy, $($generics)*> IntoParallel for &'a $ty {
            type Chain = Array<$shared>;

            fn into_range_or_elements(self) -> Parallel<Self::Chain> {
                self.as_slice_or_buffer().par_iter()
            }
        }

        #[diagnostic::do_not_recommend]
        impl<'a, T: DeviceCopy, $($generics)*> IntoParallel for &'a mut $ty {
            type Chain = Array<$unique>;

            fn into_range_or_elements(self) -> Parallel<Self::Chain> {
                self.as_mut_slice_or_buffer().par_iter()
            }
        }
    )*};
}

borrowed! {
    [] [T]: &'a [T], &'a mut [T];
    [] Vec<T>: &'a [T], &'a mut [T];
    [] Box<[T]>: &'a [T], &'a mut [T];
    [const N: usize] [T; N]: &'a [T], &'a mut [T];
    [const N: usize] Buffer<T, N>: BufferView<'a, T>, BufferViewMut<'a, T>;
    [const N: usize] BufferViewMut<'_, T, N>: BufferView<'a, T>, BufferViewMut<'a, T>;
    [const N: usize] BufferView<'_, T, N>: BufferView<'a, T>, BufferView<'a, T>;
}

macro_rules! by_value {
    ($([$($generics:tt)*] $ty:ty: $chain:ty, |$value:ident| $parallel:expr;)*) => {$(
        #[diagnostic::do_not_recommend]
        impl<$($generics)*> IntoParallel for $ty {
            type Chain = $chain;

            fn into_range_or_elements(self) -> Parallel<$chain> {
                let $value = self;
                $parallel
            }
        }
    )*};
}

by_value! {
    ['a, T: DeviceCopy] BufferView<'a, T>: Array<Self>, |view| Source(view).par_iter();
    ['a, T: DeviceCopy] BufferViewMut<'a, T>: Array<Self>, |view| Source(view).par_iter();
    [T: DeviceCopy] Vec<T>: Mapped<Array<Self>, Follow<false>>, |vec| Source(vec).par_iter().copied();
    [T: DeviceCopy, const N: usize] [T; N]: Mapped<Array<Vec<T>>, Follow<false>>, |array| Vec::from(array).into_range_or_elements();
    [T: Int + Prim] Range<T>: Mapped<Indices, Offset<T>>, |range| numbers(range.start, range.end, Some(0).filter(|_| !range.is_empty()));
    [T: Int + Prim] RangeInclusive<T>: Mapped<Indices, Offset<T>>, |range| numbers(*range.start(), *range.end(), Some(1).filter(|_| !range.is_empty()));
}

impl<C: Chain<Density = Dense>> IntoParallel for Parallel<C> {
    type Chain = C;

    fn into_range_or_elements(self) -> Self {
        self
    }
}

/// The numbers from `start` to `end` and so many `more`, or with `None` no numbers.
#[track_caller]
fn numbers<T: Int + Prim>(start: T, end: T, more: Option<usize>) -> Parallel<Mapped<Indices, Offset<T>>> {
    let distance = end.cast::<usize>().wrapping_sub(start.cast());
    let len = match more.map_or(0, |more| distance.saturating_add(more)) {
        len if len > isize::MAX as usize => Err(invalid("the range has 2^63 numbers or more")),
        len => Ok(len),
    };
    Parallel::new(len, Mapped(Indices, Offset(Plain(start))))
}

/// Adds a range's start to each index.
pub struct Offset<T>(Plain<T>);

operands!([T: DeviceCopy] Offset<T> { 0: Plain<T> });

impl<T: Int + Prim> Step<Indices> for Offset<T> {
    type Output = T;
    type Static = T;
    type Density = Dense;

    fn apply<M: Machine>(
        (start,): Self::State<M>,
        _: Val<M, usize>,
        index: Index<M>,
        _: &mut M::Region,
        m: &mut M,
    ) -> Option<Val<M, T>> {
        let (start, index) = (register(read(start, m), m), m.cast::<usize, T>(index));
        Some(T::wrap_register(m.binary::<op::Add, T>(start, index)))
    }
}
