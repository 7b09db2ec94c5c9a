//! The reference evaluator, which defines what a function of the IR means.
//!
//! Blocks run one after another, and so do their threads, each until it ends or has to wait. A loop with an atomic
//! lets the block's other threads go first at its end, so that one thread can wait for another. Variables, shared
//! memory and undefined values start as zeros.

use gpu_compiler::{
    Geometry, Site,
    ir::{Address, Coordinate, Expr, Function, Label, Stmt, Value, ValueId, WARP, WarpOp},
    scalar::{AtomicOp, Op, Type, Word, eval},
};

use crate::memory::{self, Argument, Memory};

/// The passes through loops after which a launch counts as endless.
const MAX_PASSES: usize = 10_000_000;
/// The passes with an atomic after which a thread counts as waiting for one that has faulted, if any has.
const MAX_POLLS: usize = 10_000;

/// A check that failed, or a print.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Event {
    /// The thread's position in the grid.
    pub thread: [usize; 3],
    /// Indexes [`Function::notes`].
    pub note: usize,
    /// What its message shows.
    pub words: Vec<Word>,
}

/// What a launch did, besides changing its arguments.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Outcome {
    /// The first fault of each thread that had one, in order. A device reports any one of them.
    ///
    /// A fault ends its thread, and those that then wait for it. All others run on.
    pub faults: Vec<Event>,
    /// In order.
    pub prints: Vec<Event>,
    /// The first barrier or warp operation that only some threads came to, although none had faulted.
    pub divergence: Option<Site>,
}

/// Why a launch has no meaning: a stray access, an exact operation that overflows, or a loop that does not end.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Undefined(pub String);

/// Runs a whole launch of a function at any stage after the trace.
pub fn evaluate(
    function: &Function,
    geometry: Geometry,
    arguments: &mut [Argument],
) -> Result<Outcome, Undefined> {
    Launch::new(function, geometry, arguments, false).run()
}

/// As [`evaluate`], for a trace.
pub fn evaluate_trace(
    trace: &Function,
    geometry: Geometry,
    arguments: &mut [Argument],
) -> Result<Outcome, Undefined> {
    Launch::new(trace, geometry, arguments, true).run()
}

/// The statements in a line, so that a thread's whole position is one number.
#[derive(Clone, Copy)]
enum Step<'a> {
    Plain(&'a Stmt),
    Jump { to: usize, unless: Option<ValueId> },
    Repeat { from: usize },
    Guard { end: usize },
}

/// `exits` has the jumps that wait for the end of their region.
fn flatten<'a>(block: &'a [Stmt], steps: &mut Vec<Step<'a>>, exits: &mut Vec<(Label, usize)>) {
    fn land(steps: &mut [Step<'_>], jump: usize) {
        let here = steps.len();
        if let Step::Jump { to, .. } | Step::Guard { end: to } = &mut steps[jump] {
            *to = here;
        }
    }
    for statement in block {
        let start = steps.len();
        match *statement {
            Stmt::Region(ref region) => {
                flatten(&region.body, steps, exits);
                steps.extend(region.repeats.then_some(Step::Repeat { from: start }));
                exits.extract_if(.., |exit| exit.0 == region.label).for_each(|(_, jump)| land(steps, jump));
            }
            Stmt::Exit { label, unless } => {
                exits.push((label, start));
                steps.push(Step::Jump { to: 0, unless });
            }
            Stmt::If { test, ref then, ref otherwise } => {
                steps.push(Step::Jump { to: 0, unless: Some(test) });
                flatten(then, steps, exits);
                let middle = steps.len();
                steps.push(Step::Jump { to: 0, unless: None });
                land(steps, start);
                flatten(otherwise, steps, exits);
                land(steps, middle);
            }
            Stmt::Guarded(ref body) => {
                steps.push(Step::Guard { end: 0 });
                flatten(body, steps, exits);
                land(steps, start);
            }
            _ => steps.push(Step::Plain(statement)),
        }
    }
}

/// Why a thread has stopped. One that waits has its statement just behind it.
#[derive(Clone, Copy, PartialEq)]
enum Stop {
    Yields,
    WaitsForWarp,
    WaitsForBlock,
    Ends,
}

struct Thread {
    /// Its number in its block, and its position in the grid.
    rank: usize,
    position: [usize; 3],
    next: usize,
    stop: Stop,
    /// The steps of the last guard that it entered.
    guard: std::ops::Range<usize>,
    has_faulted: bool,
    polls: usize,
    words: Vec<Word>,
    bytes: Vec<u8>,
}

impl Thread {
    #[inline]
    fn get(&self, value: ValueId) -> Word {
        self.words[value.0 as usize]
    }

    fn event(&self, note: usize, words: &[ValueId]) -> Event {
        Event { thread: self.position, note, words: words.iter().map(|&word| self.get(word)).collect() }
    }
}

