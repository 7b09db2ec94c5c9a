//! Runs a kernel's IR for a whole block at a time: the CPU device of a debug build.
//!
//! Unoptimised, the portable form takes several calls for each operation of each thread. Here a statement is
//! decoded once for the block, and then one short loop does it for all threads. As they go in step, a barrier
//! is only a count.
//!
//! This is mostly compiled unoptimised too. So what runs once for each thread uses macros, slices and operators, and
//! no closures, iterators or vectors, which would all be calls.

/// Runs `$body` for each of some lanes. A lane is a thread's number in its block.
macro_rules! for_each {
    ($lanes:expr, |$lane:ident| $body:expr) => {{
        let mut lanes: &[usize] = $lanes;
        while let &[$lane, ref rest @ ..] = lanes {
            $body;
            lanes = rest;
        }
    }};
}

/// One lane's word of an [`Operand`](column::Operand).
macro_rules! word {
    ($operand:ident, $lane:expr) => {
        $operand.words[$lane & $operand.mask]
    };
}

mod access;
mod arithmetic;
mod column;
mod lanes;
mod plan;
mod warp;

use std::{cell::Cell, ops::Range};

pub use plan::Plan;

use gpu_compiler::{
    FaultKind, Message,
    ir::{AllocationKind, Coordinate, Expr, Function, Region, Stmt, ValueId},
    scalar::Word,
};

use self::{access::Memory, column::Columns, lanes::Lanes};
use super::{Job, tiles::Position};

/// The most that a host thread keeps for its next launch.
const KEPT_BYTES: usize = 1 << 20;

/// What a block works in.
#[derive(Default)]
struct Room {
    columns: Columns,
    lanes: Lanes,
    memory: Memory,
}

struct Interpreter<'a> {
    job: &'a Job<'a>,
    function: &'a Function,
    plan: &'a Plan,
    room: Room,
}

/// The job has its fault.
struct Stopped;

pub fn run(job: &Job, plan: &Plan, units: Range<usize>) {
    thread_local!(static KEPT: Cell<Room> = Cell::default());

    let (function, room) = (job.program.simplified(), KEPT.try_with(Cell::take).unwrap_or_default());
    let mut interpreter = Interpreter { job, function, plan, room };
    interpreter.prepare();
    for unit in units {
        interpreter.start(unit);
        if interpreter.block(&function.body).is_err() || job.is_stopped() {
            break;
        }
    }
    if plan.bytes(&job.geometry) <= KEPT_BYTES {
        _ = KEPT.try_with(|kept| kept.set(interpreter.room));
    }
}

