//! What is known of the integers at one point of a kernel, and what a test adds to that.

use std::{collections::HashMap, rc::Rc};

use super::{range::Range, survey::Survey};
use crate::{
    ir::{Expr, Function, ValueId},
    scalar::{Op, Type},
};

/// How far into a value's definition a question about it goes.
const DEPTH: usize = 12;
/// How many of the latest comparisons are looked through.
const ORDERS: usize = 24;

/// `greater - less >= gap`, which ranges alone cannot say.
#[derive(Clone, Copy, PartialEq)]
struct Order {
    less: ValueId,
    greater: ValueId,
    gap: i128,
}

/// What holds on one way to the end of a region, beyond what held at its start.
pub struct Way {
    /// Sorted by value.
    lessons: Vec<(ValueId, Range)>,
    orders: Vec<Order>,
    /// What the region's variables are set to.
    moves: Vec<(ValueId, Range)>,
}

/// A state to go back to.
#[derive(Clone, Copy)]
pub struct Mark {
    changes: usize,
    orders: usize,
}

struct Change {
    value: ValueId,
    before: Range,
    is_lesson: bool,
}

/// No thread gets here.
pub struct Unreachable;

pub type Reach<T = ()> = Result<T, Unreachable>;

pub struct Knowledge<'a> {
    function: &'a Function,
    survey: &'a Survey,
    /// Each value's range when it was defined, less what tests have ruled out since.
    known: Vec<Range>,
    changes: Vec<Change>,
    orders: Vec<Order>,
    /// The ways by which each variable of a region got its value.
    origins: HashMap<ValueId, Rc<[Way]>>,
    /// Answers, which are good while their number is `epoch`.
    answers: Vec<(usize, Range)>,
    epoch: usize,
    /// A measure of the time taken.
    pub steps: usize,
}

impl<'a> Knowledge<'a> {
    pub fn new(function: &'a Function, survey: &'a Survey) -> Self {
        let initial = function.values.iter().map(|value| match value.expr {
            _ if value.ty.is_float() => Range::UNKNOWN,
            Expr::Const(word) => Range::of_word(word, value.ty),
            Expr::Undefined => Range::exactly(0),
            _ => Range::of_type(value.ty),
        });
        Self {
            function,
            survey,
            known: initial.collect(),
            changes: Vec::new(),
            orders: Vec::new(),
            origins: HashMap::new(),
            answers: vec![(0, Range::UNKNOWN); function.values.len()],
            epoch: 1,
            steps: 0,
        }
    }

    pub fn mark(&self) -> Mark {
        Mark { changes: self.changes.len(), orders: self.orders.len() }
    }

    pub fn forget(&mut self, mark: Mark) {
        for change in self.changes.drain(mark.changes..).rev() {
            self.known[change.value.0 as usize] = change.before;
        }
        self.orders.truncate(mark.orders);
        self.epoch += 1;
    }

    fn change(&mut self, value: ValueId, range: Range, is_lesson: bool) {
        let before = std::mem::replace(&mut self.known[value.0 as usize], range);
        self.changes.push(Change { value, before, is_lesson });
    }

    /// Gives a variable or an input its range.
    pub fn set(&mut self, value: ValueId, range: Range) {
        self.change(value, range, false);
        self.epoch += 1;
    }

    /// Works out the range of a value where it is defined.
    pub fn define(&mut self, value: ValueId) -> Reach<Range> {
        let range = match self.function[value].expr {
            Expr::Select(test, a, b) => {
                let arms = [(true, a), (false, b)].map(|(truth, arm)| {
                    let mark = self.mark();
                    let range = self.assume(test, truth).map(|()| self.range(arm));
                    self.forget(mark);
                    range
                });
                arms.into_iter().flatten().reduce(Range::join).ok_or(Unreachable)?
            }
            _ => self.range(value),
        };
        self.change(value, range, false);
        Ok(range)
    }

    /// Definitions are evaluated again, since a test may have narrowed their operands after they were made.
    pub fn range(&mut self, value: ValueId) -> Range {
        self.range_within(value, DEPTH)
    }

