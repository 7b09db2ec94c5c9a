//! What runs the kernels of `gpu-runtime` on the host's CPU. Use it through that crate: nothing here is stable.
//!
//! A [`CompiledJob`] runs the machine code that the compiler generates. A [`Job`] runs the native Rust that the macro
//! wrote, one thread at a time, and is also the emulator.

mod compiled;
mod emulator;
mod fiber;
mod isa;
mod job;
mod launch;
mod position;
mod rendezvous;
mod spin_loops;
mod thread;

pub use compiled::{CompiledJob, MachineCode};
pub use emulator::Checks;
pub use isa::{Isa, compiler_isa};
pub use job::{Entries, Executable, Job};
pub use launch::{HostArgument, MAX_BLOCK_THREADS, MAX_SHARED_BYTES};
pub use thread::Thread;
