//! Generates well-typed, race-free kernels from a seed, and smaller versions of them.
//!
//! What a kernel may say is in `grammar/*.txt`. `cargo xtask fuzz` builds the kernels against
//! `gpu-fuzz-harness`, which runs them.

mod expand;
mod grammar;
mod kernel;
pub mod namesake;
mod tree;

pub use kernel::Kernel;
pub use tree::Reduction;
