//! The checks that make the thread machine an emulator.
//!
//! A [`Watcher`] is told what one thread does. `order` knows which accesses happen before which, `memory` keeps
//! a `history` of them for each scalar of each `variable`, and two that conflict with no order between them are
//! a race, whichever way the threads happened to run. Nothing here is generic, so no kernel compiles it again.

mod access;
mod clock;
mod history;
mod memory;
mod numbers;
mod order;
mod report;
mod shadow;
mod variable;

use std::cell::{Cell, RefCell};

use gpu_compiler::{
    FaultKind, Program, Site,
    scalar::{AtomicOp, Op, Type, Word, eval},
};

use self::{
    access::Kind,
    memory::{Finding, Memory, Use},
};
use crate::{
    fiber::{Fiber, Order},
    position::{Position, ThreadId},
};

/// The emulator's checks that are made only on request.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Checks {
    /// Integer overflow in the user's own operators.
    pub overflow: bool,
    /// The first NaN or infinity produced.
    pub non_finite: bool,
}

/// What the emulator knows of a launch. It is here and not on a fiber, whose frames must own nothing.
pub struct Emulator {
    pub checks: Checks,
    memory: RefCell<Memory>,
    has_whole_blocks: bool,
    /// The number of blocks that have started.
    blocks: Cell<usize>,
    /// The threads of a block, and how many of them have yet to get as far as they can.
    threads: usize,
    awaited: Cell<usize>,
    /// The first to have got there.
    first: Cell<Stop>,
}

#[derive(Clone, Copy)]
struct Stop {
    thread: ThreadId,
    /// The barrier and a hash of the calls and passes that lead to it, unless the thread has finished.
    barrier: Option<(Site, usize)>,
}

impl Emulator {
    pub fn new(checks: Checks, program: &Program, block: [usize; 3]) -> Box<Self> {
        let threads = block[0] * block[1] * block[2];
        Box::new(Self {
            checks,
            memory: RefCell::new(Memory::new(program.signature().site)),
            has_whole_blocks: program.facts().needs_whole_blocks.is_some(),
            blocks: Cell::new(0),
            threads,
            awaited: Cell::new(threads),
            first: Cell::new(Stop { thread: ThreadId::default(), barrier: None }),
        })
    }
}

/// Checks one thread. A method that finds a bug does not return.
#[derive(Clone, Copy)]
pub struct Watcher<'a> {
    fiber: &'a Fiber<'a>,
    emulator: &'a Emulator,
    thread: ThreadId,
}

impl<'a> Watcher<'a> {
    #[inline]
    pub fn start(emulator: &'a Emulator, fiber: &'a Fiber<'a>, position: &Position) -> Self {
        let thread = ThreadId::at(position, &fiber.launch.geometry);
        if emulator.blocks.replace(thread.block() + 1) == thread.block() {
            emulator.memory.borrow_mut().start_block(fiber, thread.block() == 0);
        }
        Self { fiber, emulator, thread }
    }

    pub fn finish(&self) {
        self.emulator.memory.borrow_mut().order.end_thread(self.thread.rank());
        if self.emulator.has_whole_blocks {
            self.arrive(None);
        }
    }

    /// Notes that the thread has got to a barrier, or with none to its end.
    pub fn arrive(&self, barrier: Option<(Site, usize)>) {
        let (emulator, stop) = (self.emulator, Stop { thread: self.thread, barrier });
        let awaited = emulator.awaited.get();
        if awaited == emulator.threads {
            emulator.first.set(stop);
        }
        let first = emulator.first.get();
        // One place nearly always has one address, which is quicker to compare.
        let identity = |stop: Stop| stop.barrier.map(|(site, calls)| (std::ptr::from_ref(site), calls));
        if identity(first) != identity(stop)
            && first.barrier != barrier
            && let Some((site, _)) = first.barrier.or(barrier)
        {
            let message = report::divergence(&self.fiber.launch.geometry, &first, &stop);
            self.fiber.stop(site, FaultKind::DivergentBarrier, message);
        }
        emulator.awaited.set(if awaited == 1 { emulator.threads } else { awaited - 1 });
        if awaited == 1 {
            emulator.memory.borrow_mut().order.pass_barrier();
        }
    }

