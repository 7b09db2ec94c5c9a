//! Calls from code that is written against the machine into the kernel language.

use crate::in_kernels::{
    Checked, Code, Machine, NoSpare, Parameters, Signature, Twin, Val, Value, run, witness,
};

/// Calls the function whose twin is named, with the parameters `P` and the result `R`.
#[inline]
pub fn call_twin<M: Machine, P: Parameters, R: Value, C: Code<M>, Arity, Pointer>(
    _twin: impl Twin<Signature<M, P, R, NoSpare, Checked, Pointer>, C, Arity>,
    arguments: P::Values<M>,
    m: &mut M,
) -> Val<M, R> {
    run(witness::<C>(), arguments, m)
}
