//! Conversions between the types of lanes. A value of 64 bits takes twice as many registers as one of 32.

use super::{Builder, arithmetic::container};
use crate::{
    back::cpu::vir::{Class, Opcode, Reg},
    scalar::{Op, Type, Word},
};

/// Added to a smaller whole number, this leaves the number in the low bits.
const TWO_TO_52: f64 = (1u64 << 52) as f64;
const TWO_TO_32: f64 = (1u64 << 32) as f64;

impl Builder {
    /// [`Opcode::Convert`] of a whole value.
    pub fn convert(&mut self, from: Type, to: Type, parts: &[Reg]) -> Vec<Reg> {
        let (from, to) = match (from.is_float() || to.is_float(), from.size(), to.size()) {
            (true, ..) if from != to => (from, to),
            (_, 4, 8) => (from, if from.is_signed() { Type::I64 } else { Type::U64 }),
            (_, 8, 4) => (Type::U64, Type::U32),
            _ => return parts.to_vec(),
        };
        let halves = if to.size() > from.size() { 2 } else { 1 };
        let mut converted = Vec::with_capacity(2 * parts.len());
        for operands in parts.chunks(if to.size() < from.size() { 2 } else { 1 }) {
            converted.extend((0..halves).map(|half| self.op(Opcode::Convert { to, half }, from, operands)));
        }
        converted
    }

    /// Rust's `as`, between numbers of which at least one is a float.
    pub fn cast_float(&mut self, from: Type, to: Type, parts: &[Reg]) -> Vec<Reg> {
        if to.is_float() {
            return self.convert(if from.size() < 4 { Type::I32 } else { from }, to, parts);
        }
        if from.size() < to.size() {
            let wide = self.convert(from, Type::F64, parts);
            return self.cast_float(Type::F64, to, &wide);
        }
        if self.isa.saturates() {
            let wide = container(Class::Vector, to);
            let mut parts = self.convert(from, wide, parts);
            for part in parts.iter_mut().filter(|_| wide != to) {
                *part = self.alu_by(Op::Min, wide, *part, to.max_word());
                if to.is_signed() {
                    *part = self.alu_by(Op::Max, wide, *part, to.min_word());
                }
            }
            return parts;
        }
        let (least, limit) = (to.min_word() as i64 as f64, to.max_word() as f64 + 1.0);
        let is_exact = to.size() < from.size();
        let clamp = |&part: &Reg| {
            let (zero, least) = (self.float(from, 0.0), self.float(from, least));
            let is_number =
                if to.is_signed() { self.compare(Op::Eq, from, part, part) } else { self.mask(true) };
            let number = self.select(from, is_number, part, zero);
            let raised = self.op(Opcode::Greater, from, &[number, least]);
            let most = self.float(from, limit - 1.0);
            if is_exact { self.op(Opcode::Lesser, from, &[raised, most]) } else { raised }
        };
        let clamped: Vec<_> = parts.iter().map(clamp).collect();
        let converted = self.convert(from, if to.size() < 4 { Type::I32 } else { to }, &clamped);
        if is_exact {
            return converted;
        }
        let (limit, most) = (self.float(from, limit), self.constant(Class::Vector, to, |_| to.max_word()));
        let saturate = |(&float, integer)| {
            let is_over = self.compare(Op::Ge, from, float, limit);
            self.select(container(Class::Vector, to), is_over, most, integer)
        };
        parts.iter().zip(converted).map(saturate).collect()
    }

    fn convert_one(&mut self, from: Type, to: Type, half: u8, operands: &[Reg]) -> Reg {
        self.op(Opcode::Convert { to, half }, from, operands)
    }

