//! What is remembered of the accesses to one scalar, and the rule for a race.

use super::{
    clock::Time,
    order::{Order, ThreadId},
};
use crate::form::Site;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Read,
    Write,
    /// A write that also stands for its thread's read or different write just before. So it races even with a
    /// write of the same value.
    Update,
    AtomicRead,
    AtomicWrite,
}

impl Kind {
    #[inline(always)]
    pub fn writes(self) -> bool {
        !matches!(self, Kind::Read | Kind::AtomicRead)
    }

    #[inline(always)]
    pub fn is_atomic(self) -> bool {
        matches!(self, Kind::AtomicRead | Kind::AtomicWrite)
    }
}

#[derive(Clone, Copy)]
pub struct Access {
    pub site: Site,
    pub thread: ThreadId,
    pub time: Time,
    pub kind: Kind,
}

/// An access that is about to happen.
pub struct Event<'a> {
    pub access: Access,
    /// Whether it is a write of what the memory holds already.
    pub repeats: bool,
    /// Whether the memory is the block's own, so that other blocks' accesses were to other memory.
    pub is_shared: bool,
    pub order: &'a Order,
}

/// The accesses that a later one could still race with, oldest first.
#[derive(Clone, Default)]
pub enum History {
    #[default]
    Empty,
    One(Access),
    #[expect(clippy::box_collection, reason = "most scalars have one access, and should pay for no more")]
    Several(Box<Vec<Access>>),
}

impl History {
    pub fn is_written_by(&self, block: usize) -> bool {
        let counts = |access: &Access| access.kind.writes() && access.thread.block() == block;
        match self {
            History::Empty => false,
            History::One(access) => counts(access),
            History::Several(accesses) => accesses.iter().any(counts),
        }
    }

    /// Adds the event, or returns an access that it races with.
    #[inline(always)]
    pub fn record(&mut self, event: &Event) -> Result<(), Access> {
        let mut new = event.access;
        match self {
            History::Empty => *self = History::One(new),
            History::One(old) => {
                if event.keeps(old, &mut new)? {
                    *self = History::Several(Box::new(vec![*old, new]));
                } else {
                    *old = new;
                }
            }
            History::Several(accesses) => {
                // Two unordered accesses of a kind are by two threads, so whatever races with a third races
                // with one of them, unless it has had just those two handed over.
                let (mut index, mut alike) = (0, 0);
                while index < accesses.len() {
                    let old = accesses[index];
                    let kept = event.keeps(&old, &mut new)?;
                    let is_alike = kept && old.kind == event.access.kind;
                    alike += usize::from(is_alike);
                    if kept && !(is_alike && alike > 1) {
                        index += 1;
                    } else {
                        accesses.remove(index);
                    }
                }
                accesses.push(new);
            }
        }
        Ok(())
    }
}

impl Event<'_> {
    /// Whether `old` is still worth remembering beside `new`, this event's record. It is the error if they race.
    #[inline(always)]
    fn keeps(&self, old: &Access, new: &mut Access) -> Result<bool, Access> {
        let (was, is) = (old.kind, self.access.kind);
        if self.is_shared && old.thread.block() != new.thread.block() {
            return Ok(false);
        }
        let agree = self.repeats && matches!(was, Kind::Write);
        if !self.order.precedes(old, new.thread) {
            let conflict = (was.writes() || is.writes()) && !(was.is_atomic() && is.is_atomic());
            return if conflict && !agree { Err(*old) } else { Ok(true) };
        }
        if matches!(is, Kind::Write) && !agree && old.time == new.time && old.thread == new.thread {
            new.kind = Kind::Update;
        }
        // Otherwise all that would race with the old access races with the new one.
        Ok((was.writes() && !is.writes()) || (is.is_atomic() && !was.is_atomic()))
    }
}
