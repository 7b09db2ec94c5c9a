//! The methods of `Iterator`, on cursors.

use std::{
    cmp::Ordering,
    iter::{
        DoubleEndedIterator as Reverses, ExactSizeIterator as Counts, Product as Multiplies, Sum as Adds,
    },
};

use gpu_macros::library;

use super::{
    BackCursor, Cursor, ExactCursor, IntoCursor,
    adapter::{Chain, Copied, Enumerate, Filter, Map, Rev, Skip, StepBy, Take, TakeWhile, Zip},
};
use crate::{
    Scalar,
    library::{
        compare::exceeds,
        primitive::{cast, unspecified},
    },
    semantics::{Operand, Pointee, StandIn},
};

/// An item of a sum or a product that is an `S`.
#[library]
#[diagnostic::on_unimplemented(
    message = "a kernel cannot sum or multiply items of type `{Self}`; use `fold`"
)]
pub trait Term<S> {
    /// What the result is worked out in.
    type Running: Scalar;

    fn term(self) -> Self::Running;
    fn total(running: Self::Running) -> S;
}

type Running<T, S> = <T as Term<S>>::Running;

#[library]
#[diagnostic::do_not_recommend]
impl<T: Operand, S: Scalar> Term<S> for T {
    type Running = S;

    fn term(self) -> S {
        cast(self)
    }
    fn total(running: S) -> S {
        running
    }
}

#[library(extension = IteratorMethods)]
impl<C: Cursor> C {
    fn by_ref(&mut self) -> &mut C {
        self
    }
    fn map<B, F: FnMut(C::Item) -> B>(self, change: F) -> Map<C, F> {
        Map(self, change)
    }
    fn copied(self) -> Copied<C, false> {
        Copied(self)
    }
    fn cloned(self) -> Copied<C, true> {
        Copied(self)
    }
    fn enumerate(self) -> Enumerate<C> {
        Enumerate(self, 0)
    }
    fn zip<U: IntoCursor>(self, other: U) -> Zip<C, U::Cursor> {
        Zip(self, other.into_iter())
    }
    fn chain<U: IntoCursor<Cursor: Cursor<Item = C::Item>>>(self, other: U) -> Chain<C, U::Cursor> {
        Chain { first: self, second: other.into_iter(), first_is_spent: false, second_is_spent: false }
    }
    fn rev(self) -> Rev<C>
    where
        C: BackCursor,
    {
        Rev(self)
    }
    fn take(self, count: usize) -> Take<C> {
        Take(self, count)
    }
    fn filter<P: FnMut(&C::Item) -> bool>(self, keep: P) -> Filter<C, P, C::Item> {
        Filter { inner: self, keep, found: unspecified() }
    }
    fn take_while<P: FnMut(&C::Item) -> bool>(self, keep: P) -> TakeWhile<C, P, C::Item> {
        TakeWhile { filter: self.filter(keep), done: false }
    }

    fn skip(self, count: usize) -> Skip<C> {
        let mut skip = Skip(self, 0);
        skip.skip_items(count);
        skip
    }

    fn step_by(self, step: usize) -> StepBy<C> {
        check!(Panic, step != 0, "assertion failed: step != 0");
        StepBy { inner: self, step, owed: 0, spent: false }
    }

    fn next(&mut self) -> Option<C::Item> {
        self.nth(0)
    }

    fn nth(&mut self, skipped: usize) -> Option<C::Item> {
        let mut cursor = *self;
        cursor.skip_items(skipped);
        let item = if cursor.has_item() { Some(cursor.take_item()) } else { None };
        *self = cursor;
        item
    }

    fn fold<B, F: FnMut(B, C::Item) -> B>(self, mut folded: B, mut step: F) -> B {
        for item in self {
            folded = step(folded, item);
        }
        folded
    }

    fn reduce<F: FnMut(C::Item, C::Item) -> C::Item>(mut self, step: F) -> Option<C::Item> {
        if self.has_item() {
            let first = self.take_item();
            Some(self.fold(first, step))
        } else {
            None
        }
    }

