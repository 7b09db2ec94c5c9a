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
    FaultKind, Geometry, Program, Site,
    scalar::{AtomicOp, Op, Type, Word, eval},
};

pub use self::report::{deadlock, divergent_warp};
use self::{
    access::Kind,
    memory::{Finding, Memory, Use},
};
use super::{Job, fiber::Fiber, ring::Turn, tiles::Position};

/// The emulator's checks that are made only on request.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Checks {
    /// Integer overflow in the user's own operators.
    pub overflow: bool,
    /// The first NaN or infinity produced.
    pub non_finite: bool,
}

/// A thread of the launch.
#[derive(Clone, Copy)]
pub struct ThreadId(usize);

impl ThreadId {
    #[inline]
    pub fn at(position: &Position, geometry: &Geometry) -> Self {
        let number = |[x, y, z]: [usize; 3], size: [usize; 3]| x + size[0] * (y + size[1] * z);
        Self::new(number(position.block, geometry.blocks), number(position.thread, geometry.block))
    }

    /// Another thread of its block.
    pub fn with_rank(self, rank: usize) -> Self {
        Self::new(self.block(), rank)
    }

    #[inline]
    fn new(block: usize, rank: usize) -> Self {
        Self(block * Job::MAX_BLOCK_THREADS + rank)
    }

    /// The block's number, x fastest.
    #[inline]
    fn block(self) -> usize {
        self.0 / Job::MAX_BLOCK_THREADS
    }

    /// The thread's number in its block, x fastest.
    #[inline]
    pub fn rank(self) -> usize {
        self.0 % Job::MAX_BLOCK_THREADS
    }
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
    round: Cell<Round>,
}

/// The number of times that all threads of a block have met.
pub type Round = usize;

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
            first: Cell::new(Stop { thread: ThreadId(0), barrier: None }),
            round: Cell::new(0),
        })
    }

    /// Lets the other threads run until all have met.
    #[inline]
    pub fn wait_out(&self, round: Option<Round>, fiber: &Fiber) {
        while round == Some(self.round.get()) {
            fiber.give_way();
        }
    }

    #[inline(never)]
    fn read(&self, rank: usize, site: Site, address: usize, shift: usize) -> bool {
        self.memory.borrow_mut().access(rank, site, address, shift, Kind::READ, Use::Reads)
    }

    #[inline(never)]
    fn write(&self, rank: usize, site: Site, address: usize, shift: usize, repeats: bool) -> bool {
        let usage = if repeats { Use::Repeats } else { Use::Ignores };
        self.memory.borrow_mut().access(rank, site, address, shift, Kind::WRITE, usage)
    }
}

/// Checks one thread. A method that finds a bug does not return.
///
/// What kernel code calls most takes it apart, so that it need not be in memory.
#[derive(Clone, Copy)]
pub struct Watcher<'a> {
    fiber: &'a Fiber<'a>,
    turn: Option<&'a Turn>,
    emulator: &'a Emulator,
    thread: ThreadId,
}

impl<'a> Watcher<'a> {
    #[inline]
    pub fn start(emulator: &'a Emulator, fiber: &'a Fiber<'a>, position: &Position) -> Self {
        let thread = ThreadId::at(position, &fiber.job.geometry);
        if emulator.blocks.replace(thread.block() + 1) == thread.block() {
            emulator.memory.borrow_mut().start_block(fiber, thread.block() == 0);
        }
        Self { fiber, turn: fiber.turn, emulator, thread }
    }

    /// Returns what the fiber must [wait out](Emulator::wait_out) before it takes another thread or ends.
    #[inline]
    pub fn finish(self) -> Option<Round> {
        self.emulator.memory.borrow_mut().order.end_thread(self.thread.rank());
        self.emulator.has_whole_blocks.then(|| {
            // The frames of the kernel, and of the loop that calls it.
            self.turn.inspect(|turn| turn.prefetch_ahead(-5..10));
            self.arrive(None)
        })
    }

    /// Other threads may need many turns to get here, so it is not the first that ends the wait.
    #[inline(always)]
    pub fn barrier(self, site: Site, calls: usize) {
        let round = self.arrive(Some((site, calls)));
        loop {
            self.turn.inspect(|turn| turn.prefetch_ahead(0..4));
            self.fiber.give_way_with(self.turn);
            if self.emulator.round.get() != round {
                return;
            }
        }
    }

    #[inline(always)]
    fn arrive(self, barrier: Option<(Site, usize)>) -> Round {
        let (emulator, stop) = (self.emulator, Stop { thread: self.thread, barrier });
        let (round, awaited) = (emulator.round.get(), emulator.awaited.get());
        let identity = |stop: Stop| stop.barrier.map(|(site, calls)| (std::ptr::from_ref(site), calls));
        emulator.awaited.set(awaited - 1);
        if awaited == emulator.threads || awaited == 1 || identity(emulator.first.get()) != identity(stop) {
            meet(emulator, self.fiber, self.thread, barrier.map(|at| at.0), barrier.map_or(0, |at| at.1));
        }
        round
    }

