//! Data dependence: the backward slice of some values.

use std::collections::HashSet;

use crate::ir::{Function, ValueId};

/// The values that those in `work` are computed from, themselves included.
pub fn sources(function: &Function, mut work: Vec<ValueId>) -> HashSet<ValueId> {
    let mut inputs = function.assignments();
    let mut seen = HashSet::new();
    while let Some(value) = work.pop() {
        if seen.insert(value) {
            work.extend(function[value].expr.operands());
            work.extend(inputs.remove(&value).unwrap_or_default());
        }
    }
    seen
}
