//! The mirrors of the traits of `core::iter`, which a `#[device]` impl implements beside the real one.

use std::{
    cmp::Ordering,
    iter::{
        self, DoubleEndedIterator as Reverses, ExactSizeIterator as Counts, IntoIterator as Converts,
        Iterator as Iterates,
    },
};

use gpu_macros::library;

use self::Iterator as Mirror;
use super::{
    BackCursor, BackStep, Bounds, Cursor, ExactCursor, Step, Stepped,
    adapter::{Chain, Copied, Enumerate, Fuse, Inspect, Map, Rev, Skip, StepBy, Take, Zip},
    flatten::flatten,
    original::{Maps, Scans, Tests},
    peekable::Peekable,
    search::{best, find_map, is_sorted_by, try_fold},
    stepping::{Cycle, Filter, FilterMap, MapWhile, Scan, SkipWhile, TakeWhile},
};
use crate::{
    library::{
        Try,
        compare::exceeds,
        primitive::{clone, recast},
    },
    semantics::{Value, capture, inspect, retype},
};

/// The cursor of an iterator.
#[library]
pub fn cursor_of<I: Iterator>(iterator: I) -> I::Cursor {
    // SAFETY: an `OwnCursor` has the cells of this pair, and any other cursor those of its iterator.
    machine!(|m| unsafe {
        if const { I::IS_OWN } {
            retype(capture(iterator, None::<I::Item>.lift_host_value(m), m))
        } else {
            retype(iterator)
        }
    })
}

/// The inverse of that.
#[library]
pub fn resume<I: Iterator>(cursor: I::Cursor) -> I {
    machine!(|m| if const { I::IS_OWN } {
        inspect(cursor, m, |first, m| I::read_place(first, m))
    } else {
        // SAFETY: as above.
        unsafe { retype(cursor) }
    })
}

/// What a `for` steps through.
#[library]
pub fn cursor_over<T: IntoIterator>(iterable: T) -> <T::IntoIter as Iterator>::Cursor {
    cursor_of(T::into_iter(iterable))
}

/// Steps by the iterator's own `next`.
#[library]
pub struct Own<I>(I);

pub type OwnCursor<I> = Stepped<Own<I>, <I as Iterates>::Item>;

#[library(local_self)]
impl<I: Iterator> Step for Own<I> {
    type Item = I::Item;

    fn step(&mut self) -> Option<I::Item> {
        I::next(&mut self.0)
    }
    fn bounds(&self) -> Bounds {
        I::size_hint(&self.0)
    }
}

#[library(local_self)]
impl<I: DoubleEndedIterator> BackStep for Own<I> {
    fn step_back(&mut self) -> Option<I::Item> {
        I::next_back(&mut self.0)
    }
}

