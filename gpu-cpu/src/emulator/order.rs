//! Which accesses happen before which, on any device.
//!
//! The emulator runs one block after another, so only the current block has any state here, and a thread is known
//! by its rank in it. Program order and barriers take a comparison each. Clocks come into play once a thread has
//! fenced.

use std::collections::BTreeMap;

use gpu_compiler::ir::WARP;

use super::{
    access::{Access, Kind},
    clock::{Clock, Time},
};
use crate::launch::MAX_BLOCK_THREADS;

/// What a clock has a time for.
#[derive(Clone, Copy)]
enum Key {
    /// A thread's accesses.
    Thread,
    /// Its atomic writes alone: who has seen a flag is past the write that set it.
    Flag,
    /// The accesses of its whole warp.
    Warp,
    Block,
}

impl Key {
    /// Neighbouring threads get neighbouring keys, which share a clock's leaves.
    fn of(self, block: usize, rank: usize) -> u64 {
        let thread = (block * MAX_BLOCK_THREADS + rank) as u64;
        match self {
            Key::Thread => thread << 1,
            Key::Flag => thread << 1 | 1,
            Key::Warp => 1 << 62 | (thread / WARP as u64),
            Key::Block => 1 << 63 | block as u64,
        }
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

impl View {
    fn merge(&mut self, other: &Self) {
        self.known.merge(&other.known);
        self.seen.merge(&other.seen);
        self.released.merge(&other.released);
    }
}

#[derive(Default)]
pub struct Order {
    now: Time,
    /// When each block so far began, and the last of those again.
    starts: Vec<Time>,
    start: Time,
    /// When a block last passed a barrier, and when each warp passed one of its own.
    barrier: Time,
    warp_barriers: [Time; MAX_BLOCK_THREADS / WARP],
    /// What all the block's threads had between them at its last barrier.
    common: View,
    /// The views that have changed since, by rank.
    own: Vec<Option<View>>,
    /// What has been passed on through each address in global memory, and in the block's shared memory.
    flags: [BTreeMap<usize, Clock>; 2],
    has_fenced: bool,
}

impl Order {
    #[inline(always)]
    pub fn now(&self) -> Time {
        self.now
    }

    #[inline(always)]
    pub fn has_fenced(&self) -> bool {
        self.has_fenced
    }

    /// Blocks start in the order of their numbers.
    pub fn start_block(&mut self) {
        self.tick();
        self.start = self.now;
        self.starts.push(self.now);
        self.common = View::default();
        self.own.clear();
        self.flags[1].clear();
    }

    /// The number of the block that made an access.
    pub fn block_of(&self, access: Access) -> usize {
        self.starts.partition_point(|&start| start <= access.time()) - 1
    }

    #[inline(always)]
    pub fn is_in_block(&self, access: Access) -> bool {
        access.time() >= self.start
    }

    #[inline(always)]
    pub fn is_in_warp(&self, access: Access, rank: usize) -> bool {
        self.is_in_block(access) && access.rank() / WARP == rank / WARP
    }

    /// Whether `earlier` must be over before what the thread does now.
    #[inline(always)]
    pub fn precedes(&self, earlier: Access, rank: usize) -> bool {
        (self.is_in_block(earlier) && (earlier.rank() == rank || earlier.time() <= self.barrier))
            || (self.is_in_warp(earlier, rank) && earlier.time() <= self.warp_barriers[rank / WARP])
            || (self.has_fenced && self.was_handed_over(earlier, rank))
    }

    #[inline(never)]
    fn was_handed_over(&self, earlier: Access, rank: usize) -> bool {
        let known = &self.view(rank).known;
        if known.is_empty() {
            return false;
        }
        let block = self.block_of(earlier);
        let covers = |key: Key| earlier.time() <= known.get(key.of(block, earlier.rank()));
        [Key::Thread, Key::Block, Key::Warp].into_iter().any(covers)
            || (earlier.kind() == Kind::ATOMIC_WRITE && covers(Key::Flag))
    }

    pub fn pass_barrier(&mut self) {
        self.barrier = self.tick();
        self.own.drain(..).flatten().for_each(|view| self.common.merge(&view));
    }

    pub fn pass_warp_barrier(&mut self, rank: usize) {
        self.warp_barriers[rank / WARP] = self.tick();
        let (first, mut joint) = (rank / WARP * WARP, None::<View>);
        self.own
            .iter()
            .skip(first)
            .take(WARP)
            .flatten()
            .for_each(|view| joint.get_or_insert_default().merge(view));
        if joint.is_some() {
            self.own.resize(self.own.len().max(first + WARP), None);
            self.own[first..][..WARP].fill(joint);
        }
    }

    /// Forgets a thread that has ended. A clock that nothing else holds can then grow in place.
    #[inline(always)]
    pub fn end_thread(&mut self, rank: usize) {
        if let Some(view) = self.own.get_mut(rank) {
            *view = None;
        }
    }

    pub fn fence(&mut self, rank: usize) {
        self.has_fenced = true;
        let (block, start) = (self.starts.len() - 1, self.start);
        let times = [
            (Key::Thread, self.tick()),
            (Key::Warp, self.warp_barriers[rank / WARP]),
            (Key::Block, self.barrier),
        ];
        let view = self.view_mut(rank);
        view.known.merge(&std::mem::take(&mut view.seen));
        view.released.merge(&view.known);
        for (key, time) in times.into_iter().filter(|&(_, time)| time >= start) {
            view.released.raise(key.of(block, rank), time);
        }
    }

    #[inline(always)]
    pub fn atomic(&mut self, rank: usize, address: usize, is_shared: bool, writes: bool) {
        if self.has_fenced {
            self.pass_on(rank, address, usize::from(is_shared), writes);
        }
    }

    #[inline(never)]
    fn pass_on(&mut self, rank: usize, address: usize, space: usize, writes: bool) {
        if writes && !self.view(rank).released.is_empty() {
            let (released, now) = (self.view(rank).released.clone(), self.tick());
            let flag = self.flags[space].entry(address).or_default();
            flag.merge(&released);
            flag.raise(Key::Flag.of(self.starts.len() - 1, rank), now);
        }
        if let Some(passed_on) = self.flags[space].get(&address).cloned() {
            self.view_mut(rank).seen.merge(&passed_on);
        }
    }

    /// Returns the time that has just ended. There is enough of it for hours; after that, races are missed.
    fn tick(&mut self) -> Time {
        let ended = self.now;
        self.now = Access::LAST_TIME.min(ended + 1);
        ended
    }

    fn view(&self, rank: usize) -> &View {
        self.own.get(rank).and_then(Option::as_ref).unwrap_or(&self.common)
    }

    fn view_mut(&mut self, rank: usize) -> &mut View {
        if self.own.len() <= rank {
            self.own.resize((rank + 1).next_power_of_two(), None);
        }
        self.own[rank].get_or_insert_with(|| self.common.clone())
    }
}
