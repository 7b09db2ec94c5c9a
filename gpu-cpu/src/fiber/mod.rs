//! The fibers on which native kernel code runs.
//!
//! A fiber gives that code a stack of the size it needs, lets it wait at a barrier anywhere, and makes a fault a call
//! that never returns, with no unwinding: the fiber is just abandoned, as its frames own nothing.

mod schedule;
mod scratch;
mod stacks;
mod walk;

use std::ops::Range;

use corosensei::Yielder;
use gpu_compiler::{FaultKind, Message, Site, scalar::Word};

use crate::launch::Launch;
pub use schedule::run;
use scratch::{Rooms, Scratch};

/// The order in which a host thread takes the threads of its blocks.
#[derive(Clone, Copy, PartialEq)]
pub enum Order {
    /// One fiber takes neighbouring blocks row by row, which is the order of their data.
    ByRows,
    /// One fiber finishes each block before it starts the next.
    ByBlocks,
    /// Each thread of a block has a fiber, and they take turns.
    InTurns,
}

/// Why a fiber hands control back.
#[derive(Clone, Copy, PartialEq)]
enum Pause {
    Barrier(Site),
    /// It has finished its part of a block.
    BlockEnd,
    /// It may be waiting for another thread.
    Polling,
    /// It has faulted, and must not be resumed.
    Stopped,
}

/// What kernel code sees of the fiber that it runs on.
pub struct Fiber<'a> {
    pub launch: &'a Launch<'a>,
    pub scratch: &'a Scratch,
    /// Room that lasts as long as the fiber.
    pub lasting: &'a Rooms,
    pub order: Order,
    /// Its blocks, and the first thread that it runs in each. In turns, that is the only one.
    units: Range<usize>,
    first: [usize; 3],
    yielder: &'a Yielder<(), Pause>,
}

impl Fiber<'_> {
    /// Waits for all threads of the block to get there.
    ///
    /// A switch that is not inlined puts the CPU's prediction of returns out of step, and takes three times as long.
    #[inline(always)]
    pub fn barrier(&self, site: Site) {
        self.yielder.suspend(Pause::Barrier(site));
    }

    /// Lets the block's other threads run, without having got anywhere.
    #[inline(always)]
    pub fn give_way(&self) {
        self.yielder.suspend(Pause::Polling);
    }

    #[inline(always)]
    fn end_block(&self) {
        self.yielder.suspend(Pause::BlockEnd);
    }

    #[cold]
    #[inline(never)]
    pub fn fail(&self, site: Site, message: Message, words: &[Word]) -> ! {
        self.stop(site, message.kind, message.text(words))
    }

    #[cold]
    pub fn stop(&self, site: Site, kind: FaultKind, message: String) -> ! {
        self.launch.outcome.fail(site, kind, message);
        self.yielder.suspend(Pause::Stopped);
        unreachable!("a fiber was resumed after its fault")
    }
}
