//! Makes the operations that an instruction set lacks from those that it has.

use super::Builder;
use crate::{
    back::cpu::vir::{Class, Inst, Opcode, Reg},
    scalar::{Op, Type, Word},
};

impl Builder {
    pub(super) fn legalise(&mut self, inst: &Inst) -> Reg {
        let (ty, a) = (inst.ty, inst.operand(0));
        match (inst.opcode, inst.operands[1]) {
            (Opcode::Convert { to, half }, b) => self.legalise_conversion(ty, to, half, a, b),
            (Opcode::Permute, Some(table)) => self.permute_by_bytes(a, table),
            (Opcode::Compare(op), Some(b)) => self.legalise_comparison(op, ty, a, b),
            (Opcode::Lesser | Opcode::Greater, Some(b)) => {
                let test =
                    self.compare(if inst.opcode == Opcode::Lesser { Op::Lt } else { Op::Gt }, ty, a, b);
                self.select(ty, test, a, b)
            }
            (Opcode::Alu(op @ (Op::Min | Op::Max)), Some(b)) => self.extreme(op, ty, a, b),
            (Opcode::Alu(Op::Round), None) => {
                // The largest float below a half, so that the sum rounds up only from a half on.
                let half = self.float(ty, 0.5);
                let almost = self.alu_by(Op::Sub, ty.unsigned(), half, 1);
                let sign = self.alu_by(Op::BitAnd, ty, a, 1 << (ty.bits() - 1));
                let term = self.alu(Op::BitOr, ty, sign, almost);
                let sum = self.alu(Op::Add, ty, a, term);
                self.unary(Op::Trunc, ty, sum)
            }
            (Opcode::Alu(Op::Shr), Some(count)) => {
                let top = self.constant_like(a, ty, ty.min_word());
                let sign = self.alu(Op::Shr, ty.unsigned(), top, count);
                let shifted = self.alu(Op::Shr, ty.unsigned(), a, count);
                self.with_sign(ty, shifted, sign)
            }
            (Opcode::Alu(Op::Mul), Some(b)) => self.wide_product(a, b),
            (Opcode::Alu(Op::MulHigh), Some(b)) => self.high_product(ty, a, b),
            (Opcode::Alu(Op::CountOnes), None) => self.count_ones(ty, a),
            (Opcode::Alu(Op::LeadingZeros), None) => {
                let smeared = (0..ty.bits().ilog2()).fold(a, |bits, step| {
                    let shifted = self.shift(Op::Shr, ty, bits, 1 << step);
                    self.alu(Op::BitOr, ty, bits, shifted)
                });
                let zeros = self.not(ty, smeared);
                self.unary(Op::CountOnes, ty, zeros)
            }
            (Opcode::Alu(Op::TrailingZeros), None) => {
                let less = self.alu_by(Op::Sub, ty, a, 1);
                let below = self.op(Opcode::AndNot, ty, &[less, a]);
                if !self.isa.has(&Inst { opcode: Opcode::Alu(Op::LeadingZeros), ..*inst }) {
                    return self.unary(Op::CountOnes, ty, below);
                }
                let (all, above) =
                    (self.constant_like(a, ty, ty.bits().into()), self.unary(Op::LeadingZeros, ty, below));
                self.alu(Op::Sub, ty, all, above)
            }
            _ => unreachable!("every instruction set has {inst}"),
        }
    }

    /// From `==` and a signed `>`.
    fn legalise_comparison(&mut self, op: Op, ty: Type, a: Reg, b: Reg) -> Reg {
        match op {
            Op::Ne | Op::Le | Op::Ge => {
                let opposite = self.compare(op.opposite(), ty, a, b);
                self.not(ty, opposite)
            }
            _ => {
                let signed = if ty.size() == 8 { Type::I64 } else { Type::I32 };
                let [a, b] = [a, b].map(|side| self.alu_by(Op::BitXor, ty, side, signed.min_word()));
                self.compare(op, signed, a, b)
            }
        }
    }

