//! Puts a copy without checks before a counted loop whose bounds come from memory, where no proof can reach.
//!
//! A check is a way out, and a GPU does not start the loads of later passes while there is one. The copy runs if
//! a test before it shows that the counter stays in range. The loop itself follows, and has nothing left to do.
//!
//! An index that is loaded, as in `x[columns[k]]`, cannot be tested ahead. If the loop only reads, the copy takes
//! one that is out of range for the first element and notes that. The loop then starts over, and finds the fault.

use std::{
    collections::{BTreeMap, HashMap, HashSet},
    mem::take,
};

use crate::{
    analysis::proof::Proof,
    ir::{self, Address, Expr, Function, Region, Stmt, ValueId},
    scalar::{Op, Type},
    signature::Site,
};

/// The longest body that is worth having twice.
const MAX_STATEMENTS: usize = 200;

type Moves = Vec<(ValueId, ValueId)>;

/// Extends the proof to the values of the copies.
pub fn run(function: &mut Function, proof: &mut Proof) {
    let (mut label, mut body) = (function.unused_label(), take(&mut function.body));
    ir::visit_blocks(&mut body, &mut |block| {
        let mut first = Moves::new();
        for statement in take(block) {
            if let Stmt::Assign(moves) = &statement {
                first.clone_from(moves);
            } else if let Stmt::Region(region) = &statement
                && let Some(counted) = Counted::of(function, region)
                && let Some(instead) = Substitutes::of(function, &counted)
            {
                let site = function[counted.test].site;
                let copier = Copier { function, proof, site, renamed: HashMap::new(), out: Vec::new() };
                let region = Region { label, body: Vec::new(), ..*region };
                block.extend(copier.statements(region, &counted, &instead, take(&mut first)));
                label.0 += 1;
            }
            block.push(statement);
        }
    });
    function.body = body;
}

/// `for counter in _..end`, with a body that is one straight line.
struct Counted<'a> {
    counter: ValueId,
    end: ValueId,
    /// The counter's test, and what comes between that and `next`.
    test: ValueId,
    body: &'a [Stmt],
    next: &'a Moves,
    /// The values that change from one pass to the next.
    inside: HashSet<ValueId>,
}

impl<'a> Counted<'a> {
    fn of(function: &Function, region: &'a Region) -> Option<Self> {
        let (test, label, unless, body, next) = match &region.body[..] {
            [Stmt::Let(test), Stmt::Exit { label, unless }, body @ .., Stmt::Assign(next)]
            | [
                Stmt::Let(test),
                Stmt::Assign(_),
                Stmt::Exit { label, unless },
                body @ ..,
                Stmt::Assign(next),
            ] => (*test, *label, *unless, body, next),
            _ => return None,
        };
        let Expr::Compare(Op::Lt, counter, end) = function[test].expr else {
            return None;
        };
        let is_fixed = |address: Address| matches!(function[address.allocation].expr, Expr::Allocation(_));
        let is_plain = |expr: Expr| {
            !matches!(expr, Expr::Warp(..) | Expr::Phi | Expr::IsLocal(_))
                && expr.address().is_none_or(is_fixed)
        };
        let mut inside: HashSet<_> = next.iter().map(|&(phi, _)| phi).collect();
        for statement in body {
            match *statement {
                Stmt::Let(value) if is_plain(function[value].expr) => _ = inside.insert(value),
                Stmt::Store(address, ..) if is_fixed(address) => {}
                Stmt::Check { .. } => {}
                _ => return None,
            }
        }
        let counts = next.iter().any(|&(phi, value)| {
            phi == counter
                && matches!(function[value].expr, Expr::Binary(Op::Add, old, step)
                    if old == counter && function.constant(step) == Some(1))
        });
        let is_usual = region.repeats
            && label == region.label
            && unless == Some(test)
            && function[counter].ty == Type::U64;
        (counts && is_usual && !inside.contains(&end) && body.len() <= MAX_STATEMENTS).then_some(Self {
            counter,
            end,
            test,
            body,
            next,
            inside,
        })
    }

    /// For an index that is the counter plus a value from outside the loop, that value, if any.
    fn base(&self, function: &Function, index: ValueId) -> Option<Option<ValueId>> {
        match function[index].expr {
            _ if index == self.counter => Some(None),
            Expr::Binary(Op::Add, a, b) => [(a, b), (b, a)]
                .into_iter()
                .find(|&(counter, base)| counter == self.counter && !self.inside.contains(&base))
                .map(|(_, base)| Some(base)),
            _ => None,
        }
    }

    /// Whether an index is whatever a pass finds in memory, so that all that was proved holds for any other too.
    fn is_loaded(&self, function: &Function, index: ValueId) -> bool {
        let read = if let Expr::Cast(read) = function[index].expr { read } else { index };
        let uses = |statement: &&Stmt| match **statement {
            Stmt::Let(value) => function[value].expr.operands().contains(&read),
            _ => statement.uses().contains(&read),
        };
        matches!(function[read].expr, Expr::Read(address) if self.inside.contains(&address.offset))
            && self.inside.contains(&read)
            && (read == index
                || self.body.iter().filter(uses).count() == 1
                    && self.next.iter().all(|&(_, value)| value != read))
    }
}

