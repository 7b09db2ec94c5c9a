//! The iterator of `std` that each cursor stands for.

use std::{
    array, iter,
    ops::{Range, RangeFrom, RangeInclusive},
    slice,
};

use super::{
    Cursor,
    adapter::{Chain, Copied, Enumerate, Filter, Map, Rev, Skip, StepBy, Take, TakeWhile, Zip},
    slice::{Elements, Pieces, Walk, Windows},
};
use crate::semantics::{DeviceFn, StandIn};

macro_rules! originals {
    ($([$($generics:tt)*] $cursor:ty => $original:ty;)*) => {$(
        impl<$($generics)*> StandIn for $cursor {
            type Original = $original;
        }
    )*};
}

originals! {
    [T] Range<T> => Self;
    [T] RangeFrom<T> => Self;
    [T] RangeInclusive<T> => Self;
    ['a, C: StandIn<Original: 'a>] &'a C => &'a C::Original;
    ['a, C: StandIn<Original: 'a>] &'a mut C => &'a mut C::Original;

    [T, const N: usize] Walk<[T; N]> => array::IntoIter<T, N>;
    ['a, T] Walk<Elements<'a, T, &T>> => slice::Iter<'a, T>;
    ['a, T] Walk<Elements<'a, T, &mut T>> => slice::IterMut<'a, T>;
    ['a, T] Walk<Pieces<'a, T, &[T], false>> => slice::Chunks<'a, T>;
    ['a, T] Walk<Pieces<'a, T, &mut [T], false>> => slice::ChunksMut<'a, T>;
    ['a, T] Walk<Pieces<'a, T, &[T], true>> => slice::ChunksExact<'a, T>;
    ['a, T] Walk<Pieces<'a, T, &mut [T], true>> => slice::ChunksExactMut<'a, T>;
    ['a, T] Walk<Windows<'a, T>> => slice::Windows<'a, T>;

    [C: StandIn + Cursor, F: DeviceFn<(C::Item, ())>] Map<C, F> => iter::Map<C::Original, fn(C::Item) -> F::Output>;
    [C: StandIn, P, T] Filter<C, P, T> => iter::Filter<C::Original, fn(&T) -> bool>;
    [C: StandIn, P, T] TakeWhile<C, P, T> => iter::TakeWhile<C::Original, fn(&T) -> bool>;
    [C: StandIn] Copied<C, false> => iter::Copied<C::Original>;
    [C: StandIn] Copied<C, true> => iter::Cloned<C::Original>;
    [C: StandIn] Enumerate<C> => iter::Enumerate<C::Original>;
    [C: StandIn] Rev<C> => iter::Rev<C::Original>;
    [C: StandIn] Skip<C> => iter::Skip<C::Original>;
    [C: StandIn] Take<C> => iter::Take<C::Original>;
    [C: StandIn] StepBy<C> => iter::StepBy<C::Original>;
    [A: StandIn, B: StandIn] Zip<A, B> => iter::Zip<A::Original, B::Original>;
    [A: StandIn, B: StandIn] Chain<A, B> => iter::Chain<A::Original, B::Original>;
}
