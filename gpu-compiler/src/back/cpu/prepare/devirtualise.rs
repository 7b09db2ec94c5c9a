//! Turns an access to an allocation that is chosen at run time into one for each that it can be.

use super::{
    rewrite::{Editor, Pass},
    term::Term,
};
use crate::{
    ir::{Address, AllocationId, Expr, ValueId},
    scalar::{AtomicOp, Op, Type},
};

pub struct Devirtualise;

fn is_known(editor: &Editor, address: Address) -> bool {
    matches!(editor.expr(address.allocation), Expr::Allocation(_))
}

/// An allocation's identity, and whether `chosen` is that one.
fn candidate(editor: &Editor, chosen: ValueId, allocation: AllocationId) -> (ValueId, Term<'_>) {
    let identity = editor.add(Expr::Allocation(allocation), Type::U32);
    (identity.id, editor.term(chosen).is(Op::Eq, identity))
}

impl Pass for Devirtualise {
    fn value<'a>(&self, editor: &'a Editor, expr: Expr, ty: Type) -> Option<Term<'a>> {
        if let Expr::IsLocal(chosen) = expr {
            let locals: Vec<_> = editor.read(|function| {
                let known =
                    if let Expr::Allocation(known) = function[chosen].expr { Some(known) } else { None };
                let all = function.points_to.get(&chosen).into_iter().flatten().copied().chain(known);
                all.filter(|&allocation| function[allocation].has_variable_layout).collect()
            });
            let tests = locals.into_iter().map(|local| candidate(editor, chosen, local).1);
            return Some(tests.reduce(|a, b| a | b).unwrap_or_else(|| editor.constant(ty, 0)));
        }
        let address = expr.address().filter(|&address| !is_known(editor, address))?;
        let writes = matches!(expr, Expr::Atomic(op, ..) if op != AtomicOp::Load);
        let targets = editor.read(|function| function.targets(address, ty, writes));
        Some(targets.into_iter().fold(editor.constant(ty, 0), |otherwise, target| {
            let (allocation, is_it) = candidate(editor, address.allocation, target);
            let address = Address { allocation, ..address };
            let access = if let Expr::Atomic(op, _, a, b) = expr {
                Expr::Atomic(op, address, a, b)
            } else {
                Expr::Load(address)
            };
            editor.choose(is_it, || editor.add(access, ty), otherwise)
        }))
    }

    fn store(&self, editor: &Editor, address: Address, value: ValueId) {
        if is_known(editor, address) {
            return editor.store(address, value);
        }
        for target in editor.read(|function| function.targets(address, function[value].ty, true)) {
            let (allocation, is_it) = candidate(editor, address.allocation, target);
            editor.when(is_it, || editor.store(Address { allocation, ..address }, value));
        }
    }
}
