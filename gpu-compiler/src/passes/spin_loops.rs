//! Finds spin loops, which may wait for another thread, and makes them end if any thread has faulted.
//!
//! Such a loop stores nothing but by atomics, and an atomic's result decides whether it goes on.

use crate::{
    analysis::dependence::sources,
    fault::Message,
    ir::{self, Expr, Function, Note, Stmt},
    scalar::Type,
};

/// Returns whether there was one.
pub fn run(function: &mut Function) -> bool {
    let mut waiting = Vec::new();
    ir::visit(&function.body, &mut |statement| {
        let Stmt::Region(region @ ir::Region { repeats: true, .. }) = statement else {
            return;
        };
        let (mut atomics, mut tests, mut works) = (Vec::new(), Vec::new(), false);
        ir::visit(&region.body, &mut |inner| match inner {
            &Stmt::Let(value) if matches!(function[value].expr, Expr::Atomic(..)) => atomics.push(value),
            Stmt::Exit { .. } | Stmt::If { .. } => tests.extend(inner.uses()),
            Stmt::Store(..) | Stmt::Barrier(_) => works = true,
            _ => {}
        });
        if !works
            && !atomics.is_empty()
            && !sources(function, tests).is_disjoint(&atomics.iter().copied().collect())
        {
            waiting.push((region.label, function[atomics[0]].site));
        }
    });
    let mut body = std::mem::take(&mut function.body);
    ir::visit_blocks(&mut body, &mut |block| {
        for statement in block {
            if let Stmt::Region(region) = statement
                && let Some(&(_, site)) = waiting.iter().find(|(label, _)| *label == region.label)
            {
                // The first fault is the one reported, so this note never is.
                function.notes.push(Note { message: Message::ABANDONED, site, words: 0 });
                let (test, note) = (function.add(Expr::Healthy, Type::Bool, site), function.notes.len() - 1);
                region.body.splice(0..0, [Stmt::Let(test), Stmt::Check { test, note, words: Vec::new() }]);
            }
        }
    });
    function.body = body;
    !waiting.is_empty()
}
