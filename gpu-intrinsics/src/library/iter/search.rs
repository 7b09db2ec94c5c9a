//! The loops behind the methods that may stop early. Each hands back the cursor, for its caller to resume.

use std::{cmp::Ordering, ops::ControlFlow};

use gpu_macros::library;

use super::{Cursor, cursor_of, cursor_over};
use crate::{
    library::{Try, branch, compare::exceeds, from_residual},
    semantics::markers,
};

#[library]
pub fn find_map<C: Cursor, B, F: FnMut(C::Item) -> Option<B>>(mut cursor: C, mut find: F) -> (C, Option<B>) {
    let mut found = None;
    while cursor.has_item() {
        found = find(cursor.take_item());
        if found.is_some() {
            break;
        }
    }
    (cursor, found)
}

#[library]
pub fn try_fold<C: Cursor, B, F: FnMut(B, C::Item) -> R, R: Try<Output = B>>(
    mut cursor: C,
    mut folded: B,
    mut step: F,
) -> (C, R) {
    while cursor.has_item() {
        match branch(step(folded, cursor.take_item())) {
            ControlFlow::Continue(next) => folded = next,
            broken => return (cursor, from_residual(broken)),
        }
    }
    (cursor, R::from_output(folded))
}

#[library]
pub fn is_sorted_by<C: Cursor, F: FnMut(&C::Item, &C::Item) -> bool>(mut cursor: C, mut in_order: F) -> bool {
    let Some(mut last) = cursor.next_item() else { return true };
    while cursor.has_item() {
        let item = cursor.take_item();
        if !in_order(&last, &item) {
            return false;
        }
        last = item;
    }
    true
}

/// The greater or the lesser. Of equals, that is the last or the first.
#[library]
pub fn best<T: Ord, const GREATER: bool>(a: T, b: T) -> T {
    if const { T::IS_SCALAR } {
        if GREATER { a.max(b) } else { a.min(b) }
    } else if exceeds(&a, &b) == GREATER {
        a
    } else {
        b
    }
}

/// How the first items that differ compare, or else the lengths. It takes as many of each as `std` does.
#[library]
fn lexicographic<A: Cursor, B: Cursor, F: FnMut(A::Item, B::Item) -> Option<Ordering>>(
    mut a: A,
    mut b: B,
    mut compare: F,
) -> Option<Ordering> {
    loop {
        let order = match (a.next_item(), b.next_item()) {
            (Some(a), Some(b)) => compare(a, b),
            (a, b) => return a.is_some().partial_cmp(&b.is_some()),
        };
        if !matches!(order, Some(Ordering::Equal)) {
            return order;
        }
    }
}

#[library(extension = Comparisons, no_markers)]
impl<I: Iterator> I {
    fn cmp<J: IntoIterator<Item = I::Item>>(self, other: J) -> Ordering
    where
        I::Item: Ord,
    {
        lexicographic(cursor_of(self), cursor_over(other), |a, b| Some(<I::Item>::cmp(&a, &b)))
            .unwrap_unchecked()
    }

    fn partial_cmp<J: IntoIterator<Item = I::Item>>(self, other: J) -> Option<Ordering>
    where
        I::Item: PartialOrd,
    {
        lexicographic(cursor_of(self), cursor_over(other), |a, b| (&a).partial_cmp(&b))
    }

    fn eq<J: IntoIterator>(self, other: J) -> bool
    where
        I::Item: PartialEq<J::Item>,
    {
        let order =
            lexicographic(cursor_of(self), cursor_over(other), |a, b| (a == b).then_some(Ordering::Equal));
        matches!(order, Some(Ordering::Equal))
    }

    fn ne<J: IntoIterator>(self, other: J) -> bool
    where
        I::Item: PartialEq<J::Item>,
    {
        !self.eq(other)
    }

    fn lt<J: IntoIterator<Item = I::Item>>(self, other: J) -> bool
    where
        I::Item: PartialOrd,
    {
        self.partial_cmp(other).is_some_and(|order| order.is_lt())
    }

    fn le<J: IntoIterator<Item = I::Item>>(self, other: J) -> bool
    where
        I::Item: PartialOrd,
    {
        self.partial_cmp(other).is_some_and(|order| order.is_le())
    }

    fn gt<J: IntoIterator<Item = I::Item>>(self, other: J) -> bool
    where
        I::Item: PartialOrd,
    {
        self.partial_cmp(other).is_some_and(|order| order.is_gt())
    }

    fn ge<J: IntoIterator<Item = I::Item>>(self, other: J) -> bool
    where
        I::Item: PartialOrd,
    {
        self.partial_cmp(other).is_some_and(|order| order.is_ge())
    }
}

markers! {
    /// On a reference these come after the markers of `Ord` and its kin, which an iterator may have too.
    ComparisonMarkers: __gives_cmp __gives_partial_cmp __gives_eq __gives_ne __gives_lt __gives_le __gives_gt __gives_ge
}

impl<I: super::Held> ComparisonMarkers for &I {}
