//! What a thread does to its own arrays, in program order and with the control flow between.
//!
//! An *array* here is a variable in memory whose address is never taken, and whose scalars there have one size.

use std::collections::{BTreeMap, HashMap, HashSet};

use crate::{
    ir::{self, Address, AllocationId, AllocationKind, Expr, Function, Label, Region, Stmt, ValueId},
    scalar::{Op, Type, Word},
};

/// Some neighbouring scalars of an array.
#[derive(Clone, Copy)]
pub struct Span {
    /// The array.
    pub array: AllocationId,
    /// The first of them.
    pub start: Word,
    /// Their number.
    pub len: Word,
}

/// One step of a thread, or a whole loop that only copies.
pub enum Event {
    /// It reads no more than these.
    Load(Span),
    /// It writes no more than `to`.
    Store {
        /// Where.
        to: Span,
        /// Whether it is sure to write all of that.
        is_whole: bool,
    },
    /// It writes all of `to` with what `from` still has. A load of `from` has come before.
    Copy {
        /// The source.
        from: Span,
        /// The destination.
        to: Span,
        /// Its statements' numbers, among all of the function's stores.
        stores: std::ops::Range<usize>,
    },
    /// A pass of a loop starts. The allocations from this one on are made anew.
    Pass(Label, AllocationId),
    /// The next pass follows.
    Repeat(Label),
    /// It may leave a region, or is sure to.
    Exit(Label, bool),
    /// A region ends.
    End(Label),
}

/// For each array the size of its scalars, and the events.
pub fn find(function: &Function) -> (HashMap<AllocationId, usize>, Vec<Event>) {
    let sizes = arrays(function);
    let mut scanner = Scanner { function, sizes: &sizes, limits: Vec::new(), stores: 0, events: Vec::new() };
    if sizes.len() > 1 {
        scanner.block(&function.body);
    }
    let events = scanner.events;
    (sizes, events)
}

fn arrays(function: &Function) -> HashMap<AllocationId, usize> {
    let (mut sizes, mut others) = (HashMap::new(), HashSet::new());
    let local = |value: ValueId| match function[value].expr {
        Expr::Allocation(id) if function[id].kind == AllocationKind::Local => Some(id),
        _ => None,
    };
    ir::visit(&function.body, &mut |statement| {
        let (address, value) = match *statement {
            Stmt::Let(value) if let Expr::Load(address) = function[value].expr => (address, value),
            Stmt::Store(address, value, _) => (address, value),
            _ => return others.extend(function.operands(statement).into_iter().filter_map(local)),
        };
        others.extend(local(value));
        let size = function[value].ty.size();
        others.extend(local(address.allocation).filter(|&id| *sizes.entry(id).or_insert(size) != size));
    });
    sizes.retain(|id, _| !others.contains(id));
    sizes
}

/// An offset, as a constant plus multiples of other values.
#[derive(Clone, Default)]
struct Affine {
    constant: Word,
    terms: BTreeMap<ValueId, Word>,
}

/// A copy within a loop, whose two spans move by the same `terms`.
struct Run {
    from: Span,
    to: Span,
    terms: BTreeMap<ValueId, Word>,
}

/// How deep an offset's definition is followed.
const DEPTH: usize = 8;

struct Scanner<'a> {
    function: &'a Function,
    sizes: &'a HashMap<AllocationId, usize>,
    /// Values that are known here to be below a constant.
    limits: Vec<(ValueId, Word)>,
    stores: usize,
    events: Vec<Event>,
}

