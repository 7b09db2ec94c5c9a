//! Operations on whole columns.
//!
//! `eval` defines them all, but looks at the operation and the type each time. The commonest have loops of their own.

use gpu_compiler::{
    ir::{Expr, ValueId},
    scalar::{Op, Type, Word, eval},
};

use super::{Interpreter, column::Operand};

/// Sets `$out` in `$lanes` to `$result`, in which the operands' names stand for their words.
macro_rules! map {
    ($out:ident, $lanes:ident, |$($operand:ident),*| $result:expr) => {
        for_each!($lanes, |lane| {
            $(let $operand = word!($operand, lane);)*
            $out[lane] = $result;
        })
    };
}

/// The same with the operands as floats of type `$ty`.
macro_rules! map_floats {
    ($ty:ident, $out:ident, $lanes:ident, |$($operand:ident),*| $result:expr) => {
        if let Type::F32 = $ty {
            map!($out, $lanes, |$($operand),*| {
                $(let $operand = f32::from_bits($operand as u32);)*
                $result as Word
            })
        } else {
            map!($out, $lanes, |$($operand),*| {
                $(let $operand = f64::from_bits($operand);)*
                $result as Word
            })
        }
    };
}

impl Interpreter<'_> {
    pub(super) fn arithmetic(&mut self, value: ValueId) {
        let (function, plan, lanes) = (self.function, self.plan, self.room.lanes.active());
        let ty = function[value].ty;
        macro_rules! compute {
            ($out:ident, $lanes:ident, |$($operand:ident),*| $body:expr) => {
                self.room.columns.compute(
                    plan.column(value),
                    [$(plan.column($operand)),*],
                    lanes,
                    false,
                    |$out, [$($operand),*], $lanes| $body,
                )
            };
        }
        match function[value].expr {
            Expr::Unary(Op::Not, a) if ty == Type::Bool => {
                compute!(out, lanes, |a| map!(out, lanes, |a| a ^ 1))
            }
            Expr::Unary(op, a) => compute!(out, lanes, |a| map!(out, lanes, |a| eval::unary(op, ty, a))),
            Expr::Binary(op, a, b) => compute!(out, lanes, |a, b| binary(op, ty, out, a, b, lanes)),
            Expr::Compare(op, a, b) => {
                let ty = function[a].ty;
                compute!(out, lanes, |a, b| compare(op, ty, out, a, b, lanes));
            }
            Expr::MulAdd(a, b, c) => {
                compute!(out, lanes, |a, b, c| map!(out, lanes, |a, b, c| eval::mul_add(ty, a, b, c)));
            }
            Expr::Select(test, a, b) => {
                compute!(out, lanes, |test, a, b| map!(out, lanes, |test, a, b| if test != 0 {
                    a
                } else {
                    b
                }));
            }
            Expr::Cast(a) if function[a].ty.is_float() || !ty.is_integer() => {
                let from = function[a].ty;
                compute!(out, lanes, |a| map!(out, lanes, |a| eval::cast(from, ty, a)));
            }
            Expr::Cast(a) | Expr::Reinterpret(a) => {
                let (bits, sign) = wrapping(ty);
                compute!(out, lanes, |a| map!(out, lanes, |a| (a & bits ^ sign).wrapping_sub(sign)));
            }
            other => unreachable!("{other:?} is not arithmetic"),
        }
    }
}

/// A type's bits and its sign bit, with which `(word & bits ^ sign) - sign` is [`Type::wrap`].
fn wrapping(ty: Type) -> (Word, Word) {
    (Word::MAX >> (64 - ty.bits()), Word::from(ty.is_signed()) << (ty.bits() - 1))
}

fn binary(op: Op, ty: Type, out: &mut [Word], a: Operand<'_>, b: Operand<'_>, lanes: &[usize]) {
    let ((bits, sign), count) = (wrapping(ty), Word::from(ty.bits() - 1));
    macro_rules! integers {
        (|$a:ident, $b:ident| $result:expr) => {
            map!(out, lanes, |$a, $b| ($result & bits ^ sign).wrapping_sub(sign))
        };
    }
    macro_rules! floats {
        ($operator:tt) => {
            map_floats!(ty, out, lanes, |a, b| (a $operator b).to_bits())
        };
    }
    match op {
        Op::Add if ty.is_float() => floats!(+),
        Op::Sub if ty.is_float() => floats!(-),
        Op::Mul if ty.is_float() => floats!(*),
        Op::Div if ty.is_float() => floats!(/),
        Op::Add => integers!(|a, b| a.wrapping_add(b)),
        Op::Sub => integers!(|a, b| a.wrapping_sub(b)),
        Op::Mul => integers!(|a, b| a.wrapping_mul(b)),
        Op::Shl => integers!(|a, b| a << (b & count)),
        Op::Shr if sign == 0 => map!(out, lanes, |a, b| a >> (b & count)),
        Op::BitAnd => map!(out, lanes, |a, b| a & b),
        Op::BitOr => map!(out, lanes, |a, b| a | b),
        Op::BitXor => map!(out, lanes, |a, b| a ^ b),
        _ => map!(out, lanes, |a, b| eval::binary(op, ty, a, b)),
    }
}

fn compare(op: Op, ty: Type, out: &mut [Word], a: Operand<'_>, b: Operand<'_>, lanes: &[usize]) {
    // With its top bit flipped, a signed word sorts as an unsigned one.
    let flip = Word::from(ty.is_signed()) << 63;
    match op {
        Op::Eq if ty.is_float() => map_floats!(ty, out, lanes, |a, b| a == b),
        Op::Ne if ty.is_float() => map_floats!(ty, out, lanes, |a, b| a != b),
        Op::Lt if ty.is_float() => map_floats!(ty, out, lanes, |a, b| a < b),
        Op::Le if ty.is_float() => map_floats!(ty, out, lanes, |a, b| a <= b),
        Op::Eq => map!(out, lanes, |a, b| (a == b) as Word),
        Op::Ne => map!(out, lanes, |a, b| (a != b) as Word),
        Op::Lt => map!(out, lanes, |a, b| (a ^ flip < b ^ flip) as Word),
        Op::Le => map!(out, lanes, |a, b| (a ^ flip <= b ^ flip) as Word),
        _ => compare(op.mirrored(), ty, out, b, a, lanes),
    }
}