    fn range_within(&mut self, value: ValueId, depth: usize) -> Range {
        let (index, ty) = (value.0 as usize, self.function[value].ty);
        if self.answers[index].0 == self.epoch {
            return self.answers[index].1;
        }
        let known = self.known[index];
        if depth == 0 || ty.is_float() || known.only().is_some() {
            return known;
        }
        self.steps += 1;
        // If they have nothing in common, no thread gets here and any answer is right.
        let range = known.meet(self.unwrapped(value, depth - 1).wrapped(ty)).unwrap_or(known);
        self.answers[index] = (self.epoch, range);
        range
    }

    /// Whether a value is the mathematical result of its operation.
    pub fn is_exact(&mut self, value: ValueId) -> bool {
        self.is_exact_within(value, DEPTH)
    }

    fn is_exact_within(&mut self, value: ValueId, depth: usize) -> bool {
        depth > 0 && self.unwrapped(value, depth - 1).is_within(Range::of_type(self.function[value].ty))
    }

    fn unwrapped(&mut self, value: ValueId, depth: usize) -> Range {
        let (function, survey, ty) = (self.function, self.survey, self.function[value].ty);
        let mut range = |operand| self.range_within(operand, depth);
        match function[value].expr {
            Expr::Unary(op, a) => Range::unary(op, ty, range(a)),
            Expr::Binary(Op::Sub, a, b) => self.difference(a, b, depth),
            Expr::Binary(Op::Add, a, b) => self.sum(a, b, depth),
            Expr::Binary(op, a, b) => Range::binary(op, ty, range(a), range(b)),
            // A cast to `bool` does not wrap, but compares with zero.
            Expr::Cast(a) if ty == Type::Bool && !range(a).is_within(Range::of_type(ty)) => Range::UNKNOWN,
            Expr::Cast(a) => range(a),
            Expr::Select(test, a, b) => match range(test).only() {
                Some(truth) => range(if truth != 0 { a } else { b }),
                None => range(a).join(range(b)),
            },
            Expr::Compare(op, a, b) if !function[a].ty.is_float() => {
                let difference = self.difference(a, b, depth);
                let can = |op| satisfying(op, difference).is_some();
                Range::new((!can(op.opposite())).into(), can(op).into())
            }
            Expr::Phi => survey.followers.get(&value).map_or(Range::UNKNOWN, |follower| {
                let passes = range(follower.leader).sub(range(follower.leader_start));
                range(follower.start).add(follower.pace.map_or(passes, |pace| passes.mul(range(pace))))
            }),
            _ => Range::UNKNOWN,
        }
    }

    fn latest_orders(&self) -> &[Order] {
        &self.orders[self.orders.len().saturating_sub(ORDERS)..]
    }

    /// The range of `a - b`.
    fn difference(&mut self, a: ValueId, b: ValueId, depth: usize) -> Range {
        let mut range = self.range_within(a, depth).sub(self.range_within(b, depth));
        for (sum, term, sign) in [(a, b, 1), (b, a, -1)] {
            if let Expr::Binary(Op::Add, left, right) = self.function[sum].expr
                && (left == term || right == term)
                && self.is_exact_within(sum, depth)
            {
                let rest = self.range_within(if left == term { right } else { left }, depth - 1);
                range = rest.mul(Range::exactly(sign));
            }
        }
        self.latest_orders().iter().fold(range, |range, order| {
            match (order.less, order.greater) {
                pair if pair == (b, a) => range.clip(order.gap, range.high),
                pair if pair == (a, b) => range.clip(range.low, -order.gap),
                _ => None,
            }
            .unwrap_or(range)
        })
    }

