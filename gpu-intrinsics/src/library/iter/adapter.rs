//! Cursors made of other cursors. Each does what it does to the inner one in the order that `std`'s does.

use gpu_macros::library;

use super::{BackCursor, Bounds, Cursor, ExactCursor, exactly};
use crate::{
    library::{containers::option::copy_of, memory::replace, primitive::select},
    semantics::{Reference, Value},
};

#[library]
pub struct Map<C, F>(pub C, pub F);

#[library(local_self)]
impl<C: Cursor, F: FnMut(C::Item) -> B, B> Cursor for Map<C, F> {
    type Item = B;
    const IS_PURE: bool = false;

    fn has_item(&mut self) -> bool {
        self.0.has_item()
    }
    fn take_item(&mut self) -> B {
        (self.1)(self.0.take_item())
    }

    fn bounds(&self) -> Bounds {
        self.0.bounds()
    }
}

#[library(local_self)]
impl<C: BackCursor, F: FnMut(C::Item) -> B, B> BackCursor for Map<C, F> {
    fn has_last(&mut self) -> bool {
        self.0.has_last()
    }
    fn take_last(&mut self) -> B {
        (self.1)(self.0.take_last())
    }
}

#[library(local_self)]
impl<C: ExactCursor, F: FnMut(C::Item) -> B, B> ExactCursor for Map<C, F> {
    fn remaining(&self) -> usize {
        self.0.remaining()
    }
}

#[library]
pub struct Copied<C, const CLONES: bool>(pub C);

#[library(local_self)]
impl<C: Cursor<Item: Reference<Referent: Value>>, const CLONES: bool> Cursor for Copied<C, CLONES> {
    type Item = <C::Item as Reference>::Referent;
    const IS_PURE: bool = C::IS_PURE;

    fn has_item(&mut self) -> bool {
        self.0.has_item()
    }
    fn take_item(&mut self) -> Self::Item {
        copy_of::<_, CLONES>(self.0.take_item())
    }
    fn skip_items(&mut self, count: usize) {
        self.0.skip_items(count)
    }

    fn bounds(&self) -> Bounds {
        self.0.bounds()
    }
}

#[library(local_self)]
impl<C: BackCursor<Item: Reference<Referent: Value>>, const CLONES: bool> BackCursor for Copied<C, CLONES> {
    fn has_last(&mut self) -> bool {
        self.0.has_last()
    }
    fn take_last(&mut self) -> Self::Item {
        copy_of::<_, CLONES>(self.0.take_last())
    }
}

#[library(local_self)]
impl<C: ExactCursor<Item: Reference<Referent: Value>>, const CLONES: bool> ExactCursor for Copied<C, CLONES> {
    fn remaining(&self) -> usize {
        self.0.remaining()
    }
}

#[library]
pub struct Inspect<C, F>(pub C, pub F);

#[library(local_self)]
impl<C: Cursor, F: FnMut(&C::Item)> Cursor for Inspect<C, F> {
    type Item = C::Item;
    const IS_PURE: bool = false;

    fn has_item(&mut self) -> bool {
        self.0.has_item()
    }

    fn take_item(&mut self) -> C::Item {
        let item = self.0.take_item();
        (self.1)(&item);
        item
    }

    fn bounds(&self) -> Bounds {
        self.0.bounds()
    }
}

#[library(local_self)]
impl<C: BackCursor, F: FnMut(&C::Item)> BackCursor for Inspect<C, F> {
    fn has_last(&mut self) -> bool {
        self.0.has_last()
    }

    fn take_last(&mut self) -> C::Item {
        let item = self.0.take_last();
        (self.1)(&item);
        item
    }
}

#[library(local_self)]
impl<C: ExactCursor, F: FnMut(&C::Item)> ExactCursor for Inspect<C, F> {
    fn remaining(&self) -> usize {
        self.0.remaining()
    }
}

/// The flag says that an item has been missing.
#[library]
pub struct Fuse<C>(pub C, pub bool);

#[library(local_self)]
impl<C: Cursor> Cursor for Fuse<C> {
    type Item = C::Item;
    const IS_PURE: bool = C::IS_PURE;

    fn has_item(&mut self) -> bool {
        if const { C::IS_PURE } {
            return self.0.has_item();
        }
        self.1 = self.1 || !self.0.has_item();
        !self.1
    }

    fn take_item(&mut self) -> C::Item {
        self.0.take_item()
    }
    fn bounds(&self) -> Bounds {
        if self.1 { exactly(0) } else { self.0.bounds() }
    }
}

#[library(local_self)]
impl<C: BackCursor> BackCursor for Fuse<C> {
    fn has_last(&mut self) -> bool {
        self.1 = self.1 || !self.0.has_last();
        !self.1
    }

    fn take_last(&mut self) -> C::Item {
        self.0.take_last()
    }
}

#[library(local_self)]
impl<C: ExactCursor> ExactCursor for Fuse<C> {
    fn remaining(&self) -> usize {
        select(self.1, 0, self.0.remaining())
    }
}

#[library]
pub struct Enumerate<C>(pub C, pub usize);

