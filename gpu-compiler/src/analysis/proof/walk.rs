//! Follows a kernel's control flow with ranges for values, and strikes out the claims that they contradict.

use std::collections::BTreeSet;

use super::{
    Claim, holders,
    knowledge::{Knowledge, Mark, Reach, Unreachable, Way},
    range::Range,
    survey::Survey,
};
use crate::{
    ir::{Expr, Function, Label, Region, Stmt, ValueId},
    scalar::Type,
};

/// Bounds the time that a launch with new arguments may have to spend.
const MAX_STEPS: usize = 200_000;
/// After so many passes over a loop, a variable that still changes may be anything.
const MAX_PASSES: usize = 6;

type Moves<'a> = &'a [(ValueId, ValueId)];

struct Open {
    label: Label,
    start: Mark,
    ways: Vec<Way>,
}

struct Walk<'a> {
    function: &'a Function,
    survey: &'a Survey,
    knowledge: Knowledge<'a>,
    open: Vec<Open>,
    claims: BTreeSet<Claim>,
    /// Whether all enclosing loops have their final ranges, so that what is found now is so.
    is_final: bool,
}

/// The claims that hold when the leaves and inputs are in the `given` ranges, unless that takes too long.
pub fn run(
    function: &Function,
    survey: &Survey,
    claims: BTreeSet<Claim>,
    given: impl Iterator<Item = (ValueId, Range)>,
) -> Option<BTreeSet<Claim>> {
    let knowledge = Knowledge::new(function, survey);
    let mut walk = Walk { function, survey, knowledge, open: Vec::new(), claims, is_final: true };
    for (value, range) in given {
        walk.knowledge.set(value, range);
        walk.observe(value, range);
    }
    let _ = walk.block(&function.body);
    (walk.knowledge.steps <= MAX_STEPS).then_some(walk.claims)
}

impl<'a> Walk<'a> {
    fn observe(&mut self, value: ValueId, range: Range) {
        for &(holder, room) in holders(self.function[value].ty) {
            if self.is_final && !range.is_within(room) {
                self.claims.remove(&Claim::Fits(value, holder));
            }
        }
    }

