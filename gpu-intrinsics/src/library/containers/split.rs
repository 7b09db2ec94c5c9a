//! The cursors that cut a slice where a closure says. `R` is the item: a shared or a mutable slice.

use std::{marker::PhantomData, slice};

use gpu_macros::library;

use super::slice::halves;
use crate::library::{
    BackCursor, Cursor,
    iter::slice::originals,
    primitive::{element, len, part, recast},
};

/// The pieces between separators, from the start or from the end. If `INCLUSIVE`, each ends with its separator.
#[library]
#[derive(Clone, Copy)]
pub struct Split<'a, T, R, P, const INCLUSIVE: bool, const BACKWARDS: bool> {
    rest: &'a [T],
    separates: P,
    finished: bool,
    item: PhantomData<R>,
}

#[library]
fn split<T, R, P, const INCLUSIVE: bool, const BACKWARDS: bool>(
    slice: &[T],
    separates: P,
) -> Split<'_, T, R, P, INCLUSIVE, BACKWARDS> {
    Split { rest: slice, separates, finished: INCLUSIVE & (len(slice) == 0), item: PhantomData }
}

#[library(local_self)]
impl<T, R, P: FnMut(&T) -> bool, const INCLUSIVE: bool, const BACKWARDS: bool>
    Split<'_, T, R, P, INCLUSIVE, BACKWARDS>
{
    fn cut_first(&mut self) -> R {
        let (rest, mut end) = (self.rest, 0);
        while end < len(rest) && !(self.separates)(element(rest, end)) {
            end += 1;
        }
        let next = len(rest).min(end + 1);
        let end = if INCLUSIVE { next } else { end };
        (self.rest, self.finished) = (halves(rest, next).1, end == len(rest));
        recast(part(rest, 0, end))
    }

    fn cut_last(&mut self) -> R {
        let (rest, mut start) = (self.rest, len(self.rest) - INCLUSIVE as usize);
        while start > 0 && !(self.separates)(element(rest, start - 1)) {
            start -= 1;
        }
        (self.rest, self.finished) = (part(rest, 0, start.saturating_sub(!INCLUSIVE as usize)), start == 0);
        recast(halves(rest, start).1)
    }
}

#[library(local_self)]
impl<T, R, P: FnMut(&T) -> bool, const INCLUSIVE: bool, const BACKWARDS: bool> Cursor
    for Split<'_, T, R, P, INCLUSIVE, BACKWARDS>
{
    type Item = R;
    const IS_PURE: bool = false;

    fn has_item(&mut self) -> bool {
        !self.finished
    }
    fn take_item(&mut self) -> R {
        if const { BACKWARDS } { self.cut_last() } else { self.cut_first() }
    }
}

#[library(local_self)]
impl<T, R, P: FnMut(&T) -> bool, const INCLUSIVE: bool, const BACKWARDS: bool> BackCursor
    for Split<'_, T, R, P, INCLUSIVE, BACKWARDS>
{
    fn take_last(&mut self) -> R {
        if const { BACKWARDS } { self.cut_first() } else { self.cut_last() }
    }
}

/// At most this many pieces, of which the last is all that is left.
#[library]
#[derive(Clone, Copy)]
pub struct SplitN<'a, T, R, P, const BACKWARDS: bool>(Split<'a, T, R, P, false, BACKWARDS>, usize);

#[library(local_self)]
impl<T, R, P: FnMut(&T) -> bool, const BACKWARDS: bool> Cursor for SplitN<'_, T, R, P, BACKWARDS> {
    type Item = R;
    const IS_PURE: bool = false;

    fn has_item(&mut self) -> bool {
        !self.0.finished & (self.1 > 0)
    }

    fn take_item(&mut self) -> R {
        self.1 -= 1;
        if self.1 == 0 { recast(self.0.rest) } else { self.0.take_item() }
    }
}

/// The longest pieces in which all neighbours belong together.
#[library]
#[derive(Clone, Copy)]
pub struct ChunkBy<'a, T, R, P> {
    rest: &'a [T],
    together: P,
    item: PhantomData<R>,
}

