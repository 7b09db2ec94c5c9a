//! Reductions: each block combines a span of a chain, and the blocks' totals are reduced in turn.

use std::{marker::PhantomData, ops::Range};

use super::{
    Array, Block, Body, Chain, Follow, Index, Mapped, Operands, Reducer, Terms, Visit, barrier, count, fold,
    hold, operands, repeat, respell, skippable, split, step_from, symmetry::commutes,
};
use crate::{
    Buffer, BufferViewMut, DeviceCopy, Grid, Result, SharedSlice,
    algorithms::{
        executor::{Bytes, Executor, Temporary, typed},
        strategy::{SERIAL_SPAN, Strategy, THREADS, WARP, items, spans},
    },
    in_kernels::{
        Coordinate, Description, Indirect, Machine, MachineExt, Parameter, Place, Val, Value, assign,
        capture, element, in_memory, op, read, referent,
    },
    memory::{Binding, Bindings},
};

/// Enough blocks to fill a GPU, and few enough totals for one more block.
const TILED_BLOCKS: usize = 512;
/// It keeps a thread's count of items within 32 bits.
const MAX_SPAN: usize = 1 << 32;
/// What a lane of a CPU reads between two tests for the end of the span. With more, each load of the unrolled loop has a
/// stride too long for the prefetcher.
const LANE_ITEMS: usize = 2;
/// What the lowest level of a tree of totals may take of shared memory. The next takes half as much, and OpenCL promises 32 KiB.
const LEVEL_BYTES: usize = 20 << 10;

/// How much work an item may be.
#[derive(Clone, Copy, PartialEq)]
pub enum Work {
    /// A few operations, so that a short chain is best left to one block.
    Light,
    Unknown,
}

/// How a pass divides a chain. It depends on nothing but the length and the strategy, so float sums repeat.
#[derive(Clone, Copy)]
pub struct Division {
    threads: usize,
    /// Whether several threads have to keep the order. Each term is then a leaf of the block's tree.
    keeps_order: bool,
    span: usize,
}

/// The most leaves that a tree of totals of this size can have, which is a power of two or 0.
fn most_leaves(size: usize) -> usize {
    (LEVEL_BYTES / size.max(4)).checked_ilog2().map_or(0, |bits| 1 << bits)
}

impl Division {
    /// For a `span` that is the strategy's.
    pub fn of_spans<O: Reducer>(strategy: Strategy, span: usize) -> Self {
        let has_room = most_leaves(in_memory::<O::Total>().size) >= WARP;
        let threads =
            if strategy == Strategy::Serial && O::COMMUTES && has_room { WARP } else { strategy.threads() };
        Self { threads, keeps_order: !O::COMMUTES && threads > 1, span }
    }
}

/// All that the passes of a reduction depend on. It has no type, so that they are not compiled again for each.
#[derive(Clone, Copy)]
struct Plan {
    strategy: Strategy,
    /// The size of a total, and how many a thread of a GPU reads at a time.
    size: usize,
    items: usize,
    commutes: bool,
}

