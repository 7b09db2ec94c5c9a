//! Brings threads together where they must meet although their ways there may differ: at each check for divergence,
//! and at every warp operation of a device that builds those from barriers.
//!
//! Control flow on the way to a meeting becomes data. All threads go through every branch, and through a loop for as
//! long as any needs to. A variable says whether a thread is active, or else where it wakes up, and all that lies
//! between two meetings runs only if it is. A check for divergence is then a vote on whether any thread sleeps.

use std::collections::HashMap;

use super::dead_code;
use crate::{
    analysis::uniformity::{Level, Uniformity},
    ir::{self, AllocationId, Expr, Function, Label, Region, Stmt, ValueId, WarpOp},
    scalar::{Op, Type, Word},
    signature::Site,
};

/// What `asleep` holds in an active thread. In any other, it is one more than the label that it waits for.
const AWAKE: Word = 0;

/// Whether a block has anything for this pass to do.
pub fn applies(function: &Function, block: &[Stmt], has_warp_instructions: bool) -> bool {
    ir::contains(block, &|statement| match *statement {
        Stmt::Let(value) => match function[value].expr {
            Expr::Warp(op, ..) => {
                !has_warp_instructions || matches!(op, WarpOp::Converged | WarpOp::BlockConverged)
            }
            _ => false,
        },
        _ => false,
    })
}

/// Leaves each meeting as a [`Stmt::Lockstep`].
pub fn run(function: &mut Function, has_warp_instructions: bool, has_full_warps: bool) {
    let (uniformity, site) = (Uniformity::of(function, has_full_warps), function.values[0].site);
    let Label(labels) = function.unused_label();
    let (body, asleep) = (std::mem::take(&mut function.body), function.add(Expr::Phi, Type::U32, site));
    function.values[asleep.0 as usize].name = "asleep";
    let mut pass = Predicator {
        function,
        uniformity,
        has_warp_instructions,
        has_just_met: false,
        site,
        asleep,
        labels,
        flattened: Vec::new(),
        renamed: HashMap::new(),
        shadowed: Vec::new(),
        out: vec![Stmt::Let(asleep)],
    };
    let awake = pass.word(AWAKE);
    pass.assign(asleep, awake);
    pass.together(&body);
    function.body = pass.out;
    dead_code::run(function);
}

struct Predicator<'a> {
    function: &'a mut Function,
    uniformity: Uniformity,
    has_warp_instructions: bool,
    /// Whether the block has just voted on the barrier that comes next, which makes that one needless.
    has_just_met: bool,
    site: Site,
    asleep: ValueId,
    labels: u32,
    /// The open regions that threads leave by falling asleep.
    flattened: Vec<Label>,
    /// What stands for each value in scope that is defined in flattened code, and a log to undo it by.
    renamed: HashMap<ValueId, ValueId>,
    shadowed: Vec<(ValueId, Option<ValueId>)>,
    out: Vec<Stmt>,
}

