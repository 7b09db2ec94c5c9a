//! The cursors that cut a slice where a closure says. `R` is the item: a shared or a mutable slice.

use std::{marker::PhantomData, slice};

use gpu_macros::library;

use super::slice::halves;
use crate::{
    library::{
        BackCursor, Bounds, Cursor, Held, Tests, cursor_of,
        iter::iterators,
        primitive::{element, len, part, recast},
    },
    semantics::Value,
};

pub trait Relating<F, T>: Fn(&T, &T) -> bool {}

/// Like [`Tests`], for a closure of two elements.
type Relates<F, T> = &'static dyn Relating<F, T>;

/// The pieces between separators, from the start or from the end. If `INCLUSIVE`, each ends with its separator.
#[library]
#[derive(Clone, Copy)]
pub struct Split<'a, T, R, P, const INCLUSIVE: bool, const BACKWARDS: bool> {
    rest: &'a [T],
    separates: P,
    finished: bool,
    item: PhantomData<R>,
}

/// The iterator `I`, whose cursor cuts the slice.
#[library]
fn split<I, T, R, P, const INCLUSIVE: bool, const BACKWARDS: bool>(slice: &[T], separates: P) -> I
where
    I: Held<Cursor = Split<'static, T, R, P, INCLUSIVE, BACKWARDS>>,
{
    let finished = INCLUSIVE & (len(slice) == 0);
    recast::<I::Cursor, I>(Split { rest: slice, separates, finished, item: PhantomData })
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
    fn bounds(&self) -> Bounds {
        if self.finished { (0, Some(0)) } else { (1, Some(len(self.rest) + !INCLUSIVE as usize)) }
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

    fn bounds(&self) -> Bounds {
        let (least, most) = self.0.bounds();
        (least.min(self.1), most.min(Some(self.1)))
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

    fn bounds(&self) -> Bounds {
        (len(self.rest).min(1), Some(len(self.rest)))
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
            fn $split<P: FnMut(&T) -> bool>(&$($mut)? self, test: P) -> slice::$Split<'_, T, Tests<P, T>> {
                split(self, test)
            }
            fn $inclusive<P: FnMut(&T) -> bool>(&$($mut)? self, test: P) -> slice::$Inclusive<'_, T, Tests<P, T>> {
                split(self, test)
            }
            fn $rsplit<P: FnMut(&T) -> bool>(&$($mut)? self, test: P) -> slice::$RSplit<'_, T, Tests<P, T>> {
                split(self, test)
            }
            fn $splitn<P: FnMut(&T) -> bool>(&$($mut)? self, count: usize, test: P) -> slice::$SplitN<'_, T, Tests<P, T>> {
                recast(SplitN(cursor_of(self.$split(test)), count))
            }
            fn $rsplitn<P: FnMut(&T) -> bool>(&$($mut)? self, count: usize, test: P) -> slice::$RSplitN<'_, T, Tests<P, T>> {
                recast(SplitN(cursor_of(self.$rsplit(test)), count))
            }
            fn $chunk_by<P: FnMut(&T, &T) -> bool>(&$($mut)? self, test: P) -> slice::$ChunkBy<'_, T, Relates<P, T>> {
                recast(ChunkBy { rest: self, together: test, item: PhantomData::<&$($mut)? [T]> })
            }
        }

        iterators! {
            ['a, T: Value, P: Value] slice::$Split<'a, T, Tests<P, T>> => Split<'a, T, &'a $($mut)? [T], P, false, false>;
            ['a, T: Value, P: Value] slice::$Inclusive<'a, T, Tests<P, T>> => Split<'a, T, &'a $($mut)? [T], P, true, false>;
            ['a, T: Value, P: Value] slice::$RSplit<'a, T, Tests<P, T>> => Split<'a, T, &'a $($mut)? [T], P, false, true>;
            ['a, T: Value, P: Value] slice::$SplitN<'a, T, Tests<P, T>> => SplitN<'a, T, &'a $($mut)? [T], P, false>;
            ['a, T: Value, P: Value] slice::$RSplitN<'a, T, Tests<P, T>> => SplitN<'a, T, &'a $($mut)? [T], P, true>;
            ['a, T: Value, P: Value] slice::$ChunkBy<'a, T, Relates<P, T>> => ChunkBy<'a, T, &'a $($mut)? [T], P>;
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
