//! Runs a kernel on symbols, through the first pass of each loop, and notes the stores that may race.
//!
//! Two threads that get to one such store have passed the same barriers, so none orders them. A fence or a loop with
//! an atomic might, and the search ends there.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::{
    Suspect,
    formula::{Node, Term, Terms, WITHIN_BLOCK},
};
use crate::{
    analysis::proof::Input,
    ir::{self, Address, AllocationId, AllocationKind, Expr, Function, Label, Region, Stmt, ValueId, WarpOp},
    scalar::Op,
    signature::{Passing, Site},
};

/// These bound the time that a launch spends, and that of the search for a store's load.
const MAX_SUSPECTS: usize = 64;
const MAX_SOURCES: usize = 256;

/// A term, or `None` for what depends on memory.
type Known = Option<Term>;

pub fn suspects(function: &Function) -> Vec<Suspect> {
    let mut terms = Terms::default();
    let yes = terms.truth(true);
    let mut search = Search {
        function,
        terms,
        assignments: function.assignments(),
        values: HashMap::new(),
        is_here: Some(yes),
        has_not_faulted: yes,
        open: Vec::new(),
        loads: BTreeMap::new(),
        suspects: Vec::new(),
    };
    search.block(&function.body);
    search.suspects
}

struct Open {
    label: Label,
    /// Whether a thread exits to it.
    is_exited: Known,
    /// Whether there is an exit from it to an outer region.
    is_escaped: bool,
    repeats: bool,
}

struct Search<'a> {
    function: &'a Function,
    terms: Terms,
    assignments: HashMap<ValueId, Vec<ValueId>>,
    values: HashMap<ValueId, Known>,
    /// Whether a thread gets here, if it does not fault.
    is_here: Known,
    /// Whether it has passed the checks that can be evaluated. If it fails another, the launch fails either way.
    has_not_faulted: Term,
    open: Vec<Open>,
    /// The plain loads since the last barrier: their address, and whether a thread makes them.
    loads: BTreeMap<ValueId, (AllocationId, Term, Known)>,
    suspects: Vec<Suspect>,
}