    /// For the last thread of its warp to come to one.
    pub fn warp_barrier(self) {
        self.emulator.memory.borrow_mut().order.pass_warp_barrier(self.thread.rank());
    }

    #[inline(never)]
    pub fn fence(self) {
        self.emulator.memory.borrow_mut().order.fence(self.thread.rank());
    }

    #[inline(never)]
    pub fn allocation(self, site: Site, start: *mut u8, bytes: usize, type_name: &'static str) {
        self.emulator.memory.borrow_mut().allocation(site, start.addr(), bytes, type_name);
    }

    #[inline(always)]
    pub fn load(self, site: Site, at: *mut u8, size: usize) {
        if !self.emulator.read(self.thread.rank(), site, at.addr(), size.ilog2() as usize) {
            bad_access(self.emulator, self.fiber);
        }
    }

    /// With `repeats`, the memory holds the value already.
    #[inline(always)]
    pub fn store(self, site: Site, at: *mut u8, size: usize, repeats: bool) {
        if !self.emulator.write(self.thread.rank(), site, at.addr(), size.ilog2() as usize, repeats) {
            bad_access(self.emulator, self.fiber);
        }
    }

    #[inline(never)]
    pub fn atomic(self, site: Site, at: *mut u8, size: usize, op: AtomicOp) {
        let (kind, usage) = match op {
            AtomicOp::Load => (Kind::ATOMIC_READ, Use::Reads),
            // `atomic_store` is one.
            AtomicOp::Exchange => (Kind::ATOMIC_WRITE, Use::Ignores),
            _ => (Kind::ATOMIC_WRITE, Use::Reads),
        };
        let is_fine = self.emulator.memory.borrow_mut().access(
            self.thread.rank(),
            site,
            at.addr(),
            size.ilog2() as usize,
            kind,
            usage,
        );
        if !is_fine {
            bad_access(self.emulator, self.fiber);
        }
    }

    /// Checks one of the user's own operators on integers.
    #[inline(never)]
    pub fn operator(self, site: Site, op: Op, ty: Type, a: Word, b: Word) {
        if let Some(problem) = numbers::overflow(op, ty, a, b) {
            self.bad_number(site, FaultKind::Overflow, problem);
        }
    }

    /// Checks an operation on floats. That with no `op` is `mul_add`, or a cast between two types.
    #[inline(never)]
    pub fn float(self, site: Site, op: Option<Op>, from: Type, operands: &[Word], to: Type, result: Word) {
        if let Some(problem) = numbers::non_finite(op, from, operands, to, result) {
            self.bad_number(site, FaultKind::NonFinite, problem);
        }
    }

    #[inline(never)]
    pub fn float_atomic(self, site: Site, op: AtomicOp, ty: Type, old: Word, operand: Word) {
        let op = match op {
            AtomicOp::Add => Op::Add,
            AtomicOp::Sub => Op::Sub,
            _ => return,
        };
        self.float(site, Some(op), ty, &[old, operand], ty, eval::binary(op, ty, old, operand));
    }

    #[cold]
    fn bad_number(self, site: Site, kind: FaultKind, mut problem: String) -> ! {
        let end = problem.find('\n').unwrap_or(problem.len());
        problem.insert_str(end, &format!(", in {}", report::thread(&self.fiber.job.geometry, self.thread)));
        self.fiber.stop(site, kind, problem)
    }
}

/// What the first and the last thread to get somewhere have to do, and one that may be somewhere else.
#[cold]
fn meet(emulator: &Emulator, fiber: &Fiber, thread: ThreadId, site: Option<Site>, calls: usize) {
    let stop = Stop { thread, barrier: site.map(|site| (site, calls)) };
    if emulator.awaited.get() + 1 == emulator.threads {
        emulator.first.set(stop);
    }
    let first = emulator.first.get();
    if let Some((site, _)) = first.barrier.or(stop.barrier).filter(|_| first.barrier != stop.barrier) {
        fiber.stop(site, FaultKind::DivergentBarrier, report::divergence(&fiber.job.geometry, &first, &stop));
    }
    if emulator.awaited.get() == 0 {
        emulator.awaited.set(emulator.threads);
        emulator.round.set(emulator.round.get() + 1);
        emulator.memory.borrow_mut().order.pass_barrier();
    }
}

/// Reports what the last access has found.
#[cold]
fn bad_access(emulator: &Emulator, fiber: &Fiber) -> ! {
    let finding: Finding = emulator.memory.borrow_mut().finding.take().expect("the access has failed");
    if finding.rival.is_none() && fiber.only.is_some() {
        // If a barrier is missing, the writer has yet to run, and its report of a race says more.
        fiber.give_way();
    }
    let (site, kind, message) = emulator.memory.borrow().describe(fiber.job, &finding);
    fiber.stop(site, kind, message)
}
