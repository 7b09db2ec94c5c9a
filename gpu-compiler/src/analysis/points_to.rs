//! Points-to analysis: which allocations a reference can lead to, where that is decided at run time.

use std::collections::{BTreeSet, HashMap, HashSet};

use crate::ir::{self, AllocationId, Expr, Function, Stmt, ValueId};

/// `stored` has all that was put in memory and may be an allocation.
pub fn find(function: &Function, stored: &[ValueId]) -> HashMap<ValueId, Vec<AllocationId>> {
    let mut chosen = BTreeSet::new();
    ir::visit(&function.body, &mut |statement| match *statement {
        Stmt::Store(address, ..) => _ = chosen.insert(address.allocation),
        Stmt::Let(value) => match function[value].expr {
            Expr::IsLocal(allocation) => _ = chosen.insert(allocation),
            expr => chosen.extend(expr.address().map(|address| address.allocation)),
        },
        _ => {}
    });
    chosen.retain(|&allocation| !matches!(function[allocation].expr, Expr::Allocation(_)));
    let assigned = function.assignments();
    let candidates = |allocation: ValueId| {
        let (mut seen, mut work, mut allocations) = (HashSet::new(), vec![allocation], BTreeSet::new());
        while let Some(value) = work.pop() {
            match function[value].expr {
                _ if !seen.insert(value) => {}
                Expr::Allocation(allocation) => _ = allocations.insert(allocation),
                Expr::Phi => work.extend(assigned.get(&value).into_iter().flatten()),
                Expr::Load(_) => work.extend(stored),
                _ => {}
            }
        }
        (allocation, allocations.into_iter().collect())
    };
    chosen.into_iter().map(candidates).collect()
}
