//! Expressions, with Rust's meaning: C promotes small integers, and leaves signed overflow, long shifts and
//! out-of-range conversions undefined.

use super::{Printer, entry, geometry::wide_coordinate, type_name};
use crate::{
    ir::{Expr, ValueId},
    scalar::{Op, Type, Word, eval},
};

/// An expression's C, and whether it can be an operand without parentheses.
pub struct Text(pub String, pub bool);

impl Text {
    pub fn operand(self) -> String {
        if self.1 { self.0 } else { format!("({})", self.0) }
    }

    fn cast(self, ty: Type) -> Text {
        Text(format!("({}){}", type_name(ty), self.operand()), true)
    }
}

fn symbol(op: Op) -> Option<&'static str> {
    Some(match op {
        Op::Add => "+",
        Op::Sub | Op::Neg => "-",
        Op::Mul => "*",
        Op::Div => "/",
        Op::Rem => "%",
        Op::BitAnd => "&",
        Op::BitOr => "|",
        Op::BitXor => "^",
        Op::Shl => "<<",
        Op::Shr => ">>",
        Op::Eq => "==",
        Op::Ne => "!=",
        Op::Lt => "<",
        Op::Le => "<=",
        Op::Gt => ">",
        Op::Ge => ">=",
        _ => return None,
    })
}

/// The unsigned type in which arithmetic on `ty` wraps.
fn wrapping(ty: Type) -> Type {
    if ty.size() == 8 { Type::U64 } else { Type::U32 }
}

