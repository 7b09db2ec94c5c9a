//! Makes one loop of two, where the outer starts by letting the inner go on from where it stopped.
//!
//! That is what `filter` and its like become. Each thread's search stops at another element, so in vectors the
//! iterator would differ between lanes, and every load would be a gather. In one loop, all lanes go in step.

use std::mem::take;

use super::dead_code;
use crate::ir::{self, Expr, Function, Label, Region, Stmt, ValueId};

type Moves = Vec<(ValueId, ValueId)>;

/// Keeps the numbers of the values that are left.
pub fn run(function: &mut Function) {
    let (mut uses, mut next_label) = (vec![0; function.values.len()], function.unused_label());
    ir::visit(&function.body, &mut |statement| {
        function.operands(statement).into_iter().for_each(|value| uses[value.0 as usize] += 1);
    });
    let (mut body, first_label) = (take(&mut function.body), next_label);
    ir::visit_blocks(&mut body, &mut |block| {
        for mut statement in take(block) {
            if let Stmt::Region(outer @ Region { repeats: true, .. }) = &mut statement
                && let Some(first) = resumed(function, outer, &uses)
            {
                flatten(function, outer, &first, next_label, block);
                next_label.0 += 1;
            }
            block.push(statement);
        }
    });
    function.body = body;
    if next_label != first_label {
        dead_code::run(function);
    }
}

/// The block and the position of the loop that a thread comes to first, if it does nothing before that.
fn leading_loop<'a>(function: &Function, block: &'a mut Vec<Stmt>) -> Option<(&'a mut Vec<Stmt>, usize)> {
    let is_idle = |statement: &Stmt| match *statement {
        Stmt::Let(value) => function[value].expr.is_pure() || function[value].expr == Expr::Phi,
        _ => matches!(statement, Stmt::Assign(_)),
    };
    let index = block.iter().position(|statement| !is_idle(statement))?;
    if block[index].is_loop() {
        return Some((block, index));
    }
    let Stmt::Region(region) = &mut block[index] else { return None };
    leading_loop(function, &mut region.body)
}

/// What starts the inner loop's variables, if those are variables of the outer loop that have no other use.
fn resumed(function: &Function, outer: &mut Region, uses: &[usize]) -> Option<Moves> {
    let Stmt::Assign(next) = outer.body.last()?.clone() else { return None };
    let (block, index) = leading_loop(function, &mut outer.body)?;
    let (Stmt::Assign(first), Stmt::Assign(_)) =
        (block[function.loop_start(&block[..index])?].clone(), block[index].blocks()[0].last()?)
    else {
        return None;
    };
    let is_handed_over = |&(_, from): &(ValueId, ValueId)| {
        next.iter().any(|&(phi, _)| phi == from) && uses.get(from.0 as usize) == Some(&1)
    };
    // Threads meet at these in the same pass, which they would no longer be in.
    let meets = |statement: &Stmt| match *statement {
        Stmt::Let(value) => matches!(function[value].expr, Expr::Warp(..) | Expr::Atomic(..)),
        _ => statement.is_barrier(),
    };
    (first.iter().all(is_handed_over) && !ir::contains(&outer.body, &meets)).then_some(first)
}

/// Both loops' passes end at the end of a new region, `pass`. `before` has what precedes the outer loop in its block.
fn flatten(function: &mut Function, outer: &mut Region, first: &Moves, pass: Label, before: &mut Vec<Stmt>) {
    // The inner loop's variables take the place of those that started them.
    let rename = |moves: &mut Moves| {
        for (phi, _) in moves {
            *phi = first.iter().find(|&&(_, from)| from == *phi).map_or(*phi, |&(inner, _)| inner);
        }
    };
    let Some(Stmt::Assign(mut outer_next)) = outer.body.pop() else { unreachable!("`resumed` has seen it") };
    rename(&mut outer_next);
    let (block, index) = leading_loop(function, &mut outer.body).expect("`resumed` has found it");
    let Stmt::Region(mut inner) = block.remove(index) else { unreachable!("it is a loop") };
    let Some(Stmt::Assign(inner_next)) = inner.body.pop() else { unreachable!("`resumed` has seen it") };

    let mut variables: Vec<_> = outer_next.iter().chain(&inner_next).map(|&(phi, _)| phi).collect();
    variables.sort_unstable();
    variables.dedup();
    let result = |&phi: &ValueId| (phi, function.add(Expr::Phi, function[phi].ty, function[phi].site));
    let results: Moves = variables.iter().map(result).collect();
    let end_pass = |next: &Moves| {
        let value = |phi| next.iter().find(|&&(set, _)| set == phi).map_or(phi, |&(_, value)| value);
        Stmt::Assign(results.iter().map(|&(phi, result)| (result, value(phi))).collect())
    };

    inner.body.extend([end_pass(&inner_next), Stmt::Exit { label: pass, unless: None }]);
    let leaves = |statement: &Stmt| matches!(*statement, Stmt::Exit { label, .. } if label == inner.label);
    let once = match ir::contains(&inner.body, &leaves) {
        true => vec![Stmt::Region(Region { repeats: false, ..inner })],
        false => inner.body,
    };
    block.splice(index..index, once);
    block.remove(function.loop_start(&block[..index]).expect("`resumed` has seen it"));
    let is_inner_variable =
        |statement: &mut Stmt| matches!(statement, Stmt::Let(phi) if variables.contains(phi));
    let declarations: Vec<_> = block.extract_if(.., is_inner_variable).collect();
    let mut start = function.loop_start(before).map(|start| before.remove(start));
    if let Some(Stmt::Assign(moves)) = &mut start {
        rename(moves);
    }
    before.extend(declarations.into_iter().chain(start));

    let mut body = take(&mut outer.body);
    body.push(end_pass(&outer_next));
    outer.body.extend(results.iter().map(|&(_, result)| Stmt::Let(result)));
    outer.body.push(Stmt::Region(Region { label: pass, repeats: false, body, ..*outer }));
    outer.body.push(Stmt::Assign(results));
}
