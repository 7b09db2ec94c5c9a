//! Indexing slices by ranges, and the other methods that take an index or a range.

use std::{
    ops::{Range, RangeFrom, RangeFull, RangeInclusive, RangeTo, RangeToInclusive},
    slice::GetDisjointMutError,
};

use gpu_macros::library;

use super::{result::ok_if, slice::element_mut};
use crate::{
    library::{
        iter::range::parts,
        memory::from_fn,
        primitive::{element, len, part, recast, select, some_if},
    },
    semantics::markers,
};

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

    /// Whether it names its last position, so that `get_disjoint_mut` takes no empty one.
    const IS_CLOSED: bool;

    /// The first position, and the one past the last.
    fn span(self, len: usize) -> (usize, usize);
    fn fits(self, len: usize) -> bool;
    fn unchecked(self, slice: &[T]) -> &Self::Output;
}

#[library]
impl<T> Key<T> for usize {
    type Output = T;
    const IS_CLOSED: bool = true;

    fn span(self, _: usize) -> (usize, usize) {
        (self, self + 1)
    }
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
    const IS_CLOSED: bool = R::CLOSED;

    fn span(self, len: usize) -> (usize, usize) {
        let (start, end) = self.bounds(len);
        (start, end + R::CLOSED as usize)
    }

    fn fits(self, len: usize) -> bool {
        let (start, end) = self.bounds(len);
        select(R::CLOSED, end < len, end <= len) & (start <= end + R::CLOSED as usize)
    }

    fn unchecked(self, slice: &[T]) -> &[T] {
        let (start, end) = <R as Key<T>>::span(self, len(slice));
        part(slice, start, end - start)
    }
}

#[library]
pub fn subslice<T, R: RangeKey>(slice: &[T], range: R) -> &[T] {
    let len = len(slice);
    let (start, end) = range.bounds(len);
    check!(OutOfBounds, start <= len, "range start index {start} out of range for slice of length {len}");
    check!(
        OutOfBounds,
        select(R::CLOSED, end < len, end <= len),
        "range end index {end} out of range for slice of length {len}"
    );
    let end = end + R::CLOSED as usize;
    check!(OutOfBounds, start <= end, "slice index starts at {start} but ends at {end}");
    part(slice, start, end - start)
}

#[library]
impl<T, R: RangeKey> Index<R> for [T] {
    type Output = [T];

    fn index(&self, range: R) -> &[T] {
        subslice(self, range)
    }
}

/// What is wrong with the first of the keys that `get_disjoint_mut` cannot take.
#[library]
fn first_conflict<T, K: Key<T>>(keys: &[K], len: usize) -> Option<GetDisjointMutError> {
    for (index, &key) in keys.iter().enumerate() {
        let (start, end) = key.span(len);
        if !key.fits(len) | (K::IS_CLOSED & (start == end)) {
            return Some(GetDisjointMutError::IndexOutOfBounds);
        }
        for &earlier in part(keys, 0, index) {
            let (earlier_start, earlier_end) = earlier.span(len);
            if (start < earlier_end) & (earlier_start < end) {
                return Some(GetDisjointMutError::OverlappingIndices);
            }
        }
    }
    None
}

#[library(extension = IndexMethods)]
impl<T> [T] {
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

    fn get_disjoint_mut<K: Key<T>, const N: usize>(
        &mut self,
        keys: [K; N],
    ) -> Result<[&mut K::Output; N], GetDisjointMutError> {
        let conflict = first_conflict::<T, K>(&keys, len(self));
        let parts: [&K::Output; N] = from_fn(|index| (*element(&keys, index)).unchecked(self));
        recast(ok_if(conflict.is_none(), parts, conflict.unwrap_or(GetDisjointMutError::IndexOutOfBounds)))
    }

    fn copy_within<R: RangeKey>(&mut self, source: R, to: usize)
    where
        T: Copy,
    {
        let (from, count) = (source.bounds(len(self)).0, len(subslice(self, source)));
        check!(Panic, to <= len(self) - count, "dest is out of bounds");
        for step in 0..count {
            // The direction is the one in which no element is overwritten before it is read.
            let index = select(to <= from, step, count - 1 - step);
            *element_mut(self, to + index) = *element(self, from + index);
        }
    }
}

/// Takes the range, which starts or ends with the slice, out of it.
#[library]
fn split_off<T, R: RangeKey>(slice: &mut &'static [T], range: R) -> Option<&'static [T]> {
    let (taken, start) = ((*slice).get(range)?, range.bounds(len(slice)).0);
    *slice = part(slice, select(start == 0, len(taken), 0), len(slice) - len(taken));
    Some(taken)
}

/// The methods that shorten a reference to a slice.
macro_rules! split_off {
    ($name:ident $($mut:ident)?: $range:ident $first:ident $last:ident) => {
        #[library(extension = $name)]
        impl<T> &'static $($mut)? [T] {
            fn $range<R: RangeKey>(&mut self, range: R) -> Option<&'static $($mut)? [T]> {
                recast(split_off::<T, R>(recast(self), range))
            }
            fn $first(&mut self) -> Option<&'static $($mut)? T> {
                Some(recast(element(self.$range(..1)?, 0)))
            }
            fn $last(&mut self) -> Option<&'static $($mut)? T> {
                Some(recast(element(self.$range(len(self).checked_sub(1)?..)?, 0)))
            }
        }
    };
}

split_off!(SplitOff: split_off split_off_first split_off_last);
split_off!(SplitOffMut mut: split_off_mut split_off_first_mut split_off_last_mut);

markers! {
    /// A probe's search goes on from a reference to its slice, which so has to answer for [`SplitOffMut`].
    SplitOffMarkers: __gives_split_off_mut __gives_split_off_first_mut __gives_split_off_last_mut
}

impl<T> SplitOffMarkers for [T] {}
