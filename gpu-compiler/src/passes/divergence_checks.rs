//! Checks that all threads come to a barrier or a warp operation, wherever uniformity analysis cannot show it.
//!
//! A GPU has no way to ask who else is coming. [`predication`](super::predication) gives it one.

use std::mem::take;

use crate::{
    analysis::uniformity::{Level, Uniformity},
    fault::Message,
    ir::{self, Expr, Function, Label, Stmt, WarpOp},
    scalar::Type,
    signature::Site,
};

/// Adds the checks that are missing, and removes those that are needless. The first run must be without
/// `has_full_warps`, and a later one then adds none.
pub fn run(function: &mut Function, has_full_warps: bool) {
    if !function.has_warp_operations(&function.body) && !ir::contains(&function.body, &Stmt::is_barrier) {
        return;
    }
    let (uniformity, mut body) = (Uniformity::of(function, has_full_warps), take(&mut function.body));
    Checker { function, uniformity }.block(&mut body, Level::Always, &mut Vec::new());
    function.body = body;
}

struct Checker<'a> {
    function: &'a mut Function,
    uniformity: Uniformity,
}

impl Checker<'_> {
    /// `reach` has the threads that get here together. Each exit from the block is added to `exits`, with the threads
    /// that take it together.
    fn block(&mut self, block: &mut Vec<Stmt>, mut reach: Level, exits: &mut Vec<(Label, Level)>) {
        let mut statements = take(block).into_iter();
        while let Some(mut statement) = statements.next() {
            let (earlier, inside) = (exits.len(), reach.max(self.uniformity.of_uses(&statement)));
            match statement {
                Stmt::Barrier(site) if reach > Level::Block => {
                    block.extend(self.check(WarpOp::BlockConverged, Message::DIVERGENT_BARRIER, site));
                    reach = Level::Block;
                }
                Stmt::Let(value)
                    if let ir::Value { expr: Expr::Warp(op, ..), site, .. } = self.function[value] =>
                {
                    let level = if op == WarpOp::BlockConverged { Level::Block } else { Level::Warp };
                    match op {
                        WarpOp::BlockConverged | WarpOp::Converged if reach <= level => {
                            statements.next();
                            continue;
                        }
                        WarpOp::Shuffle(_) | WarpOp::Ballot | WarpOp::Barrier if reach > level => {
                            block.extend(self.check(WarpOp::Converged, Message::DIVERGENT_WARP, site));
                        }
                        _ => {}
                    }
                    reach = reach.min(level);
                }
                Stmt::Exit { label, .. } => exits.push((label, inside)),
                Stmt::Region(ref mut region) => {
                    let inside = reach.max(self.uniformity.of_passes(region));
                    self.block(&mut region.body, inside, exits);
                    exits.extract_if(earlier.., |(label, _)| *label == region.label).for_each(drop);
                }
                _ => statement.blocks_mut().into_iter().for_each(|inner| self.block(inner, inside, exits)),
            }
            reach = exits[earlier..].iter().map(|&(_, level)| level).fold(reach, Level::max);
            block.push(statement);
        }
    }

    fn check(&mut self, op: WarpOp, message: Message, site: Site) -> [Stmt; 2] {
        let nothing = self.function.add(Expr::Undefined, Type::U32, site);
        self.function.check(Expr::Warp(op, nothing, nothing), message, site)
    }
}
