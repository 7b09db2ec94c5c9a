//! Which accesses happen before which, on any device.
//!
//! The emulator runs one block after another, so only the current block has any state here. Program order and
//! barriers take a comparison each. Clocks come into play once a thread has fenced.

use std::collections::BTreeMap;

use super::{
    clock::{Clock, Time},
    history::{Access, Kind},
};
use crate::native::Job;

/// A thread of the launch.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct ThreadId(u64);

impl ThreadId {
    const RANKS: u64 = Job::MAX_BLOCK_THREADS as u64;

    pub fn new(block: usize, rank: usize) -> Self {
        Self(block as u64 * Self::RANKS + rank as u64)
    }

    /// The block's number, x fastest.
    #[inline(always)]
    pub fn block(self) -> usize {
        (self.0 / Self::RANKS) as usize
    }

    /// The thread's number in its block, x fastest.
    #[inline(always)]
    pub fn rank(self) -> usize {
        (self.0 % Self::RANKS) as usize
    }

    /// A clock's key for this thread's accesses.
    fn own_key(self) -> u64 {
        self.0 << 2
    }

    /// For its atomic writes alone: who has seen a flag is past the write that set it.
    fn flag_key(self) -> u64 {
        self.0 << 2 | 1
    }

    /// For the accesses of its whole block.
    fn block_key(self) -> u64 {
        Self::new(self.block(), 0).0 << 2 | 2
    }
}

/// A thread's part in hand-offs.
#[derive(Clone, Default)]
struct View {
    /// What is ordered before it.
    known: Clock,
    /// What its atomics have come across, and its next fence makes known.
    seen: Clock,
    /// What its last fence has made ready for its atomics to pass on.
    released: Clock,
}

#[derive(Default)]
pub struct Order {
    now: Time,
    /// When the block last passed a barrier.
    barrier: Time,
    /// What all its threads had between them then.
    common: View,
    /// The views that have changed since, by rank.
    own: BTreeMap<usize, View>,
    /// What has been passed on through each address. One in shared memory goes with its block's number.
    flags: BTreeMap<(usize, Option<usize>), Clock>,
}

impl Order {
    #[inline(always)]
    pub fn now(&self) -> Time {
        self.now
    }

    pub fn start_block(&mut self) {
        (self.now, self.barrier, self.common) = (1, 0, View::default());
        self.own.clear();
    }

    /// Whether `earlier` must be over before what `thread` does now.
    #[inline(always)]
    pub fn precedes(&self, earlier: &Access, thread: ThreadId) -> bool {
        earlier.thread.0 == thread.0
            || (earlier.time <= self.barrier && earlier.thread.block() == thread.block())
            || (!self.flags.is_empty() && self.was_handed_over(earlier, thread))
    }

    fn was_handed_over(&self, earlier: &Access, thread: ThreadId) -> bool {
        let covers = |key| earlier.time <= self.view(thread).known.get(key);
        covers(earlier.thread.own_key())
            || covers(earlier.thread.block_key())
            || (earlier.kind == Kind::AtomicWrite && covers(earlier.thread.flag_key()))
    }

    pub fn pass_barrier(&mut self) {
        self.barrier = self.tick();
        for view in std::mem::take(&mut self.own).into_values() {
            self.common.known.merge(&view.known);
            self.common.seen.merge(&view.seen);
            self.common.released.merge(&view.released);
        }
    }

    pub fn fence(&mut self, thread: ThreadId) {
        let (now, barrier) = (self.tick(), self.barrier);
        let view = self.view_mut(thread);
        view.known.merge(&std::mem::take(&mut view.seen));
        view.released.merge(&view.known);
        view.released.raise(thread.own_key(), now);
        if barrier > 0 {
            view.released.raise(thread.block_key(), barrier);
        }
    }

    pub fn atomic(&mut self, thread: ThreadId, address: usize, is_shared: bool, writes: bool) {
        let flag = (address, is_shared.then_some(thread.block()));
        if let Some(passed_on) = self.flags.get(&flag).cloned() {
            self.view_mut(thread).seen.merge(&passed_on);
        }
        if writes && !self.view(thread).released.is_empty() {
            let mut released = self.view(thread).released.clone();
            released.raise(thread.flag_key(), self.tick());
            self.flags.entry(flag).or_default().merge(&released);
        }
    }

    /// Returns the time that has just ended. If time runs out, races are missed but none is made up.
    fn tick(&mut self) -> Time {
        let ended = self.now;
        self.now = ended.saturating_add(1);
        ended
    }

    fn view(&self, thread: ThreadId) -> &View {
        self.own.get(&thread.rank()).unwrap_or(&self.common)
    }

    fn view_mut(&mut self, thread: ThreadId) -> &mut View {
        self.own.entry(thread.rank()).or_insert_with(|| self.common.clone())
    }
}
