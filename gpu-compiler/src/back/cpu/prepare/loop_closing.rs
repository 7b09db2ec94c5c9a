//! Gives each variable of a loop a second one for the code after the loop, as in loop-closed SSA.
//!
//! Threads may leave at different times. So a counter can be uniform inside a loop, and yet vary after it.

use super::rewrite::{Editor, Pass};
use crate::ir::{self, Expr, Region, Stmt};

pub struct LoopClosing;

impl Pass for LoopClosing {
    fn region(&self, editor: &Editor, mut region: Region) {
        if !region.repeats {
            return editor.push(Stmt::Region(region));
        }
        let first = editor.take_assignment();
        let mut next = match region.body.pop_if(|last| matches!(last, Stmt::Assign(_))) {
            Some(Stmt::Assign(moves)) => moves,
            _ => Vec::new(),
        };
        let unchanged: Vec<_> =
            first.iter().filter(|(phi, _)| next.iter().all(|(set, _)| set != phi)).collect();
        next.extend(unchanged.into_iter().map(|&(phi, _)| (phi, phi)));
        let closing: Vec<_> =
            next.iter().map(|&(phi, _)| (editor.add(Expr::Phi, editor.term(phi).ty).id, phi)).collect();
        ir::visit_blocks(&mut region.body, &mut |block| {
            for statement in std::mem::take(block) {
                if matches!(statement, Stmt::Exit { label, .. } if label == region.label) {
                    match block.last_mut() {
                        Some(Stmt::Assign(moves)) => moves.extend(&closing),
                        _ => block.push(Stmt::Assign(closing.clone())),
                    }
                }
                block.push(statement);
            }
        });
        region.body.push(Stmt::Assign(next));
        editor.push(Stmt::Assign(first));
        editor.push(Stmt::Region(region));
        closing.into_iter().for_each(|(after, inside)| editor.replace(inside, after, true));
    }
}