    /// Returns the assignments that the block ends with.
    fn block(&mut self, block: &'a [Stmt]) -> Reach<Moves<'a>> {
        // They belong to the exit, the loop or the end that comes next.
        let mut pending: Moves<'a> = &[];
        for statement in block {
            self.knowledge.steps += 1;
            if self.knowledge.steps > MAX_STEPS {
                return Err(Unreachable);
            }
            match statement {
                &Stmt::Let(value) if self.survey.matters(value) => self.define(value)?,
                Stmt::Assign(moves) => pending = moves,
                &Stmt::Exit { label, unless } => {
                    let (mark, moves) = (self.knowledge.mark(), std::mem::take(&mut pending));
                    if unless.is_none_or(|test| self.knowledge.assume(test, false).is_ok()) {
                        self.leave(label, moves);
                    }
                    self.knowledge.forget(mark);
                    self.knowledge.assume(unless.ok_or(Unreachable)?, true)?;
                }
                &Stmt::Check { test, note, .. } => {
                    if self.knowledge.range(test).low == 0 && self.is_final {
                        self.claims.remove(&Claim::Passes(note));
                    }
                    self.knowledge.passed(test)?;
                }
                Stmt::Region(region) => {
                    let first = std::mem::take(&mut pending);
                    let mut ways =
                        if region.repeats { self.repeat(region, first) } else { self.once(region) };
                    // A fault is one more way out of a loop.
                    if region.repeats && self.survey.outlives_faults {
                        ways.push(self.knowledge.way(self.knowledge.mark(), &[]));
                    }
                    self.knowledge.merge(ways.into())?;
                }
                _ => {}
            }
        }
        Ok(pending)
    }

    fn define(&mut self, value: ValueId) -> Reach {
        let crate::ir::Value { expr, ty, .. } = self.function[value];
        if expr == Expr::Phi {
            self.knowledge.set(value, Range::exactly(0));
            return Ok(());
        }
        let range = self.knowledge.define(value)?;
        self.observe(value, range);
        if self.is_final && ty == Type::I32 && !self.knowledge.is_exact(value) {
            self.claims.remove(&Claim::Exact(value));
        }
        Ok(())
    }

    /// The ranges that `moves` assign.
    fn assigned(&mut self, moves: Moves<'_>) -> Vec<(ValueId, Range)> {
        let moves = moves.iter().filter(|(phi, _)| self.survey.matters(*phi));
        let ranges: Vec<_> = moves.map(|&(phi, value)| (phi, self.knowledge.range(value))).collect();
        ranges.iter().for_each(|&(phi, range)| self.observe(phi, range));
        ranges
    }

    /// Notes a way from here to the end of a region. If it assigns a test, as the second half of `a || b`
    /// does, it counts as one way for each outcome.
    fn leave(&mut self, label: Label, moves: Moves<'_>) {
        self.assigned(moves);
        let is_test =
            |&&(phi, _): &&(ValueId, _)| self.function[phi].ty == Type::Bool && self.survey.matters(phi);
        let test = moves.iter().find(is_test).map(|&(_, test)| test);
        let open = self.open.iter_mut().rfind(|open| open.label == label).expect("it is inside its region");
        for truth in [true, false].into_iter().take(if test.is_some() { 2 } else { 1 }) {
            let mark = self.knowledge.mark();
            if test.is_none_or(|test| self.knowledge.assume(test, truth).is_ok()) {
                open.ways.push(self.knowledge.way(open.start, moves));
            }
            self.knowledge.forget(mark);
        }
    }

    /// Goes through a region's body, and then forgets it. Returns the ways out, and what `at_end` does.
    fn body<T>(
        &mut self,
        region: &'a Region,
        at_end: impl FnOnce(&mut Self, Moves<'a>) -> T,
    ) -> (Vec<Way>, Reach<T>) {
        let start = self.knowledge.mark();
        self.open.push(Open { label: region.label, start, ways: Vec::new() });
        let end = self.block(&region.body).map(|moves| at_end(self, moves));
        self.knowledge.forget(start);
        (self.open.pop().expect("pushed above").ways, end)
    }

    fn once(&mut self, region: &'a Region) -> Vec<Way> {
        self.body(region, |this, moves| this.leave(region.label, moves)).0
    }

    /// Widens the variables' ranges until a pass stays within them. What that pass assigns is then a bound
    /// too, and mostly a tighter one.
    fn repeat(&mut self, region: &'a Region, first: Moves<'a>) -> Vec<Way> {
        let mut first = self.assigned(first);
        if let Some(Stmt::Assign(moves)) = region.body.last() {
            for &(phi, _) in moves.iter().filter(|(phi, _)| self.survey.matters(*phi)) {
                let is_undefined = first.iter().all(|(set, _)| *set != phi);
                first.extend(is_undefined.then_some((phi, Range::exactly(0))));
            }
        }
        let is_final = std::mem::replace(&mut self.is_final, false);
        let earlier_ways: Vec<_> = self.open.iter().map(|open| open.ways.len()).collect();
        let pass = |this: &mut Self, ranges: &[(ValueId, Range)]| {
            this.open.iter_mut().zip(&earlier_ways).for_each(|(open, &count)| open.ways.truncate(count));
            ranges.iter().for_each(|&(phi, range)| this.knowledge.set(phi, range));
            let (ways, next) = this.body(region, Self::assigned);
            let next = next.unwrap_or_default();
            let with_next = |&(phi, start): &(ValueId, Range)| {
                (phi, next.iter().find(|(set, _)| *set == phi).map_or(start, |&(_, next)| start.join(next)))
            };
            (ways, first.iter().map(with_next).collect::<Vec<_>>())
        };
        let mut ranges = first.clone();
        for count in 0.. {
            let (ways, next) = pass(self, &ranges);
            let mut is_stable = true;
            for ((phi, range), &(_, next)) in ranges.iter_mut().zip(&next) {
                if range.join(next) != *range {
                    *range = widened(*range, next, self.function[*phi].ty, count);
                    is_stable = false;
                }
            }
            if is_stable {
                self.is_final = is_final;
                return if is_final { pass(self, &next).0 } else { ways };
            }
        }
        unreachable!("ranges cannot grow past their types")
    }
}

/// Stops at half of the type at first, where `i + 4 <= n` does not wrap and so says something of `i`.
fn widened(range: Range, next: Range, ty: Type, passes: usize) -> Range {
    let all = Range::of_type(ty);
    let half = Range::new(all.low / 2, all.high / 2);
    match passes {
        MAX_PASSES.. => all,
        _ => range.widen(next, if range.join(next).is_within(half) { half } else { all }),
    }
}
