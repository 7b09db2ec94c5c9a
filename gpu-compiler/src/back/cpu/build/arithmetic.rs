//! The scalar IR's operations, on all its types. One that is narrower than its register is kept extended.

use super::Builder;
use crate::{
    back::cpu::vir::{Class, Opcode, Reg},
    scalar::{Op, Type, Word},
};

/// The type of the lanes or of the scalar in which a value of type `ty` is held.
pub fn container(class: Class, ty: Type) -> Type {
    match (class, ty.is_signed()) {
        (Class::Scalar, true) => Type::I64,
        (Class::Scalar, false) => Type::U64,
        _ if ty.size() >= 4 => ty,
        (_, true) => Type::I32,
        (_, false) => Type::U32,
    }
}

impl Builder {
    /// An operation on a type that fills its register.
    pub fn alu(&mut self, op: Op, ty: Type, a: Reg, b: Reg) -> Reg {
        self.op(Opcode::Alu(op), ty, &[a, b])
    }

    /// The same, with a constant.
    pub fn alu_by(&mut self, op: Op, ty: Type, a: Reg, word: Word) -> Reg {
        let b = self.constant_like(a, ty, word);
        self.alu(op, ty, a, b)
    }

    pub fn shift(&mut self, op: Op, ty: Type, a: Reg, count: u32) -> Reg {
        let count = self.word((count % ty.bits()).into());
        self.alu(op, ty, a, count)
    }

    pub fn not(&mut self, ty: Type, a: Reg) -> Reg {
        let ones = if self.class(a) == Class::Mask { 1 } else { !0 };
        self.alu_by(Op::BitXor, ty, a, ones)
    }

    pub fn compare(&mut self, op: Op, ty: Type, a: Reg, b: Reg) -> Reg {
        let class = self.class(a);
        let result = if class == Class::Scalar { class } else { Class::Mask };
        self.op_to(result, Opcode::Compare(op), container(class, ty), &[a, b])
    }

    pub fn select(&mut self, ty: Type, test: Reg, a: Reg, b: Reg) -> Reg {
        let class = self.class(a);
        if class != Class::Mask {
            return self.op(Opcode::Select, container(class, ty), &[test, a, b]);
        }
        if a == b {
            return a;
        }
        if self.negated(a, if ty.size() == 8 { Type::U64 } else { Type::U32 }) == Some(b) {
            return self.alu(Op::BitXor, ty, b, test);
        }
        let (yes, no) = (self.alu(Op::BitAnd, ty, test, a), self.op(Opcode::AndNot, ty, &[b, test]));
        match (self.known(a, ty), self.known(b, ty)) {
            (Some(1), _) => self.alu(Op::BitOr, ty, test, b),
            _ => self.alu(Op::BitOr, ty, yes, no),
        }
    }

    /// A scalar in each lane. A `bool` gives a mask.
    pub fn splat(&mut self, ty: Type, scalar: Reg) -> Reg {
        if ty != Type::Bool {
            return self.op_to(Class::Vector, Opcode::Splat, container(Class::Vector, ty), &[scalar]);
        }
        let ones = self.unary(Op::Neg, Type::U64, scalar);
        self.op_to(Class::Mask, Opcode::Splat, Type::U32, &[ones])
    }

    /// The word of a vector's or a mask's first lane.
    pub fn first(&mut self, ty: Type, lanes: Reg) -> Reg {
        if ty == Type::Bool {
            let bits = self.bits(&[lanes]);
            return self.alu_by(Op::BitAnd, Type::U64, bits, 1);
        }
        let bits = self.op_to(Class::Scalar, Opcode::First, container(Class::Vector, ty), &[lanes]);
        if ty.is_signed() { self.wrap(ty, bits) } else { bits }
    }

    /// A bit for each lane of these masks.
    pub fn bits(&mut self, masks: &[Reg]) -> Reg {
        let mut parts = Vec::new();
        for (index, &mask) in masks.iter().enumerate() {
            let bits = self.op_to(Class::Scalar, Opcode::Bits, Type::U32, &[mask]);
            parts.push(self.shift(Op::Shl, Type::U64, bits, (index * self.isa.lanes()) as u32));
        }
        self.reduce(Op::BitOr, Type::U64, &parts)
    }

    /// Extends the low bits of a register as `ty` says.
    pub fn wrap(&mut self, ty: Type, a: Reg) -> Reg {
        let class = self.class(a);
        let wide = container(class, ty);
        if wide.size() == ty.size() {
            a
        } else if ty == Type::Bool {
            self.alu_by(Op::BitAnd, wide, a, 1)
        } else if class == Class::Scalar {
            self.op(Opcode::Wrap, if ty.is_float() { ty.unsigned() } else { ty }, &[a])
        } else if ty.is_signed() {
            let top = self.shift(Op::Shl, wide, a, 32 - ty.bits());
            self.shift(Op::Shr, wide, top, 32 - ty.bits())
        } else {
            self.alu_by(Op::BitAnd, wide, a, ty.max_word())
        }
    }

    pub fn unary(&mut self, op: Op, ty: Type, a: Reg) -> Reg {
        let wide = container(self.class(a), ty);
        let (spare, sign) = (wide.bits() - ty.bits(), 1 << (ty.bits() - 1));
        let result = match op {
            Op::Not if ty == Type::Bool => return self.alu_by(Op::BitXor, wide, a, 1),
            Op::Not => return self.alu_by(Op::BitXor, wide, a, ty.wrap(!0)),
            Op::Neg if ty.is_float() => return self.alu_by(Op::BitXor, ty, a, sign),
            Op::Abs => return self.alu_by(Op::BitAnd, ty, a, sign - 1),
            _ if ty.is_float() => return self.op(Opcode::Alu(op), ty, &[a]),
            Op::Neg => {
                let zero = self.constant_like(a, wide, 0);
                return self.binary(Op::Sub, ty, zero, a);
            }
            Op::TrailingZeros if spare > 0 => self.alu_by(Op::BitOr, wide, a, 1 << ty.bits()),
            _ if ty.is_signed() => self.wrap(ty.unsigned(), a),
            _ => a,
        };
        let count = self.op(Opcode::Alu(op), wide.unsigned(), &[result]);
        if op == Op::LeadingZeros { self.alu_by(Op::Sub, wide, count, spare.into()) } else { count }
    }

    pub fn binary(&mut self, op: Op, ty: Type, a: Reg, b: Reg) -> Reg {
        let wide = container(self.class(a), ty);
        if ty.is_float() {
            return self.alu(op, ty, a, b);
        }
        let result = match op {
            Op::Div | Op::Rem => return self.divide(op, ty, a, b, ty.unsigned().max_word()),
            Op::Min | Op::Max if self.class(a) == Class::Mask => {
                return self.alu(if op == Op::Min { Op::BitAnd } else { Op::BitOr }, wide, a, b);
            }
            Op::BitAnd | Op::BitOr | Op::BitXor | Op::Min | Op::Max => return self.alu(op, wide, a, b),
            Op::MulHigh if wide != ty => {
                let product = self.alu(Op::Mul, wide, a, b);
                return self.shift(Op::Shr, wide, product, ty.bits());
            }
            Op::Shl | Op::Shr => {
                let count = self.alu_by(Op::BitAnd, wide, b, (ty.bits() - 1).into());
                let shifted = self.alu(op, wide, a, count);
                if op == Op::Shr {
                    return shifted;
                }
                shifted
            }
            _ => self.alu(op, wide, a, b),
        };
        self.wrap(ty, result)
    }
}
