//! Removes the checks on a whole warp that are sure to pass: that its lanes agree on a value, and that all 32 are there.
//!
//! Each operation on a tile makes these, since a matrix instruction is undefined without them.

use super::dead_code;
use crate::{
    analysis::uniformity::{Level, Uniformity},
    ir::{self, Expr, Function, Shuffle, Stmt, ValueId, WarpOp},
    scalar::Op,
};

/// With `early_exit`, a thread that fails any check is lost to its warp, so the next count of the lanes has to stay.
pub fn run(function: &mut Function, has_full_warps: bool, early_exit: bool) {
    let is_one = |statement: &Stmt| {
        tests(statement, |test| agreed(function, test).is_some() || counts_lanes(function, test))
    };
    if !ir::contains(&function.body, &is_one) {
        return;
    }
    let (uniformity, mut body) =
        (Uniformity::of(function, has_full_warps), std::mem::take(&mut function.body));
    let is_uniform =
        |test| agreed(function, test).is_some_and(|value| uniformity.of_value(value) <= Level::Warp);
    ir::visit_blocks(&mut body, &mut |block| block.retain(|statement| !tests(statement, is_uniform)));
    remove_counts(function, &mut body, has_full_warps, early_exit);
    function.body = body;
    dead_code::run(function);
}

/// Whether a statement checks such a test.
fn tests(statement: &Stmt, is_such: impl Fn(ValueId) -> bool) -> bool {
    matches!(*statement, Stmt::Check { test, .. } if is_such(test))
}

/// The `value` of a test that is `shuffle(value, _) == value`.
fn agreed(function: &Function, test: ValueId) -> Option<ValueId> {
    let Expr::Compare(Op::Eq, theirs, own) = function[test].expr else { return None };
    let is_shuffled =
        matches!(function[theirs].expr, Expr::Warp(WarpOp::Shuffle(Shuffle::Lane), value, _) if value == own);
    (is_shuffled && function[own].ty.is_integer()).then_some(own)
}

/// Whether a test is `ballot(true) == u32::MAX`.
fn counts_lanes(function: &Function, test: ValueId) -> bool {
    matches!(function[test].expr, Expr::Compare(Op::Eq, lanes, all)
        if function.constant(all) == Some(u32::MAX.into())
            && matches!(function[lanes].expr, Expr::Warp(WarpOp::Ballot, vote, _) if function.constant(vote) == Some(1)))
}

/// `is_whole` says that the warp has all its threads where the block starts.
fn remove_counts(function: &Function, block: &mut Vec<Stmt>, mut is_whole: bool, early_exit: bool) {
    let can_lose_lane =
        |statement: &Stmt| early_exit && tests(statement, |test| !counts_lanes(function, test));
    block.retain_mut(|statement| {
        if tests(statement, |test| counts_lanes(function, test)) {
            return !std::mem::replace(&mut is_whole, true);
        }
        let stays_whole = is_whole && !ir::contains(std::slice::from_ref(statement), &can_lose_lane);
        let inside = if statement.is_loop() { stays_whole } else { is_whole };
        statement
            .blocks_mut()
            .into_iter()
            .for_each(|inner| remove_counts(function, inner, inside, early_exit));
        is_whole = stays_whole;
        true
    });
}
