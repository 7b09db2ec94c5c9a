//! Turns regions and exits back into `if` and `else`, where they came from those.

use crate::{
    ir::{self, Expr, Function, Label, Stmt, ValueId},
    scalar::{Op, Type},
};

/// How deep the arms of one `match` may nest as `else` branches. C compilers limit nesting.
const MAX_CHAIN: usize = 8;

/// Leaves loops, and the regions that still have an exit, as they are.
pub fn run(function: &mut Function) {
    let mut body = std::mem::take(&mut function.body);
    ir::visit_blocks(&mut body, &mut |block| {
        for statement in std::mem::take(block) {
            match statement {
                Stmt::Region(mut region) if !region.repeats => {
                    let label = region.label;
                    region.body = without_exits(function, region.body, label, MAX_CHAIN);
                    if ir::contains(
                        &region.body,
                        &|inner| matches!(inner, Stmt::Exit { label: target, .. } if *target == label),
                    ) {
                        block.push(Stmt::Region(region));
                    } else {
                        block.extend(region.body);
                    }
                }
                _ => block.push(statement),
            }
        }
    });
    function.body = body;
}

fn ends_in_exit(block: &[Stmt], label: Label) -> bool {
    matches!(block.last(), Some(Stmt::Exit { label: target, unless: None }) if *target == label)
}

/// Rewrites a block that runs to the end of the region `label`.
fn without_exits(function: &mut Function, mut block: Vec<Stmt>, label: Label, depth: usize) -> Vec<Stmt> {
    if ends_in_exit(&block, label) {
        block.pop();
    }
    let branch = block.iter().position(|statement| match statement {
        Stmt::Exit { label: target, unless } => *target == label && unless.is_some(),
        Stmt::If { then, otherwise, .. } => otherwise.is_empty() && ends_in_exit(then, label),
        _ => false,
    });
    let Some(index) = branch.filter(|_| depth > 0) else {
        return block;
    };
    let rest = without_exits(function, block.split_off(index + 1), label, depth - 1);
    match block.pop() {
        Some(Stmt::If { test, then, .. }) => {
            block.push(Stmt::If {
                test,
                then: without_exits(function, then, label, depth - 1),
                otherwise: rest,
            });
        }
        Some(Stmt::Exit { unless: Some(test), .. }) => conditional(function, test, rest, &mut block),
        _ => unreachable!("found above"),
    }
    block
}

/// Appends `if test { then }`, as one test where `then` is only another test.
fn conditional(function: &mut Function, test: ValueId, mut then: Vec<Stmt>, block: &mut Vec<Stmt>) {
    let is_free = |statement: &Stmt| match statement {
        &Stmt::Let(value) => match function[value].expr {
            Expr::Read(_) => false,
            // The first test may be what keeps these from overflowing, which `narrowing` goes by.
            Expr::Binary(Op::Add | Op::Sub | Op::Mul | Op::Shl, ..) => function[value].ty.is_float(),
            Expr::Binary(Op::Div | Op::Rem, ..) => false,
            Expr::Unary(op, _) | Expr::Binary(op, ..) => !op.is_transcendental(),
            expr => expr.is_pure(),
        },
        // The second test's exit repeats the assignments of the first's.
        Stmt::Assign(moves) => matches!(block.last(), Some(Stmt::Assign(same)) if same == moves),
        _ => false,
    };
    let only_tests = then.split_last().is_some_and(|(_, before)| before.iter().all(is_free));
    let site = function[test].site;
    let combined = match then.last_mut() {
        None => return,
        Some(Stmt::If { test: inner, otherwise, .. }) if only_tests && otherwise.is_empty() => {
            *inner = function.add(Expr::Binary(Op::BitAnd, test, *inner), Type::Bool, site);
            *inner
        }
        Some(Stmt::Check { test: never, .. }) if only_tests && function.constant(*never) == Some(0) => {
            *never = function.add(Expr::Unary(Op::Not, test), Type::Bool, site);
            *never
        }
        _ => {
            return block.push(Stmt::If { test, then, otherwise: Vec::new() });
        }
    };
    then.insert(then.len() - 1, Stmt::Let(combined));
    then.retain(|statement| !matches!(statement, Stmt::Assign(_)));
    block.extend(then);
}
