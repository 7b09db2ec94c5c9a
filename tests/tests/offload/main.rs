//! `offload!` against rayon itself, and `device_fn!` against plain Rust.
//!
//! Each expression costs the drivers a compilation, so one of each kind runs on every back end, and the rest on the host's.

mod captures;
mod chains;
mod ends;
mod failures;
mod functions;
mod memory;
mod sorting;
mod support;
