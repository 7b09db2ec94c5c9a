//! Writes out a short loop whose last pass is known, so that the arrays that it indexes can dissolve.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Evaluator;
use crate::ir::{self, Label, Region, Stmt};

const MAX_PASSES: usize = 32;
/// The most statements of a loop that is written out, and of one that goes through an array that is not in memory.
const MAX_STATEMENTS: usize = 400;
const MAX_ARRAY_STATEMENTS: usize = 1000;

impl<'a> Evaluator<'a> {
    /// Returns whether control gets past the loop, or `None` with nothing changed.
    pub(super) fn unrolled(&mut self, region: &'a Region, rest: &'a [Stmt]) -> Option<bool> {
        if !self.is_for_cpu || self.rolled.contains(&region.label) {
            return None;
        }
        self.open(region, rest);
        let (edges, outer) = (self.edge_counts(), self.touched.take());
        let mut touched = FxHashSet::default();
        let ends = self.passes(region, &mut touched);
        self.touched = outer.map(|outer| outer.into_iter().chain(touched).collect());
        if ends {
            return Some(self.end_once(region, false));
        }
        self.close();
        self.forget_edges(edges);
        self.rolled.insert(region.label);
        None
    }

    /// Evaluates one pass after another while that is worth it, and returns whether the loop has ended.
    fn passes(&mut self, region: &'a Region, touched: &mut FxHashSet<super::Cell>) -> bool {
        let (edges, first) = (self.edge_counts(), self.out.len());
        for pass in 0..=MAX_PASSES {
            self.touched = Some(Vec::new());
            let goes_on = self.block(&region.body);
            let (known, cells) = (touched.len(), self.touched.take().unwrap_or_default());
            touched.extend(cells.into_iter().filter(|cell| cell.0 < region.first_allocation));
            if !goes_on {
                return true;
            }
            // Where threads may leave early, only an array that stays out of memory makes up for the copies.
            let limit = match touched.len() > known {
                true if pass > 0 => MAX_ARRAY_STATEMENTS,
                _ if pass > 0 && self.edge_counts() != edges => 0,
                _ => MAX_STATEMENTS,
            };
            let mut statements = 0;
            ir::visit(&self.out[first..], &mut |_| statements += 1);
            if statements > limit {
                break;
            }
        }
        false
    }
}

/// Gives each copy of a region a label of its own.
pub(super) fn relabel(block: &mut [Stmt], latest: &mut FxHashMap<Label, Label>, count: &mut u32) {
    for statement in block {
        match statement {
            Stmt::Exit { label, .. } => *label = latest[label],
            Stmt::Region(region) => {
                latest.insert(std::mem::replace(&mut region.label, Label(*count)), Label(*count));
                *count += 1;
                relabel(&mut region.body, latest, count);
            }
            _ => {}
        }
    }
}
