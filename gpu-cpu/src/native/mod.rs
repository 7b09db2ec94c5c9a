//! The thread machine, which runs the native Rust that the macro wrote one thread at a time, and the emulator on top.
//!
//! Native code always runs on a fiber. That gives it a stack of the size it needs, lets it wait at a barrier
//! anywhere, and makes a fault a call that never returns, with no unwinding: the fiber is just abandoned,
//! as its frames own nothing.

mod emulator;
mod fiber;
mod job;
mod memory;
mod rendezvous;
mod ring;
mod schedule;
mod stacks;
mod thread;
mod tiles;
mod waiting;

pub use emulator::Checks;
pub use job::Job;

use gpu_compiler::Program;
use gpu_intrinsics::__private::Entry;

/// Runs a fiber's share of a launch.
type Start = unsafe fn(&fiber::Fiber);

/// A kernel's native code.
#[derive(Clone, Copy)]
pub struct Entries {
    emulated: Start,
    /// For the CPU device, where it runs one thread at a time.
    thread: Start,
}

impl Entries {
    /// A `no_simd` kernel gets a second copy without the emulator's checks, unless this is a `debug` build.
    pub const fn new<E: Entry>(debug: bool) -> Self {
        Self {
            emulated: thread::start::<E>,
            thread: if !debug && !E::SIMD { thread::start_unwatched::<E> } else { thread::start::<E> },
        }
    }
}

/// A traced kernel, with all that the host can run it by.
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
