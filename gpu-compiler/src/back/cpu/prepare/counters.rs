//! Merges the variables of a loop that start alike and step alike, as those of `zip` and `enumerate` do.

use rustc_hash::FxHashMap;

use crate::ir::{self, Expr, Function, Stmt, ValueId};

/// Keeps the numbers of the values, and leaves dead code behind.
pub fn merge(function: &mut Function) {
    let mut merged = FxHashMap::default();
    let mut find = |block: &[Stmt]| {
        for (index, statement) in block.iter().enumerate().filter(|(_, statement)| statement.is_loop()) {
            let first = function.loop_start(&block[..index]).map(|start| &block[start]);
            let (Some(Stmt::Assign(first)), Some(Stmt::Assign(next))) = (first, statement.blocks()[0].last())
            else {
                continue;
            };
            let progression = |&(phi, next): &(ValueId, ValueId)| {
                let Expr::Binary(op, from, step) = function[next].expr else { return None };
                let &(_, start) = first.iter().find(|&&(set, _)| set == phi && from == phi)?;
                Some((phi, (function[phi].ty, start, op, step)))
            };
            // A value has to come after its operands, so the oldest variable stands for the others.
            let mut progressions: Vec<_> = next.iter().filter_map(progression).collect();
            progressions.sort_by_key(|&(phi, _)| phi);
            let mut oldest = FxHashMap::default();
            merged.extend(
                progressions.into_iter().map(|(phi, kind)| (phi, *oldest.entry(kind).or_insert(phi))),
            );
        }
    };
    find(&function.body);
    ir::visit(&function.body, &mut |statement| find(statement.blocks()[0]));
    function.replace_uses(|value| merged.get(&value).copied().unwrap_or(value));
}