    fn extreme(&mut self, op: Op, ty: Type, a: Reg, b: Reg) -> Reg {
        if !ty.is_float() {
            let takes_b = self.compare(if op == Op::Min { Op::Lt } else { Op::Gt }, ty, b, a);
            return self.select(ty, takes_b, b, a);
        }
        // These give their second operand if either is NaN, and Rust gives the one that is not.
        let opcode = if op == Op::Min { Opcode::Lesser } else { Opcode::Greater };
        let (kept, other) = if self.is_constant(b) { (b, a) } else { (a, b) };
        let (is_number, chosen) = (self.compare(Op::Eq, ty, kept, kept), self.op(opcode, ty, &[other, kept]));
        self.select(ty, is_number, chosen, other)
    }

    /// A vector of 64-bit lanes, and what its upper halves are.
    fn halves(&mut self, a: Reg) -> [Reg; 2] {
        let widened = self.definition(a).is_some_and(|inst| {
            inst.ty == Type::U32 && matches!(inst.opcode, Opcode::Convert { to: Type::U64, .. })
        });
        [a, if widened { self.constant_like(a, Type::U64, 0) } else { self.shift(Op::Shr, Type::U64, a, 32) }]
    }

    fn mul_halves(&mut self, a: Reg, b: Reg) -> Reg {
        match [a, b].into_iter().find(|&factor| self.known(factor, Type::U64) == Some(0)) {
            Some(zero) => zero,
            None => self.op(Opcode::MulHalves, Type::U64, &[a, b]),
        }
    }

    fn wide_product(&mut self, a: Reg, b: Reg) -> Reg {
        let ([a, a_high], [b, b_high], ty) = (self.halves(a), self.halves(b), Type::U64);
        let (low, first, second) =
            (self.mul_halves(a, b), self.mul_halves(a_high, b), self.mul_halves(a, b_high));
        let middle = self.alu(Op::Add, ty, first, second);
        let middle = self.shift(Op::Shl, ty, middle, 32);
        self.alu(Op::Add, ty, low, middle)
    }

    fn high_product(&mut self, ty: Type, a: Reg, b: Reg) -> Reg {
        if ty.is_signed() {
            // A negative factor counts for 2^bits too much as an unsigned one.
            let unsigned = self.alu(Op::MulHigh, ty.unsigned(), a, b);
            return [(a, b), (b, a)].into_iter().fold(unsigned, |high, (factor, other)| {
                let sign = self.shift(Op::Shr, ty, factor, ty.bits() - 1);
                let excess = self.alu(Op::BitAnd, ty, sign, other);
                self.alu(Op::Sub, ty, high, excess)
            });
        }
        let wide = Type::U64;
        let (a_high, b_high) = (self.shift(Op::Shr, wide, a, 32), self.shift(Op::Shr, wide, b, 32));
        let (low, high) = (self.mul_halves(a, b), self.mul_halves(a_high, b_high));
        let carry = self.shift(Op::Shr, wide, low, 32);
        if ty == Type::U32 {
            let is_odd = self.constant(Class::Mask, ty, |lane| lane as Word % 2);
            return self.select(ty, is_odd, high, carry);
        }
        let (first, second) = (self.mul_halves(a_high, b), self.mul_halves(a, b_high));
        let first = self.alu(Op::Add, ty, first, carry);
        let carry = self.alu_by(Op::BitAnd, ty, first, u32::MAX.into());
        let second = self.alu(Op::Add, ty, second, carry);
        let terms = [high, self.shift(Op::Shr, ty, first, 32), self.shift(Op::Shr, ty, second, 32)];
        self.reduce(Op::Add, ty, &terms)
    }

    /// Adds neighbouring fields of 1, 2 and 4 bits, and then the bytes.
    fn count_ones(&mut self, ty: Type, a: Reg) -> Reg {
        let mut sums = a;
        for (width, field) in [(1, 0x55), (2, 0x33), (4, 0x0f)] {
            let shifted = self.shift(Op::Shr, ty, sums, width);
            let [low, high] =
                [sums, shifted].map(|part| self.alu_by(Op::BitAnd, ty, part, Word::MAX / 0xff * field));
            sums = self.alu(Op::Add, ty, low, high);
        }
        for step in 3..ty.bits().ilog2() {
            let shifted = self.shift(Op::Shr, ty, sums, 1 << step);
            sums = self.alu(Op::Add, ty, sums, shifted);
        }
        self.alu_by(Op::BitAnd, ty, sums, 0x7f)
    }
}
