//! One launch on the host's processor.

use std::{
    ops::Range,
    sync::{
        Mutex, PoisonError,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
};

use gpu_compiler::{Fault, FaultKind, Geometry, Passing, Program, Report, Site};

use super::{
    Checks, Executable, Isa, Plan, Start, emulator::Emulator, interpreter, lanes, schedule, waiting::Stalls,
};

/// An argument in host memory, for the native form of a kernel.
#[derive(Clone, Copy, Debug)]
pub struct HostArgument {
    /// The value or the first element, aligned for its type. Unused for [`Passing::Shared`].
    pub address: *mut u8,
    /// As many extents as the parameter has; the rest are ignored.
    pub extents: [usize; 3],
}

/// What runs the native form of a kernel.
#[derive(Clone, Copy, Debug)]
pub enum Engine {
    /// Warps in SIMD lanes. The instruction set must be available.
    Lanes(Isa),
    /// One thread at a time, with checks.
    Emulator(Checks),
}

/// One launch on the host's processor. Making one allocates nothing, except on the emulator.
pub struct Job<'a> {
    pub(super) program: &'static Program,
    pub(super) geometry: Geometry,
    pub(super) arguments: &'a [HostArgument],
    pub(super) emulator: Option<Box<Emulator>>,
    /// If there is one, the interpreter runs the kernel, and what follows up to `stack_bytes` is not used.
    plan: Option<&'static Plan>,
    pub(super) start: Start,
    /// The columns and rows of a block that run together.
    pub(super) tile: [usize; 2],
    /// Whether a fiber may take neighbouring blocks row by row, which is the order of their data.
    pub(super) interleaves_blocks: bool,
    pub(super) stack_bytes: usize,
    pub(super) stalls: Stalls,
    stopped: AtomicBool,
    report: Mutex<Report>,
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
    /// `arguments` match the kernel's parameters and stay valid, the block is within the limits, and the
    /// engine is available. On the emulator, `run` is called once, with all units.
    pub unsafe fn new(
        executable: &'static Executable,
        engine: Engine,
        geometry: Geometry,
        arguments: &'a [HostArgument],
    ) -> Self {
        let Executable { program, entries: native, plan } = executable;
        let facts = program.facts();
        // A lane that waits for another of its warp would keep that one from running.
        let fits_lanes =
            !facts.waits_on_atomics && (!facts.uses_warps || lanes::tiles_are_warps(geometry.block));
        // Bytes of stack for each byte of the trace's variables. Stacks are only touched as far as they are used.
        let (start, tile, growth) = match (engine, native.lanes) {
            (Engine::Lanes(isa), Some(starts)) if fits_lanes => {
                (starts[isa as usize], lanes::tile(geometry.block), 512)
            }
            (Engine::Lanes(_), _) => (native.thread, [1, 1], 16),
            (Engine::Emulator(_), _) => (native.emulated, [1, 1], 16),
        };
        let shares_memory = facts.shared_allocations > 0
            || program.signature().parameters.iter().any(|parameter| parameter.passing == Passing::Shared);
        Self {
            program,
            geometry,
            arguments,
            emulator: match engine {
                Engine::Emulator(checks) => Some(Emulator::new(checks, program, geometry.block)),
                Engine::Lanes(_) => None,
            },
            plan: plan.as_ref().filter(|plan| matches!(engine, Engine::Lanes(_)) && plan.suits(&geometry)),
            start,
            tile,
            interleaves_blocks: matches!(engine, Engine::Lanes(_)) && !shares_memory,
            stack_bytes: (128 << 10) + growth * facts.traced_bytes + 64 * facts.traced_statements,
            stalls: Stalls::default(),
            stopped: AtomicBool::new(false),
            report: Mutex::default(),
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
        if let Some(plan) = self.plan {
            interpreter::run(self, plan, units);
        } else if let Err(error) = schedule::run(self, units) {
            self.fail(
                self.program.signature().site,
                FaultKind::Panic,
                format!("no memory for its threads' stacks: {error}"),
            );
        }
    }

    /// The fault and the printed text.
    pub fn finish(self) -> Report {
        self.report.into_inner().unwrap_or_else(PoisonError::into_inner)
    }

    /// Whether the emulator may want to hold one thread back while the rest of its block runs.
    pub(super) fn emulates_whole_blocks(&self) -> bool {
        self.emulator.is_some() && self.program.facts().needs_whole_blocks.is_some()
    }

    #[inline]
    pub(super) fn is_stopped(&self) -> bool {
        self.stopped.load(Relaxed)
    }

    pub(super) fn fail(&self, site: Site, kind: FaultKind, message: String) {
        let fault = Fault::new(self.program.signature().name, site, kind, message);
        self.report.lock().unwrap_or_else(PoisonError::into_inner).fault.get_or_insert(fault);
        self.stopped.store(true, Relaxed);
    }

    pub(super) fn print(&self, text: &str) {
        self.report.lock().unwrap_or_else(PoisonError::into_inner).output.push_str(text);
    }
}
