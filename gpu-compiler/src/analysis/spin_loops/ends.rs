//! The two kinds of loop that end whatever the other threads do.

use super::{Loop, last_moves};
use crate::{
    ir::{self, Expr, Stmt, ValueId},
    scalar::{AtomicOp, Op, Word},
};

/// A loop with a constant bound from here on is as good as endless.
const ENDLESS: Word = 1 << 31;

impl Loop<'_> {
    /// The tests that every pass comes to, each with the outcome that ends the loop.
    fn ends(&self) -> Vec<(ValueId, bool)> {
        let leaves = |block: &[Stmt]| {
            let stays =
                |inner: &Stmt| matches!(inner, Stmt::Exit { label, .. } if self.inner.contains(label));
            matches!(block.last(), Some(last @ Stmt::Exit { unless: None, .. }) if !stays(last))
        };
        let end = |statement: &Stmt| match *statement {
            Stmt::Exit { unless: Some(test), .. } => Some((test, false)),
            Stmt::If { test, ref then, .. } if leaves(then) => Some((test, true)),
            Stmt::If { test, ref otherwise, .. } if leaves(otherwise) => Some((test, false)),
            _ => None,
        };
        let (mut work, mut ends): (Vec<_>, _) =
            (self.region.body.iter().filter_map(end).collect(), Vec::new());
        while let Some((test, truth)) = work.pop() {
            match (self.function[test].expr, truth) {
                (Expr::Unary(Op::Not, inner), _) => work.push((inner, !truth)),
                (Expr::Binary(Op::BitAnd, a, b), false) | (Expr::Binary(Op::BitOr, a, b), true) => {
                    work.extend([(a, truth), (b, truth)]);
                }
                // A flag that one pass sets for the next.
                (Expr::Phi, _) if !ends.contains(&(test, truth)) => {
                    ends.push((test, truth));
                    work.extend(self.next(test).map(|next| (next, truth)));
                }
                _ => ends.push((test, truth)),
            }
        }
        ends
    }

    /// What a variable holds in the next pass.
    fn next(&self, phi: ValueId) -> Option<ValueId> {
        assigned_last(&self.region.body, phi)
    }

    /// Whether a counter ends the loop. One that merely limits the polls of one place is a time-out, and does not count.
    pub(super) fn is_counted(&self, polls: &[ValueId]) -> bool {
        let function = self.function;
        let polls_one_place = polls
            .iter()
            .all(|&poll| function[poll].expr.address().is_some_and(|address| self.is_invariant(address)));
        let bounds = |test: ValueId, counter: ValueId, bound: ValueId| {
            let Some(next) = self.next(counter) else { return false };
            let is_worked_with = |statement: &Stmt| match *statement {
                Stmt::Let(value) => {
                    value != test && value != next && function[value].expr.operands().contains(&counter)
                }
                Stmt::Store(..) => statement.uses().contains(&counter),
                _ => false,
            };
            matches!(function[next].expr, Expr::Binary(Op::Add | Op::Sub, old, step)
                if old == counter && !self.variant.contains(&step))
                && !self.variant.contains(&bound)
                && function.constant(bound).is_none_or(|bound| bound < ENDLESS)
                && (!polls_one_place || ir::contains(&self.region.body, &is_worked_with))
        };
        self.ends().into_iter().any(|(test, _)| {
            matches!(function[test].expr, Expr::Compare(_, a, b) if bounds(test, a, b) || bounds(test, b, a))
        })
    }

    /// Whether the loop ends once a compare-exchange succeeds, which expects the value that the thread last saw there.
    pub(super) fn retries(&self) -> bool {
        let function = self.function;
        // A pass in which the compare-exchange fails goes through `branch`.
        let succeeds = |found: ValueId, other: ValueId, branch: &[Stmt]| {
            let Expr::Atomic(AtomicOp::CompareExchange, address, expected, _) = function[found].expr else {
                return false;
            };
            let seen = self.next_by(expected, branch);
            other == expected
                && self.is_invariant(address)
                && self.variant.contains(&seen)
                && matches!(function[seen].expr, Expr::Load(at) | Expr::Atomic(_, at, ..) if at == address)
        };
        let is_success = |test: ValueId, truth: bool, branch: &[Stmt]| match (function[test].expr, truth) {
            (Expr::Compare(Op::Eq, a, b), true) | (Expr::Compare(Op::Ne, a, b), false) => {
                let pairs = [(a, b), (self.next_by(a, &[]), self.next_by(b, &[]))];
                pairs.into_iter().any(|(a, b)| succeeds(a, b, branch) || succeeds(b, a, branch))
            }
            _ => false,
        };
        let ends = self.ends();
        let sets_flag = |branch: &[Stmt]| {
            ends.iter()
                .any(|&(flag, truth)| function.constant(self.next_by(flag, branch)) == Some(truth.into()))
        };
        ends.iter().any(|&(test, truth)| is_success(test, truth, &[]))
            || self.region.body.iter().any(|statement| match *statement {
                Stmt::If { test, ref then, ref otherwise } => {
                    sets_flag(then) && is_success(test, true, otherwise)
                        || sets_flag(otherwise) && is_success(test, false, then)
                }
                _ => false,
            })
    }

    /// What stands for a value in the next pass, if this one goes through a branch.
    fn next_by(&self, value: ValueId, branch: &[Stmt]) -> ValueId {
        let next = self.next(value).unwrap_or(value);
        assigned_last(branch, next).unwrap_or(next)
    }
}

fn assigned_last(block: &[Stmt], phi: ValueId) -> Option<ValueId> {
    last_moves(block).iter().find(|&&(assigned, _)| assigned == phi).map(|&(_, value)| value)
}
