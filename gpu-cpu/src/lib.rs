//! What runs the kernels of `gpu-runtime` on the host's CPU. Use it through that crate: nothing here is stable.

mod native;

pub use native::{Checks, Engine, Entries, Executable, HostArgument, Isa, Job};
