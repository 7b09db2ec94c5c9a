//! Finds spin loops: those that may go on until another thread has written to memory.
//!
//! A loop is one if a *poll* decides when it ends. That is an atomic whose result the thread cannot change by repeating
//! it, or a plain load of one place. Two kinds end whatever the other threads do, and do not count: a loop with a
//! counter that it works with, and one that only retries a compare-exchange, which fails only if another succeeds.

use std::collections::{HashMap, HashSet};

use crate::{
    ir::{self, Address, AllocationKind, Expr, Function, Label, Region, Stmt, ValueId, WarpOp},
    scalar::{AtomicOp, Op, Type, Word},
};

/// A loop with a constant bound from here on is as good as endless.
const ENDLESS: Word = 1 << 31;

/// A loop that may wait for another thread.
pub struct SpinLoop {
    /// Its region.
    pub label: Label,
    /// At least one, in the order of the source.
    pub polls: Vec<ValueId>,
    /// Whether it only waits: while the polls give the same results, each pass is like the last.
    pub is_wait: bool,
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
    has_barrier: bool,
}

impl<'a> Loop<'a> {
    fn new(function: &'a Function, region: &'a Region) -> Self {
        let (mut assigned, mut inner) = (HashMap::<_, Vec<_>>::new(), HashSet::new());
        let (mut defined, mut reads, mut writes, mut has_barrier) =
            (Vec::new(), Vec::new(), Vec::new(), false);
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
        Self { function, region, variant, assigned, inner, reads, writes, has_barrier }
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
        let is_wait = self
            .reads
            .iter()
            .all(|read| !acting.contains(read) || polls.contains(read) || self.is_unchanged(*read))
            && !last_moves(&self.region.body)
                .iter()
                .any(|&(phi, _)| acting.contains(&phi) && self.evolves(phi));
        // A plain load in a loop that can end by itself is most likely of a bound that nothing changes.
        let is_atomic =
            |poll: &ValueId| matches!(self.function[*poll].expr, Expr::Atomic(..)) && ending.contains(poll);
        (is_wait || polls.iter().any(is_atomic)).then_some(SpinLoop {
            label: self.region.label,
            polls,
            is_wait,
        })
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

    /// The backward slice of the loop's exits, by data, memory and control. `with_atomics` adds that of its atomic
    /// writes, which makes it all that can decide what other threads see.
    fn slice(&self, with_atomics: bool) -> HashSet<ValueId> {
        let mut slice = Slice { of: self, with_atomics, values: HashSet::new(), labels: HashSet::new() };
        loop {
            let before = (slice.values.len(), slice.labels.len());
            slice.block(&self.region.body);
            if before == (slice.values.len(), slice.labels.len()) {
                return slice.values;
            }
        }
    }

    /// Whether a number's next value is computed from a variable, as a counter's is, and not just copied or polled.
    fn evolves(&self, phi: ValueId) -> bool {
        let (mut seen, mut work) = (HashSet::new(), vec![(phi, false)]);
        while let Some((value, is_computed)) = work.pop() {
            match self.function[value].expr {
                _ if !self.variant.contains(&value) || !seen.insert((value, is_computed)) => {}
                Expr::Phi => work
                    .extend(self.assigned.get(&value).into_iter().flatten().map(|&from| (from, is_computed))),
                Expr::Atomic(..) => {}
                expr => work.extend(expr.operands().into_iter().map(|operand| (operand, true))),
            }
        }
        self.function[phi].ty != Type::Bool
            && seen.iter().any(|&(value, is_computed)| is_computed && self.function[value].expr == Expr::Phi)
    }

    /// The tests that every pass comes to, each with the outcome that ends the loop.
    fn ends(&self) -> Vec<(ValueId, bool)> {
        let leaves = |block: &[Stmt]| {
            let stays =
                |inner: &Stmt| matches!(inner, Stmt::Exit { label, .. } if self.inner.contains(label));
            matches!(block.last(), Some(last @ Stmt::Exit { unless: None, .. }) if !stays(last))
        };
        let end = |statement: &Stmt| match *statement {
            Stmt::Exit { unless: Some(test), .. } => Some((test, false)),
            Stmt::If { test, ref then, .. } if leaves(then) => Some((test, true)),
            Stmt::If { test, ref otherwise, .. } if leaves(otherwise) => Some((test, false)),
            _ => None,
        };
        let (mut work, mut ends): (Vec<_>, _) =
            (self.region.body.iter().filter_map(end).collect(), Vec::new());
        while let Some((test, truth)) = work.pop() {
            match (self.function[test].expr, truth) {
                (Expr::Unary(Op::Not, inner), _) => work.push((inner, !truth)),
                (Expr::Binary(Op::BitAnd, a, b), false) | (Expr::Binary(Op::BitOr, a, b), true) => {
                    work.extend([(a, truth), (b, truth)]);
                }
                // A flag that one pass sets for the next.
                (Expr::Phi, _) if !ends.contains(&(test, truth)) => {
                    ends.push((test, truth));
                    work.extend(self.next(test).map(|next| (next, truth)));
                }
                _ => ends.push((test, truth)),
            }
        }
        ends
    }

    /// What a variable holds in the next pass.
    fn next(&self, phi: ValueId) -> Option<ValueId> {
        assigned_last(&self.region.body, phi)
    }

    /// Whether a counter ends the loop. One that merely limits the polls of one place is a time-out, and does not count.
    fn is_counted(&self, polls: &[ValueId]) -> bool {
        let function = self.function;
        let polls_one_place = polls
            .iter()
            .all(|&poll| function[poll].expr.address().is_some_and(|address| self.is_invariant(address)));
        let bounds = |test: ValueId, counter: ValueId, bound: ValueId| {
            let Some(next) = self.next(counter) else { return false };
            let is_worked_with = |statement: &Stmt| match *statement {
                Stmt::Let(value) => {
                    value != test && value != next && function[value].expr.operands().contains(&counter)
                }
                Stmt::Store(..) => statement.uses().contains(&counter),
                _ => false,
            };
            matches!(function[next].expr, Expr::Binary(Op::Add | Op::Sub, old, step)
                if old == counter && !self.variant.contains(&step))
                && !self.variant.contains(&bound)
                && function.constant(bound).is_none_or(|bound| bound < ENDLESS)
                && (!polls_one_place || ir::contains(&self.region.body, &is_worked_with))
        };
        self.ends().into_iter().any(|(test, _)| {
            matches!(function[test].expr, Expr::Compare(_, a, b) if bounds(test, a, b) || bounds(test, b, a))
        })
    }

    /// Whether the loop ends once a compare-exchange succeeds, which expects the value that the thread last saw there.
    fn retries(&self) -> bool {
        let function = self.function;
        // A pass in which the compare-exchange fails goes through `branch`.
        let succeeds = |found: ValueId, other: ValueId, branch: &[Stmt]| {
            let Expr::Atomic(AtomicOp::CompareExchange, address, expected, _) = function[found].expr else {
                return false;
            };
            let seen = self.next_by(expected, branch);
            other == expected
                && self.is_invariant(address)
                && self.variant.contains(&seen)
                && matches!(function[seen].expr, Expr::Load(at) | Expr::Atomic(_, at, ..) if at == address)
        };
        let is_success = |test: ValueId, truth: bool, branch: &[Stmt]| match (function[test].expr, truth) {
            (Expr::Compare(Op::Eq, a, b), true) | (Expr::Compare(Op::Ne, a, b), false) => {
                let pairs = [(a, b), (self.next_by(a, &[]), self.next_by(b, &[]))];
                pairs.into_iter().any(|(a, b)| succeeds(a, b, branch) || succeeds(b, a, branch))
            }
            _ => false,
        };
        let ends = self.ends();
        let sets_flag = |branch: &[Stmt]| {
            ends.iter()
                .any(|&(flag, truth)| function.constant(self.next_by(flag, branch)) == Some(truth.into()))
        };
        ends.iter().any(|&(test, truth)| is_success(test, truth, &[]))
            || self.region.body.iter().any(|statement| match *statement {
                Stmt::If { test, ref then, ref otherwise } => {
                    sets_flag(then) && is_success(test, true, otherwise)
                        || sets_flag(otherwise) && is_success(test, false, then)
                }
                _ => false,
            })
    }

    /// What stands for a value in the next pass, if this one goes through a branch.
    fn next_by(&self, value: ValueId, branch: &[Stmt]) -> ValueId {
        let next = self.next(value).unwrap_or(value);
        assigned_last(branch, next).unwrap_or(next)
    }
}

/// The moves that a block ends with.
fn last_moves(block: &[Stmt]) -> &[(ValueId, ValueId)] {
    if let Some(Stmt::Assign(moves)) = block.last() { moves } else { &[] }
}

fn assigned_last(block: &[Stmt], phi: ValueId) -> Option<ValueId> {
    last_moves(block).iter().find(|&&(assigned, _)| assigned == phi).map(|&(_, value)| value)
}

struct Slice<'a> {
    of: &'a Loop<'a>,
    with_atomics: bool,
    values: HashSet<ValueId>,
    /// The inner regions that hold a statement of the slice, so that leaving them early matters.
    labels: HashSet<Label>,
}