/// Runs one pass, on the chain or else on the totals of the pass before, and writes so many totals.
type Pass<'a> =
    &'a mut dyn FnMut(Option<Bytes<'_>>, Range<usize>, Division, Option<(Bytes<'_>, usize)>) -> Result<()>;

impl Plan {
    fn divide(self, len: usize, work: Work) -> Division {
        let threads = match self.strategy {
            Strategy::Tiled => THREADS,
            Strategy::Serial if most_leaves(self.size) >= WARP => WARP,
            Strategy::Serial => 1,
        };
        let least = match (threads, work) {
            (THREADS, Work::Light) => THREADS * self.items,
            (THREADS, Work::Unknown) => THREADS,
            (_, Work::Light) => SERIAL_SPAN,
            // The blocks grow as their number does, which balances the cost of each against idle cores.
            (_, Work::Unknown) => (8 * len.isqrt()).next_power_of_two().clamp(4 * WARP, SERIAL_SPAN),
        };
        let span =
            if threads == THREADS { MAX_SPAN.min(least * spans(len, least * TILED_BLOCKS)) } else { least };
        if self.commutes || threads == 1 {
            return Division { threads, keeps_order: false, span };
        }
        Division { threads, keeps_order: true, span: span.min(len).clamp(1, most_leaves(self.size)) }
    }

    /// The last pass is given no totals to write, as it writes the result.
    fn run(self, on: Executor<'_>, mut indices: Range<usize>, mut work: Work, pass: Pass<'_>) -> Result<()> {
        let mut earlier: Option<Temporary<'_, Buffer<u8>>> = None;
        loop {
            let division = self.divide(indices.len(), work);
            let (blocks, input) =
                (spans(indices.len(), division.span), earlier.as_deref_mut().map(Buffer::as_view_mut));
            if blocks == 1 {
                return pass(input, indices, division, None);
            }
            let mut totals = on.temporary(blocks.saturating_mul(self.size))?;
            pass(input, indices, division, Some((totals.as_view_mut(), blocks)))?;
            (earlier, indices, work) = (Some(totals), 0..blocks, Work::Light);
        }
    }
}

/// Combines the terms at some indices of a chain.
pub fn reduce<C: Chain, O: Reducer>(
    on: Executor<'_>,
    mut chain: C,
    indices: Range<usize>,
    work: Work,
    op: &mut O,
    result: BufferViewMut<'_, O::Total, 0>,
) -> Result<()> {
    on.check_owner("result", result.device())?;
    let (size, items) = (in_memory::<O::Total>().size, items::<O::Total>());
    let plan = Plan {
        strategy: Strategy::holding::<O::Total>(on.device()),
        size,
        items,
        commutes: commutes::<O>()?,
    };
    let mut result = result.reshape([1])?;
    plan.run(on, indices, work, &mut |earlier, indices, division, totals| {
        let totals = match totals {
            Some((bytes, len)) => typed(bytes, [len]),
            None => result.as_view_mut(),
        };
        match earlier.map(|bytes| typed::<O::Total, 1>(bytes, [indices.end]).into_view()) {
            None => pass::<C, O, true>(on, &mut chain, indices, division, op, totals),
            Some(earlier) => pass::<_, O, false>(
                on,
                &mut Mapped(Array(earlier), Follow::<false>),
                indices,
                division,
                op,
                totals,
            ),
        }
    })
}

/// Writes the total of each span. Unless it `IS_FIRST`, the chain's items are totals.
#[inline(never)]
pub fn pass<C: Chain, O: Reducer, const IS_FIRST: bool>(
    on: Executor<'_>,
    chain: &mut C,
    Range { start, end }: Range<usize>,
    Division { threads, keeps_order, span }: Division,
    op: &mut O,
    totals: BufferViewMut<'_, O::Total>,
) -> Result<()> {
    let (grid, leaves) = (Grid::new(totals.len(), threads), if keeps_order { span } else { threads });
    let shared = Shared(if threads == 1 { 0 } else { leaves + leaves.div_ceil(2) + 2 }, PhantomData);
    let mut body = Reduce::<C, O, IS_FIRST> { chain, op, start, end, span, shared, totals: Array(totals) };
    let kernel = if const { !O::COMMUTES } && keeps_order {
        if threads == THREADS { body.kernel::<THREADS, true>() } else { body.kernel::<WARP, true>() }
    } else {
        match threads {
            THREADS => body.kernel::<THREADS, false>(),
            WARP => body.kernel::<WARP, false>(),
            _ => body.kernel::<1, false>(),
        }
    };
    body.launch(kernel, on, grid)
}

/// So many totals in shared memory.
struct Shared<T>(usize, PhantomData<T>);

impl<T: DeviceCopy> Operands for Shared<T> {
    type State<M: Machine> = Place<M, [T], Indirect<M>>;

    fn describe(description: &mut Description) {
        description.add::<SharedSlice<'_, T>>("shared");
    }

    fn bind<'k>(&'k mut self, bindings: &mut Bindings<'k>) {
        bindings.push(Binding::shared::<T>(self.0));
    }

    fn receive<M: Machine>(next: &mut usize, m: &mut M) -> Self::State<M> {
        referent(SharedSlice::<'_, T>::receive_argument(next, m), m)
    }
}

struct Reduce<'a, C, O: Reducer, const IS_FIRST: bool> {
    chain: &'a mut C,
    op: &'a mut O,
    start: usize,
    end: usize,
    span: usize,
    shared: Shared<O::Total>,
    totals: Array<BufferViewMut<'a, O::Total>>,
}