struct Launch<'a> {
    function: &'a Function,
    geometry: Geometry,
    memory: Memory<'a>,
    counts_bytes: bool,
    steps: Vec<Step<'a>>,
    coordinates: Vec<(usize, Coordinate, usize)>,
    /// Threads that have ended, whose room the next ones take.
    spare: Vec<Thread>,
    /// Whether a fault has ended a thread of the running block.
    has_lost_threads: bool,
    passes: usize,
    outcome: Outcome,
}

/// The positions in a box, x fastest.
fn positions([x, y, z]: [usize; 3]) -> impl Iterator<Item = [usize; 3]> {
    (0..x * y * z).map(move |number| [number % x, number / x % y, number / x / y])
}

impl<'a> Launch<'a> {
    fn new(
        function: &'a Function,
        geometry: Geometry,
        arguments: &'a mut [Argument],
        counts_bytes: bool,
    ) -> Self {
        let mut steps = Vec::new();
        flatten(&function.body, &mut steps, &mut Vec::new());
        let coordinates = function.values.iter().enumerate().filter_map(|(index, value)| match value.expr {
            Expr::Coordinate(coordinate, axis) => Some((index, coordinate, axis)),
            _ => None,
        });
        Self {
            function,
            geometry,
            memory: Memory::new(function, arguments),
            counts_bytes,
            steps,
            coordinates: coordinates.collect(),
            spare: Vec::new(),
            has_lost_threads: false,
            passes: 0,
            outcome: Outcome::default(),
        }
    }

    fn run(mut self) -> Result<Outcome, Undefined> {
        positions(self.geometry.blocks).try_for_each(|block| self.block(block))?;
        Ok(self.outcome)
    }

    fn block(&mut self, block: [usize; 3]) -> Result<(), Undefined> {
        self.memory.start_block();
        self.has_lost_threads = false;
        let (mut threads, mut count) = (Vec::new(), 0);
        for (rank, index) in positions(self.geometry.block).enumerate() {
            if let Some(mut thread) = self.start(block, index, rank) {
                self.resume(&mut thread)?;
                if thread.stop == Stop::Ends { &mut self.spare } else { &mut threads }.push(thread);
                count += 1;
            }
        }
        while !threads.is_empty() {
            for warp in threads.chunk_by_mut(|a, b| a.rank / WARP == b.rank / WARP) {
                let len = WARP.min(self.geometry.block_threads() - warp[0].rank / WARP * WARP);
                self.meet(warp, len, Stop::WaitsForWarp);
            }
            self.meet(&mut threads, count, Stop::WaitsForBlock);
            if threads.iter().all(|thread| matches!(thread.stop, Stop::WaitsForWarp | Stop::WaitsForBlock))
                && !self.fail_to_converge(&mut threads)
            {
                let first =
                    threads.iter().find(|thread| thread.stop == Stop::WaitsForWarp).unwrap_or(&threads[0]);
                let site = match *self.awaited(first) {
                    Stmt::Barrier(site) => site,
                    Stmt::Let(value) | Stmt::Lockstep { result: value, .. } => self.function[value].site,
                    _ => self.function.values[0].site,
                };
                self.outcome.divergence =
                    self.outcome.divergence.or((!self.has_lost_threads).then_some(site));
                self.spare.append(&mut threads);
            }
            for thread in threads.iter_mut().filter(|thread| thread.stop == Stop::Yields) {
                self.resume(thread)?;
            }
            self.spare.extend(threads.extract_if(.., |thread| thread.stop == Stop::Ends));
        }
        Ok(())
    }

    /// A thread at its first step, unless it is past the end of the grid.
    fn start(&mut self, block: [usize; 3], index: [usize; 3], rank: usize) -> Option<Thread> {
        let geometry = self.geometry;
        let position = [0, 1, 2].map(|axis| block[axis] * geometry.block[axis] + index[axis]);
        if (0..3).any(|axis| position[axis] >= geometry.threads[axis]) {
            return None;
        }
        let leaf = |value: &Value| match value.expr {
            Expr::Const(word) => word,
            Expr::Allocation(allocation) => allocation.0.into(),
            Expr::Extent(parameter, axis) => self.memory.arguments[parameter].extents[axis] as Word,
            _ => 0,
        };
        let (mut words, mut bytes) = match self.spare.pop() {
            Some(thread) => (thread.words, thread.bytes),
            None => (self.function.values.iter().map(leaf).collect(), vec![0; self.memory.thread_bytes]),
        };
        bytes.fill(0);
        for &(value, coordinate, axis) in &self.coordinates {
            let along = match coordinate {
                Coordinate::ThreadIdx => index,
                Coordinate::BlockIdx => block,
                Coordinate::BlockDim => geometry.block,
                Coordinate::GridDim => geometry.blocks,
                Coordinate::GlobalId => position,
                Coordinate::GlobalSize => geometry.threads,
            };
            words[value] = self.function.values[value].ty.wrap(along[axis] as Word);
        }
        Some(Thread {
            rank,
            position,
            next: 0,
            stop: Stop::Yields,
            guard: 0..0,
            has_faulted: false,
            polls: 0,
            words,
            bytes,
        })
    }

