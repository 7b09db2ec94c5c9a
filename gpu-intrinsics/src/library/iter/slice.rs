//! The cursors of slices and arrays. `R` is the item: a shared or a mutable reference.

use std::{array, marker::PhantomData, ops::Range, slice};

use gpu_macros::library;

use super::{BackCursor, Bounds, Cursor, ExactCursor, Held, exactly, iterators};
use crate::{
    library::primitive::{element, len, part, recast},
    semantics::Value,
};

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

    fn bounds(&self) -> Bounds {
        exactly(self.remaining())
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

/// Pieces of `size` elements, from the start or from the end. Unless `EXACT`, the last may be shorter.
#[library]
#[derive(Clone, Copy)]
pub struct Pieces<'a, T, R, const EXACT: bool, const BACKWARDS: bool = false> {
    slice: &'a [T],
    size: usize,
    item: PhantomData<R>,
}

/// The iterator `I`, whose cursor walks over such pieces.
#[library]
pub fn pieces<I, T, R, const EXACT: bool, const BACKWARDS: bool>(slice: &[T], size: usize) -> I
where
    I: Held<Cursor = Walk<Pieces<'static, T, R, EXACT, BACKWARDS>>>,
{
    check!(Panic, size != 0, "chunk size must be non-zero");
    let count = if EXACT { len(slice) / size } else { len(slice).div_ceil(size) };
    recast::<I::Cursor, I>(walk(Pieces { slice, size, item: PhantomData }, count))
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

iterators! {
    ['a, T: Value] slice::RChunks<'a, T> => Walk<Pieces<'a, T, &'a [T], false, true>>;
    ['a, T: Value] slice::RChunksMut<'a, T> => Walk<Pieces<'a, T, &'a mut [T], false, true>>;
    ['a, T: Value] slice::RChunksExact<'a, T> => Walk<Pieces<'a, T, &'a [T], true, true>>;
    ['a, T: Value] slice::RChunksExactMut<'a, T> => Walk<Pieces<'a, T, &'a mut [T], true, true>>;
    ['a, T: Value, const LEN: usize] slice::ArrayWindows<'a, T, LEN> => Walk<ArrayWindows<'a, T, LEN>>;
}

/// The elements that a walk over the slice has yet to reach.
#[library]
fn unvisited<T, P>(slice: &[T], walk: &Walk<P>) -> &'static [T] {
    part(slice, walk.start, (walk.start..walk.end).len())
}

#[library(extension = ElementsMethods)]
impl<I: Held<Cursor = Walk<Elements<'static, T, R>>>, T, R> I {
    fn as_slice(&self) -> &'static [T] {
        let walk = recast::<_, &I::Cursor>(self);
        unvisited(walk.source.0, walk)
    }
}

#[library(extension = IterMutMethods)]
impl<T> slice::IterMut<'static, T> {
    fn into_slice(self) -> &'static mut [T] {
        recast(self.as_slice())
    }
}

#[library(extension = IntoIterMethods)]
impl<T, const N: usize> array::IntoIter<T, N> {
    fn as_slice(&self) -> &[T] {
        let walk = recast::<_, &Walk<[T; N]>>(self);
        unvisited(&walk.source, walk)
    }
    fn as_mut_slice(&mut self) -> &mut [T] {
        recast(self.as_slice())
    }
}

#[library(extension = ExactPiecesMethods)]
impl<I: Held<Cursor = Walk<Pieces<'static, T, &'static [T], true, BACKWARDS>>>, T, const BACKWARDS: bool> I {
    fn remainder(&self) -> &'static [T] {
        remainder(recast::<_, &I::Cursor>(self).source)
    }
}

#[library(extension = ExactMutPiecesMethods)]
impl<I: Held<Cursor = Walk<Pieces<'static, T, &'static mut [T], true, BACKWARDS>>>, T, const BACKWARDS: bool>
    I
{
    fn into_remainder(self) -> &'static mut [T] {
        remainder(recast::<_, I::Cursor>(self).source)
    }
}
