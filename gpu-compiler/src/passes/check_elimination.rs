//! Removes the checks that a proof shows to pass, with all that only they needed.

use super::dead_code;
use crate::{
    analysis::proof::{Claim, Proof},
    ir::{self, Function, Stmt},
};

/// Also removes the branches that this leaves empty.
pub fn run(function: &mut Function, proof: &Proof) {
    let mut remove = |is_needless: &dyn Fn(&Stmt) -> bool| {
        ir::visit_blocks(&mut function.body, &mut |block| block.retain(|statement| !is_needless(statement)));
        dead_code::run(function);
    };
    remove(&|statement| matches!(*statement, Stmt::Check { note, .. } if proof.has(Claim::Passes(note))));
    remove(
        &|statement| matches!(statement, Stmt::If { then, otherwise, .. } if then.is_empty() && otherwise.is_empty()),
    );
}
