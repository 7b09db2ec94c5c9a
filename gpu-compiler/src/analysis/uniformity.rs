//! Uniformity analysis: over which threads each value is the same, and each branch goes the same way.

use std::collections::{HashMap, HashSet};

use super::barrier_intervals;
use crate::{
    ir::{
        self, Address, AllocationId, AllocationKind, Coordinate, Expr, Function, Label, Shuffle, Stmt,
        ValueId, WARP, WarpOp,
    },
    scalar::{Op, Type, Word},
    signature::Passing,
};

/// The threads that agree on something, from the most to the fewest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Level {
    /// All of a block, even those that have faulted, since it is computed from nothing in memory.
    Always,
    /// All of a block, as long as none has faulted.
    Block,
    /// All of a warp.
    Warp,
    /// Each may differ from all others.
    Thread,
}

/// The level of each value, exit and loop of one function.
pub struct Uniformity {
    values: Vec<Level>,
    /// The threads that leave each region together.
    exits: HashMap<Label, Level>,
}

impl Uniformity {
    /// `has_full_warps` says that each row of a block is whole warps.
    pub fn of(function: &Function, has_full_warps: bool) -> Self {
        let leaf = |value: &ir::Value| match value.expr {
            Expr::Coordinate(Coordinate::ThreadIdx | Coordinate::GlobalId, 1..) if has_full_warps => {
                Level::Warp
            }
            Expr::Coordinate(Coordinate::ThreadIdx | Coordinate::GlobalId, _) => Level::Thread,
            _ => Level::Always,
        };
        let mut solver = Solver {
            function,
            has_full_warps,
            stable_loads: barrier_intervals::stable_loads(function),
            known: Self { values: function.values.iter().map(leaf).collect(), exits: HashMap::new() },
            variables: vec![Level::Block; function.allocations.len()],
            has_changed: true,
        };
        while std::mem::take(&mut solver.has_changed) {
            solver.block(&function.body, Level::Always, &mut Vec::new());
        }
        solver.known
    }

    /// The threads in which a value is the same.
    pub fn of_value(&self, value: ValueId) -> Level {
        self.values[value.0 as usize]
    }

    /// Of the values that a statement itself uses, such as a branch's test.
    pub fn of_uses(&self, statement: &Stmt) -> Level {
        self.of_all(statement.uses())
    }

    /// The threads that leave a region at the same time.
    pub fn of_exits(&self, label: Label) -> Level {
        self.exits.get(&label).copied().unwrap_or(Level::Always)
    }

    /// The threads that make the same number of passes through a region.
    pub fn of_passes(&self, region: &ir::Region) -> Level {
        let (mut inner, mut level) = (HashSet::new(), Level::Always);
        ir::visit(if region.repeats { &region.body } else { &[] }, &mut |statement| match statement {
            Stmt::Region(region) => _ = inner.insert(region.label),
            Stmt::Exit { label, .. } if !inner.contains(label) => level = level.max(self.of_exits(*label)),
            _ => {}
        });
        level
    }

    fn of_all(&self, values: Vec<ValueId>) -> Level {
        values.into_iter().map(|value| self.of_value(value)).fold(Level::Always, Level::max)
    }
}

struct Solver<'a> {
    function: &'a Function,
    has_full_warps: bool,
    stable_loads: HashSet<ValueId>,
    known: Uniformity,
    /// The threads whose copies of each private array are the same.
    variables: Vec<Level>,
    has_changed: bool,
}

/// How far into a value's definition the search for a thread's position goes.
const DEPTH: usize = 8;

