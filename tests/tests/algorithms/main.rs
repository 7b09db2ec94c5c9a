//! `gpu_runtime::algorithms` against the standard library, on seeded random data.
//!
//! Each element type costs the drivers a compilation, so most types are only tried on the host's back ends.

mod arguments;
mod axes;
mod elementwise;
mod gpt2;
mod huge;
mod matrices;
mod misuse;
mod products;
mod reductions;
mod scans;
mod selection;
mod sorting;
mod streams;
mod support;
