//! Finds spin loops: those that may go on until another thread has written to memory.
//!
//! A loop is one if a *poll* decides when it ends. That is an atomic whose result the thread cannot change by repeating
//! it, or a plain load of one place. Two kinds end whatever the other threads do, and do not count: a loop with a
//! counter that it works with, and one that only retries a compare-exchange, which fails only if another succeeds.

mod ends;
mod slice;
mod state;

use std::collections::{HashMap, HashSet};

use crate::{
    ir::{self, Address, AllocationKind, Expr, Function, Label, Region, Stmt, ValueId, WarpOp},
    scalar::AtomicOp,
};

/// A loop that may wait for another thread.
pub struct SpinLoop {
    /// Its region.
    pub label: Label,
    /// At least one, in the order of the source.
    pub polls: Vec<ValueId>,
    /// The reads by which the threads of a warp or a block hand one another what they have polled.
    pub relays: Vec<ValueId>,
    /// The variables that it computes from pass to pass, of those that decide what it does.
    pub state: Vec<ValueId>,
    /// Whether it has more: memory that it writes itself, or a counter of which only a remainder matters.
    pub has_other_state: bool,
}

impl SpinLoop {
    /// Whether each pass is like the last while the polls give the same results.
    pub fn only_waits(&self) -> bool {
        self.state.is_empty() && !self.has_other_state
    }
}

/// Outer loops come first. The function must be [structured](crate::ir::Stage::Structured).
pub fn find(function: &Function) -> Vec<SpinLoop> {
    let mut found = Vec::new();
    ir::visit(&function.body, &mut |statement| {
        if let Stmt::Region(region @ Region { repeats: true, .. }) = statement {
            found.extend(Loop::new(function, region).spins());
        }
    });
    found
}

/// What changes in a loop of any kind, and decides when it ends or, `with_atomics`, what other threads see of it.
pub(super) fn deciding_values(function: &Function, region: &Region, with_atomics: bool) -> HashSet<ValueId> {
    let of = Loop::new(function, region);
    let acting = &of.slice(with_atomics) & &of.variant;
    &acting - &of.behind_remainders(&acting)
}

struct Loop<'a> {
    function: &'a Function,
    region: &'a Region,
    /// The values that may change from one pass to the next.
    variant: HashSet<ValueId>,
    /// What the loop assigns to each variable.
    assigned: HashMap<ValueId, Vec<ValueId>>,
    inner: HashSet<Label>,
    /// The loads and atomics, in the order of the source.
    reads: Vec<ValueId>,
    /// The addresses of stores, and of atomics that write with their results.
    writes: Vec<(Address, Option<ValueId>)>,
    /// The shuffles and ballots.
    exchanges: Vec<ValueId>,
    has_barrier: bool,
}

impl<'a> Loop<'a> {
    fn new(function: &'a Function, region: &'a Region) -> Self {
        let (mut assigned, mut inner) = (HashMap::<_, Vec<_>>::new(), HashSet::new());
        let (mut defined, mut reads, mut writes, mut exchanges, mut has_barrier) =
            (Vec::new(), Vec::new(), Vec::new(), Vec::new(), false);
        ir::visit(&region.body, &mut |statement| match *statement {
            Stmt::Assign(ref moves) => {
                moves.iter().for_each(|&(phi, value)| assigned.entry(phi).or_default().push(value))
            }
            Stmt::Region(ref region) => _ = inner.insert(region.label),
            Stmt::Store(address, ..) => writes.push((address, None)),
            Stmt::Barrier(_) => has_barrier = true,
            Stmt::Let(value) => {
                defined.push(value);
                match function[value].expr {
                    Expr::Load(_) | Expr::Atomic(AtomicOp::Load, ..) => reads.push(value),
                    Expr::Atomic(_, address, ..) => {
                        reads.push(value);
                        writes.push((address, Some(value)));
                    }
                    Expr::Warp(WarpOp::Barrier, ..) => has_barrier = true,
                    Expr::Warp(..) => exchanges.push(value),
                    _ => {}
                }
            }
            _ => {}
        });
        let mut variant: HashSet<_> = assigned.keys().copied().collect();
        for value in defined {
            let expr = function[value].expr;
            if !expr.is_pure() || expr.operands().iter().any(|operand| variant.contains(operand)) {
                variant.insert(value);
            }
        }
        Self { function, region, variant, assigned, inner, reads, writes, exchanges, has_barrier }
    }

