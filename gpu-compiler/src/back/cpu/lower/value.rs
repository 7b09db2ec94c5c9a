//! Pure values, and the conversions between the ways of holding one.

use super::Gang;
use crate::{
    back::cpu::{
        Walk,
        analysis::{Pattern, needs_host},
        build::container,
        frame,
        vir::{Class, Opcode, Reg},
    },
    ir::{Coordinate, Expr, ValueId},
    scalar::{Op, Type, Word},
};

impl Gang<'_> {
    /// How many registers the gang's lanes of this type take.
    pub(super) fn parts(&self, ty: Type) -> usize {
        self.present.len() * if ty.size() == 8 { 2 } else { 1 }
    }

    /// The class and the number of a value's registers.
    pub(super) fn form(&self, value: ValueId) -> (Class, usize) {
        let ty = self.widths.holder(value);
        match (self.shapes[value].linear(), ty) {
            (Some(_), _) => (if ty.is_float() { Class::Vector } else { Class::Scalar }, 1),
            (None, Type::Bool) => (Class::Mask, self.parts(ty)),
            (None, _) => (Class::Vector, self.parts(ty)),
        }
    }

    /// A value's registers. One that this routine has not defined comes from before a barrier.
    pub(super) fn held(&mut self, value: ValueId) -> Vec<Reg> {
        if let Some(regs) = &self.values[value.0 as usize] {
            return regs.clone();
        }
        let (expr, ty) = (self.function[value].expr, self.function[value].ty);
        let (class, count) = self.form(value);
        let word = |base: i32, axis: usize| base + 8 * axis as i32;
        vec![
            match expr {
                Expr::Const(word) => self.b.constant(class, ty, |_| word),
                Expr::Allocation(id) => self.b.word(id.0.into()),
                Expr::Extent(parameter, axis) => self.b.input(word(frame::argument(parameter), 1 + axis)),
                Expr::Coordinate(coordinate, 0) if coordinate == self.shapes.lanes.coordinate =>
                    self.position,
                Expr::Coordinate(Coordinate::GlobalSize, axis) => self.b.input(word(frame::THREADS, axis)),
                Expr::Coordinate(Coordinate::GridDim, axis) => self.b.input(word(frame::BLOCKS, axis)),
                Expr::Coordinate(coordinate, axis) => {
                    debug_assert_eq!(coordinate == Coordinate::GlobalId, self.variant.walk == Walk::Rows);
                    self.b.input([frame::X, frame::Y, frame::Z][axis])
                }
                _ if self.layout.saved.contains_key(&value) => return self.restore(value),
                // It is undefined, or a variable that nothing has set.
                _ => self.b.constant(class, ty, |_| 0),
            };
            count
        ]
    }

    /// The type within which a linear value's lanes follow its pattern.
    pub(super) fn domain(&self, value: ValueId) -> Type {
        let is_modular = self.shapes[value].linear().is_some_and(|linear| linear.is_modular);
        if is_modular { self.widths.holder(value) } else { self.function[value].ty }
    }

    /// The word of a linear value's first lane.
    pub(super) fn scalar(&mut self, value: ValueId) -> Reg {
        let (first, ty, domain) = (self.held(value)[0], self.function[value].ty, self.domain(value));
        if ty.is_float() {
            self.b.first(ty, first)
        } else if domain != ty {
            self.b.wrap(domain, first)
        } else {
            first
        }
    }

    /// `first` plus a pattern's offsets, in lanes of `ty`.
    pub(super) fn ramp(&mut self, ty: Type, first: Reg, offsets: &[i64]) -> Vec<Reg> {
        let (lanes, parts, wide) = (self.b.lanes(ty), self.parts(ty), container(Class::Vector, ty));
        let splat = self.b.splat(ty, first);
        let part = |part: usize| {
            let offset = |lane: usize| offsets.get(part * lanes + lane).map_or(0, |&offset| offset as Word);
            let offsets = self.b.constant(Class::Vector, wide, offset);
            self.b.alu(Op::Add, wide, splat, offsets)
        };
        (0..parts).map(part).collect()
    }

    /// A value in lanes as wide as those of `ty`: cut short, or extended as its own type says.
    pub(super) fn lanes(&mut self, value: ValueId, ty: Type) -> Vec<Reg> {
        let own = self.function[value].ty;
        let Some(linear) = self.shapes[value].linear() else {
            let (parts, holder) = (self.held(value), self.widths.holder(value));
            return self.resize(holder, ty, parts);
        };
        if own.is_float() {
            return vec![self.held(value)[0]; self.parts(own)];
        }
        let (first, domain, shapes) = (self.scalar(value), self.domain(value), self.shapes);
        if linear.pattern == Pattern::UNIFORM {
            return vec![
                self.b.splat(if own == Type::Bool { own } else { ty.unsigned() }, first);
                self.parts(ty)
            ];
        }
        if domain.size() >= ty.size().max(4) || shapes.never_wraps(value) {
            return self.ramp(ty.unsigned(), first, &shapes[linear.pattern]);
        }
        let parts = self.ramp(domain, first, &shapes[linear.pattern]);
        let parts = parts.into_iter().map(|part| self.b.wrap(domain, part)).collect();
        self.resize(domain, ty, parts)
    }

    /// Changes the width of integer lanes or of a mask's.
    pub(super) fn resize(&mut self, from: Type, to: Type, parts: Vec<Reg>) -> Vec<Reg> {
        if (from.size() == 8) == (to.size() == 8) {
            return parts;
        }
        let from = if from.is_float() || from == Type::Bool { from.unsigned() } else { from };
        self.b.convert(container(Class::Vector, from), container(Class::Vector, to.unsigned()), &parts)
    }

    /// The active lanes, for vectors of `ty`.
    pub(super) fn mask_for(&mut self, ty: Type) -> Vec<Reg> {
        self.resize(Type::U32, ty, self.mask.clone())
    }

    /// A value as the variable `phi` holds it.
    pub(super) fn coerce(&mut self, value: ValueId, phi: ValueId) -> Vec<Reg> {
        match self.shapes[phi].linear() {
            Some(_) => self.held(value),
            None => self.lanes(value, self.widths.holder(phi)),
        }
    }

    pub(super) fn define(&mut self, value: ValueId) {
        let (expr, ty) = (self.function[value].expr, self.function[value].ty);
        let has_floats =
            || ty.is_float() || expr.operands().iter().any(|&operand| self.function[operand].ty.is_float());
        let regs = match (expr, self.shapes[value].linear()) {
            (Expr::Read(address) | Expr::Load(address), _) => self.load(value, address),
            (Expr::Atomic(op, address, a, b), _) => self.atomic(value, op, address, [a, b]),
            (Expr::Warp(op, a, b), _) => self.warp(value, op, [a, b]),
            _ if needs_host(expr, ty) => self.evaluate_on_host(value),
            (_, Some(linear)) if linear.alignment >= ty.bits() => vec![self.b.word(0)],
            (_, Some(_)) if !has_floats() => vec![self.first_lane(value)],
            _ => {
                let (work, parts) = self.all_lanes(value);
                self.keep(value, work, parts)
            }
        };
        self.values[value.0 as usize] = Some(regs);
    }

    /// Brings lanes of `ty` into the form in which a value is held.
    pub(super) fn keep(&mut self, value: ValueId, ty: Type, parts: Vec<Reg>) -> Vec<Reg> {
        match self.form(value) {
            (Class::Scalar, _) if self.function[value].ty == Type::Bool => {
                vec![self.b.first(Type::Bool, parts[0])]
            }
            (Class::Scalar, _) => vec![self.b.first(ty, parts[0])],
            (_, 1) if self.shapes[value].is_uniform() => vec![parts[0]],
            _ => self.resize(ty, self.widths.holder(value), parts),
        }
    }

    /// A linear value's first lane follows from its operands' first lanes.
    fn first_lane(&mut self, value: ValueId) -> Reg {
        let (expr, ty) = (self.function[value].expr, self.function[value].ty);
        let operands: Vec<_> = expr.operands().into_iter().map(|operand| self.scalar(operand)).collect();
        match (expr, &operands[..]) {
            (Expr::Unary(op, _), &[a]) => self.b.unary(op, ty, a),
            (Expr::Binary(op @ (Op::Div | Op::Rem), dividend, _), &[a, b]) => {
                self.b.divide(op, ty, a, b, self.widths.most(dividend))
            }
            // A sum that is known to fit its type needs no wrapping.
            (Expr::Binary(op @ (Op::Add | Op::Mul), ..), &[a, b])
                if self.widths.most(value) < ty.max_word() =>
            {
                self.b.binary(op, Type::U64, a, b)
            }
            (Expr::Binary(op, ..), &[a, b]) => self.b.binary(op, ty, a, b),
            (Expr::Compare(op, left, _), &[a, b]) => self.b.compare(op, self.function[left].ty, a, b),
            (Expr::Select(..), &[test, a, b]) => self.b.select(ty, test, a, b),
            (Expr::Cast(_), &[a]) if ty == Type::Bool => {
                let zero = self.b.word(0);
                self.b.compare(Op::Ne, Type::U64, a, zero)
            }
            (Expr::Cast(from), &[a]) => {
                if self.widths.most(from) <= ty.max_word() {
                    a
                } else {
                    self.b.wrap(ty, a)
                }
            }
            _ => unreachable!("{expr:?} is not an operation on integers"),
        }
    }

    /// Applies an operation to each part of its operands' lanes.
    fn each<const N: usize>(
        &mut self,
        ty: Type,
        operands: [ValueId; N],
        mut op: impl FnMut(&mut Self, [Reg; N]) -> Reg,
    ) -> Vec<Reg> {
        let operands = operands.map(|operand| self.lanes(operand, ty));
        (0..self.parts(ty)).map(|part| op(self, std::array::from_fn(|index| operands[index][part]))).collect()
    }

    /// Computes a value in all lanes. Returns the type that it was computed in too.
    fn all_lanes(&mut self, value: ValueId) -> (Type, Vec<Reg>) {
        let (expr, ty, widths) = (self.function[value].expr, self.function[value].ty, self.widths);
        let own = if self.shapes[value].is_uniform() { ty } else { widths.holder(value) };
        let work = match expr {
            _ if widths.is_modular(expr) => own,
            Expr::Compare(_, a, b) => widths.common(self.function[a].ty, &[a, b]),
            Expr::Binary(Op::Min | Op::Max, a, b) => widths.common(ty, &[a, b]),
            Expr::Binary(Op::Div | Op::Rem, a, b) if ty.size() == 8 => widths.common(ty, &[a, b, value]),
            Expr::Binary(Op::Shr, a, count) if ty.size() == 8 && widths.most(count) < 32 => {
                widths.common(ty, &[a])
            }
            _ => ty,
        };
        let parts = match expr {
            Expr::Unary(op, a) => self.each(work, [a], |this, [a]| this.b.unary(op, work, a)),
            Expr::Binary(op @ (Op::Div | Op::Rem), a, b) if ty.is_integer() => {
                let (work, most) = (if ty.is_signed() { work } else { work.unsigned() }, widths.most_used(a));
                self.each(work, [a, b], |this, [a, b]| this.b.divide(op, work, a, b, most))
            }
            Expr::Binary(op @ (Op::Add | Op::Sub | Op::Mul), a, b)
                if ty.size() < 4 && widths.most(value) < ty.max_word() =>
            {
                self.each(work, [a, b], |this, [a, b]| this.b.binary(op, Type::U32, a, b))
            }
            Expr::Binary(op, a, b) => self.each(work, [a, b], |this, [a, b]| this.b.binary(op, work, a, b)),
            Expr::MulAdd(a, b, c) => {
                self.each(work, [a, b, c], |this, operands| this.b.op(Opcode::MulAdd, work, &operands))
            }
            Expr::Compare(op @ (Op::Eq | Op::Ne), a, b) if work == Type::Bool => {
                self.each(work, [a, b], |this, [a, b]| {
                    let differs = this.b.binary(Op::BitXor, work, a, b);
                    if op == Op::Ne { differs } else { this.b.unary(Op::Not, work, differs) }
                })
            }
            Expr::Compare(op, a, b) => self.each(work, [a, b], |this, operands| {
                let [a, b] = operands.map(|operand| this.number(operand));
                this.b.compare(op, work, a, b)
            }),
            Expr::Select(test, a, b) => {
                self.each(work, [test, a, b], |this, [test, a, b]| this.b.select(work, test, a, b))
            }
            Expr::Reinterpret(a) => self.lanes(a, ty),
            Expr::Cast(a) => return self.cast(a, ty, own),
            _ => unreachable!("`prepare` leaves no {expr:?}"),
        };
        (work, parts)
    }

    /// A mask as zeros and ones, and a vector as it is.
    pub(super) fn number(&mut self, part: Reg) -> Reg {
        if self.b.class(part) != Class::Mask {
            return part;
        }
        let [zero, one] = [0, 1].map(|word| self.b.constant(Class::Vector, Type::U32, |_| word));
        self.b.select(Type::U32, part, one, zero)
    }

    /// The lanes that are not 0.
    pub(super) fn truth(&mut self, ty: Type, parts: Vec<Reg>) -> Vec<Reg> {
        let zero = self.b.constant(Class::Vector, ty, |_| 0);
        parts.into_iter().map(|part| self.b.compare(Op::Ne, ty, part, zero)).collect()
    }

    /// Casts a value to `to`, for lanes of type `holder`.
    fn cast(&mut self, value: ValueId, to: Type, holder: Type) -> (Type, Vec<Reg>) {
        let from = self.function[value].ty;
        let source = if from == Type::Bool {
            Type::I32
        } else if to.is_integer() && from.is_integer() {
            holder
        } else {
            self.widths.common(from, &[value])
        };
        let parts: Vec<_> = self.lanes(value, source).into_iter().map(|part| self.number(part)).collect();
        if to == Type::Bool {
            (source, self.truth(source, parts))
        } else if from.is_float() || to.is_float() {
            (to, self.b.cast_float(source, to, &parts))
        } else if self.widths.most(value) <= to.max_word() {
            (source, parts)
        } else {
            (source, parts.into_iter().map(|part| self.b.wrap(to, part)).collect())
        }
    }
}
