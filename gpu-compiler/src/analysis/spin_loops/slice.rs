//! What decides how a loop goes on.

use std::collections::HashSet;

use super::Loop;
use crate::{
    ir::{Expr, Label, Stmt, ValueId},
    scalar::AtomicOp,
};

impl Loop<'_> {
    /// The backward slice of the loop's exits, by data, memory and control. `with_atomics` adds that of its atomic
    /// writes, which makes it all that can decide what other threads see.
    pub(super) fn slice(&self, with_atomics: bool) -> HashSet<ValueId> {
        let mut slice = Slice { of: self, with_atomics, values: HashSet::new(), labels: HashSet::new() };
        loop {
            let before = (slice.values.len(), slice.labels.len());
            slice.block(&self.region.body);
            if before == (slice.values.len(), slice.labels.len()) {
                return slice.values;
            }
        }
    }
}

struct Slice<'a> {
    of: &'a Loop<'a>,
    with_atomics: bool,
    values: HashSet<ValueId>,
    /// The inner regions that hold a statement of the slice, so that leaving them early matters.
    labels: HashSet<Label>,
}

impl Slice<'_> {
    /// Goes backwards, and returns whether the block has a statement of the slice.
    fn block(&mut self, block: &[Stmt]) -> bool {
        block.iter().rev().fold(false, |any, statement| self.statement(statement) | any)
    }

    fn statement(&mut self, statement: &Stmt) -> bool {
        let (of, function) = (self.of, self.of.function);
        let is_read = |values: &HashSet<ValueId>, address| {
            let is_there =
                |read: &ValueId| function[*read].expr.address().is_some_and(|at| of.may_alias(at, address));
            of.reads.iter().any(|read| values.contains(read) && is_there(read))
        };
        let matters = match *statement {
            Stmt::Let(value) => {
                let expr = function[value].expr;
                let writes = matches!(expr, Expr::Atomic(op, address, ..)
                    if op != AtomicOp::Load && (self.with_atomics || is_read(&self.values, address)));
                let is_needed = writes || self.values.contains(&value);
                self.values.extend(is_needed.then(|| expr.operands()).into_iter().flatten());
                return is_needed && !expr.is_pure() && expr != Expr::Phi;
            }
            Stmt::Assign(ref moves) => {
                let needed: Vec<_> = moves.iter().filter(|(phi, _)| self.values.contains(phi)).collect();
                self.values.extend(needed.iter().map(|&&(_, value)| value));
                return !needed.is_empty();
            }
            Stmt::Store(address, ..) => is_read(&self.values, address),
            Stmt::Exit { label, .. } => !of.inner.contains(&label) || self.labels.contains(&label),
            _ => statement.blocks().into_iter().fold(false, |any, inner| self.block(inner) | any),
        };
        if matters {
            self.values.extend(statement.uses());
            if let Stmt::Region(region) = statement {
                self.labels.insert(region.label);
            }
        }
        matters
    }
}
