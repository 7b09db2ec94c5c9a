//! The adapters that have to make an item to know that there is one.

use gpu_macros::library;

use super::{BackCursor, BackStep, Bounds, Cursor, Step};
use crate::library::primitive::clone;

/// Defines an adapter that may drop items. Its fields are the inner cursor, a closure and any state.
macro_rules! dropping {
    ($(
        $name:ident<$($state:ident)?>($($field:ty)?), [$($generics:tt)*] -> $item:ty, |$this:ident| $step:block
    )*) => {$(
        #[library]
        pub struct $name<C, F, $($state)?>(pub C, pub F, $(pub $field)?);

        #[library(local_self)]
        impl<C: Cursor, $($generics)*> Step for $name<C, F, $($state)?> {
            type Item = $item;

            fn step(&mut $this) -> Option<$item> $step

            fn bounds(&self) -> Bounds {
                (0, self.0.bounds().1)
            }
        }
    )*};
}

dropping! {
    Filter<>(), [F: FnMut(&C::Item) -> bool] -> C::Item, |self| {
        while self.0.has_item() {
            let item = self.0.take_item();
            if (self.1)(&item) {
                return Some(item);
            }
        }
        None
    }

    FilterMap<>(), [F: FnMut(C::Item) -> Option<B>, B] -> B, |self| {
        while self.0.has_item() {
            if let Some(item) = (self.1)(self.0.take_item()) {
                return Some(item);
            }
        }
        None
    }

    SkipWhile<>(bool), [F: FnMut(&C::Item) -> bool] -> C::Item, |self| {
        while self.0.has_item() {
            let item = self.0.take_item();
            if self.2 || !(self.1)(&item) {
                self.2 = true;
                return Some(item);
            }
        }
        None
    }

    TakeWhile<>(bool), [F: FnMut(&C::Item) -> bool] -> C::Item, |self| {
        if self.2 || !self.0.has_item() {
            return None;
        }
        let item = self.0.take_item();
        self.2 = !(self.1)(&item);
        (!self.2).then_some(item)
    }

    MapWhile<>(), [F: FnMut(C::Item) -> Option<B>, B] -> B, |self| {
        if self.0.has_item() { (self.1)(self.0.take_item()) } else { None }
    }

    Scan<S>(S), [F: FnMut(&mut S, C::Item) -> Option<B>, S, B] -> B, |self| {
        if self.0.has_item() { (self.1)(&mut self.2, self.0.take_item()) } else { None }
    }
}

#[library(local_self)]
impl<C: BackCursor, F: FnMut(&C::Item) -> bool> BackStep for Filter<C, F> {
    fn step_back(&mut self) -> Option<C::Item> {
        while self.0.has_last() {
            let item = self.0.take_last();
            if (self.1)(&item) {
                return Some(item);
            }
        }
        None
    }
}

#[library(local_self)]
impl<C: BackCursor, F: FnMut(C::Item) -> Option<B>, B> BackStep for FilterMap<C, F> {
    fn step_back(&mut self) -> Option<B> {
        while self.0.has_last() {
            if let Some(item) = (self.1)(self.0.take_last()) {
                return Some(item);
            }
        }
        None
    }
}

#[library]
pub struct Cycle<C> {
    pub start: C,
    pub current: C,
}

#[library(local_self)]
impl<C: Cursor> Step for Cycle<C> {
    type Item = C::Item;

    fn step(&mut self) -> Option<C::Item> {
        if !self.current.has_item() {
            self.current = clone(&self.start);
            if !self.current.has_item() {
                return None;
            }
        }
        Some(self.current.take_item())
    }
}
