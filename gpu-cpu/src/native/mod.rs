//! Runs kernels on the host's processor: a warp at a time in SIMD `lanes`, or one `thread` at a time. A debug
//! build mostly has the `interpreter` run the IR instead.
//!
//! Native code always runs on a fiber. That gives it a stack of the size it needs, lets it wait at a barrier
//! anywhere, and makes a fault a call that never returns, with no unwinding: the fiber is just abandoned,
//! as its frames own nothing.

mod emulator;
mod fiber;
mod interpreter;
mod job;
mod lanes;
mod memory;
mod rendezvous;
mod ring;
mod schedule;
mod stacks;
mod thread;
mod tiles;
mod waiting;

pub use emulator::Checks;
pub use interpreter::Plan;
pub use job::{Engine, HostArgument, Job};
pub use lanes::Isa;

use gpu_compiler::Program;
use gpu_intrinsics::__private::Entry;

/// Runs a fiber's share of a launch. The caller has checked that the processor has the instructions.
type Start = unsafe fn(&fiber::Fiber);

/// A kernel's native code.
#[derive(Clone, Copy)]
pub struct Entries {
    is_optimised: bool,
    emulated: Start,
    /// For the CPU device, where it runs one thread at a time.
    thread: Start,
    /// For each [`Isa`].
    lanes: Option<[Start; 3]>,
}

impl Entries {
    /// Lanes are slower than one thread at a time unless they are optimised, so a `debug` build has none.
    pub const fn new<E: Entry>(debug: bool) -> Self {
        let optimised = !debug || cfg!(feature = "__debug-lanes");
        Self {
            is_optimised: optimised,
            emulated: thread::start::<E>,
            thread: if optimised && !E::SIMD { thread::start_unwatched::<E> } else { thread::start::<E> },
            lanes: if optimised && E::SIMD { Some(lanes::starts::<E>()) } else { None },
        }
    }
}

/// A traced kernel, with all that the host can run it by.
pub struct Executable {
    program: Program,
    entries: Entries,
    /// How to interpret it, where that may beat its native code.
    plan: Option<Plan>,
}

impl Executable {
    /// # Safety
    /// The program and the entries are of the same kernel.
    pub unsafe fn new(program: Program, entries: Entries) -> Self {
        // Threads that go in step could wait for one another for ever.
        let may_interpret = !entries.is_optimised && !program.facts().waits_on_atomics;
        let plan = may_interpret.then(|| Plan::new(program.simplified())).flatten();
        Self { program, entries, plan }
    }

    /// The kernel as the compiler has it.
    pub fn program(&self) -> &Program {
        &self.program
    }
}
