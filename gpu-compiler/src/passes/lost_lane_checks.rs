//! Ends a warp that has lost a thread, before it can loop for ever on that thread's values.
//!
//! On CUDA a thread that faults in a kernel with warp operations just exits, as nothing waits for one that has.
//! The others then read unspecified values from its lane. That is harmless unless those decide when a loop ends,
//! so only then does the warp count its threads.

use std::collections::HashSet;

use crate::{
    analysis::dependence::sources,
    fault::Message,
    ir::{self, Expr, Function, Stmt, ValueId, WarpOp},
    scalar::Type,
};

/// Adds a note for each check that it makes.
pub fn run(function: &mut Function) {
    if !function.has_warp_operations(&function.body) {
        return;
    }
    let deciding = sources(function, loop_tests(&function.body, false));
    let through_memory = deciding.iter().any(|&value| matches!(function[value].expr, Expr::Load(_)));
    let mut body = std::mem::take(&mut function.body);
    ir::visit_blocks(&mut body, &mut |block| {
        // One count serves all the operations in a straight line, and comes after the last.
        let (mut after, mut last) = (HashSet::new(), None);
        for (index, statement) in block.iter().enumerate() {
            match *statement {
                Stmt::Let(value) if matches!(function[value].expr, Expr::Warp(..)) => {
                    last = (through_memory || deciding.contains(&value) || last.is_some()).then_some(index);
                }
                Stmt::Region(_) | Stmt::Exit { .. } => after.extend(last.take()),
                _ if leaves_or_loops(statement) => after.extend(last.take()),
                _ => {}
            }
        }
        after.extend(last);
        for (index, statement) in std::mem::take(block).into_iter().enumerate() {
            block.push(statement);
            if let (true, Some(&Stmt::Let(value))) = (after.contains(&index), block.last()) {
                block.extend(count(function, value));
            }
        }
    });
    function.body = body;
}

fn leaves_or_loops(statement: &Stmt) -> bool {
    let is_one = |inner: &Stmt| matches!(inner, Stmt::Exit { .. } | Stmt::Region(_));
    statement.blocks().iter().any(|inner| ir::contains(inner, &is_one))
}

/// The tests in loops that lead to an exit, or to a value that another may depend on.
fn loop_tests(block: &[Stmt], in_loop: bool) -> Vec<ValueId> {
    let mut tests = Vec::new();
    for statement in block {
        let decides = |inner: &Stmt| matches!(inner, Stmt::Exit { .. } | Stmt::Assign(_));
        if in_loop
            && matches!(statement, Stmt::Exit { .. } | Stmt::If { .. })
            && ir::contains(std::slice::from_ref(statement), &decides)
        {
            tests.extend(statement.uses());
        }
        let in_loop = in_loop || statement.is_loop();
        tests.extend(statement.blocks().into_iter().flat_map(|inner| loop_tests(inner, in_loop)));
    }
    tests
}

/// A thread that faults reports that before it exits, so this check's note never shows.
fn count(function: &mut Function, operation: ValueId) -> [Stmt; 2] {
    let site = function[operation].site;
    let nothing = function.add(Expr::Undefined, Type::U32, site);
    function.check(Expr::Warp(WarpOp::IsWhole, nothing, nothing), Message::DIVERGENT_WARP, site)
}
