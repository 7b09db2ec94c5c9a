//! Ranges as cursors.

use std::ops::{Bound, Range, RangeFrom, RangeInclusive};

use gpu_macros::{inline_all, library};

use super::{BackCursor, Bounds, Cursor, ExactCursor, exactly};
use crate::{
    library::{
        countable::{Countable, backward, distance, forward, runs_off},
        primitive::{recast, select},
    },
    semantics::{OperandVisitor, Parameter, Whole, held_as},
};

#[library(local_self)]
impl<T: Countable> Cursor for Range<T> {
    type Item = T;
    const IS_PURE: bool = true;

    fn has_item(&mut self) -> bool {
        self.start < self.end
    }

    fn take_item(&mut self) -> T {
        let item = self.start;
        self.start = forward(item, 1);
        item
    }

    fn skip_items(&mut self, count: usize) {
        self.start = forward(self.start, count.min(self.remaining()));
    }

    // Adding blindly keeps the counter an affine function of the thread.
    fn take_stepping(&mut self, step: usize) -> (T, bool) {
        let item = self.start;
        self.start = forward(item, step);
        (item, runs_off(item, step))
    }

    fn bounds(&self) -> Bounds {
        exactly(self.remaining())
    }
}

#[library(local_self)]
impl<T: Countable> BackCursor for Range<T> {
    fn take_last(&mut self) -> T {
        self.end = backward(self.end, 1);
        self.end
    }

    fn skip_last(&mut self, count: usize) {
        self.end = backward(self.end, count.min(self.remaining()));
    }
}

#[library(local_self)]
impl<T: Countable> ExactCursor for Range<T> {
    fn remaining(&self) -> usize {
        select(self.start < self.end, distance(self.start, self.end), 0)
    }
}

#[library(local_self)]
impl<T: Countable> Cursor for RangeFrom<T> {
    type Item = T;
    const IS_PURE: bool = true;

    fn has_item(&mut self) -> bool {
        true
    }

    fn take_item(&mut self) -> T {
        let item = self.start;
        self.start = forward(item, 1);
        item
    }

    fn skip_items(&mut self, count: usize) {
        self.start = forward(self.start, count);
    }

    fn bounds(&self) -> Bounds {
        (usize::MAX, None)
    }
}

/// The private fields of `RangeInclusive`.
#[library]
pub struct Inclusive<T> {
    pub start: T,
    pub end: T,
    pub exhausted: bool,
}

held_as!([T: Value] RangeInclusive<T> => Inclusive<T>, |range| Inclusive {
    // SAFETY: kernels hold no type that has a destructor, so a copy is harmless.
    start: unsafe { std::ptr::read(range.start()) },
    // SAFETY: as above.
    end: unsafe { std::ptr::read(range.end()) },
    exhausted: false,
});

// SAFETY: its parts are the fields of what it is held as.
#[inline_all]
#[diagnostic::do_not_recommend]
unsafe impl<T: Parameter> Parameter for RangeInclusive<T> {
    type ParameterKind = Whole;

    fn visit_parameter_parts(range: Option<&Self>, visitor: &mut impl OperandVisitor) {
        let exhausted =
            range.map(|range| matches!(std::ops::RangeBounds::end_bound(range), Bound::Excluded(_)));
        visitor.part::<Inclusive<T>, T>(0, "start", range.map(Self::start));
        visitor.part::<Inclusive<T>, T>(1, "end", range.map(Self::end));
        visitor.part::<Inclusive<T>, bool>(2, "exhausted", exhausted.as_ref());
    }
}

/// `start..=end`
#[library]
pub fn inclusive<T>(start: T, end: T) -> RangeInclusive<T> {
    recast(Inclusive { start, end, exhausted: false })
}

#[library]
pub fn parts<T>(range: RangeInclusive<T>) -> Inclusive<T> {
    recast(range)
}

/// The counter may pass the end, and wrap if that is the end of the type: `exhausted` says that it has.
#[library(local_self)]
impl<T: Countable> Cursor for RangeInclusive<T> {
    type Item = T;
    const IS_PURE: bool = true;

    fn has_item(&mut self) -> bool {
        let Inclusive { start, end, exhausted } = parts(self);
        !exhausted & (start <= end)
    }

    fn take_item(&mut self) -> T {
        self.take_stepping(1).0
    }

    fn skip_items(&mut self, count: usize) {
        if self.has_item() {
            self.take_stepping(count);
        }
    }

    fn take_stepping(&mut self, step: usize) -> (T, bool) {
        let Inclusive { start, end, .. } = parts(self);
        self = recast(Inclusive { start: forward(start, step), end, exhausted: runs_off(start, step) });
        (start, false)
    }

    fn bounds(&self) -> Bounds {
        exactly(self.remaining())
    }
}

#[library(local_self)]
impl<T: Countable> BackCursor for RangeInclusive<T> {
    fn take_last(&mut self) -> T {
        let Inclusive { start, end, .. } = parts(self);
        self = recast(Inclusive { start, end: backward(end, 1), exhausted: end == T::FIRST });
        end
    }

    fn skip_last(&mut self, count: usize) {
        let Inclusive { start, end, .. } = parts(self);
        let exhausted = !self.has_item() | (count > distance(start, end));
        self = recast(Inclusive { start, end: backward(end, count), exhausted });
    }
}

#[library(local_self)]
impl<T: Countable> ExactCursor for RangeInclusive<T> {
    fn remaining(&self) -> usize {
        let Inclusive { start, end, .. } = parts(self);
        select(self.has_item(), distance(start, end) + 1, 0)
    }
}

#[library(extension = RangeMethods)]
impl<T: PartialOrd> Range<T> {
    fn contains(&self, item: &T) -> bool {
        (self.start <= *item) & (*item < self.end)
    }
    fn is_empty(&self) -> bool {
        !(self.start < self.end)
    }
}

#[library(extension = InclusiveMethods)]
impl<T: PartialOrd> RangeInclusive<T> {
    fn contains(&self, item: &T) -> bool {
        !parts(*self).exhausted & (*self.start() <= *item) & (*item <= *self.end())
    }
    fn is_empty(&self) -> bool {
        parts(*self).exhausted | !(*self.start() <= *self.end())
    }
    fn start(&self) -> &T {
        &recast::<_, &Inclusive<T>>(self).start
    }
    fn end(&self) -> &T {
        &recast::<_, &Inclusive<T>>(self).end
    }
}