operands!(['a, C: Chain, O: Reducer, const IS_FIRST: bool] Reduce<'a, C, O, IS_FIRST> {
    chain: &'a mut C,
    op: &'a mut O,
    start: usize,
    end: usize,
    span: usize,
    shared: Shared<O::Total>,
    totals: Array<BufferViewMut<'a, O::Total>>
});

impl<C: Chain, O: Reducer, const IS_FIRST: bool> Body for Reduce<'_, C, O, IS_FIRST> {
    const NAME: &'static str = "reduce";

    fn run<M: Machine>(
        (chain, op, start, end, span, shared, totals): Self::State<M>,
        block: Block,
        m: &mut M,
    ) {
        let terms: Terms<'_, M, O::Total> = &|index, skip, m| match const { IS_FIRST } {
            true => O::term::<M, C>(op, chain, index, skip, m),
            false => Some(respell(C::item(chain, index, skip, m)?, m)),
        };
        let accumulate =
            if const { IS_FIRST } { O::accumulate::<M> } else { fold::<M, O> as Accumulate<M, O> };
        reduce_span::<M, O>(op, terms, accumulate, [start, end, span], [shared, totals], block, m);
    }
}

type Accumulate<M, O> = fn(
    <O as Operands>::State<M>,
    Terms<'_, M, <O as Reducer>::Total>,
    Visit<'_, M>,
    &mut M,
) -> Val<M, <O as Reducer>::Total>;

/// The threads take neighbouring indices, and then combine what they have in a tree in shared memory. Its leaves are their own
/// totals or, if the order matters, the terms themselves.
#[inline(never)]
fn reduce_span<M: Machine, O: Reducer>(
    op: O::State<M>,
    terms: Terms<'_, M, O::Total>,
    accumulate: Accumulate<M, O>,
    [start, end, span]: [Index<M>; 3],
    [shared, totals]: [Place<M, [O::Total], Indirect<M>>; 2],
    Block { threads, keeps_order }: Block,
    m: &mut M,
) {
    let (block, thread) = (m.coordinate(Coordinate::BlockIdx, 0), m.coordinate(Coordinate::ThreadIdx, 0));
    let (zero, start) = (m.constant(0), step_from(start, block, span, m));
    let put = |value, to, index, m: &mut M| Value::write_place(value, element(to, index, m).handle, m);
    let leaves = if const { !O::COMMUTES } && keeps_order {
        for_own(span, thread, threads, m, &mut |leaf, m| {
            let index = m.binary::<op::Add, usize>(start, leaf);
            put(O::identity(op, m), shared, leaf, m);
            skippable(m, |skip, m| {
                let is_inside = m.compare::<op::Lt, usize>(index, end);
                m.exit_unless(is_inside, skip).then_some(())?;
                terms(index, skip, m).map(|term| put(term, shared, leaf, m))
            });
        });
        span
    } else {
        let items = if threads == THREADS { items::<O::Total>() } else { LANE_ITEMS };
        let past = m.binary::<op::Add, usize>(start, span);
        let own = [start, m.binary::<op::Min, usize>(past, end)];
        let total = accumulate(op, terms, &|visit, m| stride(own, thread, [threads, items], m, visit), m);
        if threads == 1 {
            return put(total, totals, block, m);
        }
        put(total, shared, thread, m);
        m.constant(threads)
    };
    let mut pad = |at, m: &mut M| put(O::identity(op, m), shared, at, m);
    let root = tree(leaves, thread, threads, m, &mut pad, &mut |[left, right, to], m| {
        let [left, right] = [left, right].map(|at| read(element(shared, at, m), m));
        put(O::combine(op, left, right, m), shared, to, m);
    });
    let is_first = m.compare::<op::Eq, usize>(thread, zero);
    m.when(is_first, |m| put(read(element(shared, root, m), m), totals, block, m));
}

