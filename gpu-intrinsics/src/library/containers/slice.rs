//! Indexing slices by ranges, and the methods of slices and arrays.

use std::{
    marker::PhantomData,
    ops::{Range, RangeFrom, RangeFull, RangeInclusive, RangeTo, RangeToInclusive},
};

use gpu_macros::library;

use crate::library::{
    iter::{
        range::parts,
        slice::{Elements, Pieces, Walk, Windows, elements, walk},
    },
    memory::{from_fn, swap},
    primitive::{clone, element, len, part, recast, select, some_if},
};
use crate::semantics::markers;

#[library]
pub trait RangeKey {
    /// Whether the user wrote the last position, not the one past it.
    const CLOSED: bool = false;

    fn bounds(self, len: usize) -> (usize, usize);
}

macro_rules! range_keys {
    ($($ty:ty, $closed:literal: |$range:pat, $len:pat_param| $bounds:expr;)*) => {$(
        #[library]
        impl RangeKey for $ty {
            const CLOSED: bool = $closed;

            fn bounds(self, $len: usize) -> (usize, usize) {
                let $range = self;
                $bounds
            }
        }
    )*};
}

range_keys! {
    Range<usize>, false: |range, _| (range.start, range.end);
    RangeFrom<usize>, false: |range, len| (range.start, len);
    RangeTo<usize>, false: |range, _| (0, range.end);
    RangeFull, false: |_, len| (0, len);
    RangeInclusive<usize>, true: |range, _| (parts(range).start, parts(range).end);
    RangeToInclusive<usize>, true: |range, _| (0, range.end);
}

/// What `get` takes.
#[library]
pub trait Key<T> {
    type Output: ?Sized;

    fn fits(self, len: usize) -> bool;
    fn unchecked(self, slice: &[T]) -> &Self::Output;
}

#[library]
impl<T> Key<T> for usize {
    type Output = T;

    fn fits(self, len: usize) -> bool {
        self < len
    }
    fn unchecked(self, slice: &[T]) -> &T {
        element(slice, self)
    }
}

#[library]
impl<T, R: RangeKey> Key<T> for R {
    type Output = [T];

    fn fits(self, len: usize) -> bool {
        let (start, end) = self.bounds(len);
        select(R::CLOSED, end < len, end <= len) & (start <= end + R::CLOSED as usize)
    }

    fn unchecked(self, slice: &[T]) -> &[T] {
        let (start, end) = self.bounds(len(slice));
        part(slice, start, end + R::CLOSED as usize - start)
    }
}

#[library]
impl<T, R: RangeKey> Index<R> for [T] {
    type Output = [T];

    fn index(&self, range: R) -> &[T] {
        let len = len(self);
        let (start, end) = range.bounds(len);
        check!(OutOfBounds, start <= len, "range start index {start} out of range for slice of length {len}");
        check!(
            OutOfBounds,
            select(R::CLOSED, end < len, end <= len),
            "range end index {end} out of range for slice of length {len}"
        );
        let end = end + R::CLOSED as usize;
        check!(OutOfBounds, start <= end, "slice index starts at {start} but ends at {end}");
        part(self, start, end - start)
    }
}

#[library]
fn pieces<T, R, const EXACT: bool>(slice: &[T], size: usize) -> Walk<Pieces<'_, T, R, EXACT>> {
    check!(Panic, size != 0, "chunk size must be non-zero");
    let count = if EXACT { len(slice) / size } else { len(slice).div_ceil(size) };
    walk(Pieces { slice, size, item: PhantomData }, count)
}

#[library(extension = SliceMethods)]
impl<T> [T] {
    fn len(&self) -> usize {
        len(self)
    }
    fn is_empty(&self) -> bool {
        len(self) == 0
    }
    fn get<K: Key<T>>(&self, key: K) -> Option<&K::Output> {
        some_if(key.fits(len(self)), key.unchecked(self))
    }
    fn get_mut<K: Key<T>>(&mut self, key: K) -> Option<&mut K::Output> {
        recast(self.get(key))
    }

    unsafe fn get_unchecked<K: Key<T>>(&self, key: K) -> &K::Output {
        let len = len(self);
        assume!(OutOfBounds, key.fits(len), "`get_unchecked` is out of range for a slice of length {len}");
        key.unchecked(self)
    }