/// What the copy does instead of the loop's checks.
#[derive(Default)]
struct Substitutes {
    /// The lengths that the counter, plus any base, is tested against before the loop.
    ahead: Vec<(Option<ValueId>, ValueId)>,
    /// The length for each index that is loaded.
    loaded: BTreeMap<ValueId, ValueId>,
}

impl Substitutes {
    /// There are none unless all checks have one.
    fn of(function: &Function, counted: &Counted<'_>) -> Option<Self> {
        let (mut this, mut writes) = (Self::default(), false);
        for statement in counted.body {
            match *statement {
                Stmt::Check { test, .. } => {
                    let Expr::Compare(Op::Lt, index, len) = function[test].expr else {
                        return None;
                    };
                    match counted.base(function, index) {
                        _ if counted.inside.contains(&len) => return None,
                        Some(base) => this.ahead.push((base, len)),
                        None if counted.is_loaded(function, index)
                            && this.loaded.insert(index, len).is_none() => {}
                        None => return None,
                    }
                }
                Stmt::Let(value) => writes |= function[value].expr.has_effect(),
                _ => writes = true,
            }
        }
        // A length that is tested ahead also bounds the passes that are made in vain.
        (!this.ahead.is_empty() && (this.loaded.is_empty() || !writes)).then_some(this)
    }
}

struct Copier<'a> {
    function: &'a mut Function,
    proof: &'a mut Proof,
    site: Site,
    renamed: HashMap<ValueId, ValueId>,
    out: Vec<Stmt>,
}

impl Copier<'_> {
    fn value(&mut self, expr: Expr, ty: Type) -> ValueId {
        let value = self.function.add(expr, ty, self.site);
        self.out.extend((!expr.is_leaf()).then_some(Stmt::Let(value)));
        value
    }

    fn test(&mut self, op: Op, a: ValueId, b: ValueId) -> ValueId {
        self.value(Expr::Compare(op, a, b), Type::Bool)
    }

    fn all(&mut self, tests: Vec<ValueId>) -> ValueId {
        let both = |a, b| self.value(Expr::Binary(Op::BitAnd, a, b), Type::Bool);
        tests.into_iter().reduce(both).expect("there is a test")
    }

    fn get(&self, value: ValueId) -> ValueId {
        self.renamed.get(&value).copied().unwrap_or(value)
    }

    /// Defines what stands for `old` from here on.
    fn replace(&mut self, old: ValueId, expr: Expr) -> ValueId {
        let ir::Value { ty, name, .. } = self.function[old];
        let new = self.value(expr, ty);
        self.function.values[new.0 as usize].name = name;
        self.proof.extend_to(old, new);
        self.renamed.insert(old, new);
        new
    }

    fn copy(&mut self, old: ValueId) -> ValueId {
        self.replace(old, self.function[old].expr.map(|operand| self.get(operand)))
    }

    /// `first` has the values that the loop's variables start with.
    fn statements(
        mut self,
        region: Region,
        counted: &Counted<'_>,
        instead: &Substitutes,
        mut first: Moves,
    ) -> Vec<Stmt> {
        let (zero, yes) = (self.value(Expr::Const(0), Type::U64), self.value(Expr::Const(1), Type::Bool));
        let mut tests: Vec<_> = instead.loaded.values().map(|&len| self.test(Op::Lt, zero, len)).collect();
        for &(base, len) in &instead.ahead {
            tests.push(self.test(Op::Le, counted.end, len));
            if let Some(base) = base {
                let room = self.value(Expr::Binary(Op::Sub, len, counted.end), Type::U64);
                tests.push(self.test(Op::Le, base, room));
            }
        }
        let (may_run, in_range) = (self.all(tests), self.value(Expr::Phi, Type::Bool));
        self.function.values[in_range.0 as usize].name = "in_range";
        self.out.push(Stmt::Assign(vec![(in_range, yes)]));
        let mut before = take(&mut self.out);

        let (goes_on, mut tests) = (self.copy(counted.test), vec![in_range]);
        self.out.push(Stmt::Exit { label: region.label, unless: Some(goes_on) });
        for statement in counted.body {
            match *statement {
                Stmt::Let(old) => {
                    let new = self.copy(old);
                    if let Some(&len) = instead.loaded.get(&old) {
                        let fits = *tests.push_mut(self.test(Op::Lt, new, len));
                        self.replace(old, Expr::Select(fits, new, zero));
                    }
                }
                Stmt::Store(Address { allocation, offset }, value, site) => {
                    self.out.push(Stmt::Store(
                        Address { allocation, offset: self.get(offset) },
                        self.get(value),
                        site,
                    ));
                }
                _ => {}
            }
        }
        let mut next: Moves = counted.next.iter().map(|&(phi, value)| (phi, self.get(value))).collect();
        next.push((in_range, self.all(tests)));
        self.out.push(Stmt::Assign(next));
        let copy = Stmt::Region(Region { body: take(&mut self.out), ..region });

        self.out.push(copy);
        if !instead.loaded.is_empty() {
            first.retain(|(phi, _)| counted.inside.contains(phi));
            let test = self.value(Expr::Unary(Op::Not, in_range), Type::Bool);
            self.out.push(Stmt::If { test, then: vec![Stmt::Assign(first)], otherwise: Vec::new() });
        }
        before.push(Stmt::If { test: may_run, then: self.out, otherwise: Vec::new() });
        before
    }
}