impl Printer<'_> {
    pub(super) fn expr(&mut self, value: ValueId) -> String {
        self.text_of(value).0
    }

    pub(super) fn operand(&mut self, value: ValueId) -> String {
        self.text_of(value).operand()
    }

    pub(super) fn negated(&mut self, test: ValueId) -> String {
        match self.function[test].expr {
            Expr::Unary(Op::Not, inner) if !self.values.contains_key(&test) => self.expr(inner),
            _ => format!("!{}", self.operand(test)),
        }
    }

    pub(super) fn text_of(&mut self, value: ValueId) -> Text {
        match self.values.get(&value) {
            Some(name) => Text(name.clone(), true),
            None => self.definition(value),
        }
    }

    /// The value as `ty`, which holds its bits.
    fn widened(&mut self, value: ValueId, ty: Type) -> String {
        match self.function[value] {
            crate::ir::Value { ty: own, .. } if own == ty => self.operand(value),
            crate::ir::Value { expr: Expr::Const(word), .. } => self.literal(ty.wrap(word), ty).operand(),
            _ => self.text_of(value).cast(ty).0,
        }
    }

    pub(super) fn definition(&mut self, value: ValueId) -> Text {
        let (function, ty) = (self.function, self.function[value].ty);
        match function[value].expr {
            Expr::Undefined | Expr::Phi => self.literal(0, ty),
            Expr::Const(word) => self.literal(word, ty),
            Expr::Allocation(allocation) => self.literal(allocation.0.into(), ty),
            Expr::Coordinate(coordinate, axis) if ty == Type::I64 => {
                Text(format!("(i64){}", wide_coordinate(coordinate, axis)), true)
            }
            Expr::Coordinate(coordinate, axis) => Text(self.coordinate(coordinate, axis), true),
            Expr::Extent(parameter, axis) => Text(entry::extent_name(self.signature, parameter, axis), true),
            Expr::Unary(Op::Sqrt, a) if self.corrects_rounding(ty) => {
                let helper = self.exact_sqrt();
                self.call(&helper, &[a])
            }
            Expr::Binary(Op::Div, a, b) if self.corrects_rounding(ty) => {
                let helper = self.exact_divide();
                self.call(&helper, &[a, b])
            }
            Expr::Unary(op, a) if ty.is_float() && op != Op::Neg => self.math(op, ty, &[a]),
            Expr::Unary(op, a) => self.unary(op, a, ty),
            Expr::Binary(op, a, b) if ty.is_float() && (op == Op::Rem || symbol(op).is_none()) => {
                self.math(op, ty, &[a, b])
            }
            Expr::Binary(op, a, b) if ty.is_integer() => self.integer(op, a, b, ty),
            Expr::Binary(op @ (Op::Min | Op::Max), a, b) => {
                self.infix(if op == Op::Min { Op::BitAnd } else { Op::BitOr }, a, b)
            }
            Expr::Compare(op @ (Op::Lt | Op::Le | Op::Gt | Op::Ge), a, b) if function[a].ty.is_integer() => {
                let symbol = symbol(op).unwrap_or_default();
                Text(format!("{} {symbol} {}", self.compared(a, b), self.compared(b, a)), false)
            }
            Expr::Compare(op, a, b) if self.is_voted_bit(value, a) => {
                let (bit, symbol) = (self.text_of(a), symbol(op).unwrap_or_default());
                Text(format!("{} {symbol} {}", self.opaque(bit, Type::U32).0, self.operand(b)), false)
            }
            Expr::Binary(op, a, b) | Expr::Exact(op, a, b) | Expr::Compare(op, a, b) => self.infix(op, a, b),
            Expr::MulAdd(a, b, c) => self.call(&format!("fma{}", self.suffix(ty)), &[a, b, c]),
            Expr::Select(test, a, b) => {
                Text(format!("{} ? {} : {}", self.operand(test), self.operand(a), self.operand(b)), false)
            }
            Expr::Cast(a) if function[a].ty.is_float() && ty.is_integer() => self.saturating(a, ty),
            Expr::Cast(a) if ty.is_integer() && ty.size() < function[a].ty.size() => {
                let text = self.text_of(a);
                self.truncated(text, ty)
            }
            Expr::Cast(a) => self.text_of(a).cast(ty),
            Expr::Reinterpret(a) => {
                let (patterns, operand) = if ty.is_float() {
                    (self.spelling.from_bits, self.widened(a, ty.unsigned()))
                } else {
                    (self.spelling.to_bits, self.expr(a))
                };
                Text(patterns[ty.size() / 8].replace("{}", &operand), true)
            }
            Expr::IsLocal(allocation) => {
                let (chosen, candidates) =
                    (self.operand(allocation), function.points_to.get(&allocation).into_iter().flatten());
                let tests: Vec<_> = candidates
                    .filter(|&&allocation| function[allocation].has_variable_layout)
                    .map(|allocation| format!("{chosen} == {}u", allocation.0))
                    .collect();
                Text(if tests.is_empty() { "false".into() } else { tests.join(" || ") }, false)
            }
            Expr::Read(address) | Expr::Load(address) => self.load(address, ty),
            Expr::Atomic(op, address, a, b) => self.atomic(op, address, [a, b], ty),
            Expr::Warp(op, value, by) => self.warp(op, [value, by], ty),
            Expr::MatrixResult(index) => Text(format!("{}[{index}]", super::matrix::RESULTS), true),
            Expr::Healthy => Text(format!("*(volatile {}u32*)report == 0u", self.global()), false),
        }
    }

    pub(super) fn literal(&self, word: Word, ty: Type) -> Text {
        let long = self.spelling.long;
        let text = match ty {
            Type::Bool => (word != 0).to_string(),
            Type::F32 if f32::from_bits(word as u32).is_finite() => {
                format!("{:?}f", f32::from_bits(word as u32))
            }
            Type::F64 if f64::from_bits(word).is_finite() => format!("{:?}", f64::from_bits(word)),
            Type::F32 => self.spelling.from_bits[0].replace("{}", &format!("{word:#x}u")),
            Type::F64 => self.spelling.from_bits[1].replace("{}", &format!("{word:#x}u{long}")),
            Type::U32 => format!("{word}u"),
            Type::U64 => format!("{word}u{long}"),
            // C has no negative literals, and the most negative number has no opposite.
            Type::I32 if word == ty.min_word() => "-2147483647 - 1".into(),
            Type::I64 if word == ty.min_word() => format!("-9223372036854775807{long} - 1"),
            Type::I64 => format!("{}{long}", word as i64),
            Type::I32 => (word as i64).to_string(),
            _ => format!("({}){}", type_name(ty), word as i64),
        };
        let bare = !text.starts_with('-');
        Text(text, bare)
    }

    fn call(&mut self, name: &str, arguments: &[ValueId]) -> Text {
        let arguments: Vec<_> = arguments.iter().map(|&argument| self.expr(argument)).collect();
        Text(format!("{name}({})", arguments.join(", ")), true)
    }

    /// The bits of a float, and any other scalar as it is.
    pub(super) fn to_bits(&self, ty: Type, text: &str) -> String {
        if ty.is_float() { self.spelling.to_bits[ty.size() / 8].replace("{}", text) } else { text.into() }
    }

    /// The inverse of [`to_bits`](Self::to_bits).
    pub(super) fn with_bits(&self, ty: Type, text: &str) -> String {
        if ty.is_float() { self.spelling.from_bits[ty.size() / 8].replace("{}", text) } else { text.into() }
    }

    pub(super) fn suffix(&self, ty: Type) -> &'static str {
        if ty == Type::F32 { self.spelling.single } else { "" }
    }

    fn math(&mut self, op: Op, ty: Type, arguments: &[ValueId]) -> Text {
        let name = match op {
            Op::Abs => "fabs".into(),
            Op::RoundTiesEven => "rint".into(),
            Op::Rem => "fmod".into(),
            Op::Min => "fmin".into(),
            Op::Max => "fmax".into(),
            Op::Ln => "log".into(),
            Op::Ln1p => "log1p".into(),
            Op::Powf => "pow".into(),
            _ => format!("{op:?}").to_lowercase(),
        };
        self.call(&format!("{name}{}", self.suffix(ty)), arguments)
    }

    fn infix(&mut self, op: Op, a: ValueId, b: ValueId) -> Text {
        let symbol = symbol(op).unwrap_or_else(|| unreachable!("{op:?} is not an operator"));
        Text(format!("{} {symbol} {}", self.operand(a), self.operand(b)), false)
    }

    fn unary(&mut self, op: Op, a: ValueId, ty: Type) -> Text {
        let (wide, size) = (wrapping(ty), ty.size() / 8);
        let text = match op {
            Op::Not if ty == Type::Bool => return Text(self.negated(a), false),
            Op::Neg if ty.is_float() => return Text(format!("-{}", self.operand(a)), false),
            Op::Neg => Text(format!("0u - {}", self.widened(a, wide)), false),
            Op::Not => Text(format!("~{}", self.operand(a)), true),
            _ => {
                let [ones, zeros] = [self.spelling.count_ones[size], self.spelling.leading_zeros[size]];
                let (bits, name, own) = (
                    format!("({})({})a", type_name(wide), type_name(ty.unsigned())),
                    type_name(ty),
                    type_name(ty.unsigned()),
                );
                let count = match op {
                    Op::CountOnes => ones.replace("{}", &bits),
                    Op::LeadingZeros => {
                        format!("{} - {}", zeros.replace("{}", &bits), wide.bits() - ty.bits())
                    }
                    _ => {
                        ones.replace("{}", &format!("({})({own})(~{bits} & ({bits} - 1u))", type_name(wide)))
                    }
                };
                let helper = self.helper(
                    format!("{op:?}_{name}").to_lowercase(),
                    name,
                    &format!("{name} a"),
                    &[format!("return ({name})({count});")],
                );
                return self.call(&helper, &[a]);
            }
        };
        if ty == wide { text } else { self.truncated(text, ty) }
    }

    fn integer(&mut self, op: Op, a: ValueId, b: ValueId, ty: Type) -> Text {
        let (wide, name) = (wrapping(ty), type_name(ty));
        let (text, computed_in) = match op {
            Op::Add | Op::Sub | Op::Mul => (
                Text(
                    format!(
                        "{} {} {}",
                        self.widened(a, wide),
                        symbol(op).unwrap_or_default(),
                        self.widened(b, wide)
                    ),
                    false,
                ),
                wide,
            ),
            Op::Shl | Op::Shr => {
                let count = match self.function.constant(b) {
                    Some(count) => (count as u32 & (ty.bits() - 1)).to_string(),
                    None => format!("({} & {})", self.operand(b), ty.bits() - 1),
                };
                match op {
                    Op::Shl => (Text(format!("{} << {count}", self.widened(a, wide)), false), wide),
                    _ => (
                        Text(format!("{} >> {count}", self.operand(a)), false),
                        if ty.size() < 4 { Type::I32 } else { ty },
                    ),
                }
            }
            Op::Min | Op::Max | Op::MulHigh => {
                let long = type_name(if ty.is_signed() { Type::I64 } else { Type::U64 });
                let result = match op {
                    Op::Min => "b < a ? b : a".into(),
                    Op::Max => "b > a ? b : a".into(),
                    _ if ty.size() == 8 => {
                        format!("{}(a, b)", self.spelling.mul_high[usize::from(ty.is_signed())])
                    }
                    _ => format!("({name})(({long})a * ({long})b >> {})", ty.bits()),
                };
                let helper = self.helper(
                    format!("{op:?}_{name}").to_lowercase(),
                    name,
                    &format!("{name} a, {name} b"),
                    &[format!("return {result};")],
                );
                (self.call(&helper, &[a, b]), ty)
            }
            _ => (self.infix(op, a, b), if ty.size() < 4 { Type::I32 } else { ty }),
        };
        match op {
            _ if computed_in == ty => text,
            Op::Add | Op::Sub | Op::Mul => self.truncated(text, ty),
            _ => text.cast(ty),
        }
    }

    /// A float as an integer. The limits round to powers of two or are exact, so what lies between them fits.
    fn saturating(&mut self, a: ValueId, to: Type) -> Text {
        let from = self.function[a].ty;
        let [low, high] = [to.min_word(), to.max_word()].map(|limit| {
            (self.literal(eval::cast(to, from, limit), from).operand(), self.literal(limit, to).operand())
        });
        let (float, int) = (type_name(from), type_name(to));
        let body = format!(
            "return a != a ? 0 : a <= {} ? {} : a >= {} ? {} : ({int})a;",
            low.0, low.1, high.0, high.1
        );
        let helper = self.helper(format!("{int}_from_{float}"), int, &format!("{float} a"), &[body]);
        self.call(&helper, &[a])
    }
}
