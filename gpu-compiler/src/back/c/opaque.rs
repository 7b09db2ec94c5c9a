//! Hides values from a driver's optimiser where it would otherwise go wrong, or make slow code.
//!
//! - NVIDIA's assembler (13.0) does not wrap a 16-bit negation, so `-i16::MIN` comes out as 32768. Any result
//!   of 16 bits may turn out to be a negation, so none is left for it to compute in 16 bits.
//! - Its compiler (13.0, 13.5) ends a loop after one pass if an exit compares an unsigned counter with the
//!   value that it started from, as `start.checked_add(i)?` does.
//! - That compiler also spells a test of one bit as a shift, a mask and a comparison if a ballot takes it. Left with
//!   the mask, the assembler tests seven bits in one instruction.
//!
//! Those go by the compiler's own macros, since it also serves OpenCL. [`Quirks`](crate::Quirks) has one more.

use std::collections::HashSet;

use super::{Printer, expr::Text, type_name};
use crate::{
    ir::{Expr, ValueId, WarpOp},
    scalar::{Op, Type},
};

/// How many values the search for a counter's start looks at.
const MAX_SEARCH: usize = 64;

impl Printer<'_> {
    /// It costs no instruction, and is nothing at all to other compilers.
    pub(super) fn opaque(&mut self, text: Text, ty: Type) -> Text {
        let (name, register) = if ty.size() == 8 { ("u64", 'l') } else { ("u32", 'r') };
        let body = [
            "#if defined(__CUDA_ARCH__) || defined(__NV_CL_C_VERSION)".into(),
            format!("asm(\"\" : \"+{register}\"(a));"),
            "#endif".into(),
            "return a;".into(),
        ];
        let helper = self.helper(format!("opaque_{name}"), name, &format!("{name} a"), &body);
        Text(format!("{helper}({})", text.0), true)
    }

    /// The low bits of a wider integer.
    pub(super) fn truncated(&mut self, text: Text, ty: Type) -> Text {
        let text = if ty.size() == 2 { self.opaque(text, Type::U32) } else { text };
        Text(format!("({}){}", type_name(ty), text.operand()), true)
    }

    /// One side of an ordered comparison of integers, whose `other` side may have counted away from it.
    pub(super) fn compared(&mut self, value: ValueId, other: ValueId) -> String {
        let (text, ty) = (self.text_of(value), self.function[value].ty);
        let is_at_risk = !self.loops.is_empty() && !ty.is_signed() && self.is_offset_from(other, value);
        if is_at_risk { self.opaque(text, ty).0 } else { text.operand() }
    }

    /// Whether `test` compares one bit of a word, which is `masked`, for a ballot.
    pub(super) fn is_voted_bit(&self, test: ValueId, masked: ValueId) -> bool {
        let function = self.function;
        let is_bit = |mask: ValueId| match function[mask].expr {
            Expr::Binary(Op::Shl, one, _) => function.constant(one) == Some(1),
            _ => function.constant(mask).is_some_and(u64::is_power_of_two),
        };
        let is_ballot = |value: &crate::ir::Value| matches!(value.expr, Expr::Warp(WarpOp::Ballot, vote, _) if vote == test);
        matches!(function[masked].expr, Expr::Binary(Op::BitAnd, a, b) if is_bit(a) || is_bit(b))
            && function[masked].ty == Type::U32
            && self.capabilities.warp_instructions
            && function.values.iter().any(is_ballot)
    }

    /// A variable's old value, as another's new one. No launch has an offset, but the compiler does not know that.
    pub(super) fn handed_on(&mut self, variable: ValueId) -> String {
        let text = self.expr(variable);
        if self.quirks.fails_on_rotated_variables {
            format!("get_global_offset(0) ? 0 : {text}")
        } else {
            text
        }
    }

    fn is_offset_from(&self, value: ValueId, start: ValueId) -> bool {
        let uncast = |mut value: ValueId| {
            while let Expr::Cast(inner) = self.function[value].expr {
                value = inner;
            }
            value
        };
        let (mut work, mut seen) = (vec![value], HashSet::new());
        while let Some(value) = work.pop().map(uncast).filter(|_| seen.len() < MAX_SEARCH) {
            match self.function[value].expr {
                _ if !seen.insert(value) => {}
                Expr::Binary(Op::Add, a, b) | Expr::Exact(Op::Add, a, b) => work.extend([a, b]),
                Expr::Binary(Op::Sub, a, _) | Expr::Exact(Op::Sub, a, _) => work.push(a),
                Expr::Phi => work.extend(self.assignments.get(&value).into_iter().flatten()),
                _ => {}
            }
        }
        self.function.constant(start).is_none() && seen.contains(&uncast(start))
    }
}