impl Interpreter<'_> {
    /// Sets what is the same in all blocks.
    fn prepare(&mut self) {
        let Room { columns, memory, .. } = &mut self.room;
        columns.prepare(self.plan.columns);
        memory.prepare(self.job, self.plan);
        for &leaf in &self.plan.leaves {
            let word = match self.function[leaf].expr {
                Expr::Const(word) => word,
                Expr::Allocation(allocation) => allocation.0.into(),
                Expr::Extent(parameter, axis) => self.job.arguments[parameter].extents[axis] as Word,
                _ => 0,
            };
            columns.set(self.plan.column(leaf), word);
        }
    }

    /// Makes the threads of a block active, and gives them their coordinates.
    fn start(&mut self, unit: usize) {
        let geometry = &self.job.geometry;
        let [blocks, size, threads] = [geometry.blocks, geometry.block, geometry.threads];
        let block = [unit % blocks[0], unit / blocks[0] % blocks[1], unit / blocks[0] / blocks[1]];
        let [x, y, z] = [0, 1, 2].map(|axis| size[axis].min(threads[axis] - block[axis] * size[axis]));
        let Room { columns, lanes, .. } = &mut self.room;
        lanes.start(x * y * z);
        columns.width = x * y * z;
        for &(column, coordinate, axis) in &self.plan.coordinates {
            let first =
                Position { block, thread: [0; 3], active: [1; 2] }.coordinate(geometry, coordinate, axis);
            let (stride, count) = ([1, x, x * y][axis], [x, y, z][axis]);
            if matches!(coordinate, Coordinate::ThreadIdx | Coordinate::GlobalId) && count > 1 {
                columns.compute(column, [], lanes.active(), true, |out, [], lanes| {
                    for_each!(lanes, |lane| out[lane] = (first + lane / stride % count) as Word);
                });
            } else {
                columns.set(column, first as Word);
            }
        }
    }

    /// Returns at its end, or once no thread is active.
    fn block(&mut self, block: &[Stmt]) -> Result<(), Stopped> {
        for statement in block {
            match *statement {
                Stmt::Let(value) => self.define(value)?,
                Stmt::Assign(ref moves) => self.assign(moves),
                Stmt::Store(address, value, _) => self.store(address, value),
                Stmt::Region(ref region) => self.region(region)?,
                Stmt::Exit { label, unless } => {
                    let test = unless.map(|test| self.room.columns.operand(self.plan.column(test)));
                    self.room.lanes.exit(label, test);
                }
                Stmt::Check { test, note, ref words } => self.check(test, note, words)?,
                Stmt::Print { note, ref words } => {
                    self.room.lanes.sort();
                    self.room
                        .lanes
                        .active()
                        .iter()
                        .for_each(|&lane| self.job.print(&self.text(note, words, lane)));
                }
                Stmt::Barrier(site) if self.room.lanes.active().len() != self.room.columns.width => {
                    self.job.fail(site, FaultKind::DivergentBarrier, Message::DIVERGENT_BARRIER.text(&[]));
                    return Err(Stopped);
                }
                Stmt::Barrier(_) => {}
                Stmt::Fence => std::sync::atomic::fence(std::sync::atomic::Ordering::SeqCst),
                Stmt::If { .. } | Stmt::Lockstep { .. } | Stmt::Guarded(_) | Stmt::Vote => {
                    unreachable!("only later passes make it")
                }
            }
            if self.room.lanes.active().is_empty() {
                break;
            }
        }
        Ok(())
    }

    fn region(&mut self, region: &Region) -> Result<(), Stopped> {
        let entered = self.room.lanes.active().len();
        self.block(&region.body)?;
        while region.repeats && !self.room.lanes.active().is_empty() {
            self.block(&region.body)?;
        }
        self.room.lanes.wake(region.label, entered);
        Ok(())
    }

    fn define(&mut self, value: ValueId) -> Result<(), Stopped> {
        let (function, plan, Room { columns, lanes, .. }) = (self.function, self.plan, &mut self.room);
        match function[value].expr {
            Expr::Phi => columns.declare(plan.column(value), lanes.active().len()),
            Expr::IsLocal(allocation) => {
                let is_local = |allocation: Word| {
                    function
                        .allocations
                        .get(allocation as usize)
                        .is_some_and(|allocation| allocation.kind == AllocationKind::Local)
                };
                columns.compute(
                    plan.column(value),
                    [plan.column(allocation)],
                    lanes.active(),
                    false,
                    |out, [allocation], lanes| {
                        for_each!(lanes, |lane| out[lane] = is_local(word!(allocation, lane)).into());
                    },
                );
            }
            Expr::Read(address) | Expr::Load(address) => self.load(value, address),
            Expr::Atomic(op, address, a, b) => self.atomic(value, op, address, [a, b]),
            Expr::Warp(op, a, by) => self.warp(value, op, [a, by])?,
            _ => self.arithmetic(value),
        }
        Ok(())
    }

    /// A move may read a variable that another sets, so variables are read by way of spare columns.
    fn assign(&mut self, moves: &[(ValueId, ValueId)]) {
        let (plan, Room { columns, lanes, .. }) = (self.plan, &mut self.room);
        let spare = |index: usize, value: ValueId| {
            (self.function[value].expr == Expr::Phi).then_some(plan.first_spare + index)
        };
        for (index, &(_, value)) in moves.iter().enumerate() {
            if let Some(spare) = spare(index, value) {
                columns.copy(plan.column(value), spare);
            }
        }
        for (index, &(phi, value)) in moves.iter().enumerate() {
            columns.assign(
                spare(index, value).unwrap_or(plan.column(value)),
                plan.column(phi),
                lanes.active(),
            );
        }
    }

    fn check(&self, test: ValueId, note: usize, words: &[ValueId]) -> Result<(), Stopped> {
        let (test, lanes) = (self.room.columns.operand(self.plan.column(test)), self.room.lanes.active());
        let mut first = usize::MAX;
        for_each!(if test.is_uniform() { &lanes[..1] } else { lanes }, |lane| {
            if word!(test, lane) == 0 && lane < first {
                first = lane;
            }
        });
        if first == usize::MAX {
            return Ok(());
        }
        let gpu_compiler::ir::Note { message, site, .. } = self.function.notes[note];
        self.job.fail(site, message.kind, self.text(note, words, first));
        Err(Stopped)
    }

    /// What a note says in one lane.
    fn text(&self, note: usize, words: &[ValueId], lane: usize) -> String {
        let operands = words.iter().map(|&word| self.room.columns.operand(self.plan.column(word)));
        self.function.notes[note].message.text(&Vec::from_iter(operands.map(|operand| word!(operand, lane))))
    }
}
