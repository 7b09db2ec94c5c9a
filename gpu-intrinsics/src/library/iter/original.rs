//! The iterators of `std`, each held as its cursor.
//!
//! A probe has the real types, so that it meets the bounds and finds the impls that the original does. Its closures
//! are not real, so there an adapter's type has a reference that can be called in the same way, and names the closure.

use std::{
    array, iter,
    ops::{Range, RangeFrom, RangeInclusive},
    option, result, slice,
};

use gpu_macros::library;

use super::{
    Stepped,
    adapter::{Chain, Copied, Enumerate, Fuse, Inspect, Map, Rev, Skip, StepBy, Take, Zip},
    flatten::{Flatten, Inner},
    peekable::Peekable,
    slice::{Elements, Pieces, Walk, Windows, elements, walk},
    sources::{FromFn, Repeat, Results, Single, Successors},
    stepping::{Cycle, Filter, FilterMap, MapWhile, Scan, SkipWhile, TakeWhile},
};
use crate::{library::primitive::recast, semantics::Value};

/// An iterator that kernels can use.
pub trait Held: super::Iterator<Item: Value> {}

impl<I: super::Iterator<Item: Value>> Held for I {}

pub trait Mapping<F, A, B>: Fn(A) -> B {}
pub trait Testing<F, A, B>: Fn(&A) -> B {}
pub trait Scanning<F, S, A, B>: Fn(&mut S, A) -> Option<B> {}
pub trait Making<F, B>: Fn() -> B {}

pub type Maps<F, A, B> = &'static dyn Mapping<F, A, B>;
pub type Tests<F, A, B = bool> = &'static dyn Testing<F, A, B>;
pub type Scans<F, S, A, B> = &'static dyn Scanning<F, S, A, B>;
pub type Makes<F, B> = &'static dyn Making<F, B>;

/// Implements the mirror of each trait that the iterator has, as far as its cursor allows.
macro_rules! mirrors {
    ($([$($generics:tt)*] $iterator:ty => $cursor:ty;)*) => {$(
        #[diagnostic::do_not_recommend]
        impl<$($generics)*> $crate::library::Iterator for $iterator
        where
            Self: std::iter::Iterator<Item: $crate::semantics::Value>,
            $cursor: $crate::library::Cursor<Item = <Self as std::iter::Iterator>::Item>,
        {
            type Cursor = $cursor;
        }

        #[diagnostic::do_not_recommend]
        impl<$($generics)*> $crate::library::DoubleEndedIterator for $iterator
        where
            for<'any> Self: std::iter::DoubleEndedIterator + $crate::library::Held<Cursor: $crate::library::BackCursor>
        {
        }

        #[diagnostic::do_not_recommend]
        impl<$($generics)*> $crate::library::ExactSizeIterator for $iterator
        where
            for<'any> Self: std::iter::ExactSizeIterator + $crate::library::Held<Cursor: $crate::library::ExactCursor>
        {
        }
    )*};
}

/// Lets kernels hold each iterator as its cursor, and use it.
macro_rules! iterators {
    ($([$($generics:tt)*] $iterator:ty => $cursor:ty;)*) => {$(
        $crate::semantics::held_as!([$($generics)*] $iterator => $cursor);
        $crate::library::iter::mirrors!([$($generics)*] $iterator => $cursor;);
    )*};
}
pub(crate) use {iterators, mirrors};

mirrors! {
    [T: Value] Range<T> => Self;
    [T: Value] RangeFrom<T> => Self;
    [T: Value] RangeInclusive<T> => Self;
}

