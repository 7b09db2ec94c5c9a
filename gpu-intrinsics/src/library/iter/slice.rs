//! The cursors of slices and arrays. `R` is the item: a shared or a mutable reference.

use std::{marker::PhantomData, ops::Range, slice};

use gpu_macros::library;

use super::{BackCursor, Cursor, ExactCursor, IntoCursor};
use crate::library::primitive::{element, len, part, recast};

/// Something that has an item at each position below a length.
#[library(local_self)]
pub trait Positions {
    type Item;

    fn at(&self, position: usize) -> Self::Item;
}

#[library]
#[derive(Clone, Copy)]
pub struct Walk<P> {
    source: P,
    start: usize,
    end: usize,
}

#[library]
pub fn walk<P>(source: P, count: usize) -> Walk<P> {
    Walk { source, start: 0, end: count }
}

#[library(local_self)]
impl<P: Positions> Cursor for Walk<P> {
    type Item = P::Item;
    const IS_PURE: bool = true;

    fn has_item(&mut self) -> bool {
        self.start < self.end
    }

    fn take_item(&mut self) -> P::Item {
        let item = self.source.at(self.start);
        self.start += 1;
        item
    }

    fn skip_items(&mut self, count: usize) {
        self.start += count.min(self.remaining());
    }

    fn take_stepping(&mut self, step: usize) -> (P::Item, bool) {
        let mut positions = self.start..self.end;
        let (position, spent) = positions.take_stepping(step);
        self.start = positions.start;
        (self.source.at(position), spent)
    }
}

#[library(local_self)]
impl<P: Positions> BackCursor for Walk<P> {
    fn take_last(&mut self) -> P::Item {
        self.end -= 1;
        self.source.at(self.end)
    }

    fn skip_last(&mut self, count: usize) {
        self.end -= count.min(self.remaining());
    }
}

#[library(local_self)]
impl<P: Positions> ExactCursor for Walk<P> {
    fn remaining(&self) -> usize {
        Range { start: self.start, end: self.end }.remaining()
    }
}

#[library]
#[derive(Clone, Copy)]
pub struct Elements<'a, T, R>(&'a [T], PhantomData<R>);

#[library]
pub fn elements<T, R>(slice: &[T]) -> Walk<Elements<'_, T, R>> {
    walk(Elements(slice, PhantomData), len(slice))
}

#[library(local_self)]
impl<T, R> Positions for Elements<'_, T, R> {
    type Item = R;

    fn at(&self, position: usize) -> R {
        recast(element(self.0, position))
    }
}

#[library]
impl<'a, T, R> Walk<Elements<'a, T, R>> {
    pub fn as_slice(&self) -> &'a [T] {
        part(self.source.0, self.start, (self.start..self.end).len())
    }
}

#[library]
impl<'a, T> Walk<Elements<'a, T, &'a mut T>> {
    pub fn into_slice(self) -> &'a mut [T] {
        recast(self.as_slice())
    }
}

/// Pieces of `size` elements, from the start or from the end. Unless `EXACT`, the last may be shorter.
#[library]
#[derive(Clone, Copy)]
pub struct Pieces<'a, T, R, const EXACT: bool, const BACKWARDS: bool = false> {
    slice: &'a [T],
    size: usize,
    item: PhantomData<R>,
}

#[library]
pub fn pieces<T, R, const EXACT: bool, const BACKWARDS: bool>(
    slice: &[T],
    size: usize,
) -> Walk<Pieces<'_, T, R, EXACT, BACKWARDS>> {
    check!(Panic, size != 0, "chunk size must be non-zero");
    let count = if EXACT { len(slice) / size } else { len(slice).div_ceil(size) };
    walk(Pieces { slice, size, item: PhantomData }, count)
}

#[library(local_self)]
impl<T, R, const EXACT: bool, const BACKWARDS: bool> Positions for Pieces<'_, T, R, EXACT, BACKWARDS> {
    type Item = R;

    fn at(&self, position: usize) -> R {
        let passed = position * self.size;
        let size = if EXACT { self.size } else { self.size.min(len(self.slice) - passed) };
        recast(part(self.slice, if BACKWARDS { len(self.slice) - passed - size } else { passed }, size))
    }
}

