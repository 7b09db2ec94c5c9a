//! Constant folding, and the identities that make lowering's plain output tight.

use super::Builder;
use crate::{
    back::cpu::vir::{Class, Inst, MAX_LANES, Opcode, Reg},
    scalar::{Op, Type, Word, eval},
};

impl Builder {
    /// One spelling for each operation: unsigned where the sign makes no difference, and a constant on the right.
    pub(super) fn canonical(&self, mut inst: Inst) -> Inst {
        use Op::*;
        let is_bitwise = matches!(inst.opcode, Opcode::Alu(BitAnd | BitOr | BitXor) | Opcode::AndNot);
        if inst.class == Class::Mask && is_bitwise {
            inst.ty = if inst.ty.size() == 8 { Type::U64 } else { Type::U32 };
        } else if is_bitwise
            || matches!(inst.opcode, Opcode::Select | Opcode::Splat | Opcode::First)
            || inst.ty.is_integer()
                && matches!(inst.opcode, Opcode::Alu(Add | Sub | Mul | Shl) | Opcode::Compare(Eq | Ne))
        {
            inst.ty = inst.ty.unsigned();
        }
        if let [Some(a), Some(b), ..] = inst.operands
            && self.is_constant(a)
            && !self.is_constant(b)
        {
            match inst.opcode {
                Opcode::Alu(Add | Mul | BitAnd | BitOr | BitXor | Min | Max | MulHigh)
                | Opcode::MulAdd
                | Opcode::MulHalves => {}
                Opcode::Compare(op) => inst.opcode = Opcode::Compare(op.mirrored()),
                _ => return inst,
            }
            inst.operands.swap(0, 1);
        }
        inst
    }

    pub(super) fn fold(&mut self, inst: &Inst) -> Option<Reg> {
        if inst.uses().all(|reg| self.is_constant(reg))
            && let Some(constant) = self.evaluate(inst)
        {
            return Some(constant);
        }
        let (ty, a) = (inst.ty, inst.operand(0));
        match inst.opcode {
            Opcode::Alu(op) if ty.is_integer() => self.fold_integer(op, ty, a, inst.operands[1]?),
            Opcode::AndNot => self.fold_and_not(ty, a, inst.operand(1)),
            Opcode::Select => self.fold_select(ty, a, inst.operand(1), inst.operand(2)),
            Opcode::Convert { to, half } => self.fold_conversion(inst, to, half),
            Opcode::First => {
                let scalar = self.operands_of(a, Opcode::Splat, ty)?[0];
                Some(self.wrap(ty, scalar))
            }
            Opcode::Wrap => {
                let inner = self.definition(a)?;
                match inner.opcode {
                    Opcode::Wrap if inner.ty.size() >= ty.size() => Some(self.wrap(ty, inner.operand(0))),
                    Opcode::Alu(Op::Add | Op::Sub | Op::Mul) if ty == Type::U32 => {
                        Some(self.pure(Inst { ty, ..inner }))
                    }
                    _ => None,
                }
            }
            _ => None,
        }
    }

    fn evaluate(&mut self, inst: &Inst) -> Option<Reg> {
        let Inst { opcode, ty, class, .. } = *inst;
        let to = if let Opcode::Convert { to, .. } = opcode { to } else { ty };
        let (count, mut words) = (self.lanes(ty), [0; MAX_LANES]);
        let operand = |position: usize, lane: usize| self.lane(inst.operands[position]?, ty, lane);
        for (lane, word) in
            words[..if class == Class::Scalar { 1 } else { self.lanes(to) }].iter_mut().enumerate()
        {
            let [a, b, c] = [0, 1, 2].map(|position| operand(position, lane % count));
            *word = match (opcode, a?, b) {
                (Opcode::Alu(op), a, None) => eval::unary(op, ty, a),
                (Opcode::Alu(op), a, Some(b)) => eval::binary(op, ty, a, b),
                (Opcode::AndNot, a, Some(b)) => a & !b,
                (Opcode::Compare(op), a, Some(b)) => eval::compare(op, ty, a, b).into(),
                (Opcode::Select, test, b) => if test != 0 { b } else { c }?,
                (Opcode::Wrap | Opcode::Splat | Opcode::First, a, _) => ty.wrap(a),
                (Opcode::ShuffleRows(picks), ..) => {
                    operand(lane % 4 / 2, lane & !3 | usize::from(picks[lane % 4]))?
                }
                (Opcode::Bits, ..) => {
                    (0..count).try_fold(0, |bits, lane| Some(bits | operand(0, lane)? << lane))?
                }
                (Opcode::Convert { half, .. }, ..) => {
                    let lane = lane + usize::from(half) * self.lanes(to);
                    eval::cast(ty, to, operand(lane / count, lane % count)?)
                }
                _ => return None,
            };
        }
        Some(self.constant(class, to, |lane| words[lane]))
    }

