//! What kernel code sees of the fiber that it runs on.

use std::{
    any::TypeId,
    cell::{Cell, RefCell},
    ops::Range,
};

use corosensei::Yielder;

use gpu_compiler::{FaultKind, Message, Site, scalar::Word};
use gpu_intrinsics::__private::Mark;

use super::{
    Job,
    rendezvous::Warps,
    ring::{self, Turn},
    waiting::Waiters,
};
pub use crate::launch::Line;

/// Why a fiber hands control back.
#[derive(Clone, Copy, PartialEq)]
pub enum Pause {
    Barrier(Site),
    /// It has finished its part of a block.
    BlockEnd,
    /// It may be waiting for another thread.
    Polling,
    /// It has faulted, and must not be resumed.
    Stopped,
}

/// The memory that the fibers of one host thread share. Each block finds it as the last one left it.
pub struct Scratch {
    /// Shared memory. The launch's slices come first.
    pub start: *mut Line,
    pub used: Cell<usize>,
    /// Where the allocation for each place in the source is.
    pub allocations: RefCell<Vec<(TypeId, usize)>>,
    pub warps: Warps,
    pub waiters: Waiters,
    pub constants: Lasting,
}

/// A fiber's [lasting](Fiber::lasting) room for each place in the source.
pub type Lasting = RefCell<Vec<(TypeId, Vec<Line>)>>;

pub struct Fiber<'a> {
    pub job: &'a Job<'a>,
    pub scratch: &'a Scratch,
    pub yielder: &'a Yielder<(), Pause>,
    pub units: Range<usize>,
    /// The first thread of the one tile that is this fiber's in each block, unless it runs them all.
    pub only: Option<[usize; 3]>,
    /// Its place in a ring, unless a scheduler decides who runs when it waits.
    pub turn: Option<&'a Turn>,
    pub lasting: &'a Lasting,
}

impl Fiber<'_> {
    /// Waits at a barrier, or with none at the end of a block.
    #[inline(always)]
    fn wait(&self, site: Option<Site>) {
        match self.turn {
            Some(turn) if ring::IS_AVAILABLE => _ = self.wait_in_ring(turn, site),
            _ => self.yielder.suspend(site.map_or(Pause::BlockEnd, Pause::Barrier)),
        }
    }

    /// The same for a fiber that has a `turn`, which it gets back.
    #[inline(always)]
    pub fn wait_in_ring<'a>(&self, turn: &'a Turn, site: Option<Site>) -> &'a Turn {
        // SAFETY: a fiber is given its own turn, after that has been joined.
        unsafe {
            if let Err(other) = turn.arrive(site) {
                self.meet(site, other);
            }
            turn.pass()
        }
    }

    /// Faults unless these are one place after all.
    #[cold]
    #[inline(never)]
    fn meet(&self, site: Option<Site>, other: Option<Site>) {
        if site != other
            && let Some(site) = site.or(other)
        {
            self.diverge(site);
        }
    }

    #[inline(always)]
    pub fn barrier(&self, site: Site) {
        self.wait(Some(site));
    }

    /// Lets the block's other threads run, without having got anywhere.
    #[inline(always)]
    pub fn give_way(&self) {
        self.give_way_with(self.turn);
    }

    /// The same for a caller that has the fiber's `turn` at hand.
    #[inline(always)]
    pub fn give_way_with(&self, turn: Option<&Turn>) {
        match turn {
            // SAFETY: as in `wait_in_ring`.
            Some(turn) if ring::IS_AVAILABLE => _ = unsafe { turn.pass() },
            _ => self.yielder.suspend(Pause::Polling),
        }
    }

    #[inline(never)]
    pub fn end_block(&self) {
        self.wait(None);
    }

    #[cold]
    #[inline(never)]
    pub fn diverge(&self, site: Site) -> ! {
        self.stop(site, FaultKind::DivergentBarrier, Message::DIVERGENT_BARRIER.text(&[]))
    }

    #[cold]
    #[inline(never)]
    pub fn fail(&self, site: Site, message: Message, words: &[Word]) -> ! {
        self.stop(site, message.kind, message.text(words))
    }

    #[cold]
    pub fn stop(&self, site: Site, kind: FaultKind, message: String) -> ! {
        self.job.fail(site, kind, message);
        self.yielder.suspend(Pause::Stopped);
        unreachable!("a fiber was resumed after its fault")
    }

    /// The block's allocation for a place in the source.
    #[inline(never)]
    pub fn shared(&self, mark: Mark, size: usize) -> *mut u8 {
        let (place, mut allocations) = (mark(), self.scratch.allocations.borrow_mut());
        let offset =
            allocations.iter().find(|(known, _)| *known == place).map(|&(_, offset)| offset).unwrap_or_else(
                || {
                    let offset = self.scratch.used.get();
                    self.scratch.used.set(offset + size.div_ceil(size_of::<Line>()));
                    allocations.push((place, offset));
                    offset
                },
            );
        self.scratch.start.wrapping_add(offset).cast()
    }

    /// The address of a shared slice that the launch has sized.
    pub fn shared_argument(&self, index: usize) -> *mut u8 {
        self.scratch.start.wrapping_add(super::schedule::argument_lines(self.job, index)).cast()
    }

    /// Room that lasts as long as the fiber.
    #[inline(never)]
    pub fn lasting(&self, mark: Mark, size: usize) -> *mut u8 {
        room(self.lasting, mark, size).0
    }

    /// Room that the fibers share, and whether this is its first use.
    #[inline(never)]
    pub fn constant(&self, mark: Mark, size: usize) -> (*mut u8, bool) {
        room(&self.scratch.constants, mark, size)
    }
}

fn room(slots: &Lasting, mark: Mark, size: usize) -> (*mut u8, bool) {
    let (place, mut slots) = (mark(), slots.borrow_mut());
    match slots.iter_mut().find(|(known, _)| *known == place) {
        Some((_, lines)) => (lines.as_mut_ptr().cast(), false),
        None => (
            slots
                .push_mut((place, vec![Line([0; 64]); size.div_ceil(size_of::<Line>())]))
                .1
                .as_mut_ptr()
                .cast(),
            true,
        ),
    }
}
