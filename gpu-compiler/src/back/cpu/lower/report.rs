//! Checks, prints, and all else that goes to the host.

use super::Gang;
use crate::{
    back::cpu::{
        Request,
        build::{Builder, Pointer, container},
        frame,
        request::Operand,
        vir::{Class, Opcode, Reg},
    },
    fault::Message,
    ir::{Expr, Note, ValueId},
    scalar::{Type, Word},
    signature::Site,
};

impl Gang<'_> {
    /// Makes a request the frame's, for these lanes.
    fn request(&mut self, request: Request, lanes: Reg) {
        let number = self.b.word(self.requests.len() as Word);
        self.requests.push(request);
        self.b.set(frame::exchange(0), lanes);
        self.b.set(frame::REQUEST, number);
    }

    fn words(&mut self, words: &[ValueId]) -> Vec<Operand> {
        let put = |(index, &word): (usize, &ValueId)| match self.shapes[word].linear() {
            Some(linear) => {
                let first = self.scalar(word);
                self.b.set(frame::exchange(1 + index), first);
                Operand::Linear(self.domain(word), self.shapes[linear.pattern].to_vec())
            }
            None => {
                let (parts, ty) = (self.held(word), container(Class::Vector, self.widths.holder(word)));
                self.b.spread(1 + index, ty, &parts);
                Operand::Lanes(ty)
            }
        };
        words.iter().enumerate().map(put).collect()
    }

    /// Ends the call with a fault in the first of these lanes.
    pub(super) fn fault(&mut self, site: Site, message: Message, words: &[ValueId], lanes: Reg) -> Vec<Reg> {
        let words = self.words(words);
        self.request(Request::Fault { site, message, words }, lanes);
        self.b.ret();
        Vec::new()
    }

    pub(super) fn check(&mut self, test: ValueId, note: usize, words: &[ValueId]) {
        let Note { site, message, .. } = self.function.notes[note];
        let exactly = |this: &mut Self| {
            if this.shapes[test].is_uniform() {
                let lanes = this.active_bits();
                return this.fault(site, message, words, lanes);
            }
            let passes = this.lanes(test, Type::Bool);
            let fails = |(&mask, passes)| this.b.op(Opcode::AndNot, Type::U32, &[mask, passes]);
            let failing: Vec<_> = this.mask.iter().zip(passes).map(fails).collect();
            let some_fail = this.b.any(&failing);
            Builder::either(
                this,
                &[!some_fail],
                |_| Vec::new(),
                |this| {
                    let lanes = this.b.bits(&failing);
                    this.fault(site, message, words, lanes)
                },
            )
        };
        let mut tests = Vec::new();
        if self.surely(test, &mut tests) {
            Builder::either(self, &tests, |_| Vec::new(), exactly);
        } else {
            exactly(self);
        }
    }

    pub(super) fn print(&mut self, note: usize, words: &[ValueId]) {
        let (words, lanes) = (self.words(words), self.active_bits());
        self.request(Request::Print { message: self.function.notes[note].message, words }, lanes);
        self.b.effect(Opcode::Call);
    }

    pub(super) fn evaluate_on_host(&mut self, value: ValueId) -> Vec<Reg> {
        let (expr, ty) = (self.function[value].expr, self.function[value].ty);
        let (Expr::Unary(op, _) | Expr::Binary(op, ..)) = expr else {
            unreachable!("{expr:?} is not a function")
        };
        for (index, operand) in expr.operands().into_iter().enumerate() {
            let parts = self.lanes(operand, ty);
            self.b.spread(1 + index, ty, &parts);
        }
        let is_uniform = self.shapes[value].is_uniform();
        let lanes = if is_uniform { self.b.word(1) } else { self.active_bits() };
        self.request(Request::Evaluate { op, ty }, lanes);
        self.b.effect(Opcode::Call);
        if is_uniform {
            return vec![self.b.broadcast(ty, Pointer::frame(frame::exchange(1)))];
        }
        self.b.collect(1, ty, self.parts(ty))
    }
}