impl Search<'_> {
    /// Returns `None` if the search ends here.
    fn block(&mut self, block: &[Stmt]) -> Option<()> {
        for statement in block {
            match *statement {
                Stmt::Let(value) => self.define(value),
                Stmt::Assign(ref moves) => self.assign(moves),
                Stmt::Store(address, value, site) => self.store(address, value, site),
                Stmt::Region(ref region) => self.region(region)?,
                Stmt::Exit { label, unless } => self.exit(label, unless),
                Stmt::Check { test, .. } => {
                    if let (Some(is_here), Some(test)) = (self.is_here, self.get(test)) {
                        let is_elsewhere = self.terms.not(is_here);
                        let passes = self.terms.join(Op::BitOr, is_elsewhere, test);
                        self.has_not_faulted = self.terms.join(Op::BitAnd, self.has_not_faulted, passes);
                    }
                }
                Stmt::Barrier(_) => self.loads.clear(),
                Stmt::Print { .. } => {}
                _ => return None,
            }
        }
        Some(())
    }

    fn get(&mut self, value: ValueId) -> Known {
        if self.function[value].expr.is_leaf() { self.term(value) } else { *self.values.get(&value)? }
    }

    fn term(&mut self, value: ValueId) -> Known {
        let ir::Value { expr, ty, .. } = self.function[value];
        if let Some(input) = Input::of(self.function, value) {
            return Some(self.terms.add(Node::Input(input)));
        }
        match expr {
            Expr::Unary(op, _) | Expr::Binary(op, ..) if op.is_transcendental() => return None,
            Expr::Undefined | Expr::Allocation(_) | Expr::IsLocal(_) | Expr::Read(_) => return None,
            _ if !expr.is_pure() => return None,
            _ => {}
        }
        let mut is_known = true;
        let expr = expr.map(|operand| {
            let term = self.get(operand);
            is_known &= term.is_some();
            ValueId(term.unwrap_or(0) as u32)
        });
        is_known.then(|| self.terms.add(Node::Pure(expr, ty)))
    }

    fn define(&mut self, value: ValueId) {
        match self.function[value].expr {
            Expr::Phi => return,
            Expr::Warp(WarpOp::Barrier, ..) => self.loads.clear(),
            Expr::Load(address) => {
                let load = self.place(address);
                self.loads.extend(load.map(|(id, offset)| (value, (id, offset, self.is_here))));
            }
            _ => {}
        }
        let term = self.term(value);
        self.values.insert(value, term);
    }

    /// An address in memory that threads share.
    fn place(&mut self, address: Address) -> Option<(AllocationId, Term)> {
        let Expr::Allocation(id) = self.function[address.allocation].expr else { return None };
        (self.function[id].kind != AllocationKind::Local).then_some((id, self.get(address.offset)?))
    }

    fn assign(&mut self, moves: &[(ValueId, ValueId)]) {
        let new: Vec<_> = moves.iter().map(|&(_, value)| self.get(value)).collect();
        for (&(phi, _), new) in moves.iter().zip(new) {
            let term = match (self.values.get(&phi), self.is_here, new) {
                (None, ..) => new,
                (Some(&Some(old)), Some(is_here), Some(new)) => Some(self.terms.select(is_here, new, old)),
                _ => None,
            };
            self.values.insert(phi, term);
        }
    }

    fn join(&mut self, op: Op, a: Known, b: Known) -> Known {
        Some(self.terms.join(op, a?, b?))
    }

    fn exit(&mut self, label: Label, unless: Option<ValueId>) {
        let stays = match unless {
            Some(test) => self.get(test),
            None => Some(self.terms.truth(false)),
        };
        let goes = stays.map(|stays| self.terms.not(stays));
        let index =
            self.open.iter().rposition(|open| open.label == label).expect("an exit is inside its region");
        let inner = &mut self.open[index + 1..];
        inner.iter_mut().for_each(|open| open.is_escaped = true);
        // A later pass may take the exit too.
        let goes = goes.filter(|_| !inner.iter().any(|open| open.repeats));
        let takes = self.join(Op::BitAnd, self.is_here, goes);
        self.open[index].is_exited = self.join(Op::BitOr, self.open[index].is_exited, takes);
        self.is_here = self.join(Op::BitAnd, self.is_here, stays);
    }

    fn region(&mut self, region: &Region) -> Option<()> {
        let (before, is_exited) = (self.is_here, Some(self.terms.truth(false)));
        self.open.push(Open { label: region.label, is_exited, is_escaped: false, repeats: region.repeats });
        self.block(&region.body)?;
        let Open { is_exited, is_escaped, .. } = self.open.pop().expect("it was pushed above");
        self.is_here = match (is_escaped, region.repeats) {
            (false, _) => before,
            (true, false) => self.join(Op::BitOr, self.is_here, is_exited),
            (true, true) => None,
        };
        let mut has_atomics = false;
        ir::visit(if region.repeats { &region.body } else { &[] }, &mut |statement| match *statement {
            Stmt::Assign(ref moves) => self.values.extend(moves.iter().map(|&(phi, _)| (phi, None))),
            Stmt::Let(value) => has_atomics |= matches!(self.function[value].expr, Expr::Atomic(..)),
            _ => {}
        });
        (!has_atomics).then_some(())
    }

    /// If a value may be computed from a load of an address, whether a thread loads from there.
    fn load_behind(&self, value: ValueId, id: AllocationId, offset: Term) -> Known {
        let (mut seen, mut work, ty) = (HashSet::new(), vec![value], self.function[value].ty);
        let is_there = |load: &ValueId| {
            self.loads
                .get(load)
                .is_some_and(|&(from, at, _)| (from, at, self.function[*load].ty) == (id, offset, ty))
        };
        while let Some(value) = work.pop().filter(|_| seen.len() < MAX_SOURCES) {
            if is_there(&value) {
                let any =
                    || self.loads.iter().filter(|(load, _)| is_there(load)).find_map(|(_, load)| load.2);
                return self.loads[&value].2.or_else(any);
            } else if seen.insert(value) {
                work.extend(self.function[value].expr.operands());
                work.extend(self.assignments.get(&value).into_iter().flatten());
            }
        }
        None
    }

    fn store(&mut self, address: Address, stored: ValueId, site: Site) {
        let has_room = self.suspects.len() < MAX_SUSPECTS;
        let (Some((id, offset)), Some(is_here), true) = (self.place(address), self.is_here, has_room) else {
            return;
        };
        let (allocation, load) = (&self.function[id], self.load_behind(stored, id, offset));
        let (value, is_reached, mut axes) = match (load, self.get(stored)) {
            (Some(is_made), _) => (None, self.terms.join(Op::BitAnd, is_here, is_made), !0),
            (None, Some(value)) => (Some(value), is_here, self.terms.variation(value).depends),
            (None, None) => return,
        };
        let is_in_shared_memory =
            matches!(allocation.kind, AllocationKind::Shared | AllocationKind::Argument(_, Passing::Shared));
        let variation = self.terms.variation(offset);
        axes &= !variation.separates & !self.terms.variation(is_reached).separates;
        axes &= if is_in_shared_memory { WITHIN_BLOCK } else { !0 };
        let with_checks = self.terms.join(Op::BitAnd, is_reached, self.has_not_faulted);
        let suspect = [with_checks, is_reached].into_iter().filter(|_| axes != 0).find_map(|is_reached| {
            let (formula, places) =
                self.terms.extract([is_reached, offset].into_iter().chain(value).collect())?;
            Some(Suspect {
                site,
                name: allocation.name,
                is_in_shared_memory,
                axes,
                formula,
                is_reached: places[&is_reached],
                offset: places[&offset],
                value: value.map(|value| places[&value]),
                period: variation.period.map(|period| places[&period]),
            })
        });
        self.suspects.extend(suspect);
    }
}