    /// The first two operands of the operation that defines `reg`, if it is this one.
    pub(super) fn operands_of(&self, reg: Reg, opcode: Opcode, ty: Type) -> Option<[Reg; 2]> {
        let inst = self.definition(reg).filter(|inst| inst.opcode == opcode && inst.ty == ty)?;
        Some([inst.operand(0), inst.operands[1].unwrap_or(reg)])
    }

    /// A scalar as a register plus a constant.
    pub(super) fn split_constant(&self, reg: Reg) -> (Reg, Word) {
        let sum = self
            .operands_of(reg, Opcode::Alu(Op::Add), Type::U64)
            .filter(|_| self.class(reg) == Class::Scalar);
        sum.and_then(|[rest, term]| Some((rest, self.known(term, Type::U64)?))).unwrap_or((reg, 0))
    }

    fn fold_integer(&mut self, op: Op, ty: Type, a: Reg, b: Reg) -> Option<Reg> {
        let class = self.class(a);
        let (right, ones) = (self.known(b, ty), if class == Class::Mask { 1 } else { ty.wrap(!0) });
        match (op, right) {
            (Op::Add | Op::Sub | Op::BitOr | Op::BitXor | Op::Shl | Op::Shr, Some(0))
            | (Op::Mul, Some(1)) => Some(a),
            (Op::Mul | Op::BitAnd, Some(0)) => Some(b),
            (Op::BitAnd, Some(word)) if word == ones => Some(a),
            (Op::BitOr, Some(word)) if word == ones => Some(b),
            (Op::BitAnd, Some(word)) => {
                let [inner, earlier] = self.operands_of(a, Opcode::Alu(op), ty)?;
                let both = self.known(earlier, ty)? & word;
                Some(self.alu_by(op, ty, inner, both))
            }
            (Op::BitAnd | Op::BitOr, _) if a == b => Some(a),
            (Op::Sub | Op::BitXor, _) if a == b => Some(self.constant_like(a, ty, 0)),
            (Op::Mul, Some(factor)) if factor.is_power_of_two() => {
                Some(self.shift(Op::Shl, ty, a, factor.ilog2()))
            }
            (Op::Sub, Some(term)) => Some(self.alu_by(Op::Add, ty, a, term.wrapping_neg())),
            (Op::Shl | Op::Shr, Some(count)) if self.class(b) == Class::Vector => {
                Some(self.shift(op, ty, a, count as u32))
            }
            (Op::BitXor, Some(word)) if word == ones && self.negated(a, ty).is_some() => self.negated(a, ty),
            (Op::BitAnd, None) if class != Class::Scalar => {
                let (kept, removed) =
                    self.negated(b, ty).map(|b| (a, b)).or(self.negated(a, ty).map(|a| (b, a)))?;
                Some(self.op(Opcode::AndNot, ty, &[kept, removed]))
            }
            (Op::BitOr, None) => self.rotation(ty, a, b).or_else(|| self.rotation(ty, b, a)),
            _ if class == Class::Scalar => self.fold_scalar(op, a, b, right),
            _ => None,
        }
    }

    /// Moves constant terms outwards, where they end up in an address, and negates comparisons in place.
    fn fold_scalar(&mut self, op: Op, a: Reg, b: Reg, right: Option<Word>) -> Option<Reg> {
        let ((a_rest, a_term), (b_rest, b_term)) = (self.split_constant(a), self.split_constant(b));
        let (rest, term) = match (op, right) {
            (Op::BitXor, Some(1)) => {
                let inner = self.definition(a)?;
                let Opcode::Compare(op) = inner.opcode else { return None };
                return Some(self.compare(op.opposite(), inner.ty, inner.operand(0), inner.operand(1)));
            }
            // The lesser limit is likely to leave the loop.
            (Op::BitAnd, None) => {
                let below = |test| self.operands_of(test, Opcode::Compare(Op::Lt), Type::U64);
                let ([counter, first], [_, second]) = below(a).zip(below(b)).filter(|(a, b)| a[0] == b[0])?;
                let limit = self.alu(Op::Min, Type::U64, first, second);
                return Some(self.compare(Op::Lt, Type::U64, counter, limit));
            }
            _ if a_term == 0 && b_term == 0 => return None,
            (Op::Add, Some(word)) => (a_rest, a_term.wrapping_add(word)),
            (Op::Add | Op::Sub, None) => {
                (self.alu(op, Type::U64, a_rest, b_rest), eval::binary(op, Type::U64, a_term, b_term))
            }
            (Op::Mul | Op::Shl, Some(word)) => {
                (self.alu(op, Type::U64, a_rest, b), eval::binary(op, Type::U64, a_term, word))
            }
            _ => return None,
        };
        Some(self.alu_by(Op::Add, Type::U64, rest, term))
    }

