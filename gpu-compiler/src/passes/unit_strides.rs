//! Drops the multiplications by strides that a proof shows to be 1, so that back ends see that threads take neighbouring elements.

use crate::{
    analysis::proof::{Claim, Proof},
    ir::{Expr, Function, ValueId},
    scalar::Op,
};

/// Returns whether there were any. The products are left as dead code.
pub fn run(function: &mut Function, proof: &Proof) -> bool {
    let is_one = |factor| proof.has(Claim::UnitStride(factor));
    let other_factor = |value: ValueId| match function[value].expr {
        Expr::Binary(Op::Mul, a, b) if is_one(b) => Some(a),
        Expr::Binary(Op::Mul, a, b) if is_one(a) => Some(b),
        _ => None,
    };
    let values = (0..function.values.len() as u32).map(ValueId);
    if values.clone().all(|value| other_factor(value).is_none()) {
        return false;
    }
    let simplest =
        |value| std::iter::successors(Some(value), |&value| other_factor(value)).last().unwrap_or(value);
    let replacements: Vec<_> = values.map(simplest).collect();
    function.replace_uses(|value| replacements[value.0 as usize]);
    true
}
