//! The loops around a kernel that take it through the frame's threads.

use std::collections::BTreeSet;

use super::{
    Gang, Kernel, Layout,
    cost::{LARGE, block_gang},
};
use crate::{
    back::cpu::{
        Request, Walk,
        analysis::{Lanes, Shapes},
        build::{Builder, Pointer},
        frame,
        vir::{Class, Reg, Routine},
    },
    fault::Message,
    ir::Coordinate,
    scalar::{Op, Type, Word},
};

/// A kernel's routines. A call starts with the first.
pub struct Lowered {
    pub routines: Vec<Routine>,
    pub requests: Vec<Request>,
    pub layout: Layout,
    pub gang: usize,
    pub tile_width: usize,
}

/// The routines that every walk has. Its own follow.
const START_ROW: usize = 0;
const END_ROW: usize = 1;
const BODY: usize = 2;

/// So few threads of a row leave their cache lines in place for the next row's.
const TILE_WIDTH: usize = 256;

pub fn lower(kernel: Kernel<'_>) -> Lowered {
    let new = || Builder::new(kernel.variant.isa.description());
    let (mut start, mut end) = (new(), new());
    let x = start.input(frame::X_START);
    start.set(frame::X, x);
    start.set(frame::X_FAST, x);
    start.goto(BODY);
    advance(&mut end, frame::Y, frame::Y_END, START_ROW);
    let done = end.word(frame::DONE);
    end.set(frame::REQUEST, done);
    end.ret();

    let mut lowered = Lowered {
        routines: vec![start.finish(), end.finish()],
        requests: Vec::new(),
        layout: Layout::default(),
        gang: 0,
        tile_width: usize::MAX,
    };
    match kernel.variant.walk {
        Walk::Rows => rows(kernel, &mut lowered),
        Walk::Blocks => blocks(kernel, &mut lowered),
    }
    lowered
}

/// Adds one to a position of the frame, and goes to a routine if that is still below its end.
fn advance(b: &mut Builder, position: i32, end: i32, routine: usize) {
    let (position_now, end) = (b.input(position), b.input(end));
    let next = b.alu_by(Op::Add, Type::U64, position_now, 1);
    let has_more = b.test(Op::Lt, Type::U64, next, end);
    b.when(has_more, |b| {
        b.set(position, next);
        b.goto(routine);
    });
}

impl<'a> Kernel<'a> {
    pub(super) fn shapes(self, count: usize, alignment: u32, is_speculative: bool) -> Shapes<'a> {
        let coordinate =
            if self.variant.walk == Walk::Rows { Coordinate::GlobalId } else { Coordinate::ThreadIdx };
        Shapes::of(
            self.function,
            self.structure,
            self.widths,
            Lanes { count, coordinate, alignment, is_speculative },
        )
    }

    fn gang<'b>(self, shapes: &'b Shapes<'b>, layout: &'b Layout, requests: &'b mut Vec<Request>) -> Gang<'b>
    where
        'a: 'b,
    {
        let Kernel { function, structure, widths, neighbours, variant } = self;
        let mut b = Builder::new(variant.isa.description());
        let all = vec![b.mask(true); shapes.lanes.count.div_ceil(b.isa.lanes())];
        Gang {
            position: b.word(0),
            b,
            function,
            structure,
            widths,
            neighbours,
            variant,
            shapes,
            layout,
            requests,
            record: Pointer::frame(-(layout.bytes as i32)),
            values: vec![None; function.values.len()],
            present: all.clone(),
            mask: all,
            open: Vec::new(),
            variables: Vec::new(),
            classes: Vec::new(),
            arrivals: None,
            may_miss_barriers: false,
            deferred: Vec::new(),
            loaded: Vec::new(),
            prefetched: Vec::new(),
            fetched: Default::default(),
            bytes: Default::default(),
        }
    }
}

impl Gang<'_> {
    /// Gives the gang only its first `count` lanes, or all if it has fewer.
    fn limit(&mut self, count: Reg) {
        let (count, zero) = (self.b.alu_by(Op::Min, Type::U64, count, self.width() as Word), self.b.word(0));
        let (count, lanes) = (
            self.b.splat(Type::U32, count),
            self.ramp(Type::U32, zero, &Vec::from_iter(0..self.width() as i64)),
        );
        self.present =
            lanes.into_iter().map(|lanes| self.b.compare(Op::Lt, Type::I32, lanes, count)).collect();
        self.mask = self.present.clone();
    }
}