#[library(local_self)]
impl<C: Cursor> Cursor for Enumerate<C> {
    type Item = (usize, C::Item);
    const IS_PURE: bool = C::IS_PURE;

    fn has_item(&mut self) -> bool {
        self.0.has_item()
    }

    fn take_item(&mut self) -> Self::Item {
        self.1 += 1;
        (self.1 - 1, self.0.take_item())
    }

    fn skip_items(&mut self, count: usize) {
        self.0.skip_items(count);
        self.1 += count;
    }

    fn bounds(&self) -> Bounds {
        self.0.bounds()
    }
}

#[library(local_self)]
impl<C: BackCursor + ExactCursor> BackCursor for Enumerate<C> {
    fn has_last(&mut self) -> bool {
        self.0.has_last()
    }

    fn take_last(&mut self) -> Self::Item {
        let item = self.0.take_last();
        (self.1 + self.0.remaining(), item)
    }
}

#[library(local_self)]
impl<C: ExactCursor> ExactCursor for Enumerate<C> {
    fn remaining(&self) -> usize {
        self.0.remaining()
    }
}

#[library]
pub struct Zip<A, B>(pub A, pub B);

#[library(local_self)]
impl<A: Cursor, B: Cursor> Cursor for Zip<A, B> {
    type Item = (A::Item, B::Item);
    const IS_PURE: bool = A::IS_PURE && B::IS_PURE;

    fn has_item(&mut self) -> bool {
        if Self::IS_PURE {
            return self.0.has_item() & self.1.has_item();
        }
        if !self.0.has_item() {
            return false;
        }
        let both = self.1.has_item();
        if !both {
            self.0.take_item();
        }
        both
    }

    fn take_item(&mut self) -> Self::Item {
        (self.0.take_item(), self.1.take_item())
    }

    fn bounds(&self) -> Bounds {
        let (a, b) = (self.0.bounds(), self.1.bounds());
        (a.0.min(b.0), a.1.zip(b.1).map(|(a, b)| a.min(b)).or(a.1).or(b.1))
    }
}

#[library(local_self)]
impl<A: BackCursor + ExactCursor, B: BackCursor + ExactCursor> BackCursor for Zip<A, B> {
    fn has_last(&mut self) -> bool {
        let count = self.remaining();
        self.0.skip_last(self.0.remaining() - count);
        self.1.skip_last(self.1.remaining() - count);
        self.0.has_last() && self.1.has_last()
    }

    fn take_last(&mut self) -> Self::Item {
        (self.0.take_last(), self.1.take_last())
    }
}

#[library(local_self)]
impl<A: ExactCursor, B: ExactCursor> ExactCursor for Zip<A, B> {
    fn remaining(&self) -> usize {
        self.0.remaining().min(self.1.remaining())
    }
}

#[library]
pub struct Chain<A, B> {
    pub first: A,
    pub second: B,
    pub first_is_spent: bool,
    pub second_is_spent: bool,
}

#[library(local_self)]
impl<A: Cursor, B: Cursor<Item = A::Item>> Cursor for Chain<A, B> {
    type Item = A::Item;
    const IS_PURE: bool = A::IS_PURE && B::IS_PURE;

    fn has_item(&mut self) -> bool {
        self.first_is_spent = self.first_is_spent || !self.first.has_item();
        !self.first_is_spent || self.second.has_item()
    }

    fn take_item(&mut self) -> A::Item {
        if self.first_is_spent { self.second.take_item() } else { self.first.take_item() }
    }

    fn bounds(&self) -> Bounds {
        let a = if self.first_is_spent { exactly(0) } else { self.first.bounds() };
        let b = if self.second_is_spent { exactly(0) } else { self.second.bounds() };
        (a.0.saturating_add(b.0), a.1.zip(b.1).and_then(|(a, b)| a.checked_add(b)))
    }
}

#[library(local_self)]
impl<A: BackCursor, B: BackCursor<Item = A::Item>> BackCursor for Chain<A, B> {
    fn has_last(&mut self) -> bool {
        self.second_is_spent = self.second_is_spent || !self.second.has_last();
        !self.second_is_spent || self.first.has_last()
    }

    fn take_last(&mut self) -> A::Item {
        if self.second_is_spent { self.first.take_last() } else { self.second.take_last() }
    }
}

#[library]
pub struct Rev<C>(pub C);

#[library(local_self)]
impl<C: BackCursor> Cursor for Rev<C> {
    type Item = C::Item;
    const IS_PURE: bool = C::IS_PURE;

    fn has_item(&mut self) -> bool {
        self.0.has_last()
    }
    fn take_item(&mut self) -> C::Item {
        self.0.take_last()
    }
    fn skip_items(&mut self, count: usize) {
        self.0.skip_last(count)
    }

    fn bounds(&self) -> Bounds {
        self.0.bounds()
    }
}

#[library(local_self)]
impl<C: BackCursor> BackCursor for Rev<C> {
    fn has_last(&mut self) -> bool {
        self.0.has_item()
    }
    fn take_last(&mut self) -> C::Item {
        self.0.take_item()
    }
    fn skip_last(&mut self, count: usize) {
        self.0.skip_items(count)
    }
}