    fn for_each<F: FnMut(C::Item)>(self, mut action: F) {
        for item in self {
            action(item);
        }
    }

    /// As in `std`, a sum of floats starts at -0.0.
    fn sum<S: Adds<C::Item>>(self) -> S
    where
        C::Item: Term<S>,
    {
        let mut sum: Running<C::Item, S> = cast(-0.0f32);
        for item in self {
            sum += item.term();
        }
        <C::Item>::total(sum)
    }

    fn product<S: Multiplies<C::Item>>(self) -> S
    where
        C::Item: Term<S>,
    {
        let mut product = <Running<C::Item, S>>::ONE;
        for item in self {
            product *= item.term();
        }
        <C::Item>::total(product)
    }

    fn count(self) -> usize {
        self.fold(0, |count, _| count + 1)
    }
    fn last(self) -> Option<C::Item> {
        self.reduce(|_, item| item)
    }

    fn min(self) -> Option<C::Item>
    where
        C::Item: Ord,
    {
        self.reduce(|a, b| {
            if const { C::Item::IS_SCALAR } {
                a.min(b)
            } else if exceeds(&a, &b) {
                b
            } else {
                a
            }
        })
    }
    fn max(self) -> Option<C::Item>
    where
        C::Item: Ord,
    {
        self.reduce(|a, b| {
            if const { C::Item::IS_SCALAR } {
                a.max(b)
            } else if exceeds(&a, &b) {
                a
            } else {
                b
            }
        })
    }

    fn min_by<F: FnMut(&C::Item, &C::Item) -> Ordering>(self, mut compare: F) -> Option<C::Item> {
        self.reduce(|a, b| if compare(&a, &b).is_gt() { b } else { a })
    }

    fn max_by<F: FnMut(&C::Item, &C::Item) -> Ordering>(self, mut compare: F) -> Option<C::Item> {
        self.reduce(|a, b| if compare(&a, &b).is_gt() { a } else { b })
    }

    fn min_by_key<K: Ord, F: FnMut(&C::Item) -> K>(self, mut key: F) -> Option<C::Item> {
        Some(self.map(|item| (key(&item), item)).reduce(|a, b| if exceeds(&a.0, &b.0) { b } else { a })?.1)
    }

    fn max_by_key<K: Ord, F: FnMut(&C::Item) -> K>(self, mut key: F) -> Option<C::Item> {
        Some(self.map(|item| (key(&item), item)).reduce(|a, b| if exceeds(&a.0, &b.0) { a } else { b })?.1)
    }

    fn find_map<B, F: FnMut(C::Item) -> Option<B>>(&mut self, mut find: F) -> Option<B> {
        while self.has_item() {
            let found = find(self.take_item());
            if found.is_some() {
                return found;
            }
        }
        None
    }

    fn find<P: FnMut(&C::Item) -> bool>(&mut self, mut test: P) -> Option<C::Item> {
        self.find_map(|item| test(&item).then_some(item))
    }
    fn any<F: FnMut(C::Item) -> bool>(&mut self, mut test: F) -> bool {
        self.find_map(|item| test(item).then_some(())).is_some()
    }
    fn all<F: FnMut(C::Item) -> bool>(&mut self, mut test: F) -> bool {
        !self.any(|item| !test(item))
    }

    fn position<P: FnMut(C::Item) -> bool>(&mut self, mut test: P) -> Option<usize> {
        let mut numbered = Enumerate(*self, 0);
        let found = numbered.find_map(|(index, item)| test(item).then_some(index));
        *self = numbered.0;
        found
    }
}

#[library(extension = ExactMethods)]
impl<C: ExactCursor + StandIn<Original: Counts>> C {
    fn len(&self) -> usize {
        let cursor = *self;
        cursor.remaining()
    }
}

#[library(extension = BackMethods)]
impl<C: BackCursor + StandIn<Original: Reverses>> C {
    fn next_back(&mut self) -> Option<C::Item> {
        let mut reversed = Rev(*self);
        let item = reversed.next();
        *self = reversed.0;
        item
    }
}