    /// What a vector or a mask is the complement of.
    pub(super) fn negated(&self, reg: Reg, ty: Type) -> Option<Reg> {
        let [inner, ones] = self.operands_of(reg, Opcode::Alu(Op::BitXor), ty)?;
        let wanted = if self.class(reg) == Class::Mask { 1 } else { ty.wrap(!0) };
        (self.known(ones, ty) == Some(wanted)).then_some(inner)
    }

    fn rotation(&mut self, ty: Type, left: Reg, right: Reg) -> Option<Reg> {
        let [value, up] = self.operands_of(left, Opcode::Alu(Op::Shl), ty)?;
        let [same, down] = self.operands_of(right, Opcode::Alu(Op::Shr), ty)?;
        let inst = Inst::new(Opcode::RotateLeft, ty, self.class(value), &[value, up]);
        let is_whole = self.known(up, ty)? + self.known(down, ty)? == ty.bits().into();
        (value == same && is_whole && self.isa.has(&inst)).then(|| self.pure(inst))
    }

    fn fold_and_not(&mut self, ty: Type, a: Reg, b: Reg) -> Option<Reg> {
        if a == b {
            return Some(self.constant_like(a, ty, 0));
        }
        if self.is_constant(b) || self.negated(b, ty).is_some() {
            let complement = self.not(ty, b);
            return Some(self.alu(Op::BitAnd, ty, a, complement));
        }
        (self.class(a) == Class::Mask && self.is_all_set(a)).then(|| self.not(ty, b))
    }

    fn fold_select(&mut self, ty: Type, test: Reg, a: Reg, b: Reg) -> Option<Reg> {
        if a == b {
            return Some(a);
        }
        if let Some(word) = self.known(test, ty) {
            return Some(if word != 0 { a } else { b });
        }
        if self.class(test) == Class::Scalar {
            return None;
        }
        if let Some(opposite) = self.negated(test, ty) {
            return Some(self.select(ty, opposite, b, a));
        }
        let comparison = self.definition(test)?;
        let (Opcode::Compare(op), [Some(left), Some(right), ..]) = (comparison.opcode, comparison.operands)
        else {
            return None;
        };
        let op = if [left, right] == [a, b] {
            op
        } else if [left, right] == [b, a] {
            op.mirrored()
        } else {
            return None;
        };
        let opcode = match (op, comparison.ty.is_float()) {
            (Op::Lt, true) => Opcode::Lesser,
            (Op::Gt, true) => Opcode::Greater,
            (Op::Lt | Op::Le, false) => Opcode::Alu(Op::Min),
            (Op::Gt | Op::Ge, false) => Opcode::Alu(Op::Max),
            _ => return None,
        };
        let inst = Inst::new(opcode, comparison.ty, Class::Vector, &[a, b]);
        self.isa.has(&inst).then(|| self.pure(inst))
    }

    /// Undoes a change of width.
    fn fold_conversion(&mut self, inst: &Inst, to: Type, half: u8) -> Option<Reg> {
        if inst.ty.is_float() || to.is_float() {
            return None;
        }
        let inner = self.definition(inst.operand(0))?;
        let Opcode::Convert { to: between, half: 0 } = inner.opcode else { return None };
        if inner.ty.is_float() || between.is_float() || inner.ty.size() != to.size() {
            return None;
        }
        match inst.operands[1] {
            None => (inst.class == Class::Mask).then(|| inner.operand(half.into())),
            Some(high) => {
                let high = self.definition(high)?;
                let is_rest = high.opcode == Opcode::Convert { to: between, half: 1 }
                    && (high.ty, high.operands) == (inner.ty, inner.operands);
                is_rest.then(|| inner.operand(0))
            }
        }
    }
}