    fn spins(&self) -> Option<SpinLoop> {
        let mut polls: Vec<_> = self.reads.iter().copied().filter(|&read| self.is_poll(read)).collect();
        if polls.is_empty() {
            return None;
        }
        let ending = self.slice(false);
        if !polls.iter().any(|poll| ending.contains(poll)) || self.retries() || self.is_counted(&polls) {
            return None;
        }
        let acting = self.slice(true);
        polls.retain(|poll| acting.contains(poll));
        let changed: Vec<_> = (self.reads.iter().copied())
            .filter(|read| acting.contains(read) && !polls.contains(read) && !self.is_unchanged(*read))
            .collect();
        let mut relays: Vec<_> = changed.iter().copied().filter(|_| self.has_barrier).collect();
        relays.extend(self.exchanges.iter().filter(|exchange| acting.contains(exchange)));
        let (variables, counters) = (self.variables(), self.behind_remainders(&acting));
        let spin = SpinLoop {
            label: self.region.label,
            polls,
            relays,
            state: variables
                .filter(|phi| acting.contains(phi) && !counters.contains(phi) && self.evolves(*phi))
                .collect(),
            has_other_state: !changed.is_empty() || !counters.is_empty(),
        };
        // A plain load in a loop that can end by itself is most likely of a bound that nothing changes.
        let is_atomic =
            |poll: &ValueId| matches!(self.function[*poll].expr, Expr::Atomic(..)) && ending.contains(poll);
        (spin.only_waits() || spin.polls.iter().any(is_atomic)).then_some(spin)
    }

    fn is_poll(&self, read: ValueId) -> bool {
        let ir::Value { expr, ty, .. } = self.function[read];
        let is_shared = |address| {
            let targets = self.function.targets(address, ty, true);
            targets.into_iter().any(|id| self.function[id].kind != AllocationKind::Local)
        };
        match expr {
            // This takes tickets, unless the loop also gives them back.
            Expr::Atomic(AtomicOp::Add | AtomicOp::Sub, address, step, _)
                if self.function.constant(step).is_some_and(|step| step != 0) =>
            {
                self.writes
                    .iter()
                    .any(|&(other, by)| by.is_some_and(|by| by != read) && self.may_alias(address, other))
            }
            Expr::Atomic(_, address, ..) => is_shared(address),
            Expr::Load(address) => {
                is_shared(address)
                    && !self.has_barrier
                    && self.is_invariant(address)
                    && self.is_unchanged(read)
            }
            _ => false,
        }
    }

    fn is_invariant(&self, address: Address) -> bool {
        !self.variant.contains(&address.allocation) && !self.variant.contains(&address.offset)
    }

    /// Whether the loop does not write what it reads there.
    fn is_unchanged(&self, read: ValueId) -> bool {
        let address = self.function[read].expr.address().expect("it is a read");
        !self.writes.iter().any(|&(other, _)| self.may_alias(address, other))
    }

    fn may_alias(&self, a: Address, b: Address) -> bool {
        let function = self.function;
        match [a, b].map(|address| (function[address.allocation].expr, function.constant(address.offset))) {
            [(Expr::Allocation(a), _), (Expr::Allocation(b), _)] if a != b => false,
            [(Expr::Allocation(id), Some(a)), (Expr::Allocation(_), Some(b))] => {
                a == b || function[id].types.len() > 1
            }
            _ => true,
        }
    }
}

/// The moves that a block ends with.
fn last_moves(block: &[Stmt]) -> &[(ValueId, ValueId)] {
    if let Some(Stmt::Assign(moves)) = block.last() { moves } else { &[] }
}