    /// For the last thread of its warp to come to one.
    pub fn warp_barrier(&self) {
        self.emulator.memory.borrow_mut().order.pass_warp_barrier(self.thread.rank());
    }

    pub fn fence(&self) {
        self.emulator.memory.borrow_mut().order.fence(self.thread.rank());
    }

    pub fn allocation(&self, site: Site, start: *mut u8, bytes: usize, type_name: &'static str) {
        self.emulator.memory.borrow_mut().allocation(site, start.addr(), bytes, type_name);
    }

    pub fn load(&self, site: Site, at: *mut u8, size: usize) {
        self.access(site, at, size, Kind::READ, Use::Reads);
    }

    /// With `repeats`, the memory holds the value already.
    pub fn store(&self, site: Site, at: *mut u8, size: usize, repeats: bool) {
        self.access(site, at, size, Kind::WRITE, if repeats { Use::Repeats } else { Use::Ignores });
    }

    pub fn atomic(&self, site: Site, at: *mut u8, size: usize, op: AtomicOp) {
        let (kind, usage) = match op {
            AtomicOp::Load => (Kind::ATOMIC_READ, Use::Reads),
            // `atomic_store` is one.
            AtomicOp::Exchange => (Kind::ATOMIC_WRITE, Use::Ignores),
            _ => (Kind::ATOMIC_WRITE, Use::Reads),
        };
        self.access(site, at, size, kind, usage);
    }

    /// Each caller gets a copy for its own kind of access.
    #[inline(always)]
    fn access(&self, site: Site, at: *mut u8, size: usize, kind: Kind, usage: Use) {
        let (rank, shift) = (self.thread.rank(), size.ilog2() as usize);
        if !self.emulator.memory.borrow_mut().access(rank, site, at.addr(), shift, kind, usage) {
            bad_access(self.emulator, self.fiber);
        }
    }

    /// Checks one of the user's own operators on integers.
    #[cold]
    pub fn operator(&self, site: Site, op: Op, ty: Type, a: Word, b: Word) {
        let operands = [a, b].map(|word| if ty.is_signed() { word as i64 as u128 } else { word.into() });
        if let Some(problem) = numbers::overflow(op, ty.bits(), ty.is_signed(), operands) {
            self.bad_number(site, FaultKind::Overflow, problem);
        }
    }

    #[cold]
    pub fn wide_operator(&self, site: Site, op: Op, is_signed: bool, operands: [[Word; 2]; 2]) {
        let operands = operands.map(|[low, high]| u128::from(high) << 64 | u128::from(low));
        if let Some(problem) = numbers::overflow(op, 128, is_signed, operands) {
            self.bad_number(site, FaultKind::Overflow, problem);
        }
    }

    /// Checks an operation on floats. That with no `op` is `mul_add`, or a cast between two types.
    #[cold]
    pub fn float(&self, site: Site, op: Option<Op>, from: Type, operands: &[Word], to: Type, result: Word) {
        if let Some(problem) = numbers::non_finite(op, from, operands, to, result) {
            self.bad_number(site, FaultKind::NonFinite, problem);
        }
    }

    #[cold]
    pub fn float_atomic(&self, site: Site, op: AtomicOp, ty: Type, old: Word, operand: Word) {
        let op = match op {
            AtomicOp::Add => Op::Add,
            AtomicOp::Sub => Op::Sub,
            _ => return,
        };
        self.float(site, Some(op), ty, &[old, operand], ty, eval::binary(op, ty, old, operand));
    }

    #[cold]
    fn bad_number(&self, site: Site, kind: FaultKind, mut problem: String) -> ! {
        let end = problem.find('\n').unwrap_or(problem.len());
        problem.insert_str(end, &format!(", in {}", self.thread.describe(&self.fiber.launch.geometry)));
        self.fiber.stop(site, kind, problem)
    }
}

/// Reports what the last access has found.
#[cold]
fn bad_access(emulator: &Emulator, fiber: &Fiber) -> ! {
    let finding: Finding = emulator.memory.borrow_mut().finding.take().expect("the access has failed");
    if finding.rival.is_none() && fiber.order == Order::InTurns {
        // If a barrier is missing, the writer has yet to run, and its report of a race says more.
        fiber.give_way();
    }
    let (site, kind, message) = emulator.memory.borrow().describe(fiber.launch, &finding);
    fiber.stop(site, kind, message)
}
