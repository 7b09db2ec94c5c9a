//! Makes [spin loops](crate::analysis::spin_loops) end if any thread has faulted, since that may be the one that they
//! wait for. One that only waits also gives up in the end, as the device may never run that thread.

use crate::{
    analysis::spin_loops::SpinLoop,
    fault::Message,
    ir::{self, Expr, Function, Stmt, ValueId},
    scalar::{Op, Type, Word},
};

/// Seconds on a CPU, and minutes on a GPU. [`Message::ENDLESS_WAIT`] names it.
const MAX_PASSES: Word = 1 << 30;

/// Adds a note for each check that it puts in one of the `loops`.
pub fn run(function: &mut Function, loops: &[SpinLoop]) {
    let mut body = std::mem::take(&mut function.body);
    ir::visit_blocks(&mut body, &mut |block| {
        for mut statement in std::mem::take(block) {
            if let Stmt::Region(region) = &mut statement
                && let Some(spin) = loops.iter().find(|spin| spin.label == region.label)
            {
                let site = function[spin.polls[0]].site;
                // The first fault is the one reported, so this one never is.
                let mut start = function.check(Expr::Healthy, Message::ABANDONED, site).to_vec();
                if spin.is_wait {
                    let [zero, one, most] =
                        [0, 1, MAX_PASSES].map(|word| function.add(Expr::Const(word), Type::U32, site));
                    let passes = function.add(Expr::Phi, Type::U32, site);
                    let next = function.add(Expr::Binary(Op::Add, passes, one), Type::U32, site);
                    function.values[passes.0 as usize].name = "passes";
                    block.insert(block.len() - usize::from(ends_with_moves(block)), Stmt::Let(passes));
                    assign(block, passes, zero);
                    start.extend(function.check(
                        Expr::Compare(Op::Lt, passes, most),
                        Message::ENDLESS_WAIT,
                        site,
                    ));
                    start.push(Stmt::Let(next));
                    assign(&mut region.body, passes, next);
                }
                region.body.splice(0..0, start);
            }
            block.push(statement);
        }
    });
    function.body = body;
}

fn ends_with_moves(block: &[Stmt]) -> bool {
    matches!(block.last(), Some(Stmt::Assign(_)))
}

/// Adds a move to those at the end of a block.
fn assign(block: &mut Vec<Stmt>, phi: ValueId, value: ValueId) {
    match block.last_mut() {
        Some(Stmt::Assign(moves)) => moves.push((phi, value)),
        _ => block.push(Stmt::Assign(vec![(phi, value)])),
    }
}