    fn awaited(&self, thread: &Thread) -> &'a Stmt {
        let Step::Plain(statement) = self.steps[thread.next - 1] else { unreachable!("it does not wait") };
        statement
    }

    /// Once no thread can go on, tells those that ask whether the others are coming. Returns whether any does.
    fn fail_to_converge(&self, threads: &mut [Thread]) -> bool {
        for thread in threads.iter_mut() {
            if let Stmt::Let(test) = *self.awaited(thread)
                && let Expr::Warp(WarpOp::Converged | WarpOp::BlockConverged, ..) = self.function[test].expr
            {
                (thread.words[test.0 as usize], thread.stop) = (0, Stop::Yields);
            }
        }
        threads.iter().any(|thread| thread.stop == Stop::Yields)
    }

    /// Lets a warp or a block go on, if all `len` of its threads wait at one place.
    fn meet(&self, threads: &mut [Thread], len: usize, stop: Stop) {
        if threads.len() < len || threads.iter().any(|it| it.stop != stop || it.next != threads[0].next) {
            return;
        }
        let mut after = Stop::Yields;
        match *self.awaited(&threads[0]) {
            Stmt::Let(result) => {
                let Expr::Warp(op, value, by) = self.function[result].expr else {
                    unreachable!("it does not wait")
                };
                exchange(threads, op, result, [value, by]);
            }
            Stmt::Lockstep { op: op @ WarpOp::AnyInBlock, result, operands } => {
                exchange(threads, op, result, operands)
            }
            Stmt::Lockstep { op, result, operands } => {
                threads.chunks_mut(WARP).for_each(|warp| exchange(warp, op, result, operands));
            }
            Stmt::Vote if threads.iter().any(|thread| thread.has_faulted) => after = Stop::Ends,
            _ => {}
        }
        threads.iter_mut().for_each(|thread| thread.stop = after);
    }

    fn resume(&mut self, thread: &mut Thread) -> Result<(), Undefined> {
        let mut polls = false;
        thread.stop = loop {
            let Some(&step) = self.steps.get(thread.next) else { break Stop::Ends };
            thread.next += 1;
            match step {
                Step::Jump { to, unless } if unless.is_none_or(|test| thread.get(test) == 0) => {
                    thread.next = to
                }
                Step::Jump { .. } => {}
                Step::Repeat { from } => {
                    (thread.next, self.passes) = (from, self.passes + 1);
                    thread.polls += usize::from(polls && !self.outcome.faults.is_empty());
                    if thread.polls > MAX_POLLS {
                        self.has_lost_threads = true;
                        break Stop::Ends;
                    } else if self.passes > MAX_PASSES {
                        return Err(Undefined("a loop does not end".into()));
                    } else if polls {
                        break Stop::Yields;
                    }
                }
                Step::Guard { end } if thread.has_faulted => thread.next = end,
                Step::Guard { end } => thread.guard = thread.next..end,
                Step::Plain(&Stmt::Let(value)) => match self.function[value].expr {
                    Expr::Warp(WarpOp::BlockConverged, ..) => break Stop::WaitsForBlock,
                    Expr::Warp(..) => break Stop::WaitsForWarp,
                    expr => {
                        polls |= matches!(expr, Expr::Atomic(..));
                        thread.words[value.0 as usize] = self.compute(thread, value)?;
                    }
                },
                Step::Plain(Stmt::Assign(moves)) => assign(thread, moves),
                Step::Plain(&Stmt::Store(address, value, _)) => {
                    let (ty, word) = (self.function[value].ty, thread.get(value));
                    memory::write(self.scalar(thread, address, ty, true)?, ty, word);
                }
                Step::Plain(&Stmt::Check { test, note, ref words }) if thread.get(test) == 0 => {
                    self.outcome.faults.extend((!thread.has_faulted).then(|| thread.event(note, words)));
                    thread.has_faulted = true;
                    if !thread.guard.contains(&(thread.next - 1)) {
                        self.has_lost_threads = true;
                        break Stop::Ends;
                    }
                    thread.next = thread.guard.end;
                }
                Step::Plain(Stmt::Check { .. } | Stmt::Fence) => {}
                Step::Plain(Stmt::Matrix(..)) => {
                    unreachable!("only the CUDA test double runs matrix instructions")
                }
                Step::Plain(Stmt::Print { note, words }) => {
                    self.outcome.prints.push(thread.event(*note, words))
                }
                Step::Plain(Stmt::Barrier(_) | Stmt::Lockstep { .. } | Stmt::Vote) => {
                    break Stop::WaitsForBlock;
                }
                Step::Plain(Stmt::Region(_) | Stmt::Exit { .. } | Stmt::If { .. } | Stmt::Guarded(_)) => {
                    unreachable!("it has become jumps")
                }
            }
        };
        Ok(())
    }

    fn compute(&mut self, thread: &mut Thread, value: ValueId) -> Result<Word, Undefined> {
        let (function, get) = (self.function, |value| thread.get(value));
        let Value { expr, ty, .. } = function[value];
        Ok(match expr {
            Expr::Undefined
            | Expr::Const(_)
            | Expr::Allocation(_)
            | Expr::Coordinate(..)
            | Expr::Extent(..) => get(value),
            Expr::Phi => 0,
            Expr::Unary(op, a) => eval::unary(op, ty, get(a)),
            Expr::Binary(op, a, b) => eval::binary(op, ty, get(a), get(b)),
            Expr::Exact(op, a, b) => {
                let [a, b] = [a, b].map(|operand| i128::from(get(operand) as i64));
                let exact = match op {
                    Op::Add => a + b,
                    Op::Sub => a - b,
                    _ => a * b,
                };
                if exact != i128::from(ty.wrap(exact as Word) as i64) {
                    return Err(Undefined(format!("the exact {op:?} of {a} and {b} overflows")));
                }
                exact as Word
            }
            Expr::Compare(op, a, b) => eval::compare(op, function[a].ty, get(a), get(b)).into(),
            Expr::MulAdd(a, b, c) => eval::mul_add(ty, get(a), get(b), get(c)),
            Expr::Select(test, a, b) => get(if get(test) != 0 { a } else { b }),
            Expr::Cast(a) => eval::cast(function[a].ty, ty, get(a)),
            Expr::Reinterpret(a) => ty.wrap(get(a)),
            Expr::IsLocal(allocation) => {
                let allocation = function.allocations.get(get(allocation) as usize);
                allocation.is_some_and(|allocation| allocation.has_variable_layout).into()
            }
            Expr::Read(address) | Expr::Load(address) | Expr::Atomic(AtomicOp::Load, address, ..) => {
                memory::read(self.scalar(thread, address, ty, false)?, ty)
            }
            Expr::Atomic(op, address, a, b) => {
                let (a, b) = (get(a), get(b));
                let bytes = self.scalar(thread, address, ty, true)?;
                let old = memory::read(bytes, ty);
                memory::write(bytes, ty, eval::atomic(op, ty, old, a, b));
                old
            }
            Expr::Healthy => self.outcome.faults.is_empty().into(),
            Expr::Warp(..) => unreachable!("the warp computes it together"),
            Expr::MatrixResult(_) => unreachable!("a matrix instruction comes first"),
        })
    }

    fn scalar<'b>(
        &'b mut self,
        thread: &'b mut Thread,
        address: Address,
        ty: Type,
        writes: bool,
    ) -> Result<&'b mut [u8], Undefined> {
        let (allocation, index) =
            (thread.get(address.allocation) as usize, thread.get(address.offset) as usize);
        let offset = if self.counts_bytes { index } else { index.saturating_mul(ty.size()) };
        let position = thread.position;
        self.memory.scalar(&mut thread.bytes, allocation, offset, ty, writes).ok_or_else(|| {
            let verb = if writes { "write" } else { "read" };
            Undefined(format!(
                "thread {position:?} may not {verb} a {ty} at byte {offset} of allocation {allocation}"
            ))
        })
    }
}

/// All moves read before any writes.
fn assign(thread: &mut Thread, moves: &[(ValueId, ValueId)]) {
    if let [(variable, value), rest @ ..] = moves {
        let word = thread.get(*value);
        assign(thread, rest);
        thread.words[variable.0 as usize] = word;
    }
}

/// An operation of all these threads together.
fn exchange(threads: &mut [Thread], op: WarpOp, result: ValueId, [value, by]: [ValueId; 2]) {
    let words: Vec<_> = threads.iter().map(|thread| thread.get(value)).collect();
    for (lane, thread) in threads.iter_mut().enumerate() {
        thread.words[result.0 as usize] = match op {
            WarpOp::Shuffle(shuffle) => {
                words[shuffle.source(lane as u32, thread.get(by) as u32, words.len() as u32)]
            }
            WarpOp::Ballot => words.iter().rev().fold(0, |bits, word| bits << 1 | word),
            WarpOp::Barrier => 0,
            WarpOp::IsWhole | WarpOp::Converged | WarpOp::BlockConverged => 1,
            WarpOp::AnyInBlock => words.contains(&1).into(),
        };
    }
}