    /// The range of `a + b`, which stays below `end` if `b < end - a`, as in the last tile of a row.
    fn sum(&mut self, a: ValueId, b: ValueId, depth: usize) -> Range {
        let range = self.range_within(a, depth).add(self.range_within(b, depth));
        let room = self.latest_orders().iter().find_map(|&order| match self.function[order.greater].expr {
            Expr::Binary(Op::Sub, end, used) if [(a, b), (b, a)].contains(&(used, order.less)) => {
                Some((order, end))
            }
            _ => None,
        });
        match room {
            Some((order, end)) if self.is_exact_within(order.greater, depth) => {
                range.clip(range.low, self.range_within(end, depth).high - order.gap).unwrap_or(range)
            }
            _ => range,
        }
    }

    /// Learns that a test has come out as `truth`.
    pub fn assume(&mut self, test: ValueId, truth: bool) -> Reach {
        self.restrict(test, Range::exactly(truth.into()), DEPTH)
    }

    /// Learns that a check has passed. Where a thread that failed it goes on to the barriers, that must say
    /// nothing of the values that decide its way there, nor of whether it gets there.
    pub fn passed(&mut self, test: ValueId) -> Reach {
        if !self.survey.outlives_faults {
            return self.assume(test, true);
        }
        if let Expr::Compare(op, a, b) = self.function[test].expr
            && !self.function[a].ty.is_float()
            && self.survey.is_varying(a)
            && let Some(range) = compared(op, self.range(a), self.range(b))
        {
            self.order(op, a, b);
            let _ = self.restrict(a, range, 0);
        }
        Ok(())
    }

    /// Learns that a value is in `range`, and what follows for the values that it is made of.
    fn restrict(&mut self, value: ValueId, range: Range, depth: usize) -> Reach {
        let before = self.range(value);
        let range = before.meet(range).ok_or(Unreachable)?;
        if range == before {
            return Ok(());
        }
        let expr = self.function[value].expr;
        let is_exact = depth > 0 && self.is_exact(value);
        self.change(value, range, true);
        self.epoch += 1;
        let Some(depth) = depth.checked_sub(1) else {
            return Ok(());
        };
        let is_test = self.function[value].ty == Type::Bool;
        match (expr, range.low) {
            (Expr::Unary(Op::Not, a), truth) if is_test => self.restrict(a, Range::exactly(1 - truth), depth),
            (Expr::Binary(Op::BitAnd, a, b), 1) | (Expr::Binary(Op::BitOr, a, b), 0) if is_test => {
                self.restrict(a, range, depth)?;
                self.restrict(b, range, depth)
            }
            (Expr::Compare(op, a, b), truth) if !self.function[a].ty.is_float() => {
                let op = if truth != 0 { op } else { op.opposite() };
                self.order(op, a, b);
                for (op, a, b) in [(op, a, b), (op.mirrored(), b, a)] {
                    let (range, limit) = (self.range(a), self.range(b));
                    self.restrict(a, compared(op, range, limit).ok_or(Unreachable)?, depth)?;
                }
                Ok(())
            }
            (Expr::Binary(op @ (Op::Add | Op::Sub), a, b), _) if is_exact => {
                let right = self.range(b);
                self.restrict(a, if op == Op::Add { range.sub(right) } else { range.add(right) }, depth)?;
                let left = self.range(a);
                self.restrict(b, if op == Op::Add { range.sub(left) } else { left.sub(range) }, depth)
            }
            (Expr::Binary(Op::Mul, a, b), _) if is_exact => match self.range(b).only() {
                Some(factor @ 1..) => {
                    let quotients = Range::new(range.low.div_euclid(factor), range.high.div_euclid(factor));
                    self.restrict(a, quotients, depth)
                }
                _ => Ok(()),
            },
            (Expr::Cast(a), _) if is_exact => self.restrict(a, range, depth),
            (Expr::Phi, _) => self.origins.get(&value).cloned().map_or(Ok(()), |ways| {
                let fits = |way: &&Way| way.assigned(value).is_none_or(|set| set.meet(range).is_some());
                self.learn_from(&ways.iter().filter(fits).collect::<Vec<_>>())
            }),
            _ => Ok(()),
        }
    }