/// A row has a fast version, for whole gangs that pass the guards, and a general one of one vector for the rest.
fn rows(kernel: Kernel<'_>, lowered: &mut Lowered) {
    let (lanes, block) = (kernel.variant.isa.description().lanes(), kernel.variant.block[0]);
    let general = kernel.shapes(lanes, lanes.ilog2(), false);
    let (lanes, general) =
        if kernel.walks_runs(&general) { (1, kernel.shapes(1, 0, false)) } else { (lanes, general) };
    let has_fast = lanes > 1 && kernel.structure.statements < LARGE;
    // A gang that spans two blocks would fail its guards.
    let in_block = if block > lanes { lanes.max(1 << block.trailing_zeros()) } else { usize::MAX };
    lowered.gang = if has_fast { kernel.widest(&general).min(in_block) } else { lanes };
    let fast = has_fast.then(|| kernel.shapes(lowered.gang, lanes.ilog2(), true));
    let usual = fast.as_ref().unwrap_or(&general);
    lowered.layout = Layout::new(kernel, usual, 1);
    if kernel.leaves_rows(usual) {
        lowered.tile_width = TILE_WIDTH;
    }

    if let Some(shapes) = &fast {
        let mut gang = kernel.gang(shapes, &lowered.layout, &mut lowered.requests);
        let (first, end) = (gang.b.input(frame::X), gang.b.input(frame::X_END));
        let mut stopped = gang.b.open();
        let (repeat, x) = gang.b.begin_loop(&[(Class::Scalar, Some(first))]);
        gang.position = x[0];
        let next = gang.b.alu_by(Op::Add, Type::U64, x[0], lowered.gang as Word);
        let mut tests = vec![gang.b.test(Op::Le, Type::U64, next, end)];
        shapes.guards.iter().for_each(|&guard| tests.extend(gang.guard(guard)));
        let mut tested = Vec::new();
        for test in tests {
            if !tested.contains(&test) {
                gang.b.branch(!test, &mut stopped, vec![Some(x[0])]);
                tested.push(test);
            }
        }
        gang.block(&kernel.function.body, &[]);
        let mut b = gang.b;
        b.end_loop(repeat, None, vec![Some(next)]);
        let x = b.close(stopped).and_then(|values| values[0]).expect("a row ends");
        let (is_done, has_moved) = (b.test(Op::Ge, Type::U64, x, end), b.test(Op::Ne, Type::U64, x, first));
        b.when(is_done, |b| b.goto(END_ROW));
        b.when(has_moved, |b| [frame::X_FAST, frame::X].into_iter().for_each(|field| b.set(field, x)));
        b.goto(BODY + 1);
        lowered.routines.push(b.finish());
    }

    let mut gang = kernel.gang(&general, &lowered.layout, &mut lowered.requests);
    let (first, end, last_fast) =
        (gang.b.input(frame::X), gang.b.input(frame::X_END), gang.b.input(frame::X_FAST));
    // It runs for as long again as the fast version has kept failing, and at least once.
    let failed = gang.b.alu(Op::Sub, Type::U64, first, last_fast);
    let patience = gang.b.alu(Op::Add, Type::U64, first, failed);
    let stop = if has_fast { gang.b.alu(Op::Min, Type::U64, patience, end) } else { end };
    let (repeat, x) = gang.b.begin_loop(&[(Class::Scalar, Some(first))]);
    gang.position = x[0];
    if lanes > 1 {
        let left = gang.b.alu(Op::Sub, Type::U64, end, x[0]);
        gang.limit(left);
    }
    gang.block(&kernel.function.body, &[]);
    let mut b = gang.b;
    let next = b.alu_by(Op::Add, Type::U64, x[0], lanes as Word);
    let goes_on = b.test(Op::Lt, Type::U64, next, stop);
    b.end_loop(repeat, goes_on, vec![Some(next)]);
    let is_done = b.test(Op::Ge, Type::U64, next, end);
    b.when(is_done, |b| b.goto(END_ROW));
    b.set(frame::X, next);
    b.goto(BODY);
    lowered.routines.push(b.finish());
}

