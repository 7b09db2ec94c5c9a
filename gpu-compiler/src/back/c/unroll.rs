//! Picks the loops to unroll for a CPU's OpenCL driver. PoCL unrolls none unless it is told to, and runs
//! threads in vectors only where no loop is left.

use super::Printer;
use crate::{
    analysis::proof::Claim,
    ir::{Expr, Region, Stmt},
    scalar::Op,
};

const MAX_PASSES: u64 = 16;
/// In all passes together.
const MAX_STATEMENTS: u64 = 500;

impl Printer<'_> {
    pub(super) fn unrolls(&self, region: &Region) -> bool {
        let size = || self.passes(region)?.checked_mul(self.unrolled_size(&region.body)?);
        self.variant.proof.has(Claim::OnCpu)
            && region.repeats
            && size().is_some_and(|size| size <= MAX_STATEMENTS)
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
