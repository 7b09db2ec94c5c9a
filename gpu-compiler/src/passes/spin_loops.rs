//! Makes [spin loops](crate::analysis::spin_loops) end if any thread has faulted, since that may be the one that they
//! wait for. One that goes round in circles also gives up in the end, as the device may never run that thread.
//!
//! Brent's method finds a circle of any length: the loop keeps a copy of its state from each pass whose number is a
//! power of two, and compares the state with that.

use crate::{
    analysis::spin_loops::SpinLoop,
    fault::Message,
    ir::{self, Expr, Function, Stmt, ValueId},
    scalar::{Op, Type, Word},
    signature::Site,
};

/// Seconds on a CPU, and minutes on a GPU. [`Message::ENDLESS_WAIT`] names it.
const MAX_PASSES: Word = 1 << 30;
/// For a loop with more state than the variables that are compared.
const MAX_UNCERTAIN_PASSES: Word = 1 << 34;

/// Adds a note for each check that it puts in one of the `loops`.
pub fn run(function: &mut Function, loops: &[SpinLoop]) {
    let mut body = std::mem::take(&mut function.body);
    ir::visit_blocks(&mut body, &mut |block| {
        for mut statement in std::mem::take(block) {
            if let Stmt::Region(region) = &mut statement
                && let Some(spin) = loops.iter().find(|spin| spin.label == region.label)
            {
                let site = function[spin.polls[0]].site;
                let mut guard =
                    Guard { function, site, before: block, body: &mut region.body, start: Vec::new() };
                guard.build(spin);
                guard.body.splice(0..0, guard.start);
            }
            block.push(statement);
        }
    });
    function.body = body;
}

/// The checks with which each pass of one loop starts.
struct Guard<'a> {
    function: &'a mut Function,
    site: Site,
    before: &'a mut Vec<Stmt>,
    body: &'a mut Vec<Stmt>,
    start: Vec<Stmt>,
}

impl Guard<'_> {
    fn build(&mut self, spin: &SpinLoop) {
        // The first fault is the one reported, so this one never is.
        self.start.extend(self.function.check(Expr::Healthy, Message::ABANDONED, self.site));

        let ty = if spin.only_waits() { Type::U32 } else { Type::U64 };
        let most = if spin.has_other_state { MAX_UNCERTAIN_PASSES } else { MAX_PASSES };
        let (passes, [one, most]) =
            (self.variable("passes", ty), [1, most].map(|word| self.constant(word, ty)));
        let mut goes_on = Expr::Compare(Op::Lt, passes, most);
        if !spin.state.is_empty() {
            let last = self.compute(Expr::Binary(Op::Sub, passes, one), ty);
            let (common, zero) =
                (self.compute(Expr::Binary(Op::BitAnd, passes, last), ty), self.constant(0, ty));
            let is_due = self.compute(Expr::Compare(Op::Eq, common, zero), Type::Bool);
            for &now in &spin.state {
                let ty = self.function[now].ty;
                let earlier = self.variable("earlier", ty);
                let kept = self.compute(Expr::Select(is_due, now, earlier), ty);
                assign(self.body, earlier, kept);
                let [so_far, differs] =
                    [goes_on, Expr::Compare(Op::Ne, now, earlier)].map(|test| self.compute(test, Type::Bool));
                goes_on = Expr::Binary(Op::BitOr, so_far, differs);
            }
        }
        self.start.extend(self.function.check(goes_on, Message::ENDLESS_WAIT, self.site));
        let next = self.compute(Expr::Binary(Op::Add, passes, one), ty);
        assign(self.body, passes, next);
    }

    fn constant(&mut self, word: Word, ty: Type) -> ValueId {
        self.function.add(Expr::Const(word), ty, self.site)
    }

    fn compute(&mut self, expr: Expr, ty: Type) -> ValueId {
        let value = self.function.add(expr, ty, self.site);
        self.start.push(Stmt::Let(value));
        value
    }

    /// Declares a variable of the loop, which starts at zero.
    fn variable(&mut self, name: &'static str, ty: Type) -> ValueId {
        let (zero, phi) = (self.constant(0, ty), self.function.add(Expr::Phi, ty, self.site));
        self.function.values[phi.0 as usize].name = name;
        let ends_with_moves = matches!(self.before.last(), Some(Stmt::Assign(_)));
        self.before.insert(self.before.len() - usize::from(ends_with_moves), Stmt::Let(phi));
        assign(self.before, phi, zero);
        phi
    }
}

/// Adds a move to those at the end of a block.
fn assign(block: &mut Vec<Stmt>, phi: ValueId, value: ValueId) {
    match block.last_mut() {
        Some(Stmt::Assign(moves)) => moves.push((phi, value)),
        _ => block.push(Stmt::Assign(vec![(phi, value)])),
    }
}