    pub(super) fn legalise_conversion(
        &mut self,
        from: Type,
        to: Type,
        half: u8,
        a: Reg,
        b: Option<Reg>,
    ) -> Reg {
        use Type::*;
        match (from, to, b) {
            (U64, U32, Some(b)) => {
                let evens = self.constant(Class::Vector, U32, |lane| 2 * lane as Word);
                self.op(Opcode::PermutePair, U32, &[evens, a, b])
            }
            (U32, F32, _) => {
                let halves = [self.shift(Op::Shr, U32, a, 16), self.alu_by(Op::BitAnd, U32, a, 0xffff)];
                let [high, low] = halves.map(|half| self.convert_one(I32, F32, 0, &[half]));
                let scale = self.float(F32, 65536.0);
                self.op(Opcode::MulAdd, F32, &[high, scale, low])
            }
            (F32, U32, _) => {
                let top = self.float(F32, TWO_TO_32 / 2.0);
                let (is_large, rest) = (self.compare(Op::Ge, F32, a, top), self.alu(Op::Sub, F32, a, top));
                let [small, rest] = [a, rest].map(|float| self.convert_one(F32, I32, 0, &[float]));
                let large = self.alu_by(Op::BitOr, U32, rest, 1 << 31);
                self.select(U32, is_large, large, small)
            }
            (U32, F64, _) => {
                let wide = self.convert_one(U32, U64, half, &[a]);
                self.small_to_float(wide)
            }
            (F64, U32, Some(b)) => {
                let wide = [a, b].map(|float| self.small_to_integer(float));
                self.convert_one(U64, U32, 0, &wide)
            }
            (U64 | I64, F32, Some(b)) => {
                let wide = [a, b].map(|integer| {
                    let shortened = self.round_to_odd(from, integer);
                    self.convert_one(from, F64, 0, &[shortened])
                });
                self.convert_one(F64, F32, 0, &wide)
            }
            (U64 | I64, F64, _) => {
                // A signed upper half is made unsigned by adding 2^31.
                let bias = from.min_word();
                let biased = self.alu_by(Op::BitXor, U64, a, bias);
                let halves =
                    [self.shift(Op::Shr, U64, biased, 32), self.alu_by(Op::BitAnd, U64, a, u32::MAX.into())];
                let [high, low] = halves.map(|half| self.small_to_float(half));
                let (bias, scale) = (self.float(F64, (bias >> 32) as f64), self.float(F64, TWO_TO_32));
                let high = self.alu(Op::Sub, F64, high, bias);
                self.op(Opcode::MulAdd, F64, &[high, scale, low])
            }
            (F64, U64, _) => {
                let (down, up) = (self.float(F64, 1.0 / TWO_TO_32), self.float(F64, -TWO_TO_32));
                let scaled = self.alu(Op::Mul, F64, a, down);
                let high = self.unary(Op::Trunc, F64, scaled);
                let low = self.op(Opcode::MulAdd, F64, &[high, up, a]);
                let [high, low] = [high, low].map(|half| self.small_to_integer(half));
                let (high, low) =
                    (self.shift(Op::Shl, U64, high, 32), self.alu_by(Op::BitAnd, U64, low, u32::MAX.into()));
                self.alu(Op::BitOr, U64, high, low)
            }
            (F64, I64, _) => {
                let (size, sign) = (self.unary(Op::Abs, F64, a), self.shift(Op::Shr, I64, a, 63));
                let size = self.convert_one(F64, U64, 0, &[size]);
                self.with_sign(I64, size, sign)
            }
            _ => unreachable!("every instruction set converts {from:?} to {to:?}"),
        }
    }

    /// For 64-bit lanes below 2^52.
    fn small_to_float(&mut self, a: Reg) -> Reg {
        let offset = self.float(Type::F64, TWO_TO_52);
        let sum = self.alu(Op::BitOr, Type::U64, a, offset);
        self.alu(Op::Sub, Type::F64, sum, offset)
    }

    /// The inverse, of which only the low halves of the lanes count.
    fn small_to_integer(&mut self, a: Reg) -> Reg {
        let (whole, offset) = (self.unary(Op::Trunc, Type::F64, a), self.float(Type::F64, TWO_TO_52));
        self.alu(Op::Add, Type::F64, whole, offset)
    }

    /// Shortens a number that an `f64` cannot hold so that it can, and still rounds to the same `f32`.
    fn round_to_odd(&mut self, ty: Type, a: Reg) -> Reg {
        const LOST: Word = (1 << 11) - 1;
        let lost = self.alu_by(Op::BitAnd, ty, a, LOST);
        let carried = self.alu_by(Op::Add, ty, lost, LOST);
        let sticky = self.alu(Op::BitOr, ty, a, carried);
        let shortened = self.alu_by(Op::BitAnd, ty, sticky, !LOST);
        let shifted = self.alu_by(Op::Add, ty, a, if ty.is_signed() { 1 << 52 } else { 0 });
        let (top, zero) = (self.shift(Op::Shr, Type::U64, shifted, 53), self.constant_like(a, ty, 0));
        let is_short = self.compare(Op::Eq, ty, top, zero);
        self.select(ty, is_short, a, shortened)
    }
}
