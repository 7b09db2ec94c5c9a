//! Removes the counted loops that nothing depends on, such as those of a copy that is not needed.

use std::collections::HashSet;

use super::dead_code;
use crate::{
    analysis::dependence::sources,
    ir::{self, Expr, Function, Label, Region, Stmt},
};

/// Keeps the numbers of the values that are left.
pub fn run(function: &mut Function) {
    let mut idle = HashSet::new();
    ir::visit(&function.body, &mut |statement| match statement {
        Stmt::Region(region) if only_counts(function, region) => _ = idle.insert(region.label),
        _ => {}
    });
    if idle.is_empty() {
        return;
    }
    // A loop whose result is used has to stay, and then so has whatever its test depends on.
    while keep_used(function, &mut idle) {}
    ir::visit_blocks(&mut function.body, &mut |block| {
        block.retain(|statement| !matches!(statement, Stmt::Region(region) if idle.contains(&region.label)));
    });
    dead_code::run(function);
}

/// Whether a loop ends for certain, and has no effect but on its variables.
fn only_counts(function: &Function, region: &Region) -> bool {
    let is_harmless = |statement: &Stmt| match *statement {
        Stmt::Let(value) => !matches!(function[value].expr, Expr::Atomic(..) | Expr::Warp(..)),
        Stmt::Region(ref inner) => only_counts(function, inner),
        Stmt::Exit { label, .. } => label == region.label,
        _ => matches!(statement, Stmt::Assign(_)),
    };
    function.counter(region).is_some() && region.body.iter().all(is_harmless)
}

/// Takes the loops that set a live variable out of `idle`, and returns whether there were any.
fn keep_used(function: &Function, idle: &mut HashSet<Label>) -> bool {
    let (mut needed, count) = (Vec::new(), idle.len());
    ir::visit(&function.body, &mut |statement| match statement {
        Stmt::Exit { label, .. } if idle.contains(label) => {}
        _ => needed.extend(dead_code::needs(function, statement)),
    });
    let live = sources(function, needed);
    let sets_live = |statement: &Stmt| matches!(statement, Stmt::Assign(moves) if moves.iter().any(|(phi, _)| live.contains(phi)));
    let mut keep_in = |block: &[Stmt]| {
        for (index, statement) in block.iter().enumerate() {
            // A variable that the loop never changes is still set by its start.
            if let Stmt::Region(region) = statement
                && idle.contains(&region.label)
                && (ir::contains(&region.body, &sets_live)
                    || function.loop_start(&block[..index]).is_some_and(|start| sets_live(&block[start])))
            {
                idle.remove(&region.label);
            }
        }
    };
    keep_in(&function.body);
    ir::visit(&function.body, &mut |statement| statement.blocks().into_iter().for_each(&mut keep_in));
    idle.len() < count
}
