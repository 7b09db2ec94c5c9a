//! What kernels have in place of `Iterator`.
//!
//! `next` is split into a test and a step, so that a `for` is a plain `while` with no `Option` to see through.
//! Only a `true` from the test allows the step, and the test is not repeated in between. The receivers are
//! always variables of the caller's own; see `local_self`.

use gpu_macros::library;

#[library(local_self)]
#[diagnostic::on_unimplemented(
    message = "a kernel cannot iterate over a `{Self}`",
    note = "kernels iterate over ranges of integers, slices and arrays"
)]
pub trait Cursor {
    type Item;

    /// Whether no one can tell if an item was skipped early, or was never made.
    const IS_PURE: bool;

    fn has_item(&mut self) -> bool;
    fn take_item(&mut self) -> Self::Item;

    /// Drops up to `count` items.
    fn skip_items(&mut self, count: usize) {
        for _ in 0..count {
            if !self.has_item() {
                break;
            }
            self.take_item();
        }
    }

    /// Takes an item and drops `step - 1` more. If it also returns `true`, the cursor is spent and broken.
    fn take_stepping(&mut self, step: usize) -> (Self::Item, bool) {
        let item = self.take_item();
        self.skip_items(step - 1);
        (item, false)
    }
}

#[library(local_self)]
#[diagnostic::on_unimplemented(message = "a kernel cannot reverse this iterator")]
pub trait BackCursor: Cursor {
    fn has_last(&mut self) -> bool {
        self.has_item()
    }

    fn take_last(&mut self) -> Self::Item;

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
#[diagnostic::on_unimplemented(message = "a kernel cannot tell the length of this iterator")]
pub trait ExactCursor: Cursor {
    fn remaining(&self) -> usize;
}

#[library]
#[diagnostic::on_unimplemented(
    message = "a kernel cannot iterate over a `{Self}`",
    note = "kernels iterate over ranges of integers, slices and arrays"
)]
pub trait IntoCursor {
    type Cursor: Cursor;

    fn into_iter(self) -> Self::Cursor;
}

#[library]
#[diagnostic::do_not_recommend]
impl<C: Cursor> IntoCursor for C {
    type Cursor = C;

    fn into_iter(self) -> C {
        self
    }
}

/// A borrowed cursor could be anywhere, so it is copied to a variable and back.
#[library(local_self)]
impl<C: Cursor> Cursor for &mut C {
    type Item = C::Item;
    const IS_PURE: bool = false;

    fn has_item(&mut self) -> bool {
        let mut cursor = *self;
        let ready = cursor.has_item();
        *self = cursor;
        ready
    }

    fn take_item(&mut self) -> C::Item {
        let mut cursor = *self;
        let item = cursor.take_item();
        *self = cursor;
        item
    }
}