/// Each adapter returns the type that the real one does, which `original.rs` holds as its cursor.
#[library]
#[diagnostic::on_unimplemented(
    message = "a kernel cannot iterate over a `{Self}`",
    note = "if it is yours, put `#[device]` on its impl of `Iterator`"
)]
pub trait Iterator: Iterates + Value
where
    Self::Item: Value,
{
    type Cursor: Cursor<Item = Self::Item>;

    /// Whether the impl has a `next`, and the cursor is an [`OwnCursor`]. Otherwise the type is held as its cursor is.
    const IS_OWN: bool = false;

    fn next(&mut self) -> Option<Self::Item> {
        let mut cursor = cursor_of(*self);
        let item = cursor.next_item();
        *self = resume(cursor);
        item
    }

    fn nth(&mut self, skipped: usize) -> Option<Self::Item> {
        let mut cursor = cursor_of(*self);
        let item = if cursor.has_item_after(skipped) { Some(cursor.take_item()) } else { None };
        *self = resume(cursor);
        item
    }

    fn size_hint(&self) -> Bounds {
        if const { Self::IS_OWN } { (0, None) } else { cursor_of(*self).bounds() }
    }

    fn by_ref(&mut self) -> &mut Self {
        self
    }
    fn map<B, F: FnMut(Self::Item) -> B>(self, change: F) -> iter::Map<Self, Maps<F, Self::Item, B>> {
        recast(Map(cursor_of(self), change))
    }
    fn inspect<F: FnMut(&Self::Item)>(self, look: F) -> iter::Inspect<Self, Tests<F, Self::Item, ()>> {
        recast(Inspect(cursor_of(self), look))
    }
    fn copied(self) -> iter::Copied<Self> {
        recast(Copied::<_, false>(cursor_of(self)))
    }
    fn cloned(self) -> iter::Cloned<Self> {
        recast(Copied::<_, true>(cursor_of(self)))
    }
    fn enumerate(self) -> iter::Enumerate<Self> {
        recast(Enumerate(cursor_of(self), 0))
    }
    fn zip<U: IntoIterator>(self, other: U) -> iter::Zip<Self, U::IntoIter> {
        recast(Zip(cursor_of(self), cursor_over(other)))
    }
    fn chain<U: IntoIterator<Item = Self::Item>>(self, other: U) -> iter::Chain<Self, U::IntoIter> {
        recast(Chain {
            first: cursor_of(self),
            second: cursor_over(other),
            first_is_spent: false,
            second_is_spent: false,
        })
    }
    fn rev(self) -> iter::Rev<Self> {
        recast(Rev(cursor_of(self)))
    }
    fn take(self, count: usize) -> iter::Take<Self> {
        recast(Take(cursor_of(self), count))
    }
    fn fuse(self) -> iter::Fuse<Self> {
        recast(Fuse(cursor_of(self), false))
    }
    fn peekable(self) -> iter::Peekable<Self> {
        recast(Stepped::<_, Self::Item>(Peekable::<_, Self::Item>(cursor_of(self), None), None))
    }

    fn skip(self, count: usize) -> iter::Skip<Self> {
        let mut skip = Skip(cursor_of(self), count);
        if const { Self::Cursor::IS_PURE } {
            skip.0.skip_items(count);
            skip.1 = 0;
        }
        recast(skip)
    }

    fn step_by(self, step: usize) -> iter::StepBy<Self> {
        check!(Panic, step != 0, "assertion failed: step != 0");
        recast(StepBy { inner: cursor_of(self), step, owed: 0, spent: false })
    }

    fn filter<P: FnMut(&Self::Item) -> bool>(self, keep: P) -> iter::Filter<Self, Tests<P, Self::Item>> {
        recast(Stepped::<_, Self::Item>(Filter(cursor_of(self), keep), None))
    }
    fn take_while<P: FnMut(&Self::Item) -> bool>(
        self,
        keep: P,
    ) -> iter::TakeWhile<Self, Tests<P, Self::Item>> {
        recast(Stepped::<_, Self::Item>(TakeWhile(cursor_of(self), keep, false), None))
    }
    fn skip_while<P: FnMut(&Self::Item) -> bool>(
        self,
        skip: P,
    ) -> iter::SkipWhile<Self, Tests<P, Self::Item>> {
        recast(Stepped::<_, Self::Item>(SkipWhile(cursor_of(self), skip, false), None))
    }
    fn filter_map<B, F: FnMut(Self::Item) -> Option<B>>(
        self,
        change: F,
    ) -> iter::FilterMap<Self, Maps<F, Self::Item, Option<B>>> {
        recast(Stepped::<_, B>(FilterMap(cursor_of(self), change), None))
    }
    fn map_while<B, F: FnMut(Self::Item) -> Option<B>>(
        self,
        change: F,
    ) -> iter::MapWhile<Self, Maps<F, Self::Item, Option<B>>> {
        recast(Stepped::<_, B>(MapWhile(cursor_of(self), change), None))
    }
    fn scan<S, B, F: FnMut(&mut S, Self::Item) -> Option<B>>(
        self,
        state: S,
        change: F,
    ) -> iter::Scan<Self, S, Scans<F, S, Self::Item, B>> {
        recast(Stepped::<_, B>(Scan(cursor_of(self), change, state), None))
    }
    fn cycle(self) -> iter::Cycle<Self> {
        let cursor = cursor_of(self);
        recast(Stepped::<_, Self::Item>(Cycle { start: clone(&cursor), current: cursor }, None))
    }

    fn flat_map<U: IntoIterator, F: FnMut(Self::Item) -> U>(
        self,
        change: F,
    ) -> iter::FlatMap<Self, U, Maps<F, Self::Item, U>> {
        recast(flatten::<_, U>(Map(cursor_of(self), change)))
    }

    fn flatten(self) -> iter::Flatten<Self>
    where
        Self::Item: IntoIterator,
    {
        recast(flatten::<_, Self::Item>(cursor_of(self)))
    }

    fn fold<B, F: FnMut(B, Self::Item) -> B>(self, mut folded: B, mut step: F) -> B {
        let mut cursor = cursor_of(self);
        while cursor.has_item() {
            folded = step(folded, cursor.take_item());
        }
        folded
    }

    fn reduce<F: FnMut(Self::Item, Self::Item) -> Self::Item>(mut self, step: F) -> Option<Self::Item> {
        if let Some(first) = self.next() { Some(self.fold(first, step)) } else { None }
    }

    fn for_each<F: FnMut(Self::Item)>(self, mut action: F) {
        self.fold((), |(), item| action(item))
    }
    fn count(self) -> usize {
        self.fold(0, |count, _| count + 1)
    }
    fn last(self) -> Option<Self::Item> {
        self.reduce(|_, item| item)
    }
    fn sum<S: iter::Sum<Self::Item>>(self) -> S {
        S::sum(self)
    }
    fn product<S: iter::Product<Self::Item>>(self) -> S {
        S::product(self)
    }

    fn collect<C: FromIterator<Self::Item>>(self) -> C {
        C::from_iter(self)
    }

    fn partition<C: Default + Extend<Self::Item>, F: FnMut(&Self::Item) -> bool>(
        self,
        mut test: F,
    ) -> (C, C) {
        let (mut passed, mut failed) = (C::default(), C::default());
        for item in self {
            C::extend(if test(&item) { &mut passed } else { &mut failed }, Some(item));
        }
        (passed, failed)
    }

    fn unzip<A, B, C: Default + Extend<A>, D: Default + Extend<B>>(self) -> (C, D)
    where
        Self: Iterator<Item = (A, B)>,
    {
        super::collect::unzip::<_, A, B, C, D>(self)
    }

    fn min(self) -> Option<Self::Item>
    where
        Self::Item: Ord,
    {
        self.reduce(best::<_, false>)
    }

    fn max(self) -> Option<Self::Item>
    where
        Self::Item: Ord,
    {
        self.reduce(best::<_, true>)
    }

    fn min_by<F: FnMut(&Self::Item, &Self::Item) -> Ordering>(self, mut compare: F) -> Option<Self::Item> {
        self.reduce(|a, b| if compare(&a, &b).is_gt() { b } else { a })
    }
    fn max_by<F: FnMut(&Self::Item, &Self::Item) -> Ordering>(self, mut compare: F) -> Option<Self::Item> {
        self.reduce(|a, b| if compare(&a, &b).is_gt() { a } else { b })
    }
    fn min_by_key<K: Ord, F: FnMut(&Self::Item) -> K>(self, mut key: F) -> Option<Self::Item> {
        Some(self.map(|item| (key(&item), item)).reduce(|a, b| if exceeds(&a.0, &b.0) { b } else { a })?.1)
    }
    fn max_by_key<K: Ord, F: FnMut(&Self::Item) -> K>(self, mut key: F) -> Option<Self::Item> {
        Some(self.map(|item| (key(&item), item)).reduce(|a, b| if exceeds(&a.0, &b.0) { a } else { b })?.1)
    }

    fn try_fold<B, F: FnMut(B, Self::Item) -> R, R: Try<Output = B>>(&mut self, folded: B, step: F) -> R {
        let (cursor, outcome) = try_fold(cursor_of(*self), folded, step);
        *self = resume(cursor);
        outcome
    }

    fn try_for_each<F: FnMut(Self::Item) -> R, R: Try<Output = ()>>(&mut self, mut action: F) -> R {
        self.try_fold((), |(), item| action(item))
    }

    fn find_map<B, F: FnMut(Self::Item) -> Option<B>>(&mut self, find: F) -> Option<B> {
        let (cursor, found) = find_map(cursor_of(*self), find);
        *self = resume(cursor);
        found
    }

    fn find<P: FnMut(&Self::Item) -> bool>(&mut self, mut test: P) -> Option<Self::Item> {
        self.find_map(|item| test(&item).then_some(item))
    }
    fn any<F: FnMut(Self::Item) -> bool>(&mut self, mut test: F) -> bool {
        self.find_map(|item| test(item).then_some(())).is_some()
    }
    fn all<F: FnMut(Self::Item) -> bool>(&mut self, mut test: F) -> bool {
        self.find_map(|item| (!test(item)).then_some(())).is_none()
    }

    fn position<P: FnMut(Self::Item) -> bool>(&mut self, mut test: P) -> Option<usize> {
        let (cursor, found) =
            find_map(Enumerate(cursor_of(*self), 0), |(index, item)| test(item).then_some(index));
        *self = resume(cursor.0);
        found
    }

    fn rposition<P: FnMut(Self::Item) -> bool>(&mut self, mut test: P) -> Option<usize>
    where
        Self: ExactSizeIterator + DoubleEndedIterator,
    {
        let (cursor, found) =
            find_map(Rev(Enumerate(cursor_of(*self), 0)), |(index, item)| test(item).then_some(index));
        *self = resume(cursor.0.0);
        found
    }

    fn is_sorted(self) -> bool
    where
        Self::Item: PartialOrd,
    {
        self.is_sorted_by(|a, b| *a <= *b)
    }

    fn is_sorted_by<F: FnMut(&Self::Item, &Self::Item) -> bool>(self, in_order: F) -> bool {
        is_sorted_by(cursor_of(self), in_order)
    }
    fn is_sorted_by_key<F: FnMut(Self::Item) -> K, K: PartialOrd>(self, key: F) -> bool {
        self.map(key).is_sorted()
    }
}

