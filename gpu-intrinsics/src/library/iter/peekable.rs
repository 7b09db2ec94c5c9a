//! `peekable`, and the methods that it adds.

use std::iter;

use gpu_macros::library;

use super::{BackCursor, BackStep, Bounds, Cursor, Step, Stepped};
use crate::library::primitive::recast;

/// The second field is what `next` has already returned to `peek`.
#[library]
pub struct Peekable<C, T>(pub C, pub Option<Option<T>>);

#[library(local_self)]
impl<C: Cursor<Item = T>, T> Step for Peekable<C, T> {
    type Item = T;

    fn step(&mut self) -> Option<T> {
        if let Some(peeked) = self.1.take() { peeked } else { self.0.next_item() }
    }

    fn bounds(&self) -> Bounds {
        if let Some(None) = self.1 {
            return (0, Some(0));
        }
        let ((least, most), peeked) = (self.0.bounds(), self.1.is_some() as usize);
        (least.saturating_add(peeked), most.and_then(|most| most.checked_add(peeked)))
    }
}

#[library(local_self)]
impl<C: BackCursor<Item = T>, T> BackStep for Peekable<C, T> {
    fn step_back(&mut self) -> Option<T> {
        if let Some(None) = self.1 {
            return None;
        }
        let last = self.0.last_item();
        if let (None, Some(peeked)) = (&last, &mut self.1) { peeked.take() } else { last }
    }
}

/// What `next` will return.
#[library]
fn peeked<I: Iterator>(peekable: &mut iter::Peekable<I>) -> &mut Option<Option<I::Item>> {
    let Stepped(Peekable(inner, peeked), _) =
        recast::<_, &mut Stepped<Peekable<I::Cursor, I::Item>, I::Item>>(peekable);
    if peeked.is_none() {
        let mut cursor = *inner;
        *peeked = Some(cursor.next_item());
        *inner = cursor;
    }
    peeked
}

#[library(extension = PeekableMethods)]
impl<I: Iterator> iter::Peekable<I> {
    fn peek(&mut self) -> Option<&I::Item> {
        recast(self.peek_mut())
    }
    fn peek_mut(&mut self) -> Option<&mut I::Item> {
        peeked(self).as_mut().unwrap_unchecked().as_mut()
    }

    fn next_if(&mut self, test: impl FnOnce(&I::Item) -> bool) -> Option<I::Item> {
        let peeked = peeked(self);
        if peeked.unwrap_unchecked().is_some_and(|item| test(&item)) { peeked.take().flatten() } else { None }
    }

    fn next_if_eq<T>(&mut self, expected: &T) -> Option<I::Item>
    where
        I::Item: PartialEq<T>,
    {
        self.next_if(|item| *item == *expected)
    }
}
