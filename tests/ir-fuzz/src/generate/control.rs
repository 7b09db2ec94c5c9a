//! Variables, branches, loops and the statements that need threads to be together.
//!
//! Each region has a level, and its exits are taken by all threads of that level or by none. A barrier or a warp
//! operation stands only where that makes it convergent, unless the kernel is meant to diverge.

use gpu_compiler::{
    Message,
    ir::{Expr, Label, Shuffle, Stmt, ValueId, WARP, WarpOp},
    scalar::{Op, Type, Word},
};

use super::{Generator, Level, Risk, Variable};

const MAX_NESTING: usize = 12;
/// The most passes of all the loops around a statement together.
const MAX_PASSES: usize = 40;

impl Generator<'_> {
    pub fn kernel(&mut self) {
        let ty = self.pick(&[Type::U32, Type::U32, Type::U64]);
        let zero = self.constant(ty, 0);
        let checksum = self.variable(zero, Level::Thread);
        self.checksum = Some(checksum);
        let level = self.control_level();
        self.scope(|g| {
            (0..g.rng.usize(..g.budget.min(3))).for_each(|_| g.declaration());
            g.exitable(false, level, |g, _| {
                g.scope(|g| {
                    while g.budget > 0 {
                        g.statement();
                    }
                });
            });
        });
        if self.is_checksum_used {
            let value = self.get(checksum);
            self.keep(value);
        }
    }

    fn statement(&mut self) {
        self.budget = self.budget.saturating_sub(1);
        let kind = super::pick(&mut self.rng, &self.theme.statements);
        kind(self);
        self.operands.clear();
    }

    /// The variables that `body` declares are observed at its end.
    fn scope(&mut self, body: impl FnOnce(&mut Self)) {
        let outer = self.variables.len();
        body(self);
        for variable in self.variables.split_off(outer) {
            self.optional(|g| {
                let value = g.get(variable);
                g.observe(value);
            });
        }
    }

    /// A few statements, of which at least one has an effect.
    pub fn block(&mut self) {
        self.scope(|g| {
            let count = if g.nesting < MAX_NESTING { g.rng.usize(1..5) } else { 0 };
            for _ in 0..count {
                if g.budget > 0 {
                    g.statement();
                }
            }
            g.assignment();
        });
    }

    /// Makes a value count in the results.
    pub fn observe(&mut self, value: ValueId) {
        if self.passes == 1 && self.one_in(3) { self.keep(value) } else { self.mix(value) }
    }

    pub fn mix(&mut self, value: ValueId) {
        let checksum = self.checksum.expect("the kernel has started");
        let mut bits = self.bits(value);
        self.is_checksum_used = true;
        if self.ty(bits).size() > checksum.ty.size() {
            let high = self.by(Op::Shr, bits, 29);
            bits = self.binary(Op::Add, bits, high);
        }
        let (old, bits) = (self.get(checksum), self.cast(bits, checksum.ty));
        let spread = self.by(Op::Mul, old, 5);
        let new = self.binary(Op::Add, spread, bits);
        self.set(checksum, new);
    }

    fn declare(&mut self, value: ValueId, level: Level) {
        let variable = self.variable(value, level);
        self.variables.push(variable);
    }

    pub fn declaration(&mut self) {
        let (ty, level) = (self.any_type(), self.any_level());
        let value = if self.one_in(4) { self.index(level, 1).value } else { self.value(ty, level) };
        let level = if self.one_in(4) { Level::Thread } else { level };
        self.declare(value, level);
    }

    fn settable(&mut self, like: Option<Variable>) -> Option<Variable> {
        let control = Some(self.control);
        self.find_variable(|it| {
            it.set_under >= control && like.is_none_or(|like| (like.ty, like.level) == (it.ty, it.level))
        })
    }

    pub fn assignment(&mut self) {
        self.optional(|g| {
            let Some(variable) = g.settable(None).filter(|_| !g.one_in(5)) else {
                let value = g.any_value();
                return g.observe(value);
            };
            let (ty, level) = (variable.ty, variable.level.min(g.any_level()));
            let mut value = if g.one_in(6) { g.any_constant(ty) } else { g.value(ty, level) };
            if g.rng.bool() {
                let old = g.get(variable);
                value = g.binary(if ty == Type::Bool { Op::BitXor } else { Op::Add }, old, value);
            }
            g.set(variable, value);
        });
    }

    /// Variables trade values, which makes cycles of moves.
    pub fn rotation(&mut self) {
        let Some(first) = self.settable(None) else { return self.declaration() };
        let others = [(); 3].map(|()| self.settable(Some(first)).unwrap_or(first));
        self.optional(|g| {
            let mut carried = g.get(first);
            for variable in others.into_iter().chain([first]) {
                let next = g.get(variable);
                g.set(variable, carried);
                carried = next;
            }
        });
    }

    /// More values are live through a loop than there are registers of their class.
    pub fn pressure(&mut self) {
        let (ty, level, count) = (self.any_type(), self.any_level(), self.pick(&[4, 6, 9, 12, 18, 34]));
        let op = if ty == Type::Bool { Op::BitXor } else { self.pick(&[Op::Add, Op::Sub]) };
        self.optional(|g| {
            let (outer, mut value) = (g.variables.len(), g.expression(ty, level, 0));
            for _ in 0..count {
                let term = if ty == Type::Bool { g.index_test(level) } else { g.any_constant(ty) };
                value = g.binary(op, value, term);
                g.declare(value, level);
            }
            let own = g.variables[outer..].to_vec();
            g.repeat(level, |g| {
                for &variable in &own {
                    let (other, choice) = (g.pick(&own), g.rng.u8(..4));
                    if choice > 0 && variable.set_under >= Some(g.control) {
                        g.optional(|g| {
                            let (a, b) = (g.get(variable), g.get(other));
                            let value = if choice == 1 { b } else { g.binary(op, a, b) };
                            g.set(variable, value);
                        });
                    }
                }
                g.block();
            });
            for variable in g.variables.split_off(outer) {
                g.optional(|g| {
                    let value = g.get(variable);
                    g.mix(value);
                });
            }
        });
    }

    /// The level of a new region. Most are convergent in a kernel that needs it.
    fn control_level(&mut self) -> Level {
        let cooperates = self.theme.has_barriers || self.theme.has_warps;
        if cooperates && self.nesting < 2 && !self.one_in(4) { Level::Block } else { self.any_level() }
    }

    /// A region that statements inside may leave.
    pub fn exitable(&mut self, repeats: bool, level: Level, body: impl FnOnce(&mut Self, Label)) {
        let outer = self.control;
        // Without barriers and warp operations, a level is only a hint of what is uniform.
        let is_needed = self.theme.has_barriers || self.theme.has_warps;
        self.control = outer.max(level);
        self.region(repeats, |g, label| {
            g.exits.push((label, if is_needed { g.control } else { Level::Thread }));
            body(g, label);
            g.exits.pop();
        });
        self.control = outer;
    }

    fn test(&mut self, level: Level) -> ValueId {
        let depth = self.pick(&[0, 0, 1, 1, 2]);
        self.expression(Type::Bool, level, depth)
    }

    pub fn branch(&mut self) {
        let (level, has_else) = (self.control_level(), self.one_in(3));
        self.optional(|g| {
            g.exitable(false, level, |g, end| {
                let then = |g: &mut Self, label| {
                    g.optional(|g| {
                        let unless = Some(g.test(level));
                        g.out.push(Stmt::Exit { label, unless });
                    });
                    g.block();
                };
                if !has_else {
                    return then(g, end);
                }
                g.exitable(false, level, |g, label| {
                    then(g, label);
                    g.out.push(Stmt::Exit { label: end, unless: None });
                });
                g.block();
            });
        });
    }

    /// A `break`, a `continue` or a `return`, at once or after some statements.
    pub fn jump(&mut self) {
        let targets: Vec<_> = self.exits.iter().copied().filter(|exit| exit.1 >= self.control).collect();
        let Some((label, most)) = self.rng.choice(targets) else { return self.assignment() };
        let level = most.min(self.any_level());
        self.optional(|g| {
            let unless = Some(g.test(level));
            if g.rng.bool() {
                return g.out.push(Stmt::Exit { label, unless });
            }
            g.exitable(false, level, |g, skip| {
                g.out.push(Stmt::Exit { label: skip, unless });
                g.block();
                g.out.push(Stmt::Exit { label, unless: None });
            });
        });
    }

    /// A plain loop over `0..count`.
    pub fn count_up(&mut self, count: usize, body: impl FnOnce(&mut Self, ValueId)) {
        let zero = self.constant(Type::U64, 0);
        let counter = self.variable(zero, Level::Block);
        self.region(true, |g, label| {
            let index = g.get(counter);
            let unless = Some(g.by(Op::Lt, index, count as Word));
            g.out.push(Stmt::Exit { label, unless });
            body(g, index);
            let next = g.by(Op::Add, index, 1);
            g.set(counter, next);
        });
    }

    pub fn repetition(&mut self) {
        let level = self.control_level();
        self.repeat(level, Self::block);
    }

    /// A loop whose counter goes up or down from any index, and stays in scope after it.
    fn repeat(&mut self, level: Level, body: impl FnOnce(&mut Self)) {
        let passes = self.pick(&[1, 2, 3, 3, 4, 7]).min(MAX_PASSES / self.passes).max(1);
        let (ty, step) = (self.index_type(), self.pick(&[1, 1, 1, 2, 16, self.geometry.threads[0] as Word]));
        let (counts_down, tests_last) = (self.one_in(4), self.one_in(4));
        let (mut start, mut start_level, mut most) =
            (self.constant(ty, 0), Level::Block, passes as Word * step);
        if self.one_in(3) {
            let index = self.index(level, 0);
            if let Some(bound @ ..10_000) = index.most {
                (start, start_level, most) = (self.cast(index.value, ty), level, most + bound);
            }
        }
        let mut count = self.constant(ty, passes as Word);
        if !self.one_in(3) {
            let any = self.expression(ty.unsigned(), level, 0);
            let few = self.by(Op::Rem, any, passes as Word + 1);
            count = self.cast(few, ty);
        }
        if tests_last {
            count = self.by(Op::Max, count, 1);
        }
        let span = self.by(Op::Mul, count, step);
        let end = self.binary(Op::Add, start, span);
        let (first, last, test, advance) =
            if counts_down { (end, start, Op::Gt, Op::Sub) } else { (start, end, Op::Lt, Op::Add) };
        let inside = if counts_down { level } else { start_level };
        let counter = Variable { set_under: None, most: Some(most), ..self.variable(first, inside) };
        self.variables.push(counter);
        self.passes *= passes;
        self.loops += 1;
        self.optional(|g| {
            g.exitable(true, level, |g, label| {
                let leave = |g: &mut Self| {
                    let now = g.get(counter);
                    let unless = Some(g.binary(test, now, last));
                    g.out.push(Stmt::Exit { label, unless });
                };
                (!tests_last).then(|| leave(g));
                g.exitable(false, level, |g, _| body(g));
                let now = g.get(counter);
                let next = g.by(advance, now, step);
                g.set(counter, next);
                tests_last.then(|| leave(g));
            });
        });
        self.passes /= passes;
        self.loops -= 1;
        self.variables.pop();
        if self.one_in(3) {
            self.variables.push(Variable { level, ..counter });
        }
    }

    fn shown(&mut self) -> Vec<ValueId> {
        let count = if self.one_in(20) { Message::MAX_WORDS - 1 } else { self.rng.usize(..3) };
        let show = |_| {
            let (ty, level) = (self.any_type(), self.any_level());
            self.expression(ty, level, 0)
        };
        (0..count).map(show).collect()
    }

    pub fn print(&mut self) {
        self.optional(|g| {
            let values = g.shown();
            let (note, words) = g.note(&values);
            g.out.push(Stmt::Print { note, words });
        });
    }

    /// A check that fails in few threads, if in any.
    pub fn assertion(&mut self) {
        self.optional(|g| {
            let level = g.any_level();
            let (a, b, op) = (g.test(level), g.test(level), g.pick(&[Op::BitOr, Op::BitOr, Op::BitAnd]));
            let (test, values) = (if g.rng.bool() { a } else { g.binary(op, a, b) }, g.shown());
            g.check(test, &values);
        });
    }

    /// Whether threads of this level may wait for one another here. In a loop, those that diverge could meet in
    /// different passes, which the evaluator does not tell apart.
    pub fn may_meet(&self, level: Level) -> bool {
        self.control <= level || self.theme.risk == Risk::Diverges && self.loops == 0
    }

    /// A barrier or a warp operation under a test that threads may disagree about.
    pub fn divergence(&mut self) {
        self.optional(|g| {
            g.exitable(false, Level::Thread, |g, label| {
                let level = g.any_level();
                let unless = Some(g.test(level));
                g.out.push(Stmt::Exit { label, unless });
                let in_warp = g.theme.has_warps && g.rng.bool();
                g.scope(if in_warp { Self::warp_operation } else { Self::synchronisation });
            });
        });
    }

    pub fn warp_operation(&mut self) {
        if !self.may_meet(Level::Warp) {
            return self.assignment();
        }
        let is_ballot = self.one_in(3);
        let ty = if is_ballot { Type::U32 } else { self.any_type() };
        let result = self.optional(|g| {
            let level = g.any_level();
            if is_ballot {
                let test = g.test(level);
                return g.emit(Expr::Warp(WarpOp::Ballot, test, ValueId(0)), ty);
            }
            let shuffle = g.pick(&[Shuffle::Lane, Shuffle::Up, Shuffle::Down, Shuffle::Xor]);
            let (value, lane) = (g.value(ty, level), g.rng.u64(..WARP as Word));
            let by =
                if g.rng.bool() { g.constant(Type::U32, lane) } else { g.below(WARP as Word, Type::U32) };
            g.emit(Expr::Warp(WarpOp::Shuffle(shuffle), value, by), ty)
        });
        let result = result.unwrap_or_else(|| self.constant(ty, 0));
        self.declare(result, if is_ballot { Level::Warp } else { Level::Thread });
    }
}
