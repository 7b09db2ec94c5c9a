//! Scalar tests that say something of all the lanes of linear values.

use super::Gang;
use crate::{
    back::cpu::{
        analysis::{Divisor, Guard},
        build::Test,
        vir::Reg,
    },
    ir::{Expr, ValueId},
    scalar::{Op, Type, Word},
};

impl Gang<'_> {
    /// Defines an invariant value out of turn, with all that it depends on.
    pub(super) fn precompute(&mut self, value: ValueId) {
        let mut work = vec![value];
        while let Some(&value) = work.last() {
            let is_missing = |value: &ValueId| {
                self.values[value.0 as usize].is_none() && !self.function[*value].expr.is_leaf()
            };
            match self.function[value].expr.operands().into_iter().find(is_missing) {
                Some(operand) => work.push(operand),
                None if is_missing(&value) => self.define(value),
                None => _ = work.pop(),
            }
        }
    }

    /// The tests that a guard stands for.
    pub(super) fn guard(&mut self, guard: Guard) -> Vec<Test> {
        let operands = match guard {
            Guard::Agree(_, a, b) | Guard::Holds(_, a, b) | Guard::SameQuotient(a, Divisor::Value(b)) => {
                [a, b]
            }
            Guard::Is(a, _) | Guard::InRange(a) | Guard::SameQuotient(a, _) => [a, a],
        };
        operands.into_iter().for_each(|operand| self.precompute(operand));
        let mut tests = Vec::new();
        match guard {
            Guard::Agree(op, a, b) => self.agree(op, a, b, &mut tests),
            Guard::Holds(op, a, b) => self.holds(op, a, b, &mut tests),
            Guard::Is(test, truth) => {
                let test = Test::scalar(self.scalar(test));
                tests.push(if truth { test } else { !test });
            }
            Guard::InRange(a) => _ = self.ends(a, &mut tests),
            Guard::SameQuotient(a, divisor) => {
                let (ty, [low, _], zero) = (self.function[a].ty, self.ends(a, &mut tests), self.b.word(0));
                let divisor = match divisor {
                    Divisor::Value(value) => self.scalar(value),
                    Divisor::Constant(word) => self.b.word(word),
                };
                tests.extend(ty.is_signed().then(|| self.b.test(Op::Ge, ty, low, zero)));
                let (rest, span) =
                    (self.b.divide(Op::Rem, ty, low, divisor, self.widths.most(a)), self.span(a));
                let last = self.b.alu_by(Op::Add, Type::U64, rest, span);
                tests.push(self.b.test(Op::Lt, ty, last, divisor));
            }
        }
        tests
    }

    fn extremes(&self, value: ValueId) -> (i64, i64) {
        self.shapes.extremes(self.shapes[value].linear().expect("the value is linear").pattern)
    }

    fn span(&self, value: ValueId) -> Word {
        let (least, most) = self.extremes(value);
        most.abs_diff(least)
    }

    /// The least and the greatest lane, given the test that this adds.
    fn ends(&mut self, value: ValueId, tests: &mut Vec<Test>) -> [Reg; 2] {
        let (first, (least, most), domain) = (self.scalar(value), self.extremes(value), self.domain(value));
        let ends = [least, most].map(|offset| self.b.alu_by(Op::Add, Type::U64, first, offset as Word));
        if least == most || self.shapes.never_wraps(value) {
            return ends;
        }
        let [low, high] = ends.map(|end| self.b.wrap(domain, end));
        tests.push(self.b.test(Op::Lt, domain, low, high));
        [low, high]
    }

    fn agree(&mut self, op: Op, a: ValueId, b: ValueId, tests: &mut Vec<Test>) {
        if self.shapes[a].is_uniform() {
            return self.agree(op.mirrored(), b, a, tests);
        }
        let ([low, _], [limit, _], span) = (self.ends(a, tests), self.ends(b, tests), self.span(a));
        if self.shapes[b].is_uniform() {
            // The outcome changes below the limit, above it or at both, and none of that may be between two lanes.
            let (skipped, changes) = match op {
                Op::Lt | Op::Ge => (1, span),
                Op::Le | Op::Gt => (0, span),
                _ => (0, span + 1),
            };
            let distance = self.b.alu(Op::Sub, Type::U64, limit, low);
            let (distance, changes) =
                (self.b.alu_by(Op::Sub, Type::U64, distance, skipped), self.b.word(changes));
            tests.push(self.b.test(Op::Ge, Type::U64, distance, changes));
        }
    }

    /// `op` is an ordering.
    fn holds(&mut self, op: Op, a: ValueId, b: ValueId, tests: &mut Vec<Test>) {
        let ([a_low, a_high], [b_low, b_high]) = (self.ends(a, tests), self.ends(b, tests));
        let (left, right) = if matches!(op, Op::Lt | Op::Le) { (a_high, b_low) } else { (a_low, b_high) };
        tests.push(self.b.test(op, self.function[a].ty, left, right));
    }

    /// Adds scalar tests that are enough for `test` to hold in all lanes. Returns whether there are such.
    pub(super) fn surely(&mut self, test: ValueId, tests: &mut Vec<Test>) -> bool {
        let is_compact = |value: ValueId| {
            self.function[value].ty.size() >= 4
                && self.shapes[value].linear().is_some_and(|linear| self.shapes.is_compact(linear.pattern))
        };
        match self.function[test].expr {
            _ if self.shapes[test].is_uniform() => tests.push(Test::scalar(self.scalar(test))),
            // A barrier may have come between, and its operands be gone.
            _ if self.values[test.0 as usize].is_none() => return false,
            Expr::Binary(Op::BitAnd, a, b) => return self.surely(a, tests) && self.surely(b, tests),
            Expr::Compare(op @ (Op::Lt | Op::Le | Op::Gt | Op::Ge), a, b)
                if is_compact(a) && is_compact(b) =>
            {
                self.holds(op, a, b, tests)
            }
            _ => return false,
        }
        true
    }
}
