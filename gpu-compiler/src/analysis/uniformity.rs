//! Uniformity analysis. A value is *uniform* if it is the same in all threads of a block, and computed from nothing that can fault.

use std::collections::HashSet;

use crate::{
    ir::{self, AllocationKind, Coordinate, Expr, Function, Label, Stmt, ValueId},
    signature::Passing,
};

pub struct Uniformity {
    varying: HashSet<ValueId>,
    scattered: HashSet<Label>,
}

impl Uniformity {
    pub fn of(function: &Function) -> Self {
        let per_thread = |&value: &ValueId| {
            matches!(function[value].expr, Expr::Coordinate(Coordinate::ThreadIdx | Coordinate::GlobalId, _))
        };
        let varying = (0..function.values.len() as u32).map(ValueId).filter(per_thread).collect();
        let mut this = Self { varying, scattered: HashSet::new() };
        loop {
            let before = (this.varying.len(), this.scattered.len());
            this.find_varying(function, &function.body, true, &mut Vec::new());
            if before == (this.varying.len(), this.scattered.len()) {
                return this;
            }
        }
    }

    /// Whether threads may leave a region at different times.
    pub fn scatters(&self, label: Label) -> bool {
        self.scattered.contains(&label)
    }

    pub fn is_uniform(&self, value: ValueId) -> bool {
        !self.varying.contains(&value)
    }

    pub fn uses_uniform(&self, statement: &Stmt) -> bool {
        statement.uses().into_iter().all(|value| self.is_uniform(value))
    }

    /// `together` says that all threads get to the block or none; `left` has the regions that some have left.
    fn find_varying(&mut self, function: &Function, block: &[Stmt], together: bool, left: &mut Vec<Label>) {
        for statement in block {
            let together = together && left.is_empty();
            match statement {
                &Stmt::Let(value) => {
                    let expr = function[value].expr;
                    let safe = match expr {
                        Expr::Read(address) => {
                            matches!(function[address.allocation].expr, Expr::Allocation(allocation)
                            if matches!(function[allocation].kind, AllocationKind::Argument(_, Passing::Value)))
                        }
                        _ => expr.is_pure() || expr == Expr::Phi,
                    };
                    if !safe || !expr.operands().into_iter().all(|operand| self.is_uniform(operand)) {
                        self.varying.insert(value);
                    }
                }
                Stmt::Assign(moves) => {
                    let varying: Vec<_> =
                        moves.iter().filter(|(_, value)| !together || !self.is_uniform(*value)).collect();
                    self.varying.extend(varying.into_iter().map(|(phi, _)| *phi));
                }
                &Stmt::Lockstep { result, .. } => _ = self.varying.insert(result),
                Stmt::Exit { label, .. } if !together || !self.uses_uniform(statement) => {
                    self.scattered.insert(*label);
                    left.push(*label);
                }
                Stmt::Region(region) => {
                    self.find_varying(function, &region.body, together && !self.scatters_in(region), left);
                    left.retain(|label| *label != region.label);
                }
                _ => {
                    let together = together && self.uses_uniform(statement);
                    statement
                        .blocks()
                        .into_iter()
                        .for_each(|inner| self.find_varying(function, inner, together, left));
                }
            }
        }
    }

    /// Whether a loop's later passes may lack some threads.
    pub fn scatters_in(&self, region: &ir::Region) -> bool {
        let inner = |label: Label| {
            ir::contains(&region.body, &|s| matches!(s, Stmt::Region(inner) if inner.label == label))
        };
        region.repeats
            && ir::contains(
                &region.body,
                &|s| matches!(s, Stmt::Exit { label, .. } if self.scattered.contains(label) && !inner(*label)),
            )
    }
}