#[library]
#[diagnostic::on_unimplemented(
    message = "a kernel cannot iterate backwards over a `{Self}`",
    note = "if it is yours, put `#[device]` on its impl of `DoubleEndedIterator`"
)]
pub trait DoubleEndedIterator: Reverses + Mirror<Cursor: BackCursor>
where
    Self::Item: Value,
{
    fn next_back(&mut self) -> Option<Self::Item> {
        let mut cursor = cursor_of(*self);
        let item = cursor.last_item();
        *self = resume(cursor);
        item
    }

    fn nth_back(&mut self, skipped: usize) -> Option<Self::Item> {
        let mut cursor = Rev(cursor_of(*self));
        let item = if cursor.has_item_after(skipped) { Some(cursor.take_item()) } else { None };
        *self = resume(cursor.0);
        item
    }

    fn rfold<B, F: FnMut(B, Self::Item) -> B>(self, folded: B, step: F) -> B {
        self.rev().fold(folded, step)
    }

    fn try_rfold<B, F: FnMut(B, Self::Item) -> R, R: Try<Output = B>>(&mut self, folded: B, step: F) -> R {
        let (cursor, outcome) = try_fold(Rev(cursor_of(*self)), folded, step);
        *self = resume(cursor.0);
        outcome
    }

    fn rfind<P: FnMut(&Self::Item) -> bool>(&mut self, mut test: P) -> Option<Self::Item> {
        let (cursor, found) = find_map(Rev(cursor_of(*self)), |item| test(&item).then_some(item));
        *self = resume(cursor.0);
        found
    }
}