iterators! {
    [T: Value, const LEN: usize] array::IntoIter<T, LEN> => Walk<[T; LEN]>;
    ['a, T: Value] slice::Iter<'a, T> => Walk<Elements<'a, T, &'a T>>;
    ['a, T: Value] slice::IterMut<'a, T> => Walk<Elements<'a, T, &'a mut T>>;
    ['a, T: Value] slice::Chunks<'a, T> => Walk<Pieces<'a, T, &'a [T], false>>;
    ['a, T: Value] slice::ChunksMut<'a, T> => Walk<Pieces<'a, T, &'a mut [T], false>>;
    ['a, T: Value] slice::ChunksExact<'a, T> => Walk<Pieces<'a, T, &'a [T], true>>;
    ['a, T: Value] slice::ChunksExactMut<'a, T> => Walk<Pieces<'a, T, &'a mut [T], true>>;
    ['a, T: Value] slice::Windows<'a, T> => Walk<Windows<'a, T>>;

    [T: Value] iter::Once<T> => Stepped<Single<T>, T>;
    [T: Value] iter::Empty<T> => Stepped<Single<T>, T>;
    [T: Value] option::IntoIter<T> => Stepped<Single<T>, T>;
    [T: Value] result::IntoIter<T> => Stepped<Single<T>, T>;
    ['a, T: Value] option::Iter<'a, T> => Stepped<Single<&'a T>, &'a T>;
    ['a, T: Value] result::Iter<'a, T> => Stepped<Single<&'a T>, &'a T>;
    ['a, T: Value] option::IterMut<'a, T> => Stepped<Single<&'a mut T>, &'a mut T>;
    ['a, T: Value] result::IterMut<'a, T> => Stepped<Single<&'a mut T>, &'a mut T>;
    [T: Value] iter::Repeat<T> => Stepped<Repeat<T, false>, T>;
    [T: Value] iter::RepeatN<T> => Stepped<Repeat<T, true>, T>;
    [F: Value, T: Value] iter::RepeatWith<Makes<F, T>> => Stepped<Results<F, false>, T>;
    [F: Value, T: Value] iter::OnceWith<Makes<F, T>> => Stepped<Results<F, true>, T>;
    [F: Value, T: Value] iter::FromFn<Makes<F, Option<T>>> => Stepped<FromFn<F>, T>;
    [F: Value, T: Value] iter::Successors<T, Tests<F, T, Option<T>>> => Stepped<Successors<T, F>, T>;

    [I: Held] iter::Copied<I> => Copied<I::Cursor, false>;
    [I: Held] iter::Cloned<I> => Copied<I::Cursor, true>;
    [I: Held] iter::Enumerate<I> => Enumerate<I::Cursor>;
    [I: Held] iter::Rev<I> => Rev<I::Cursor>;
    [I: Held] iter::Skip<I> => Skip<I::Cursor>;
    [I: Held] iter::Take<I> => Take<I::Cursor>;
    [I: Held] iter::StepBy<I> => StepBy<I::Cursor>;
    [I: Held] iter::Fuse<I> => Fuse<I::Cursor>;
    [I: Held] iter::Cycle<I> => Stepped<Cycle<I::Cursor>, I::Item>;
    [I: Held] iter::Peekable<I> => Stepped<Peekable<I::Cursor, I::Item>, I::Item>;
    [I: Held, J: Held] iter::Zip<I, J> => Zip<I::Cursor, J::Cursor>;
    [I: Held, J: Held] iter::Chain<I, J> => Chain<I::Cursor, J::Cursor>;
    [I: Held<Item: super::IntoIterator<Item: Value>>] iter::Flatten<I> => Flatten<I::Cursor, Inner<I::Item>>;

    [I: Held, F: Value, T, R] iter::Map<I, Maps<F, T, R>> => Map<I::Cursor, F>;
    [I: Held, F: Value, T] iter::Inspect<I, Tests<F, T, ()>> => Inspect<I::Cursor, F>;
    [I: Held, F: Value, T: Value] iter::Filter<I, Tests<F, T>> => Stepped<Filter<I::Cursor, F>, T>;
    [I: Held, F: Value, T: Value] iter::TakeWhile<I, Tests<F, T>> => Stepped<TakeWhile<I::Cursor, F>, T>;
    [I: Held, F: Value, T: Value] iter::SkipWhile<I, Tests<F, T>> => Stepped<SkipWhile<I::Cursor, F>, T>;
    [I: Held, F: Value, T, R: Value] iter::FilterMap<I, Maps<F, T, Option<R>>> => Stepped<FilterMap<I::Cursor, F>, R>;
    [I: Held, F: Value, T, R: Value] iter::MapWhile<I, Maps<F, T, Option<R>>> => Stepped<MapWhile<I::Cursor, F>, R>;
    [I: Held, F: Value, X: Value, T, R: Value] iter::Scan<I, X, Scans<F, X, T, R>> => Stepped<Scan<I::Cursor, F, X>, R>;
    [I: Held, F: Value, T, R: super::IntoIterator<Item: Value>] iter::FlatMap<I, R, Maps<F, T, R>> => Flatten<Map<I::Cursor, F>, Inner<R>>;
}

#[library]
impl<T, const N: usize> IntoIterator for [T; N] {
    fn into_iter(self) -> array::IntoIter<T, N> {
        recast(walk(self, N))
    }
}

macro_rules! borrowed {
    ($([$($generics:tt)*] $ty:ty),*) => {$(
        #[library]
        impl<'a, T, $($generics)*> IntoIterator for $ty {
            fn into_iter(self) -> Self::IntoIter {
                recast(elements::<T, Self::Item>(self))
            }
        }
    )*};
}

borrowed!([] &'a [T], [] &'a mut [T], [const N: usize] &'a [T; N], [const N: usize] &'a mut [T; N]);
