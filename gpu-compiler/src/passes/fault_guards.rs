//! Keeps a thread that has faulted in step with its block's barriers.
//!
//! Without barriers, such a thread just ends. With them it may not: the others would wait for it. So it
//! skips everything except the *skeleton*, which is the barriers and what decides on the way to them.
//! Mostly those decisions are [always](Level::Always) the same in all threads. Before any other, the block votes, and
//! ends as a whole if one of its threads has faulted.

use std::collections::{HashMap, HashSet};

use crate::analysis::dependence::sources;
use crate::analysis::uniformity::{Level, Uniformity};
use crate::ir::{self, Expr, Function, Label, Stmt, ValueId};

/// Changes nothing unless the function has both checks and barriers.
pub fn run(function: &mut Function) {
    let can_fault = ir::contains(&function.body, &|statement| matches!(statement, Stmt::Check { .. }));
    if !can_fault || !has_barrier(&function.body) {
        return;
    }
    let mut analysis =
        Analysis { function, uniformity: Uniformity::of(function, false), needed: HashSet::new() };
    // What the skeleton decides by can draw more of the function into it.
    let body = loop {
        let mut decisions = Vec::new();
        let body = analysis.split(&function.body, true, &HashMap::new(), &mut decisions);
        let needed = sources(function, decisions);
        if needed.len() == analysis.needed.len() {
            break body;
        }
        analysis.needed = needed;
    };
    function.body = body;
}

fn has_barrier(block: &[Stmt]) -> bool {
    ir::contains(block, &Stmt::is_barrier)
}

struct Analysis<'a> {
    function: &'a Function,
    uniformity: Uniformity,
    /// The uniform values that the skeleton decides by.
    needed: HashSet<ValueId>,
}

/// For each enclosing region, whether leaving it from here skips a barrier.
type Skips = HashMap<Label, bool>;

impl Analysis<'_> {
    /// Whether all threads must go through the statement, for a barrier in it or one that it can skip.
    fn steers(statement: &Stmt, skips: &Skips) -> bool {
        ir::contains(std::slice::from_ref(statement), &|inner| match inner {
            Stmt::Exit { label, .. } => skips.get(label) == Some(&true),
            _ => inner.is_barrier(),
        })
    }

    /// Whether the statement has a part in what the skeleton decides by.
    fn informs(&self, statement: &Stmt, skips: &Skips) -> bool {
        ir::contains(std::slice::from_ref(statement), &|inner| match inner {
            Stmt::Assign(moves) => moves.iter().any(|(phi, _)| self.needed.contains(phi)),
            Stmt::Exit { label, .. } => {
                skips.contains_key(label) && self.uniformity.of_exits(*label) == Level::Always
            }
            _ => false,
        })
    }

    /// Wraps what is not skeleton in guards, and adds the uniform tests of the rest to `decisions`.
    fn split(
        &self,
        block: &[Stmt],
        mut together: bool,
        outer: &Skips,
        decisions: &mut Vec<ValueId>,
    ) -> Vec<Stmt> {
        let mut out = Vec::new();
        let guard = |out: &mut Vec<Stmt>, statement: Stmt| match out.last_mut() {
            Some(Stmt::Guarded(run)) => run.push(statement),
            _ => out.push(Stmt::Guarded(vec![statement])),
        };
        let last_barrier = block.iter().rposition(|statement| has_barrier(std::slice::from_ref(statement)));
        for (index, statement) in block.iter().enumerate() {
            let ahead = last_barrier.is_some_and(|last| index < last);
            let skips: Skips = outer.iter().map(|(&label, &skips)| (label, skips || ahead)).collect();
            let uniform = together && self.uniformity.of_uses(statement) == Level::Always;
            match statement {
                &Stmt::Let(value)
                    if self.needed.contains(&value) || self.function[value].expr == Expr::Phi =>
                {
                    out.push(statement.clone())
                }
                Stmt::Assign(moves) => {
                    // The uniform ones come second, as they read none of the others.
                    let (kept, rest): (Vec<_>, Vec<_>) =
                        moves.iter().partition(|(phi, _)| self.needed.contains(phi));
                    (!rest.is_empty()).then(|| guard(&mut out, Stmt::Assign(rest)));
                    out.extend((!kept.is_empty()).then_some(Stmt::Assign(kept)));
                }
                Stmt::Lockstep { .. } => out.push(statement.clone()),
                // It may be what makes a uniform division safe, or a uniform loop end.
                Stmt::Check { .. } if uniform => {
                    decisions.extend(statement.uses());
                    out.push(statement.clone());
                }
                _ if Self::steers(statement, &skips) || (uniform && self.informs(statement, &skips)) => {
                    if self.uniformity.of_uses(statement) == Level::Always {
                        decisions.extend(statement.uses());
                    } else {
                        out.push(Stmt::Vote);
                    }
                    out.push(self.split_inside(statement, uniform, skips.clone(), decisions));
                }
                _ => guard(&mut out, statement.clone()),
            }
            let scatters = |inner: &Stmt| matches!(inner, Stmt::Exit { label, .. } if outer.contains_key(label) && self.uniformity.of_exits(*label) > Level::Always);
            together &= !ir::contains(std::slice::from_ref(statement), &scatters);
        }
        out
    }

    fn split_inside(
        &self,
        statement: &Stmt,
        mut together: bool,
        mut skips: Skips,
        decisions: &mut Vec<ValueId>,
    ) -> Stmt {
        let (mut statement, mut endless) = (statement.clone(), false);
        if let Stmt::Region(region) = &statement {
            let waits = region.repeats && has_barrier(&region.body);
            skips.values_mut().for_each(|skips| *skips |= waits);
            skips.insert(region.label, waits);
            together &= self.uniformity.of_passes(region) == Level::Always;
            endless = waits
                && !ir::contains(
                    &region.body,
                    &|inner| matches!(inner, Stmt::Exit { label, .. } if skips.contains_key(label)),
                );
        }
        for inner in statement.blocks_mut() {
            *inner = self.split(inner, together, &skips, decisions);
            // Only a fault can end such a loop.
            inner.extend(endless.then_some(Stmt::Vote));
        }
        statement
    }
}
