//! One launch on the thread machine.

use std::ops::Range;

use gpu_compiler::{FaultKind, Geometry, Passing, Program, Report};
use gpu_intrinsics::in_kernels::Entry;

use crate::{
    emulator::{Checks, Emulator},
    fiber::{self, Order},
    launch::{HostArgument, Launch, Outcome},
    rendezvous::Warps,
    spin_loops::{Stalls, Waiters},
    thread::{self, Surroundings},
};

/// Runs a fiber's share of a launch.
type Start = fn(&Surroundings);

/// A kernel's native code.
#[derive(Clone, Copy)]
pub struct Entries {
    watched: Start,
    /// For launches that need neither the emulator's checks nor those of spin loops.
    unwatched: Start,
}

impl Entries {
    /// Only a `no_simd` kernel is worth a second copy without the checks, and not in a `debug` build.
    pub const fn new<E: Entry>(debug: bool) -> Self {
        let watched = thread::start_watched::<E>;
        Self { watched, unwatched: if debug || E::SIMD { watched } else { thread::start_unwatched::<E> } }
    }
}

/// A traced kernel, with its native code.
pub struct Executable {
    program: Program,
    entries: Entries,
}

impl Executable {
    /// # Safety
    /// The program and the entries are of the same kernel.
    pub unsafe fn new(program: Program, entries: Entries) -> Self {
        Self { program, entries }
    }

    /// The kernel as the compiler has it.
    pub fn program(&self) -> &Program {
        &self.program
    }
}

/// One launch on the thread machine. Making one allocates nothing, except on the emulator.
pub struct Job<'a> {
    launch: Launch<'a>,
    start: Start,
    order: Order,
    emulator: Option<Box<Emulator>>,
    stalls: Stalls,
}

// SAFETY: the arguments' memory is only read, or is accessed as `thread::memory` describes. An emulator stays on
// one thread.
unsafe impl Sync for Job<'_> {}

impl<'a> Job<'a> {
    /// # Safety
    /// `arguments` match the kernel's parameters and stay valid, and the block is within the limits.
    /// On the emulator, `run` is called once, with all units.
    pub unsafe fn new(
        executable: &'static Executable,
        emulation: Option<Checks>,
        geometry: Geometry,
        arguments: &'a [HostArgument],
    ) -> Self {
        let Executable { program, entries } = executable;
        let (facts, signature, is_emulated) = (program.facts(), program.signature(), emulation.is_some());
        let shares_memory = facts.shared_allocations > 0
            || signature.parameters.iter().any(|parameter| parameter.passing == Passing::Shared);
        let order = match () {
            () if facts.has_barriers || facts.uses_warps || facts.waits_on_atomics => Order::InTurns,
            // The emulator may want to hold one thread back while the rest of its block runs.
            () if is_emulated && facts.needs_whole_blocks.is_some() => Order::InTurns,
            () if is_emulated || shares_memory => Order::ByBlocks,
            () => Order::ByRows,
        };
        Self {
            launch: Launch { program, geometry, arguments, outcome: Outcome::new(signature.name) },
            start: if is_emulated || facts.waits_on_atomics { entries.watched } else { entries.unwatched },
            order,
            emulator: emulation.map(|checks| Emulator::new(checks, program, geometry.block)),
            stalls: Stalls::new(is_emulated || geometry.blocks == [1; 3]),
        }
    }

    /// The number of independent pieces of work: a block each, x fastest.
    pub fn units(&self) -> usize {
        self.launch.geometry.blocks.iter().product()
    }

    /// Runs some units on the calling thread; any number of threads may run disjoint ranges at once. Returns
    /// early once any unit has faulted.
    pub fn run(&self, units: Range<usize>) {
        let Launch { program, outcome, .. } = &self.launch;
        if units.is_empty() || outcome.is_stopped() {
            return;
        }
        let (warps, emulator) = (&Warps::default(), self.emulator.as_deref());
        let waiters =
            program.facts().waits_on_atomics.then(|| Waiters::new(&self.stalls, emulator.is_some()));
        let result = fiber::run(&self.launch, units, self.order, &|fiber| {
            (self.start)(&Surroundings { fiber, warps, waiters: waiters.as_ref(), emulator });
        });
        if let Err(error) = result {
            let message = format!("no memory for its threads' stacks: {error}");
            outcome.fail(program.signature().site, FaultKind::Panic, message);
        }
    }

    /// The fault and the printed text.
    pub fn finish(self) -> Report {
        self.launch.outcome.finish()
    }
}
