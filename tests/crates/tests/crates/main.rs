//! Kernels that use other crates, compared with those crates on the host.
//!
//! A family of types shares its twins, so each method is tried on one type of its family.

#[macro_use]
mod support;

mod casts;
mod complex;
mod math;
mod matrices;
mod namesakes;
mod programs;
mod rotations;
mod vectors;
