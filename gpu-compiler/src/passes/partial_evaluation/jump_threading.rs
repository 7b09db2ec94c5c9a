//! Jump threading: where a way to a region's end decides the tests that follow, it goes straight to where those lead.
//!
//! That is how most `Option`s and `Result`s are used. Once the way with `None` has gone elsewhere, the one with `Some` is
//! often all that is left, so the region dissolves and its payload needs no variable.

use super::{Cells, Evaluator};
use crate::{
    ir::{Label, Stmt, ValueId},
    scalar::Type,
};

/// How many of the trace's statements one way looks ahead.
const LOOKAHEAD: usize = 2000;

/// How far a way gets through a block without leaving any code.
enum Reach {
    Stuck,
    End,
    Exit(Label),
}

struct Lookahead {
    left: usize,
    has_passed_test: bool,
}

impl<'a> Evaluator<'a> {
    /// Emits an exit to somewhere past the end of `label`, if there is such a short cut.
    pub(super) fn thread(&mut self, label: Label, unless: Option<ValueId>) -> bool {
        let mut depth = self.depth(label);
        let is_only_way = unless.is_none() && self.exits[depth..].iter().all(|open| open.edges.is_empty());
        if !self.is_for_cpu || is_only_way {
            return false;
        }
        let start = self.state.log.len();
        if let Some(test) = unless {
            let fails = self.folder.not(test);
            self.learn(fails);
        }
        let (mut ahead, mut found) = (Lookahead { left: LOOKAHEAD, has_passed_test: false }, None);
        loop {
            depth = match self.look_ahead(self.exits[depth].rest, &mut ahead) {
                Reach::Exit(label) => self.depth(label),
                Reach::End if depth > 0 && !self.exits[depth - 1].repeats => depth - 1,
                _ => break,
            };
            // A jump that saves no test would only merge a short `if` with the region around it.
            if std::mem::take(&mut ahead.has_passed_test) {
                found = Some((self.exits[depth].label, self.state.log.len()));
            }
        }
        if let Some((label, log)) = found {
            self.state.undo(log);
            self.exit(label, unless);
        }
        self.state.undo(start);
        found.is_some()
    }

    fn look_ahead(&mut self, block: &'a [Stmt], ahead: &mut Lookahead) -> Reach {
        let emitted = self.out.len();
        for statement in block {
            let Some(left) = ahead.left.checked_sub(1) else { return Reach::Stuck };
            ahead.left = left;
            match *statement {
                Stmt::Region(ref region) if !region.repeats => match self.look_ahead(&region.body, ahead) {
                    Reach::Exit(label) if label == region.label => {}
                    Reach::End => {}
                    further => return further,
                },
                Stmt::Exit { label, unless: None } => return Reach::Exit(label),
                Stmt::Exit { label, unless: Some(test) } => {
                    let test = self.get(test);
                    let Some(stays) = self.decide(test) else { return Reach::Stuck };
                    ahead.has_passed_test = true;
                    if !stays {
                        return Reach::Exit(label);
                    }
                }
                Stmt::Region(_) => return Reach::Stuck,
                _ => {
                    self.statement(statement, &[]);
                    if self.out.drain(emitted..).len() > 0 {
                        return Reach::Stuck;
                    }
                }
            }
        }
        Reach::End
    }

    /// Gives the flags that a loop carries their values, where those are known at the end of a pass. An iterator's
    /// `is_done` then never changes, and the test at the start of the next pass goes.
    pub(super) fn settle_flags(&mut self, written: &mut Cells) {
        for (&cell, value) in written {
            if self.is_for_cpu
                && self.function()[*value].ty == Type::Bool
                && !self.function()[*value].expr.is_leaf()
                && let Some(truth) = self.decide(*value)
            {
                *value = self.folder.word(truth.into(), Type::Bool);
                self.state.set(cell, *value);
            }
        }
    }
}