#[library(local_self)]
impl<C: BackCursor + ExactCursor> ExactCursor for Rev<C> {
    fn remaining(&self) -> usize {
        self.0.remaining()
    }
}

/// The count is of the items still to be dropped. A pure cursor has dropped them already.
#[library]
pub struct Skip<C>(pub C, pub usize);

#[library(local_self)]
impl<C: Cursor> Cursor for Skip<C> {
    type Item = C::Item;
    const IS_PURE: bool = C::IS_PURE;

    fn has_item(&mut self) -> bool {
        if const { C::IS_PURE } { self.0.has_item() } else { self.0.has_item_after(replace(&mut self.1, 0)) }
    }

    fn take_item(&mut self) -> C::Item {
        self.0.take_item()
    }

    fn skip_items(&mut self, count: usize) {
        self.0.skip_items(count)
    }

    fn bounds(&self) -> Bounds {
        let (least, most) = self.0.bounds();
        (least.saturating_sub(self.1), most.map(|most| most.saturating_sub(self.1)))
    }
}

#[library(local_self)]
impl<C: BackCursor + ExactCursor> BackCursor for Skip<C> {
    fn has_last(&mut self) -> bool {
        self.remaining() > 0 && self.0.has_last()
    }
    fn take_last(&mut self) -> C::Item {
        self.0.take_last()
    }
}

#[library(local_self)]
impl<C: ExactCursor> ExactCursor for Skip<C> {
    fn remaining(&self) -> usize {
        self.0.remaining().saturating_sub(self.1)
    }
}

#[library]
pub struct Take<C>(pub C, pub usize);

#[library(local_self)]
impl<C: Cursor> Cursor for Take<C> {
    type Item = C::Item;
    const IS_PURE: bool = C::IS_PURE;

    fn has_item(&mut self) -> bool {
        if const { C::IS_PURE } {
            return (self.1 > 0) & self.0.has_item();
        }
        // An item that is missing counts too.
        self.1 > 0
            && (self.0.has_item() || {
                self.1 -= 1;
                false
            })
    }

    fn take_item(&mut self) -> C::Item {
        self.1 -= 1;
        self.0.take_item()
    }

    fn skip_items(&mut self, count: usize) {
        let count = count.min(self.1);
        self.0.skip_items(count);
        self.1 -= count;
    }

    fn bounds(&self) -> Bounds {
        let (least, most) = self.0.bounds();
        (least.min(self.1), Some(most.unwrap_or(self.1).min(self.1)))
    }
}

#[library(local_self)]
impl<C: BackCursor + ExactCursor> BackCursor for Take<C> {
    fn has_last(&mut self) -> bool {
        self.1 > 0 && {
            self.0.skip_last(self.0.remaining().saturating_sub(self.1));
            self.0.has_last()
        }
    }

    fn take_last(&mut self) -> C::Item {
        self.1 -= 1;
        self.0.take_last()
    }
}

#[library(local_self)]
impl<C: ExactCursor> ExactCursor for Take<C> {
    fn remaining(&self) -> usize {
        self.0.remaining().min(self.1)
    }
}

/// A pure cursor steps as it takes an item. Any other owes the gap until it is asked for the next.
#[library]
pub struct StepBy<C> {
    pub inner: C,
    pub step: usize,
    pub owed: usize,
    pub spent: bool,
}

#[library(local_self)]
impl<C: Cursor> Cursor for StepBy<C> {
    type Item = C::Item;
    const IS_PURE: bool = C::IS_PURE;

    fn has_item(&mut self) -> bool {
        if const { C::IS_PURE } {
            !self.spent & self.inner.has_item()
        } else {
            self.inner.has_item_after(replace(&mut self.owed, self.step - 1))
        }
    }

    fn take_item(&mut self) -> C::Item {
        if const { C::IS_PURE } {
            let (item, spent) = self.inner.take_stepping(self.step);
            self.spent = spent;
            item
        } else {
            self.inner.take_item()
        }
    }

    fn bounds(&self) -> Bounds {
        let (least, most) = if self.spent { exactly(0) } else { self.inner.bounds() };
        let steps = |count: usize| count.saturating_sub(self.owed).div_ceil(self.step);
        (steps(least), most.map(steps))
    }
}

#[library(local_self)]
impl<C: BackCursor + ExactCursor> BackCursor for StepBy<C> {
    fn has_last(&mut self) -> bool {
        self.remaining() > 0 && {
            self.inner.skip_last((self.inner.remaining() - self.owed - 1) % self.step);
            self.inner.has_last()
        }
    }

    fn take_last(&mut self) -> C::Item {
        self.inner.take_last()
    }
}

#[library(local_self)]
impl<C: ExactCursor> ExactCursor for StepBy<C> {
    fn remaining(&self) -> usize {
        select(self.spent, 0, self.inner.remaining().saturating_sub(self.owed).div_ceil(self.step))
    }
}
