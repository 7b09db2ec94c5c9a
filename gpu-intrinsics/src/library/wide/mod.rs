//! `u128` and `i128`, which a machine holds as two `u64`s.
//!
//! They get here what a machine has for a scalar. The operators, and the methods of all integers, do the rest.

mod arithmetic;
mod cast;
mod divide;
mod value;

use gpu_macros::library;

/// The bits of either type. Where the sign matters, a function has a parameter `SIGNED`.
#[library]
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Halves {
    low: u64,
    high: u64,
}