    unsafe fn get_unchecked_mut<K: Key<T>>(&mut self, key: K) -> &mut K::Output {
        recast(self.get_unchecked(key))
    }
    fn first(&self) -> Option<&T> {
        self.get(0usize)
    }
    fn first_mut(&mut self) -> Option<&mut T> {
        self.get_mut(0usize)
    }
    fn last(&self) -> Option<&T> {
        some_if(len(self) > 0, element(self, len(self) - 1))
    }
    fn last_mut(&mut self) -> Option<&mut T> {
        recast(self.last())
    }
    fn split_first(&self) -> Option<(&T, &[T])> {
        some_if(len(self) > 0, (element(self, 0), part(self, 1, len(self) - 1)))
    }
    fn split_last(&self) -> Option<(&T, &[T])> {
        some_if(len(self) > 0, (element(self, len(self) - 1), part(self, 0, len(self) - 1)))
    }

    fn split_at(&self, middle: usize) -> (&[T], &[T]) {
        check!(OutOfBounds, middle <= len(self), "mid > len");
        (part(self, 0, middle), part(self, middle, len(self) - middle))
    }

    fn split_at_mut(&mut self, middle: usize) -> (&mut [T], &mut [T]) {
        recast(self.split_at(middle))
    }
    fn swap(&mut self, a: usize, b: usize) {
        swap(&mut self[a], &mut self[b])
    }

    fn reverse(&mut self) {
        for index in 0..len(self) / 2 {
            swap::<T>(recast(element(self, index)), recast(element(self, len(self) - 1 - index)));
        }
    }

    /// As in `std`, the last element gets the value itself.
    fn fill(&mut self, value: T) {
        for index in 0..len(self) {
            let slot = recast::<_, &mut T>(element(self, index));
            if const { T::CLONE_IS_COPY } {
                *slot = value;
            } else {
                *slot = if index + 1 < len(self) { clone(&value) } else { value };
            }
        }
    }

    fn copy_from_slice(&mut self, source: &[T])
    where
        T: Copy,
    {
        let (from, to) = (len(source), len(self));
        check!(
            Panic,
            from == to,
            "copy_from_slice: source slice length ({from}) does not match destination slice length ({to})"
        );
        for index in 0..to {
            *recast::<_, &mut T>(element(self, index)) = *element(source, index);
        }
    }

    fn contains(&self, wanted: &T) -> bool
    where
        T: PartialEq,
    {
        self.iter().any(|item| *item == *wanted)
    }
    fn iter(&self) -> Walk<Elements<'_, T, &T>> {
        elements(self)
    }
    fn iter_mut(&mut self) -> Walk<Elements<'_, T, &mut T>> {
        elements(self)
    }
    fn chunks(&self, size: usize) -> Walk<Pieces<'_, T, &[T], false>> {
        pieces(self, size)
    }
    fn chunks_mut(&mut self, size: usize) -> Walk<Pieces<'_, T, &mut [T], false>> {
        pieces(self, size)
    }
    fn chunks_exact(&self, size: usize) -> Walk<Pieces<'_, T, &[T], true>> {
        pieces(self, size)
    }
    fn chunks_exact_mut(&mut self, size: usize) -> Walk<Pieces<'_, T, &mut [T], true>> {
        pieces(self, size)
    }

    fn windows(&self, size: usize) -> Walk<Windows<'_, T>> {
        check!(Panic, size != 0, "window size must be non-zero");
        walk(Windows(self, size), len(self).saturating_sub(size - 1))
    }
}

#[library(extension = ArrayMethods)]
impl<T, const N: usize> [T; N] {
    fn as_slice(&self) -> &[T] {
        self
    }
    fn as_mut_slice(&mut self) -> &mut [T] {
        self
    }
    fn map<F: FnMut(T) -> U, U>(self, mut change: F) -> [U; N] {
        from_fn(|index| change(*element(&self, index)))
    }
}

markers! {
    /// A probe's search goes on from an array to its slice, which so has to answer for [`ArrayMethods`].
    ArrayMarkers: __gives_as_slice __gives_as_mut_slice __gives_map
}

impl<T> ArrayMarkers for [T] {}