impl Solver<'_> {
    fn raise(&mut self, value: ValueId, level: Level) {
        let known = &mut self.known.values[value.0 as usize];
        self.has_changed |= level > *known;
        *known = level.max(*known);
    }

    fn write(&mut self, address: Address, ty: Type, level: Level) {
        for id in self.function.targets(address, ty, true) {
            let known = &mut self.variables[id.0 as usize];
            self.has_changed |= level > *known;
            *known = level.max(*known);
        }
    }

    /// `entry` has the threads that get to the block together, and `left` the regions that some have left since.
    fn block(&mut self, block: &[Stmt], entry: Level, left: &mut Vec<(Label, Level)>) {
        for statement in block {
            let reach = left.iter().map(|&(_, level)| level).fold(entry, Level::max);
            match statement {
                &Stmt::Let(value) => {
                    if let Expr::Atomic(_, address, ..) = self.function[value].expr {
                        self.write(address, self.function[value].ty, Level::Thread);
                    }
                    self.raise(value, self.definition(value));
                }
                &Stmt::Store(address, value, _) => {
                    self.write(address, self.function[value].ty, reach.max(self.known.of_uses(statement)));
                }
                Stmt::Assign(moves) => {
                    moves
                        .iter()
                        .for_each(|&(phi, value)| self.raise(phi, reach.max(self.known.of_value(value))));
                }
                &Stmt::Lockstep { result, .. } => self.raise(result, Level::Thread),
                &Stmt::Exit { label, .. } => {
                    let level = reach.max(self.known.of_uses(statement));
                    if level > self.known.of_exits(label) {
                        self.known.exits.insert(label, level);
                        self.has_changed = true;
                    }
                    left.extend(
                        (level > Level::Always && !left.contains(&(label, level))).then_some((label, level)),
                    );
                }
                Stmt::Region(region) => {
                    self.block(&region.body, reach.max(self.known.of_passes(region)), left);
                    left.retain(|&(label, _)| label != region.label);
                }
                _ => {
                    let reach = reach.max(self.known.of_uses(statement));
                    statement.blocks().into_iter().for_each(|inner| self.block(inner, reach, left));
                }
            }
        }
    }

    fn definition(&self, value: ValueId) -> Level {
        let (function, expr) = (self.function, self.function[value].expr);
        let operands = self.known.of_all(expr.operands());
        match expr {
            Expr::Read(address)
                if matches!(function[address.allocation].expr, Expr::Allocation(id)
                    if matches!(function[id].kind, AllocationKind::Argument(_, Passing::Value))) =>
            {
                operands
            }
            Expr::Read(_) => operands.max(Level::Block),
            Expr::Load(_) if self.stable_loads.contains(&value) => operands.max(Level::Block),
            Expr::Load(address) => {
                let level = |id: AllocationId| match function[id].kind {
                    AllocationKind::Local => self.variables[id.0 as usize],
                    _ if function[id].is_writable() => Level::Thread,
                    _ => Level::Block,
                };
                let targets = function.targets(address, function[value].ty, false);
                targets.into_iter().map(level).fold(operands.max(Level::Block), Level::max)
            }
            Expr::Warp(WarpOp::Ballot, ..) => Level::Warp,
            // A thread that asks for a missing lane gets its own value.
            Expr::Warp(WarpOp::Shuffle(Shuffle::Lane), _, lane)
                if self.has_full_warps || function.constant(lane) == Some(0) =>
            {
                self.known.of_value(lane).max(Level::Warp)
            }
            Expr::Phi => Level::Always,
            _ if !expr.is_pure() => Level::Thread,
            _ if operands == Level::Thread && self.ignores_lane(expr) => Level::Warp,
            _ => operands,
        }
    }

    /// Whether an operation on a thread's position only tells which warp that is, as `x / 32` and `x < 64` do.
    fn ignores_lane(&self, expr: Expr) -> bool {
        let lanes = WARP as Word - 1;
        let is_constant =
            |value, test: &dyn Fn(Word) -> bool| self.function.constant(value).is_some_and(test);
        let parts_warps = |op, position, bound| {
            self.is_position(position, DEPTH)
                && match op {
                    Op::Lt | Op::Ge => self.is_whole_warps(bound, DEPTH),
                    Op::Le | Op::Gt => is_constant(bound, &|bound| bound & lanes == lanes),
                    _ => false,
                }
        };
        match expr {
            Expr::Compare(op, a, b) => parts_warps(op, a, b) || parts_warps(op.mirrored(), b, a),
            Expr::Binary(op, a, b) if self.is_position(a, DEPTH) => {
                let ty = self.function[a].ty;
                match op {
                    Op::Div => !ty.is_signed() && self.is_whole_warps(b, DEPTH),
                    Op::BitAnd => self.is_whole_warps(b, DEPTH),
                    Op::Sub => self.is_position(b, DEPTH),
                    Op::Shr => is_constant(b, &|count| count as u32 % ty.bits() >= WARP.ilog2()),
                    _ => false,
                }
            }
            _ => false,
        }
    }

    /// Whether a value is the thread's lane plus [whole warps](Self::is_whole_warps).
    fn is_position(&self, value: ValueId, depth: usize) -> bool {
        let Some(depth) = depth.checked_sub(1) else { return false };
        let value = self.uncast(value);
        let is_offset = |(a, b)| self.is_position(a, depth) && self.is_whole_warps(b, depth);
        match self.function[value].expr {
            Expr::Coordinate(Coordinate::ThreadIdx | Coordinate::GlobalId, 0) => self.has_full_warps,
            Expr::Binary(Op::Rem, a, b) if !self.function[a].ty.is_signed() => {
                self.is_position(a, depth) && self.is_whole_warps(b, depth)
            }
            _ => self.is_rank(value, 0) || self.orders_of(Op::Add, value).any(is_offset),
        }
    }

    /// Whether a value is a multiple of 32 that a warp agrees on.
    fn is_whole_warps(&self, value: ValueId, depth: usize) -> bool {
        let Some(depth) = depth.checked_sub(1) else { return false };
        let (value, is_whole) = (self.uncast(value), |value| self.is_whole_warps(value, depth));
        self.known.of_value(value) <= Level::Warp
            && match self.function[value].expr {
                Expr::Const(word) => word % WARP as Word == 0 && self.function[value].ty.is_integer(),
                Expr::Coordinate(Coordinate::BlockDim | Coordinate::GlobalSize, 0) => self.has_full_warps,
                _ => {
                    self.orders_of(Op::Mul, value).any(|(a, _)| is_whole(a))
                        || self.orders_of(Op::Add, value).take(1).any(|(a, b)| is_whole(a) && is_whole(b))
                }
            }
    }

    /// Whether a value is `(z * height + y) * width + x`, the thread's number in its block, from `axis` on.
    fn is_rank(&self, value: ValueId, axis: usize) -> bool {
        let is =
            |value, coordinate| self.function[self.uncast(value)].expr == Expr::Coordinate(coordinate, axis);
        let is_rows = |(outer, size)| is(size, Coordinate::BlockDim) && self.is_rank(outer, axis + 1);
        match axis {
            2 => is(value, Coordinate::ThreadIdx),
            _ => self.orders_of(Op::Add, self.uncast(value)).any(|(rows, own)| {
                is(own, Coordinate::ThreadIdx) && self.orders_of(Op::Mul, self.uncast(rows)).any(is_rows)
            }),
        }
    }

    /// The operands both ways round, if the value is of this operation on integers.
    fn orders_of(&self, wanted: Op, value: ValueId) -> impl Iterator<Item = (ValueId, ValueId)> {
        let ir::Value { expr, ty, .. } = self.function[value];
        let orders = match expr {
            Expr::Binary(op, a, b) | Expr::Exact(op, a, b) if op == wanted && ty.is_integer() => {
                Some([(a, b), (b, a)])
            }
            _ => None,
        };
        orders.into_iter().flatten()
    }

    /// A cast between integers keeps the bits that tell the lane.
    fn uncast(&self, value: ValueId) -> ValueId {
        match self.function[value].expr {
            Expr::Cast(a) if [a, value].iter().all(|&it| self.function[it].ty.is_integer()) => self.uncast(a),
            _ => value,
        }
    }
}