/// Has `combine` join neighbours, level by level, and gives the place of the root, which the first thread has written. The levels
/// take turns in two stretches of places. One of an odd length gets a `pad` at its end.
#[inline(never)]
fn tree<M: Machine>(
    leaves: Index<M>,
    thread: Index<M>,
    threads: usize,
    m: &mut M,
    pad: &mut dyn FnMut(Index<M>, &mut M),
    combine: &mut dyn FnMut([Index<M>; 3], &mut M),
) -> Index<M> {
    let [zero, one, two] = [0, 1, 2].map(|number| m.constant::<usize>(number));
    let second_stretch = m.binary::<op::Add, usize>(leaves, one);
    hold(capture(Val::<M, usize>(zero), Val::<M, usize>(leaves), m), m, |level, m| {
        repeat(m, &mut |done, m| {
            let (Val(from), Val(len)) = split(read(level, m), m);
            let has_pairs = m.compare::<op::Gt, usize>(len, one);
            m.exit_unless(has_pairs, done).then_some(())?;
            let (odd, past) =
                (m.binary::<op::BitAnd, usize>(len, one), m.binary::<op::Add, usize>(from, len));
            let pads = m.compare::<op::Lt, usize>(thread, odd);
            m.when(pads, |m| pad(past, m));
            barrier(m);
            let (to, even) =
                (m.binary::<op::Sub, usize>(second_stretch, from), m.binary::<op::Add, usize>(len, odd));
            let pairs = m.binary::<op::Div, usize>(even, two);
            for_own(pairs, thread, threads, m, &mut |pair, m| {
                let left = step_from(from, pair, two, m);
                combine(
                    [left, m.binary::<op::Add, usize>(left, one), m.binary::<op::Add, usize>(to, pair)],
                    m,
                );
            });
            assign(capture(Val::<M, usize>(to), Val::<M, usize>(pairs), m), level, m);
            Some(())
        });
        split(read(level, m), m).0.0
    })
}

/// Visits every `threads`th index below `len`, from `thread` on.
#[inline(never)]
fn for_own<M: Machine>(
    len: Index<M>,
    thread: Index<M>,
    threads: usize,
    m: &mut M,
    visit: &mut dyn FnMut(Index<M>, &mut M),
) {
    count([m.constant(0), len], threads, m, &mut |row, m| {
        let index = m.binary::<op::Add, usize>(row, thread);
        let is_inside = m.compare::<op::Lt, usize>(index, len);
        m.when(is_inside, |m| visit(index, m));
    });
}

/// Visits every `threads`th index of a range, from `thread` on, with one test for the end to so many `items`.
#[inline(never)]
fn stride<M: Machine>(
    [start, end]: [Index<M>; 2],
    thread: Index<M>,
    [threads, items]: [usize; 2],
    m: &mut M,
    visit: &mut dyn FnMut(Index<M>, &mut M),
) {
    let (zero, tile) = (m.constant(0), m.constant(threads * items));
    let len = m.binary::<op::Sub, usize>(end, start);
    let whole = m.binary::<op::Div, usize>(len, tile);
    let rest = step_from(start, whole, tile, m);
    count([start, rest], threads * items, m, &mut |first, m| {
        let first = m.binary::<op::Add, usize>(first, thread);
        count([zero, tile], threads, m, &mut |row, m| visit(m.binary::<op::Add, usize>(first, row), m));
    });
    count([rest, end], threads, m, &mut |first, m| {
        let index = m.binary::<op::Add, usize>(first, thread);
        let is_inside = m.compare::<op::Lt, usize>(index, end);
        m.when(is_inside, |m| visit(index, m));
    });
}