impl Slice<'_> {
    /// Goes backwards, and returns whether the block has a statement of the slice.
    fn block(&mut self, block: &[Stmt]) -> bool {
        block.iter().rev().fold(false, |any, statement| self.statement(statement) | any)
    }

    fn statement(&mut self, statement: &Stmt) -> bool {
        let (of, function) = (self.of, self.of.function);
        let is_read = |values: &HashSet<ValueId>, address| {
            let is_there =
                |read: &ValueId| function[*read].expr.address().is_some_and(|at| of.may_alias(at, address));
            of.reads.iter().any(|read| values.contains(read) && is_there(read))
        };
        let matters = match *statement {
            Stmt::Let(value) => {
                let expr = function[value].expr;
                let writes = matches!(expr, Expr::Atomic(op, address, ..)
                    if op != AtomicOp::Load && (self.with_atomics || is_read(&self.values, address)));
                let is_needed = writes || self.values.contains(&value);
                self.values.extend(is_needed.then(|| expr.operands()).into_iter().flatten());
                return is_needed && !expr.is_pure() && expr != Expr::Phi;
            }
            Stmt::Assign(ref moves) => {
                let needed: Vec<_> = moves.iter().filter(|(phi, _)| self.values.contains(phi)).collect();
                self.values.extend(needed.iter().map(|&&(_, value)| value));
                return !needed.is_empty();
            }
            Stmt::Store(address, ..) => is_read(&self.values, address),
            Stmt::Exit { label, .. } => !of.inner.contains(&label) || self.labels.contains(&label),
            _ => statement.blocks().into_iter().fold(false, |any, inner| self.block(inner) | any),
        };
        if matters {
            self.values.extend(statement.uses());
            if let Stmt::Region(region) = statement {
                self.labels.insert(region.label);
            }
        }
        matters
    }
}
