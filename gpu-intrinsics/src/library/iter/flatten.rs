//! `flatten` and `flat_map`.

use gpu_macros::library;

use super::{BackCursor, Cursor, adapter::Fuse, cursor_over};
use crate::{library::primitive::unspecified, semantics::Value};

/// The cursor of what a `U` iterates over.
pub type Inner<U> = <<U as IntoIterator>::IntoIter as super::Iterator>::Cursor;

/// The flags say whether the inner cursor at each end is open.
#[library]
pub struct Flatten<C, J> {
    outer: Fuse<C>,
    front: J,
    back: J,
    has_front: bool,
    has_back: bool,
}

#[library]
pub fn flatten<C, U: IntoIterator>(outer: C) -> Flatten<C, Inner<U>> {
    Flatten {
        outer: Fuse(outer, false),
        front: unspecified(),
        back: unspecified(),
        has_front: false,
        has_back: false,
    }
}

/// One end's test and step. When the outer cursor is spent, an end goes on into what the other has open.
macro_rules! ends {
    ($($cursor:ident { $($items:tt)* } $has:ident $take:ident: $near:ident $has_near:ident, $far:ident $has_far:ident;)*) => {$(
        #[library(local_self)]
        impl<C: $cursor<Item: super::IntoIterator<Item: Value, IntoIter: super::Iterator<Cursor = J>>>, J: $cursor> $cursor for Flatten<C, J> {
            $($items)*

            fn $has(&mut self) -> bool {
                while !(self.$has_near && self.$near.$has()) {
                    self.$has_near = self.outer.$has();
                    if !self.$has_near {
                        if self.$has_far {
                            self.$has_far = self.$far.$has();
                        }
                        return self.$has_far;
                    }
                    self.$near = cursor_over(self.outer.$take());
                }
                true
            }

            fn $take(&mut self) -> J::Item {
                if self.$has_far && !self.$has_near { self.$far.$take() } else { self.$near.$take() }
            }
        }
    )*};
}

ends! {
    Cursor { type Item = J::Item; const IS_PURE: bool = false; } has_item take_item: front has_front, back has_back;
    BackCursor {} has_last take_last: back has_back, front has_front;
}