#[library(local_self)]
impl<T, R, P: FnMut(&T, &T) -> bool> Cursor for ChunkBy<'_, T, R, P> {
    type Item = R;
    const IS_PURE: bool = false;

    fn has_item(&mut self) -> bool {
        len(self.rest) > 0
    }

    fn take_item(&mut self) -> R {
        let (rest, mut end) = (self.rest, 1);
        while end < len(rest) && (self.together)(element(rest, end - 1), element(rest, end)) {
            end += 1;
        }
        self.rest = halves(rest, end).1;
        recast(part(rest, 0, end))
    }
}

#[library(local_self)]
impl<T, R, P: FnMut(&T, &T) -> bool> BackCursor for ChunkBy<'_, T, R, P> {
    fn take_last(&mut self) -> R {
        let (rest, mut start) = (self.rest, len(self.rest) - 1);
        while start > 0 && (self.together)(element(rest, start - 1), element(rest, start)) {
            start -= 1;
        }
        self.rest = part(rest, 0, start);
        recast(halves(rest, start).1)
    }
}

/// The methods for one kind of reference, each with the type of `std` that it returns.
macro_rules! methods {
    (
        $name:ident $($mut:ident)?:
        $split:ident $Split:ident, $inclusive:ident $Inclusive:ident, $rsplit:ident $RSplit:ident,
        $splitn:ident $SplitN:ident, $rsplitn:ident $RSplitN:ident, $chunk_by:ident $ChunkBy:ident
    ) => {
        #[library(extension = $name)]
        impl<T> [T] {
            fn $split<P: FnMut(&T) -> bool>(&$($mut)? self, test: P) -> Split<'_, T, &$($mut)? [T], P, false, false> {
                split(self, test)
            }
            fn $inclusive<P: FnMut(&T) -> bool>(&$($mut)? self, test: P) -> Split<'_, T, &$($mut)? [T], P, true, false> {
                split(self, test)
            }
            fn $rsplit<P: FnMut(&T) -> bool>(&$($mut)? self, test: P) -> Split<'_, T, &$($mut)? [T], P, false, true> {
                split(self, test)
            }
            fn $splitn<P: FnMut(&T) -> bool>(&$($mut)? self, count: usize, test: P) -> SplitN<'_, T, &$($mut)? [T], P, false> {
                SplitN(split(self, test), count)
            }
            fn $rsplitn<P: FnMut(&T) -> bool>(&$($mut)? self, count: usize, test: P) -> SplitN<'_, T, &$($mut)? [T], P, true> {
                SplitN(split(self, test), count)
            }
            fn $chunk_by<P: FnMut(&T, &T) -> bool>(&$($mut)? self, test: P) -> ChunkBy<'_, T, &$($mut)? [T], P> {
                ChunkBy { rest: self, together: test, item: PhantomData }
            }
        }

        originals! {
            ['a, T, P] Split<'a, T, &$($mut)? [T], P, false, false> => slice::$Split<'a, T, fn(&T) -> bool>;
            ['a, T, P] Split<'a, T, &$($mut)? [T], P, true, false> => slice::$Inclusive<'a, T, fn(&T) -> bool>;
            ['a, T, P] Split<'a, T, &$($mut)? [T], P, false, true> => slice::$RSplit<'a, T, fn(&T) -> bool>;
            ['a, T, P] SplitN<'a, T, &$($mut)? [T], P, false> => slice::$SplitN<'a, T, fn(&T) -> bool>;
            ['a, T, P] SplitN<'a, T, &$($mut)? [T], P, true> => slice::$RSplitN<'a, T, fn(&T) -> bool>;
            ['a, T, P] ChunkBy<'a, T, &$($mut)? [T], P> => slice::$ChunkBy<'a, T, fn(&T, &T) -> bool>;
        }
    };
}

methods! {
    SplitMethods:
    split Split, split_inclusive SplitInclusive, rsplit RSplit,
    splitn SplitN, rsplitn RSplitN, chunk_by ChunkBy
}

methods! {
    SplitMutMethods mut:
    split_mut SplitMut, split_inclusive_mut SplitInclusiveMut, rsplit_mut RSplitMut,
    splitn_mut SplitNMut, rsplitn_mut RSplitNMut, chunk_by_mut ChunkByMut
}
