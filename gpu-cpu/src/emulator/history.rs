//! What is remembered of the accesses to one scalar, and the rule for a race.

use super::{
    access::{Access, Kind},
    order::Order,
};

/// An access that is about to happen.
#[derive(Clone, Copy)]
pub struct Event<'a> {
    pub access: Access,
    pub kind: Kind,
    /// Whether it is a write of what the memory holds already.
    pub repeats: bool,
    /// Whether the memory is the block's own, so that other blocks' accesses were to other memory.
    pub is_shared: bool,
    pub order: &'a Order,
}

/// The accesses that a later one could still race with, oldest first: none, one, or the number of a [`Link`].
#[derive(Clone, Copy, Default, PartialEq)]
pub struct History(u64);

/// An access, and those after it.
type Link = (Access, History);

impl History {
    const EMPTY: Self = Self(0);
    /// In the place of an access's kind.
    const LINKED: u64 = (1 << Access::KIND_BITS) - 1;

    #[inline(always)]
    fn link(self) -> Option<usize> {
        (self.0 & Self::LINKED == Self::LINKED).then_some((self.0 >> Access::KIND_BITS) as usize)
    }
}

/// The links of all histories. Most scalars have one access, and need none.
#[derive(Default)]
pub struct Links {
    all: Vec<Link>,
    /// The first of a chain of those that are not in use.
    free: History,
}

impl Links {
    #[inline(always)]
    fn add(&mut self, link: Link) -> History {
        let Some(number) = self.free.link() else {
            self.all.push(link);
            return History((self.all.len() as u64 - 1) << Access::KIND_BITS | History::LINKED);
        };
        let next = std::mem::replace(&mut self.all[number], link).1;
        std::mem::replace(&mut self.free, next)
    }

    /// Splits off the oldest access, and frees its link.
    #[inline(always)]
    fn take(&mut self, history: History) -> Link {
        let Some(number) = history.link() else {
            return (Access(history.0), History::EMPTY);
        };
        let link = self.all[number];
        self.all[number].1 = std::mem::replace(&mut self.free, history);
        link
    }

    pub fn duplicate(&mut self, history: History) -> History {
        let Some(number) = history.link() else { return history };
        let (first, rest) = self.all[number];
        let rest = self.duplicate(rest);
        self.add((first, rest))
    }

    /// Adds the event, and says whether the history had a write by the running block. The error is an access
    /// that the event races with, after which the history means nothing.
    #[inline(always)]
    pub fn record(&mut self, history: &mut History, event: &Event) -> Result<bool, Access> {
        // Most events take the place of all that was there, which needs no loop.
        let (old, mut new) = (Access(history.0), event.access);
        let is_simple = history.link().is_none() && !event.order.has_fenced();
        if *history == History::EMPTY || (is_simple && !event.keeps(old, &mut new)?) {
            *history = History(new.0);
            return Ok(event.finds_written(old));
        }
        self.sift(history, *event)
    }

    #[inline(never)]
    fn sift(&mut self, history: &mut History, event: Event) -> Result<bool, Access> {
        let (mut new, mut rest, mut written) = (event.access, *history, false);
        // The last link of the new history, and the first access of the event's kind in it.
        let (mut last, mut alike, mut spare) = (None, None, true);
        while rest != History::EMPTY {
            let old;
            (old, rest) = self.take(rest);
            written |= event.finds_written(old);
            if !event.keeps(old, &mut new)? {
                continue;
            }
            // Two unordered accesses of a kind are by two threads, so whatever races with a third races with one
            // of them, unless it has had just those two handed over. If they are of one warp, its barrier orders
            // both, and so one of another warp stays too.
            if old.kind() == event.kind
                && let Some(first) = alike.replace(alike.unwrap_or(old))
            {
                let in_warp = |access| event.order.is_in_warp(access, new.rank());
                if !(in_warp(first) && !in_warp(old) && std::mem::take(&mut spare)) {
                    continue;
                }
            }
            let link = self.add((old, History::EMPTY));
            *self.end(history, last) = link;
            last = link.link();
        }
        *self.end(history, last) = History(new.0);
        Ok(written)
    }

    #[inline(always)]
    fn end<'a>(&'a mut self, history: &'a mut History, last: Option<usize>) -> &'a mut History {
        last.map_or(history, |last| &mut self.all[last].1)
    }
}

impl Event<'_> {
    #[inline(always)]
    fn finds_written(&self, old: Access) -> bool {
        old.kind().writes() && self.order.is_in_block(old)
    }

    /// Whether `old` is still worth remembering beside `new`, this event's record. It is the error if they race.
    #[inline(always)]
    fn keeps(&self, old: Access, new: &mut Access) -> Result<bool, Access> {
        let (was, is) = (old.kind(), self.kind);
        if self.is_shared && !self.order.is_in_block(old) {
            return Ok(false);
        }
        let agree = self.repeats && was == Kind::WRITE;
        if !self.order.precedes(old, new.rank()) {
            let conflict = (was.writes() || is.writes()) && !(was.is_atomic() && is.is_atomic());
            return if conflict && !agree { Err(old) } else { Ok(true) };
        }
        if is == Kind::WRITE && !agree && old.time() == new.time() && old.rank() == new.rank() {
            *new = new.with_kind(Kind::UPDATE);
        }
        // Otherwise all that would race with the old access races with the new one.
        Ok((was.writes() && !is.writes()) || (is.is_atomic() && !was.is_atomic()))
    }
}
