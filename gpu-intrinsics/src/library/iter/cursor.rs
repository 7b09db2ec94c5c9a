//! How the library steps through an iterator.
//!
//! `next` is split into a test and a step, so that a `for` is a plain `while` with no `Option` to see through.
//! Only a `true` from the test allows the step, and the test is not repeated in between. The receivers are
//! always variables of the caller's own; see `local_self`.

use gpu_macros::library;

use crate::semantics;

/// What `size_hint` returns.
pub type Bounds = (usize, Option<usize>);

#[library]
fn unknown_bounds() -> Bounds {
    machine!(|m| {
        m.refuse(format_args!("a kernel cannot ask this iterator for its `size_hint`"));
        semantics::unspecified(m)
    })
}

#[library(local_self)]
pub trait Cursor {
    type Item;

    /// Whether no one can tell if an item was skipped early, or was never made.
    const IS_PURE: bool;

    fn has_item(&mut self) -> bool;
    fn take_item(&mut self) -> Self::Item;

    fn next_item(&mut self) -> Option<Self::Item> {
        if self.has_item() { Some(self.take_item()) } else { None }
    }

    /// The test, after dropping `count` items. It asks for no item past the first that is missing.
    fn has_item_after(&mut self, mut count: usize) -> bool {
        if const { Self::IS_PURE } {
            self.skip_items(count);
            return self.has_item();
        }
        while self.has_item() {
            if count == 0 {
                return true;
            }
            self.take_item();
            count -= 1;
        }
        false
    }

    /// Drops up to `count` items of a pure cursor.
    fn skip_items(&mut self, count: usize) {
        for _ in 0..count {
            if !self.has_item() {
                break;
            }
            self.take_item();
        }
    }

    /// Takes an item of a pure cursor and drops `step - 1` more. If it also returns `true`, the cursor is spent
    /// and broken.
    fn take_stepping(&mut self, step: usize) -> (Self::Item, bool) {
        let item = self.take_item();
        self.skip_items(step - 1);
        (item, false)
    }

    fn bounds(&self) -> Bounds {
        unknown_bounds()
    }
}

#[library(local_self)]
pub trait BackCursor: Cursor {
    fn has_last(&mut self) -> bool {
        self.has_item()
    }

    fn take_last(&mut self) -> Self::Item;

    fn last_item(&mut self) -> Option<Self::Item> {
        if self.has_last() { Some(self.take_last()) } else { None }
    }

    fn skip_last(&mut self, count: usize) {
        for _ in 0..count {
            if !self.has_last() {
                break;
            }
            self.take_last();
        }
    }
}

#[library(local_self)]
pub trait ExactCursor: Cursor {
    fn remaining(&self) -> usize;
}

/// The bounds of a cursor that knows its length.
#[library]
pub fn exactly(count: usize) -> Bounds {
    (count, Some(count))
}

/// An iterator that has to make an item to know that there is one. [`Stepped`] makes a cursor of it.
#[library(local_self)]
pub trait Step {
    type Item;

    fn step(&mut self) -> Option<Self::Item>;

    fn bounds(&self) -> Bounds {
        unknown_bounds()
    }
}

#[library(local_self)]
pub trait BackStep: Step {
    fn step_back(&mut self) -> Option<Self::Item>;
}

/// The test leaves its item in the second field.
#[library]
pub struct Stepped<S, T>(pub S, pub Option<T>);

#[library(local_self)]
impl<S: Step<Item = T>, T> Cursor for Stepped<S, T> {
    type Item = T;
    const IS_PURE: bool = false;

    fn has_item(&mut self) -> bool {
        self.1 = self.0.step();
        self.1.is_some()
    }
    fn take_item(&mut self) -> T {
        self.1.unwrap_unchecked()
    }
    fn next_item(&mut self) -> Option<T> {
        self.0.step()
    }
    fn bounds(&self) -> Bounds {
        self.0.bounds()
    }
}

#[library(local_self)]
impl<S: BackStep<Item = T>, T> BackCursor for Stepped<S, T> {
    fn has_last(&mut self) -> bool {
        self.1 = self.0.step_back();
        self.1.is_some()
    }
    fn take_last(&mut self) -> T {
        self.take_item()
    }
}

/// Only an iterator whose original is an `ExactSizeIterator` is asked.
#[library(local_self)]
impl<S: Step<Item = T>, T> ExactCursor for Stepped<S, T> {
    fn remaining(&self) -> usize {
        self.0.bounds().0
    }
}