#[library]
fn remainder<T, R, const BACKWARDS: bool>(pieces: Pieces<'_, T, R, true, BACKWARDS>) -> R {
    let size = len(pieces.slice) % pieces.size;
    recast(part(pieces.slice, if BACKWARDS { 0 } else { len(pieces.slice) - size }, size))
}

#[library]
impl<'a, T, const BACKWARDS: bool> Walk<Pieces<'a, T, &'a [T], true, BACKWARDS>> {
    pub fn remainder(&self) -> &'a [T] {
        remainder(self.source)
    }
}

#[library]
impl<'a, T, const BACKWARDS: bool> Walk<Pieces<'a, T, &'a mut [T], true, BACKWARDS>> {
    pub fn into_remainder(self) -> &'a mut [T] {
        remainder(self.source)
    }
}

/// A walk over the windows of `size` elements in a slice of `len`.
#[library]
pub fn windows<P>(source: P, len: usize, size: usize) -> Walk<P> {
    check!(Panic, size != 0, "window size must be non-zero");
    walk(source, len.saturating_sub(size - 1))
}

/// Overlapping pieces of some size.
#[library]
#[derive(Clone, Copy)]
pub struct Windows<'a, T>(pub &'a [T], pub usize);

#[library(local_self)]
impl<'a, T> Positions for Windows<'a, T> {
    type Item = &'a [T];

    fn at(&self, position: usize) -> &'a [T] {
        part(self.0, position, self.1)
    }
}

/// The same as arrays.
#[library]
#[derive(Clone, Copy)]
pub struct ArrayWindows<'a, T, const N: usize>(pub &'a [T]);

#[library(local_self)]
impl<'a, T, const N: usize> Positions for ArrayWindows<'a, T, N> {
    type Item = &'a [T; N];

    fn at(&self, position: usize) -> &'a [T; N] {
        recast(element(self.0, position))
    }
}

#[library(local_self)]
impl<T, const N: usize> Positions for [T; N] {
    type Item = T;

    fn at(&self, position: usize) -> T {
        *element(&self, position)
    }
}

#[library]
impl<T, const N: usize> IntoCursor for [T; N] {
    type Cursor = Walk<[T; N]>;

    fn into_iter(self) -> Self::Cursor {
        walk(self, N)
    }
}

#[library]
impl<T, const N: usize> Walk<[T; N]> {
    pub fn as_slice(&self) -> &[T] {
        part(&self.source, self.start, (self.start..self.end).len())
    }
    pub fn as_mut_slice(&mut self) -> &mut [T] {
        recast(self.as_slice())
    }
}

macro_rules! borrowed {
    ($([$($generics:tt)*] $ty:ty => $item:ty),*) => {$(
        #[library]
        impl<T, $($generics)*> IntoCursor for $ty {
            type Cursor = Walk<Elements<'static, T, $item>>;

            fn into_iter(self) -> Self::Cursor { elements(self) }
        }
    )*};
}

borrowed! {
    [] &[T] => &'static T,
    [] &mut [T] => &'static mut T,
    [const N: usize] &[T; N] => &'static T,
    [const N: usize] &mut [T; N] => &'static mut T
}

/// The one item, if any, of the `Option` or `Result` `S`, or of a reference to one.
#[library]
#[derive(Clone, Copy)]
pub struct Single<S, T>(pub T, pub PhantomData<S>);

#[library(local_self)]
impl<S, T> Positions for Single<S, T> {
    type Item = T;

    fn at(&self, _: usize) -> T {
        self.0
    }
}

macro_rules! originals {
    ($([$($generics:tt)*] $cursor:ty => $original:ty;)*) => {$(
        impl<$($generics)*> crate::semantics::StandIn for $cursor {
            type Original = $original;
        }
    )*};
}
pub(crate) use originals;

originals! {
    ['a, T] Walk<Pieces<'a, T, &[T], false, true>> => slice::RChunks<'a, T>;
    ['a, T] Walk<Pieces<'a, T, &mut [T], false, true>> => slice::RChunksMut<'a, T>;
    ['a, T] Walk<Pieces<'a, T, &[T], true, true>> => slice::RChunksExact<'a, T>;
    ['a, T] Walk<Pieces<'a, T, &mut [T], true, true>> => slice::RChunksExactMut<'a, T>;
    ['a, T, const N: usize] Walk<ArrayWindows<'a, T, N>> => slice::ArrayWindows<'a, T, N>;
    [S: IntoIterator, T] Walk<Single<S, T>> => S::IntoIter;
}