impl Scanner<'_> {
    fn block(&mut self, block: &[Stmt]) {
        let (function, limits) = (self.function, self.limits.len());
        // The scalars that have been loaded, each with the number of stores before it, and what each store copies.
        let (mut loaded, mut kinds) = (HashMap::new(), Vec::new());
        for (index, statement) in block.iter().enumerate() {
            match *statement {
                Stmt::Let(value) if let Expr::Load(address) = function[value].expr => {
                    let Some(span) = self.span(address) else { continue };
                    loaded.extend((span.len == 1).then_some((value, (span, kinds.len()))));
                    self.events.push(Event::Load(span));
                }
                Stmt::Store(address, value, _) => {
                    self.stores += 1;
                    let Some(to) = self.span(address) else { continue };
                    let kind = |from: Span| Some((from.array, to.array, to.start.wrapping_sub(from.start)));
                    // Any store but another part of the same copy may have changed what was loaded.
                    let source = loaded.get(&value).copied().filter(|&(from, earlier)| {
                        to.len == 1 && kinds[earlier..].iter().all(|&between| between == kind(from))
                    });
                    kinds.push(source.and_then(|(from, _)| kind(from)));
                    self.events.push(match source {
                        Some((from, _)) => Event::Copy { from, to, stores: self.stores - 1..self.stores },
                        None => Event::Store { to, is_whole: to.len == 1 },
                    });
                }
                Stmt::Region(ref region) => {
                    loaded.clear();
                    self.region(region, &block[..index]);
                }
                Stmt::Exit { label, unless } => {
                    self.events.push(Event::Exit(label, unless.is_none()));
                    unless.into_iter().for_each(|test| self.learn(test));
                }
                Stmt::Check { test, .. } => self.learn(test),
                _ => {}
            }
        }
        self.limits.truncate(limits);
    }

    fn region(&mut self, region: &Region, before: &[Stmt]) {
        let is_inside =
            |span: Span| span.start.checked_add(span.len).is_some_and(|end| end <= self.len(span.array));
        if let Some(Run { from, to, terms }) = self.copying_loop(region, before)
            && terms.is_empty()
            && is_inside(from)
            && is_inside(to)
        {
            let first = self.stores;
            ir::visit(&region.body, &mut |statement| {
                self.stores += usize::from(matches!(statement, Stmt::Store(..)))
            });
            // Its loads and stores take turns, so the source must outlast the copy.
            let copy = Event::Copy { from, to, stores: first..self.stores };
            return self.events.extend([Event::Load(from), copy, Event::Load(from)]);
        }
        self.events.extend(region.repeats.then_some(Event::Pass(region.label, region.first_allocation)));
        self.block(&region.body);
        self.events.extend(region.repeats.then_some(Event::Repeat(region.label)));
        self.events.push(Event::End(region.label));
    }

    fn learn(&mut self, test: ValueId) {
        if let Expr::Compare(Op::Lt, value, limit) = self.function[test].expr {
            self.limits.extend(self.function.constant(limit).map(|limit| (value, limit)));
        }
    }

    fn array(&self, address: Address) -> Option<AllocationId> {
        let Expr::Allocation(id) = self.function[address.allocation].expr else { return None };
        self.sizes.contains_key(&id).then_some(id)
    }

    fn len(&self, array: AllocationId) -> Word {
        (self.function[array].size / self.sizes[&array]) as Word
    }

    /// The scalars that an access can reach, if it is to an array.
    fn span(&self, address: Address) -> Option<Span> {
        let array = self.array(address)?;
        let (len, (least, most)) = (self.len(array), self.bounds(address.offset, DEPTH));
        let start = least.min(len);
        Some(Span { array, start, len: most.saturating_add(1).min(len) - start })
    }

    /// The least and the most that an offset, or a part of one, can be.
    fn bounds(&self, value: ValueId, depth: usize) -> (Word, Word) {
        let of = |operand| self.bounds(operand, depth - 1);
        let derived = match self.function[value].expr {
            Expr::Const(word) => return (word, word),
            _ if depth == 0 => None,
            Expr::Cast(a) if matches!(self.function[a].ty, Type::U8 | Type::U16 | Type::U32) => Some(of(a)),
            Expr::Binary(op, a, b) => match (op, of(a), of(b)) {
                (Op::Add, a, b) => a.1.checked_add(b.1).map(|most| (a.0 + b.0, most)),
                (Op::Mul, a, b) => a.1.checked_mul(b.1).map(|most| (a.0 * b.0, most)),
                (Op::BitAnd | Op::Min, a, b) => Some((0, a.1.min(b.1))),
                (Op::Rem, _, (1.., divisor)) => Some((0, divisor - 1)),
                (Op::Div, a, (divisor @ 1.., _)) => Some((0, a.1 / divisor)),
                (Op::Shr, a, (count, same))
                    if count == same && count < self.function[value].ty.bits().into() =>
                {
                    Some((0, a.1 >> count))
                }
                _ => None,
            },
            _ => None,
        };
        let all = self.function[value].ty.max_word();
        let (least, most) = derived.filter(|&(_, most)| most <= all).unwrap_or((0, all));
        let limits = self.limits.iter().filter(|&&(known, _)| known == value);
        (least, limits.fold(most, |most, &(_, limit)| most.min(limit.saturating_sub(1))).max(least))
    }

    fn affine(&self, value: ValueId, factor: Word, depth: usize, sum: &mut Affine) {
        match self.function[value].expr {
            Expr::Const(word) => sum.constant = sum.constant.wrapping_add(word.wrapping_mul(factor)),
            Expr::Binary(Op::Add, a, b) if depth > 0 => {
                [a, b].into_iter().for_each(|term| self.affine(term, factor, depth - 1, sum))
            }
            Expr::Binary(Op::Mul, a, b)
                if depth > 0
                    && let Some(word) = self.function.constant(b) =>
            {
                self.affine(a, factor.wrapping_mul(word), depth - 1, sum)
            }
            _ => {
                let known = sum.terms.entry(value).or_default();
                *known = known.wrapping_add(factor);
            }
        }
    }

    fn scalar_copy(&self, to: Address, value: ValueId) -> Option<Run> {
        let Expr::Load(from) = self.function[value].expr else { return None };
        let [source, target] = [from, to].map(|address| {
            let mut offset = Affine::default();
            self.affine(address.offset, 1, DEPTH, &mut offset);
            Some((Span { array: self.array(address)?, start: offset.constant, len: 1 }, offset.terms))
        });
        let ((from, terms), (to, same)) = (source?, target?);
        (terms == same && from.array != to.array).then_some(Run { from, to, terms })
    }

    /// What a loop copies, if it does nothing else and leaves no gaps.
    fn copying_loop(&self, region: &Region, before: &[Stmt]) -> Option<Run> {
        let (function, (counter, limit)) = (self.function, self.function.counter(region)?);
        let [.., Stmt::Assign(first)] = before else { return None };
        let starts_at_zero =
            matches!(first[..], [(phi, start)] if phi == counter && function.constant(start) == Some(0));
        let (mut runs, mut exits) = (Vec::new(), 0);
        for (index, statement) in region.body.iter().enumerate() {
            match *statement {
                Stmt::Let(value) if !function[value].expr.has_effect() => {}
                Stmt::Store(to, value, _)
                    if region.body.iter().any(|it| matches!(*it, Stmt::Let(own) if own == value)) =>
                {
                    runs.push(self.scalar_copy(to, value)?)
                }
                Stmt::Region(ref inner) => runs.push(self.copying_loop(inner, &region.body[..index])?),
                Stmt::Exit { .. } => exits += 1,
                // Any but a counter could take what is loaded elsewhere.
                Stmt::Assign(ref moves)
                    if moves.len() == 1 && !matches!(region.body.get(index + 1), Some(Stmt::Exit { .. })) => {
                }
                _ => return None,
            }
        }
        runs.sort_by_key(|run| run.to.start);
        let mut runs = runs.into_iter();
        let mut all = runs.next()?;
        for next in runs {
            let follows = |span: Span, next: Span| {
                span.array == next.array && span.start.checked_add(span.len) == Some(next.start)
            };
            (follows(all.from, next.from) && follows(all.to, next.to) && all.terms == next.terms)
                .then_some(())?;
            (all.from.len, all.to.len) = (all.from.len + next.from.len, all.to.len + next.to.len);
        }
        let (step, len) = (all.terms.remove(&counter)?, all.to.len.checked_mul(function.constant(limit)?)?);
        let is_dense = starts_at_zero && exits == 1 && step == all.to.len;
        (all.from.len, all.to.len) = (len, len);
        is_dense.then_some(all)
    }
}
