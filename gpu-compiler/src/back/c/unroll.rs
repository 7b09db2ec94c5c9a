//! Picks the loops to unroll. PoCL unrolls none unless it is told to, and runs threads in vectors only where no loop is left.
//! NVRTC keeps a loop whose body is large, and would then keep an array of tiles in memory.

use super::Printer;
use crate::{
    analysis::{dependence::sources, proof::Claim},
    ir::{self, AllocationKind, Expr, Region, Stmt},
    scalar::Op,
};

const MAX_PASSES: u64 = 16;
/// In all passes together.
const MAX_STATEMENTS: u64 = 500;
const MAX_STATEMENTS_WITH_TILES: u64 = 1 << 15;

impl Printer<'_> {
    pub(super) fn unrolls(&self, region: &Region) -> bool {
        let size = || self.passes(region)?.checked_mul(self.unrolled_size(&region.body)?);
        let helps_vectoriser =
            || self.variant.proof.has(Claim::OnCpu) && size().is_some_and(|size| size <= MAX_STATEMENTS);
        region.repeats && (helps_vectoriser() || self.frees_tiles(region))
    }

    /// Whether a short loop counts through one of the thread's arrays, in a kernel with matrix instructions.
    fn frees_tiles(&self, region: &Region) -> bool {
        let (function, is_matrix) = (self.function, |statement: &Stmt| matches!(statement, Stmt::Matrix(..)));
        let (true, Some(Stmt::Assign(next))) = (self.facts.uses_tiles, region.body.last()) else {
            return false;
        };
        let mut offsets = Vec::new();
        ir::visit(&region.body, &mut |statement| {
            let is_local = |address: &ir::Address| matches!(function[address.allocation].expr, Expr::Allocation(id) if function[id].kind == AllocationKind::Local);
            offsets.extend(function.accessed(statement).filter(is_local).map(|address| address.offset));
        });
        let indices = sources(function, offsets);
        next.iter().any(|(variable, _)| indices.contains(variable))
            && self.passes(region).is_some_and(|passes| {
                passes * self.most_statements(&region.body) <= MAX_STATEMENTS_WITH_TILES
            })
            && ir::contains(&function.body, &is_matrix)
    }

    /// With all short loops unrolled. It stops counting just past the limit.
    fn most_statements(&self, block: &[Stmt]) -> u64 {
        let size = |statement: &Stmt| {
            let passes =
                if let Stmt::Region(region) = statement { self.passes(region).unwrap_or(1) } else { 1 };
            1 + passes * statement.blocks().map(|inner| self.most_statements(inner)).iter().sum::<u64>()
        };
        block.iter().map(size).sum::<u64>().min(MAX_STATEMENTS_WITH_TILES + 1)
    }

    /// How often a region runs at most, if that is seldom: a loop must count by one between two constants.
    fn passes(&self, region: &Region) -> Option<u64> {
        let function = self.function;
        if !region.repeats {
            return Some(1);
        }
        region.body.iter().find_map(|statement| {
            let &Stmt::Exit { unless: Some(test), .. } = statement else { return None };
            let Expr::Compare(Op::Lt, counter, end) = function[test].expr else { return None };
            let &[start, next] = &self.assignments.get(&counter)?[..] else { return None };
            let (Expr::Exact(Op::Add, old, step) | Expr::Binary(Op::Add, old, step)) = function[next].expr
            else {
                return None;
            };
            let passes = function.constant(end)?.wrapping_sub(function.constant(start)?);
            (old == counter && function.constant(step)? == 1 && passes <= MAX_PASSES).then_some(passes)
        })
    }

    /// `None` if a loop or a barrier would be left.
    fn unrolled_size(&self, block: &[Stmt]) -> Option<u64> {
        block.iter().try_fold(0, |size: u64, statement| {
            let passes = if let Stmt::Region(region) = statement { self.passes(region)? } else { 1 };
            let [first, second] = statement.blocks().map(|inner| self.unrolled_size(inner));
            let size = size + 1 + passes * (first? + second?);
            (!statement.is_barrier() && size <= MAX_STATEMENTS).then_some(size)
        })
    }
}
