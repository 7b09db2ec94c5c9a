//! The casts of `bytemuck` that copy. The original has checked their bounds.

use gpu_macros::library;

use crate::library::same_bytes;

#[library]
pub fn cast<A: Copy, B>(value: A) -> B {
    same_bytes(value)
}

#[library]
pub fn must_cast<A: Copy, B>(value: A) -> B {
    same_bytes(value)
}
