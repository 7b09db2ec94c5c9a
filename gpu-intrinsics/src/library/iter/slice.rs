//! The cursors of slices and arrays. `R` is the item: a shared or a mutable reference.

use std::{marker::PhantomData, ops::Range};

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

/// Pieces of `size` elements. Unless `EXACT`, the last may be shorter.
#[library]
#[derive(Clone, Copy)]
pub struct Pieces<'a, T, R, const EXACT: bool> {
    pub slice: &'a [T],
    pub size: usize,
    pub item: PhantomData<R>,
}

#[library(local_self)]
impl<T, R, const EXACT: bool> Positions for Pieces<'_, T, R, EXACT> {
    type Item = R;

    fn at(&self, position: usize) -> R {
        let start = position * self.size;
        recast(part(
            self.slice,
            start,
            if EXACT { self.size } else { self.size.min(len(self.slice) - start) },
        ))
    }
}

#[library]
impl<'a, T, R> Walk<Pieces<'a, T, R, true>> {
    pub fn remainder(&self) -> &'a [T] {
        let Pieces { slice, size, .. } = self.source;
        part(slice, len(slice) - len(slice) % size, len(slice) % size)
    }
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