#[library]
#[diagnostic::on_unimplemented(
    message = "a kernel cannot tell the length of a `{Self}`",
    note = "if it is yours, put `#[device]` on its impl of `ExactSizeIterator`"
)]
pub trait ExactSizeIterator: Counts + Mirror<Cursor: ExactCursor>
where
    Self::Item: Value,
{
    fn len(&self) -> usize {
        if const { Self::IS_OWN } {
            let (least, most) = self.size_hint();
            check!(Panic, most == Some(least), "assertion `left == right` failed: `size_hint` is not exact");
            least
        } else {
            cursor_of(*self).remaining()
        }
    }
}

#[library]
#[diagnostic::on_unimplemented(
    message = "a kernel cannot iterate over a `{Self}`",
    note = "if it is yours, put `#[device]` on its impl of `Iterator` or `IntoIterator`"
)]
pub trait IntoIterator: Converts<IntoIter: Mirror>
where
    Self::Item: Value,
{
    fn into_iter(self) -> Self::IntoIter;
}

#[library]
#[diagnostic::do_not_recommend]
impl<I: Iterator> IntoIterator for I {
    fn into_iter(self) -> I {
        self
    }
}

/// A borrowed iterator could be anywhere, so each step goes through its `next`.
#[library]
#[diagnostic::do_not_recommend]
impl<I: Iterator> Iterator for &mut I {
    fn next(&mut self) -> Option<I::Item> {
        I::next(*self)
    }
    fn size_hint(&self) -> Bounds {
        I::size_hint(*self)
    }
}

#[library]
#[diagnostic::do_not_recommend]
impl<I: DoubleEndedIterator> DoubleEndedIterator for &mut I {
    fn next_back(&mut self) -> Option<I::Item> {
        I::next_back(*self)
    }
}

#[library]
#[diagnostic::do_not_recommend]
impl<I: ExactSizeIterator> ExactSizeIterator for &mut I {
    fn len(&self) -> usize {
        I::len(*self)
    }
}