/// A block has a routine from its start and one from each barrier, which each take all gangs to the next.
fn blocks(kernel: Kernel<'_>, lowered: &mut Lowered) {
    let (width, threads) = (block_gang(kernel), kernel.variant.block.iter().product::<usize>());
    let gangs = threads.div_ceil(width);
    let barriers = &kernel.structure.barriers[..if gangs > 1 { kernel.structure.barriers.len() } else { 0 }];
    let shapes = kernel.shapes(width, if gangs > 1 { width.ilog2() } else { 64 }, false);
    (lowered.gang, lowered.layout) =
        (width, Layout::new(kernel, &shapes, if barriers.is_empty() { 1 } else { gangs }));
    // A barrier's number is also that of its fault.
    let fault = |site| Request::Fault { site, message: Message::DIVERGENT_BARRIER, words: Vec::new() };
    lowered.requests.extend(barriers.iter().map(|barrier| fault(barrier.site)));

    for from in [None].into_iter().chain(barriers.iter().map(Some)) {
        let mut gang = kernel.gang(&shapes, &lowered.layout, &mut lowered.requests);
        let (zero, done, first_record) =
            (gang.b.word(0), gang.b.word(frame::DONE), gang.b.address(gang.record));
        let (repeat, variables) =
            gang.b.begin_loop(&[zero, first_record, done].map(|first| (Class::Scalar, Some(first))));
        let [rank, record, agreed] = variables[..] else { unreachable!("there are three") };
        gang.position = if gangs > 1 { rank } else { zero };
        if threads % width != 0 {
            let threads = gang.b.word(threads as Word);
            let left = gang.b.alu(Op::Sub, Type::U64, threads, gang.position);
            gang.limit(left);
        }
        let mut arrivals = gang.b.open();
        if !barriers.is_empty() {
            (gang.record, gang.arrivals) = (Pointer::new(record, 0), Some(std::mem::take(&mut arrivals)));
        }
        let invariants = from.iter().flat_map(|barrier| kernel.structure.live_at(barrier));
        invariants.filter(|&value| shapes.is_invariant(value)).for_each(|value| gang.precompute(value));
        gang.block(&kernel.function.body, from.map_or(&[], |barrier| &barrier.path));

        let (mut b, mut arrivals) = (gang.b, gang.arrivals.unwrap_or(arrivals));
        b.branch(None, &mut arrivals, vec![Some(done), Some(zero)]);
        let (ways, destinations) = (
            arrivals.ways(),
            BTreeSet::from_iter(arrivals.firsts().filter_map(|reg| b.known(reg, Type::U64))),
        );
        let [reached, passes] =
            b.close(arrivals).map_or([done, zero], |values| [0, 1].map(|at| values[at].unwrap_or(zero)));
        let passes = if gang.may_miss_barriers || ways > destinations.len() {
            b.shift(Op::Shl, Type::U64, passes, 32)
        } else {
            zero
        };
        let meeting = b.alu(Op::BitOr, Type::U64, reached, passes);
        if !b.is_constant(meeting) {
            let (is_first, agrees) =
                (b.test(Op::Eq, Type::U64, rank, zero), b.test(Op::Eq, Type::U64, meeting, agreed));
            b.when(!agrees, |b| {
                Builder::either(
                    b,
                    &[is_first],
                    |_| Vec::new(),
                    |b| {
                        let other = b.wrap(Type::U32, agreed);
                        let barrier = b.alu(Op::Min, Type::U64, reached, other);
                        b.set(frame::REQUEST, barrier);
                        b.ret();
                        Vec::new()
                    },
                );
            });
        }
        let next = [(rank, width), (record, lowered.layout.record_bytes), (meeting, 0)];
        let next = next.map(|(reg, step)| b.alu_by(Op::Add, Type::U64, reg, step as Word));
        let end = b.word(threads as Word);
        let has_more = b.test(Op::Lt, Type::U64, if gangs > 1 { next[0] } else { end }, end);
        b.end_loop(repeat, has_more, next.map(Some).to_vec());
        for barrier in destinations.into_iter().filter(|&destination| destination != frame::DONE) {
            let number = b.word(barrier);
            let is_it = b.test(Op::Eq, Type::U64, reached, number);
            b.when(is_it, |b| b.goto(BODY + 1 + barrier as usize));
        }
        advance(&mut b, frame::X, frame::X_END, BODY);
        b.goto(END_ROW);
        lowered.routines.push(b.finish());
    }
}
