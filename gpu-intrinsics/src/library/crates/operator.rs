//! From an operator's `Rules`, which are code for a machine, to a function in the kernel language.

use gpu_macros::inline_all;

use crate::semantics::{Checked, Code, Machine, NoSpare, Signature, Val, Value, retype, run, witness};

/// Runs the function that has this twin.
///
/// # Safety
/// The operands and `Out` must have the cells of the function's parameters and result.
#[inline_all]
pub unsafe fn apply<M: Machine, A: Value, B: Value, R: Value, P, C: Code<M>, Out: Value>(
    _twin: impl FnOnce(A, B, Signature<M, (A, (B, ())), R, NoSpare, Checked, P>) -> C,
    a: Val<M, impl Value>,
    b: Val<M, impl Value>,
    m: &mut M,
) -> Val<M, Out> {
    // SAFETY: the caller vouches for the types.
    unsafe {
        let arguments: (Val<M, A>, (Val<M, B>, ())) = (retype(a), (retype(b), ()));
        retype(run::<M, C, _, R>(witness(), arguments, m))
    }
}
