//! Integer division: by multiplication for a constant divisor, and in floating point for vectors.

use super::{Builder, arithmetic::container};
use crate::{
    back::cpu::vir::{Class, Reg},
    scalar::{Op, Type, Word},
};

impl Builder {
    /// `op` is `Div` or `Rem`. `most` bounds the dividend's bits as an unsigned number. It never traps.
    pub fn divide(&mut self, op: Op, ty: Type, a: Reg, b: Reg, most: Word) -> Reg {
        let wide = container(self.class(a), ty);
        if !ty.is_signed() {
            return self.divide_unsigned(op, wide, a, b, most.min(ty.max_word()));
        }
        let zero = self.constant_like(a, wide, 0);
        let a_sign = if most <= ty.max_word() { zero } else { self.shift(Op::Shr, wide, a, wide.bits() - 1) };
        let b_sign = self.shift(Op::Shr, wide, b, wide.bits() - 1);
        let (a, b) = (self.with_sign(wide, a, a_sign), self.with_sign(wide, b, b_sign));
        let size = self.divide_unsigned(op, wide.unsigned(), a, b, most.min(ty.max_word() + 1));
        let sign = if op == Op::Div { self.alu(Op::BitXor, wide, a_sign, b_sign) } else { a_sign };
        let result = self.with_sign(wide, size, sign);
        self.wrap(ty, result)
    }

    /// Negates where `sign` is all ones.
    pub(super) fn with_sign(&mut self, ty: Type, a: Reg, sign: Reg) -> Reg {
        let flipped = self.alu(Op::BitXor, ty, a, sign);
        self.alu(Op::Sub, ty, flipped, sign)
    }

    fn divide_unsigned(&mut self, op: Op, ty: Type, a: Reg, b: Reg, most: Word) -> Reg {
        let quotient = match self.known(b, ty) {
            Some(divisor) if divisor.is_power_of_two() && op == Op::Rem => {
                return self.alu_by(Op::BitAnd, ty, a, divisor - 1);
            }
            Some(divisor) if divisor.is_power_of_two() => self.shift(Op::Shr, ty, a, divisor.ilog2()),
            Some(divisor @ 1..) => self.divide_by_constant(ty, a, divisor, most),
            _ if self.class(a) == Class::Scalar => {
                let divisor = self.alu_by(Op::Max, ty, b, 1);
                self.alu(Op::Div, ty, a, divisor)
            }
            _ if ty == Type::U32 => self.divide_as_floats(a, b, most),
            _ => return self.divide_in_steps(op, a, b),
        };
        if op == Op::Div {
            return quotient;
        }
        let product = self.alu(Op::Mul, ty, quotient, b);
        self.alu(Op::Sub, ty, a, product)
    }

    /// Granlund and Montgomery's method: `a / d` is `a × ⌈2^s / d⌉ >> s` once `s` is large enough for all `a`.
    fn divide_by_constant(&mut self, ty: Type, a: Reg, divisor: Word, most: Word) -> Reg {
        let (bits, d, most) = (ty.bits(), u128::from(divisor), u128::from(most));
        for shift in 0..=bits + divisor.ilog2() {
            let factor = (1u128 << shift).div_ceil(d);
            if (factor * d - (1 << shift)) * most >= 1 << shift {
                continue;
            }
            if shift < bits && factor * most < 1 << bits {
                let product = self.alu_by(Op::Mul, ty, a, factor as Word);
                return self.shift(Op::Shr, ty, product, shift);
            }
            if shift >= bits {
                let high = self.alu_by(Op::MulHigh, ty, a, factor as Word);
                return self.shift(Op::Shr, ty, high, shift - bits);
            }
        }
        // The factor has one bit too many, which adds `a` itself to the product's upper half.
        let factor = (((2 << divisor.ilog2()) - d) << bits) / d + 1;
        let high = self.alu_by(Op::MulHigh, ty, a, factor as Word);
        let rest = self.alu(Op::Sub, ty, a, high);
        let half = self.shift(Op::Shr, ty, rest, 1);
        let sum = self.alu(Op::Add, ty, half, high);
        self.shift(Op::Shr, ty, sum, divisor.ilog2())
    }

    /// A rounded quotient cannot reach the next integer while the dividend has fewer bits than the significand.
    fn divide_as_floats(&mut self, a: Reg, b: Reg, most: Word) -> Reg {
        let float = if most < 1 << 23 { Type::F32 } else { Type::F64 };
        let integer = if most < 1 << 31 { Type::I32 } else { Type::U32 };
        let (a, b) = (self.convert(integer, float, &[a]), self.convert(Type::U32, float, &[b]));
        let quotients: Vec<_> = a.into_iter().zip(b).map(|(a, b)| self.alu(Op::Div, float, a, b)).collect();
        self.convert(float, integer, &quotients)[0]
    }

    /// A reciprocal that errs low gives all but 16 bits of the quotient. The same on the remainder leaves at most 1.
    fn divide_in_steps(&mut self, op: Op, a: Reg, b: Reg) -> Reg {
        // Added to a smaller whole number, it leaves that in the low bits.
        const BIAS: f64 = (1u64 << 52) as f64;
        let (ty, bias) = (Type::U64, self.float(Type::F64, BIAS));
        let (divisor, almost_one) =
            (self.convert(ty, Type::F64, &[b])[0], self.float(Type::F64, 1.0 - 4.0 * f64::EPSILON));
        let reciprocal = self.alu(Op::Div, Type::F64, almost_one, divisor);
        let (mut quotient, mut rest) = (self.constant_like(a, ty, 0), a);
        for dropped in [12, 0] {
            let scale = self.float(Type::F64, 1.0 / f64::from(1 << dropped));
            let factor =
                if dropped > 0 { self.alu(Op::Mul, Type::F64, reciprocal, scale) } else { reciprocal };
            let float = self.convert(ty, Type::F64, &[rest])[0];
            let estimate = self.alu(Op::Mul, Type::F64, float, factor);
            let whole = self.unary(Op::Floor, Type::F64, estimate);
            let biased = self.alu(Op::Add, Type::F64, whole, bias);
            let part = if dropped > 0 {
                self.shift(Op::Shl, ty, biased, dropped)
            } else {
                self.alu(Op::BitXor, ty, biased, bias)
            };
            let product = self.alu(Op::Mul, ty, part, b);
            (quotient, rest) = (self.alu(Op::Add, ty, quotient, part), self.alu(Op::Sub, ty, rest, product));
        }
        let is_done = self.compare(Op::Lt, ty, rest, b);
        let (done, next) = match op {
            Op::Div => (quotient, self.alu_by(Op::Add, ty, quotient, 1)),
            _ => (rest, self.alu(Op::Sub, ty, rest, b)),
        };
        self.select(ty, is_done, done, next)
    }
}
