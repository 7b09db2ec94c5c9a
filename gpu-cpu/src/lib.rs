//! What runs the kernels of `gpu-runtime` on the host's CPU. Use it through that crate: nothing here is stable.
//!
//! A [`CompiledJob`] runs the machine code that the compiler generates. A [`Job`] runs the native Rust that the macro
//! wrote, one thread at a time, and is also the emulator.

mod compiled;
mod isa;
mod launch;
mod native;

pub use compiled::{CompiledJob, MachineCode};
pub use isa::{Isa, compiler_isa};
pub use launch::HostArgument;
pub use native::{Checks, Entries, Executable, Job};
