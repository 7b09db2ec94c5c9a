//! One launch on the host's processor.

use std::ops::Range;

use gpu_compiler::{FaultKind, Geometry, Passing, Program, Report, Site};

use super::{Checks, Executable, Start, emulator::Emulator, schedule, waiting::Stalls};

use crate::launch::{HostArgument, Outcome};

/// One launch on the host's processor. Making one allocates nothing, except on the emulator.
pub struct Job<'a> {
    pub(super) program: &'static Program,
    pub(super) geometry: Geometry,
    pub(super) arguments: &'a [HostArgument],
    pub(super) emulator: Option<Box<Emulator>>,
    pub(super) start: Start,
    /// The columns and rows of a block that run together.
    pub(super) tile: [usize; 2],
    /// Whether a fiber may take neighbouring blocks row by row, which is the order of their data.
    pub(super) interleaves_blocks: bool,
    pub(super) stack_bytes: usize,
    pub(super) stalls: Stalls,
    outcome: Outcome,
}

// SAFETY: the arguments' memory is only read, or is accessed as `memory` describes. An emulator stays on
// one thread.
unsafe impl Sync for Job<'_> {}

impl<'a> Job<'a> {
    /// The most threads in a block.
    pub const MAX_BLOCK_THREADS: usize = 1024;
    /// The most shared memory that a block can have.
    pub const MAX_SHARED_BYTES: usize = 256 << 10;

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
        let facts = program.facts();
        let shares_memory = facts.shared_allocations > 0
            || program.signature().parameters.iter().any(|parameter| parameter.passing == Passing::Shared);
        Self {
            program,
            geometry,
            arguments,
            emulator: emulation.map(|checks| Emulator::new(checks, program, geometry.block)),
            start: if emulation.is_some() { entries.emulated } else { entries.thread },
            tile: [1, 1],
            interleaves_blocks: emulation.is_none() && !shares_memory,
            // Stacks are only touched as far as they are used.
            stack_bytes: (128 << 10) + 16 * facts.traced_bytes + 64 * facts.traced_statements,
            stalls: Stalls::default(),
            outcome: Outcome::new(program.signature().name),
        }
    }

    /// The number of independent pieces of work: a block each, x fastest.
    pub fn units(&self) -> usize {
        self.geometry.blocks[0] * self.geometry.blocks[1] * self.geometry.blocks[2]
    }

    /// Runs some units on the calling thread; any number of threads may run disjoint ranges at once. Returns
    /// early once any unit has faulted.
    pub fn run(&self, units: Range<usize>) {
        if units.is_empty() || self.is_stopped() {
            return;
        }
        if let Err(error) = schedule::run(self, units) {
            self.fail(
                self.program.signature().site,
                FaultKind::Panic,
                format!("no memory for its threads' stacks: {error}"),
            );
        }
    }

    /// The fault and the printed text.
    pub fn finish(self) -> Report {
        self.outcome.finish()
    }

    /// Whether the emulator may want to hold one thread back while the rest of its block runs.
    pub(super) fn emulates_whole_blocks(&self) -> bool {
        self.emulator.is_some() && self.program.facts().needs_whole_blocks.is_some()
    }

    #[inline]
    pub(super) fn is_stopped(&self) -> bool {
        self.outcome.is_stopped()
    }

    pub(super) fn fail(&self, site: Site, kind: FaultKind, message: String) {
        self.outcome.fail(site, kind, message);
    }

    pub(super) fn print(&self, text: &str) {
        self.outcome.print(text);
    }
}