    fn order(&mut self, op: Op, a: ValueId, b: ValueId) {
        let (less, greater) = match op {
            Op::Lt | Op::Le => (a, b),
            Op::Gt | Op::Ge => (b, a),
            _ => return,
        };
        let gap = matches!(op, Op::Lt | Op::Gt).into();
        self.orders.push(Order { less, greater, gap });
        if let Expr::Binary(Op::Min, first, second) = self.function[greater].expr {
            self.orders.extend([first, second].map(|greater| Order { less, greater, gap }));
        }
        self.epoch += 1;
    }

    /// The way from `start` to here, with these assignments.
    pub fn way(&mut self, start: Mark, moves: &[(ValueId, ValueId)]) -> Way {
        let changes = &self.changes[start.changes..];
        self.steps += changes.len() / 16;
        let learned = changes.iter().filter(|change| change.is_lesson);
        let mut lessons: Vec<_> =
            learned.map(|change| (change.value, self.known[change.value.0 as usize])).collect();
        lessons.sort_by_key(|lesson| lesson.0);
        lessons.dedup();
        let moves = moves.iter().filter(|(phi, _)| self.survey.matters(*phi));
        Way {
            lessons,
            orders: self.orders[start.orders..].to_vec(),
            moves: moves.map(|&(phi, value)| (phi, self.range(value))).collect(),
        }
    }

    /// Arrives at the end of a region by any of these ways.
    pub fn merge(&mut self, ways: Rc<[Way]>) -> Reach {
        for (index, way) in ways.iter().enumerate() {
            for &(phi, range) in &way.moves {
                let is_first = ways[..index].iter().all(|earlier| earlier.assigned(phi).is_none());
                self.set(phi, if is_first { range } else { range.join(self.known[phi.0 as usize]) });
                self.origins.insert(phi, ways.clone());
            }
        }
        self.learn_from(&ways.iter().collect::<Vec<_>>())
    }

    /// Learns what holds on all of these ways.
    fn learn_from(&mut self, ways: &[&Way]) -> Reach {
        let (first, others) = ways.split_first().ok_or(Unreachable)?;
        self.steps += ways.len();
        for &(value, range) in &first.lessons {
            let all = others.iter().try_fold(range, |all, way| Some(all.join(way.learned(value)?)));
            all.map_or(Ok(()), |all| self.restrict(value, all, 0))?;
        }
        for &(phi, range) in &first.moves {
            let all = others.iter().try_fold(range, |all, way| Some(all.join(way.assigned(phi)?)));
            all.map_or(Ok(()), |all| self.restrict(phi, all, 0))?;
        }
        let common = first.orders.iter().filter(|order| others.iter().all(|way| way.orders.contains(order)));
        self.orders.extend(common);
        self.epoch += 1;
        Ok(())
    }
}

impl Way {
    fn learned(&self, value: ValueId) -> Option<Range> {
        self.lessons.binary_search_by_key(&value, |lesson| lesson.0).ok().map(|index| self.lessons[index].1)
    }

    /// A way that leaves a variable alone leaves it undefined, and then nothing depends on it.
    fn assigned(&self, phi: ValueId) -> Option<Range> {
        self.moves.iter().find(|(assigned, _)| *assigned == phi).map(|&(_, range)| range)
    }
}

/// The part of `range` that can stand in the relation `op` to some number of `limit`.
fn compared(op: Op, range: Range, limit: Range) -> Option<Range> {
    match (op, limit.only()) {
        (Op::Lt, _) => range.clip(range.low, limit.high - 1),
        (Op::Le, _) => range.clip(range.low, limit.high),
        (Op::Gt, _) => range.clip(limit.low + 1, range.high),
        (Op::Ge, _) => range.clip(limit.low, range.high),
        (Op::Eq, _) => range.meet(limit),
        (_, Some(other)) if other == range.low => range.clip(other + 1, range.high),
        (_, Some(other)) if other == range.high => range.clip(range.low, other - 1),
        _ => Some(range),
    }
}

/// The differences `a - b` for which `a op b` holds.
fn satisfying(op: Op, difference: Range) -> Option<Range> {
    compared(op, difference, Range::exactly(0))
}