impl Predicator<'_> {
    fn applies(&self, statement: &Stmt) -> bool {
        applies(self.function, std::slice::from_ref(statement), self.has_warp_instructions)
    }

    /// The threads that must go through these statements together.
    fn scope(&self, block: &[Stmt]) -> Level {
        let is_for_warps = self.has_warp_instructions && !ir::contains(block, &Stmt::is_barrier);
        if is_for_warps { Level::Warp } else { Level::Block }
    }

    /// For code that all threads of its [scope](Self::scope) get to, or none.
    fn together(&mut self, block: &[Stmt]) {
        for statement in block {
            let control = match statement {
                Stmt::Region(region) => self.uniformity.of_exits(region.label),
                _ => self.uniformity.of_uses(statement),
            };
            match statement {
                _ if !self.applies(statement) => self.out.push(statement.clone()),
                // Later code knows the result by the operation's own number, which becomes a variable's.
                &Stmt::Let(value) => {
                    let operation =
                        std::mem::replace(&mut self.function.values[value.0 as usize].expr, Expr::Phi);
                    self.operation(operation, value);
                }
                _ if control > self.scope(std::slice::from_ref(statement)) => {
                    self.scoped(|this| this.flatten(std::slice::from_ref(statement)));
                }
                _ => {
                    let mut statement = statement.clone();
                    for inner in statement.blocks_mut() {
                        *inner = self.apart(|this| this.together(inner));
                    }
                    self.out.push(statement);
                }
            }
        }
    }

    fn flatten(&mut self, mut block: &[Stmt]) {
        while let Some((statement, rest)) = self.up_to_meeting(block).split_first() {
            match *statement {
                Stmt::Let(value) => {
                    let operation = self.function[value].expr.map(|operand| self.get(operand));
                    let result = self.like(value, Expr::Phi);
                    self.operation(operation, result);
                    self.rename(value, result);
                    self.has_just_met = matches!(operation, Expr::Warp(WarpOp::BlockConverged, ..));
                }
                Stmt::If { test, ref then, ref otherwise } => {
                    self.flatten_if(self.get(test), then, otherwise)
                }
                Stmt::Region(ref region) => self.flatten_region(region),
                _ if std::mem::take(&mut self.has_just_met) => {}
                _ => self.out.push(statement.clone()),
            }
            block = rest;
        }
    }

    fn flatten_if(&mut self, test: ValueId, then: &[Stmt], otherwise: &[Stmt]) {
        let (second, end) = (self.label(), self.label());
        let (awake, waiting) = (self.word(AWAKE), self.word(waits_for(second)));
        let next = self.value(Expr::Select(test, awake, waiting), Type::U32);
        self.change(AWAKE, next);
        self.scoped(|this| this.flatten(then));
        if otherwise.is_empty() {
            return self.wake(second);
        }
        let waiting = self.word(waits_for(end));
        self.change(AWAKE, waiting);
        self.wake(second);
        self.scoped(|this| this.flatten(otherwise));
        self.wake(end);
    }

    fn flatten_region(&mut self, region: &Region) {
        self.flattened.push(region.label);
        if region.repeats {
            let body = self.apart(|this| {
                // The loop's own test is mostly at its start, so the block decides after that.
                let rest = this.up_to_meeting(&region.body);
                let active = this.is(AWAKE);
                let any = this.any(this.scope(&region.body), active);
                this.out.push(Stmt::Exit { label: region.label, unless: Some(any) });
                this.flatten(rest);
            });
            self.out.push(Stmt::Region(Region { body, ..*region }));
        } else {
            self.scoped(|this| this.flatten(&region.body));
        }
        self.flattened.pop();
        self.wake(region.label);
    }

    /// Lets the active threads run the statements before the first that the block meets in, and returns the rest.
    fn up_to_meeting<'b>(&mut self, block: &'b [Stmt]) -> &'b [Stmt] {
        let meets = |statement: &Stmt| {
            self.applies(statement) || ir::contains(std::slice::from_ref(statement), &Stmt::is_barrier)
        };
        let (run, rest) = block.split_at(block.iter().position(meets).unwrap_or(block.len()));
        if run.is_empty() {
            return rest;
        }
        // What the run defines is kept in variables for the code after it.
        let (label, mut kept) = (self.label(), Vec::new());
        let mut then = self.apart(|this| {
            for statement in run {
                match *statement {
                    Stmt::Let(value) if this.function[value].expr == Expr::Phi => {
                        kept.push((value, this.like(value, Expr::Phi)));
                        this.rename(value, kept[kept.len() - 1].1);
                    }
                    Stmt::Let(value) => {
                        this.copy(statement, label);
                        kept.push((value, this.like(value, Expr::Phi)));
                        this.assign(kept[kept.len() - 1].1, this.get(value));
                    }
                    _ => this.copy(statement, label),
                }
            }
        });
        for (value, variable) in kept {
            self.out.push(Stmt::Let(variable));
            self.rename(value, variable);
        }
        if ir::contains(&then, &|inner| matches!(inner, Stmt::Exit { label: target, .. } if *target == label))
        {
            then = vec![Stmt::Region(Region {
                label,
                repeats: false,
                first_allocation: AllocationId(0),
                body: then,
            })];
        }
        let test = self.is(AWAKE);
        self.out.push(Stmt::If { test, then, otherwise: Vec::new() });
        rest
    }

    /// Copies a statement of the run whose end is `run`.
    fn copy(&mut self, statement: &Stmt, run: Label) {
        let mut statement = statement.clone();
        match &mut statement {
            Stmt::Let(value) => {
                let copy = self.like(*value, self.function[*value].expr.map(|operand| self.get(operand)));
                self.rename(std::mem::replace(value, copy), copy);
            }
            &mut Stmt::Exit { label, unless } if self.flattened.contains(&label) => {
                let waiting = self.word(waits_for(label));
                let then =
                    vec![Stmt::Assign(vec![(self.asleep, waiting)]), Stmt::Exit { label: run, unless: None }];
                let Some(stays) = unless else { return self.out.extend(then) };
                let test = self.value(Expr::Unary(Op::Not, self.get(stays)), Type::Bool);
                return self.out.push(Stmt::If { test, then, otherwise: Vec::new() });
            }
            Stmt::Assign(moves) => {
                moves.iter_mut().for_each(|pair| *pair = (self.get(pair.0), self.get(pair.1)))
            }
            Stmt::Lockstep { .. } | Stmt::Guarded(_) | Stmt::Vote => unreachable!("no earlier pass makes it"),
            other => other.uses_mut().into_iter().for_each(|value| *value = self.get(*value)),
        }
        for inner in statement.blocks_mut() {
            *inner = self.apart(|this| inner.iter().for_each(|statement| this.copy(statement, run)));
        }
        self.out.push(statement);
    }

    /// Declares the variable `result`, and has all threads compute it.
    fn operation(&mut self, operation: Expr, result: ValueId) {
        let Expr::Warp(op, value, by) = operation else { unreachable!("only these are met at") };
        self.out.push(Stmt::Let(result));
        let answer = match op {
            // No thread leaves before the others.
            WarpOp::IsWhole => self.function.add(Expr::Const(1), Type::Bool, self.site),
            WarpOp::Converged | WarpOp::BlockConverged => {
                let awake = self.word(AWAKE);
                let sleeps = self.value(Expr::Compare(Op::Ne, self.asleep, awake), Type::Bool);
                let any = self.any(if op == WarpOp::Converged { Level::Warp } else { Level::Block }, sleeps);
                self.value(Expr::Unary(Op::Not, any), Type::Bool)
            }
            _ => return self.lockstep(op, result, [value, by]),
        };
        self.assign(result, answer);
    }

    /// Whether any thread of the warp or of the block passes a test.
    fn any(&mut self, scope: Level, test: ValueId) -> ValueId {
        let zero = self.word(0);
        if scope == Level::Block {
            let any = self.value(Expr::Phi, Type::Bool);
            self.lockstep(WarpOp::AnyInBlock, any, [test, zero]);
            return any;
        }
        let lanes = if self.has_warp_instructions {
            self.value(Expr::Warp(WarpOp::Ballot, test, zero), Type::U32)
        } else {
            let lanes = self.value(Expr::Phi, Type::U32);
            self.lockstep(WarpOp::Ballot, lanes, [test, zero]);
            lanes
        };
        self.value(Expr::Compare(Op::Ne, lanes, zero), Type::Bool)
    }

    fn lockstep(&mut self, op: WarpOp, result: ValueId, operands: [ValueId; 2]) {
        // A thread that has faulted may not compute the operands, but can pass any variable.
        let operands = operands.map(|operand| {
            let expr = self.function[operand].expr;
            if expr.is_leaf() || expr == Expr::Phi {
                return operand;
            }
            let variable = self.value(Expr::Phi, self.function[operand].ty);
            self.assign(variable, operand);
            variable
        });
        self.out.push(Stmt::Lockstep { op, result, operands });
    }

    /// Runs `write` in a scope, and takes the statements that it writes.
    fn apart(&mut self, write: impl FnOnce(&mut Self)) -> Vec<Stmt> {
        let outer = std::mem::take(&mut self.out);
        self.scoped(write);
        std::mem::replace(&mut self.out, outer)
    }

    fn scoped(&mut self, write: impl FnOnce(&mut Self)) {
        let start = self.shadowed.len();
        write(self);
        for (value, before) in self.shadowed.drain(start..).rev() {
            match before {
                Some(before) => self.renamed.insert(value, before),
                None => self.renamed.remove(&value),
            };
        }
    }

    fn get(&self, value: ValueId) -> ValueId {
        self.renamed.get(&value).copied().unwrap_or(value)
    }

    fn rename(&mut self, value: ValueId, new: ValueId) {
        self.shadowed.push((value, self.renamed.insert(value, new)));
    }

    /// A new value to stand for `value`.
    fn like(&mut self, value: ValueId, expr: Expr) -> ValueId {
        let ir::Value { ty, name, site, .. } = self.function[value];
        let new = self.function.add(expr, ty, site);
        self.function.values[new.0 as usize].name = name;
        if let Some(allocations) = self.function.points_to.get(&value).cloned() {
            self.function.points_to.insert(new, allocations);
        }
        new
    }

    fn label(&mut self) -> Label {
        self.labels += 1;
        Label(self.labels - 1)
    }

    fn word(&mut self, word: Word) -> ValueId {
        self.function.add(Expr::Const(word), Type::U32, self.site)
    }

    fn value(&mut self, expr: Expr, ty: Type) -> ValueId {
        let value = self.function.add(expr, ty, self.site);
        self.out.push(Stmt::Let(value));
        value
    }

    fn assign(&mut self, variable: ValueId, value: ValueId) {
        self.out.push(Stmt::Assign(vec![(variable, value)]));
    }

    fn is(&mut self, state: Word) -> ValueId {
        let state = self.word(state);
        self.value(Expr::Compare(Op::Eq, self.asleep, state), Type::Bool)
    }

    /// Gives the threads that are in one state another.
    fn change(&mut self, from: Word, to: ValueId) {
        let test = self.is(from);
        let next = self.value(Expr::Select(test, to, self.asleep), Type::U32);
        self.assign(self.asleep, next);
    }

    fn wake(&mut self, label: Label) {
        let awake = self.word(AWAKE);
        self.change(waits_for(label), awake);
    }
}

fn waits_for(label: Label) -> Word {
    Word::from(label.0) + 1
}
