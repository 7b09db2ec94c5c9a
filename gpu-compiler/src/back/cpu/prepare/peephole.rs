//! Rewrites the idioms that vectors have a better way for.

use super::{
    rewrite::{Editor, Pass},
    term::Term,
};
use crate::{
    back::cpu::Walk,
    ir::{Coordinate, Expr, ValueId},
    scalar::{Op, Type},
    signature::FloatMode,
};

pub struct Peephole {
    pub floats: FloatMode,
    pub walk: Walk,
}

impl Pass for Peephole {
    fn value<'a>(&self, editor: &'a Editor, expr: Expr, ty: Type) -> Option<Term<'a>> {
        let Expr::Binary(op, a, b) = expr else { return None };
        match op {
            Op::Add | Op::Sub if ty.is_float() && self.floats != FloatMode::Exact => fused(editor, op, a, b),
            Op::Add if ty == Type::U64 && self.walk == Walk::Rows => {
                global_id(editor, a, b).or(global_id(editor, b, a))
            }
            Op::Shr if ty == Type::U64 && editor.term(b).word() == Some(32) => high_product(editor, a),
            Op::Div if ty.is_float() => {
                exact_reciprocal(editor.term(b)).map(|factor| editor.term(a) * factor)
            }
            _ => None,
        }
    }
}

fn factors(editor: &Editor, product: ValueId) -> Option<[Term<'_>; 2]> {
    let Expr::Binary(Op::Mul, a, b) = editor.expr(product) else { return None };
    Some([a, b].map(|factor| editor.term(factor)))
}

fn fused(editor: &Editor, op: Op, left: ValueId, right: ValueId) -> Option<Term<'_>> {
    let signed = |term| if op == Op::Sub { -editor.term(term) } else { editor.term(term) };
    match (factors(editor, left), factors(editor, right)) {
        (_, Some([a, b])) => Some(signed(a.id).mul_add(b, editor.term(left))),
        (Some([a, b]), None) => Some(a.mul_add(b, signed(right))),
        (None, None) => None,
    }
}

/// `block_idx * block_dim + thread_idx`.
fn global_id(editor: &Editor, product: ValueId, thread: ValueId) -> Option<Term<'_>> {
    let Expr::Coordinate(Coordinate::ThreadIdx, axis) = editor.expr(thread) else { return None };
    let found = factors(editor, product)?.map(|factor| editor.expr(factor.id));
    let wanted =
        [Coordinate::BlockIdx, Coordinate::BlockDim].map(|coordinate| Expr::Coordinate(coordinate, axis));
    let is_match = wanted.iter().all(|expr| found.contains(expr));
    is_match.then(|| editor.add(Expr::Coordinate(Coordinate::GlobalId, axis), Type::U64))
}

/// `(a as u64 * b as u64) >> 32`, for two `u32`s.
fn high_product(editor: &Editor, product: ValueId) -> Option<Term<'_>> {
    let [a, b] = factors(editor, product)?.map(|factor| match editor.expr(factor.id) {
        Expr::Cast(narrow) => Some(editor.term(narrow)).filter(|narrow| narrow.ty == Type::U32),
        Expr::Const(word @ ..=0xffff_ffff) => Some(editor.constant(Type::U32, word)),
        _ => None,
    });
    Some(a?.binary(Op::MulHigh, b?).cast(Type::U64))
}

/// The reciprocal of a power of two whose exponent is far from the ends of the range.
fn exact_reciprocal(divisor: Term<'_>) -> Option<f64> {
    let word = divisor.word()?;
    let value =
        if divisor.ty == Type::F32 { f32::from_bits(word as u32).into() } else { f64::from_bits(word) };
    (value.to_bits() << 12 == 0 && (1e-30..1e30).contains(&value.abs())).then(|| 1.0 / value)
}
