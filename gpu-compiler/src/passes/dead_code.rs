//! Removes the values and assignments that no effect depends on.

use crate::{
    analysis::dependence::sources,
    ir::{self, Function, Stmt, ValueId},
};

/// Keeps the numbers of the values that are left.
pub fn run(function: &mut Function) {
    let mut needed = Vec::new();
    ir::visit(&function.body, &mut |statement| needed.extend(needs(function, statement)));
    let live = sources(function, needed);
    ir::visit_blocks(&mut function.body, &mut |block| {
        block.retain_mut(|statement| match statement {
            Stmt::Let(value) => live.contains(value),
            Stmt::Assign(moves) => {
                moves.retain(|(phi, _)| live.contains(phi));
                !moves.is_empty()
            }
            _ => true,
        });
    });
}

/// The values that a statement's effect depends on.
pub(super) fn needs(function: &Function, statement: &Stmt) -> Vec<ValueId> {
    match *statement {
        Stmt::Assign(_) => Vec::new(),
        Stmt::Let(value) if function[value].expr.has_effect() => vec![value],
        _ => statement.uses(),
    }
}
