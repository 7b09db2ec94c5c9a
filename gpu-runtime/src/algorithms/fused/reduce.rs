//! Reductions: each block combines a span of a chain, and the blocks' totals are reduced in turn.

use std::{marker::PhantomData, ops::Range};

use super::{
    Array, Body, Chain, Follow, Index, Mapped, Operands, barrier, count, hold, operands, respell, skippable,
    step_from,
};
use crate::{
    __private::{
        Coordinate, Description, Indirect, Machine, MachineExt, Parameter, Place, Val, Value, Variable,
        element, in_memory, op, read, referent,
    },
    BufferViewMut, Device, DeviceCopy, Grid, Result, SharedSlice,
    algorithms::{
        executor::Executor,
        strategy::{SERIAL_SPAN, Strategy, THREADS, WARP, items, spans},
    },
    memory::{Binding, Bindings},
};

/// Enough blocks to fill a GPU, and few enough totals for one more block.
const TILED_BLOCKS: usize = 512;
/// What a lane of a CPU reads between two tests for the end of the span.
const LANE_ITEMS: usize = 32;
/// The shared memory of a block on a CPU. It fits the first-level cache, and OpenCL promises twice as much.
const LANE_BYTES: usize = 16 << 10;

/// An associative operation with an identity.
pub trait Reducer: Operands {
    type Total: DeviceCopy;
    /// Whether the operands may be swapped. Otherwise `left` stands for the earlier items.
    const COMMUTES: bool;

    fn identity<M: Machine>(state: Self::State<M>, m: &mut M) -> Val<M, Self::Total>;

    fn combine<M: Machine>(
        state: Self::State<M>,
        left: Val<M, Self::Total>,
        right: Val<M, Self::Total>,
        m: &mut M,
    ) -> Val<M, Self::Total>;

    /// What stands for an index in the first pass. Unless this is overridden, the chain's items must be totals.
    #[inline]
    fn term<M: Machine, C: Chain>(
        _state: Self::State<M>,
        chain: C::State<M>,
        index: Index<M>,
        skip: &mut M::Region,
        m: &mut M,
    ) -> Option<Val<M, Self::Total>> {
        Some(respell(C::item(chain, index, skip, m)?, m))
    }
}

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
    pub threads: usize,
    /// If several threads have to keep the order, it is a multiple of them that fits shared memory.
    pub span: usize,
}

/// The totals that a lane of a CPU has room for.
const fn in_lanes<T: Value>() -> usize {
    let size = in_memory::<T>().size;
    LANE_BYTES / WARP / if size > 4 { size } else { 4 }
}

impl Division {
    /// For a `span` that is the strategy's.
    pub fn of_spans<O: Reducer>(strategy: Strategy, span: usize) -> Self {
        let takes_lanes = strategy == Strategy::Serial && O::COMMUTES && in_lanes::<O::Total>() > 0;
        Self { threads: if takes_lanes { WARP } else { strategy.threads() }, span }
    }

    fn new<O: Reducer>(device: &Device, len: usize, work: Work) -> Self {
        let in_lanes = in_lanes::<O::Total>();
        let (threads, most_kept) = match Strategy::holding::<O::Total>(device) {
            Strategy::Tiled => (THREADS, items::<O::Total>()),
            Strategy::Serial => (if in_lanes > 0 { WARP } else { 1 }, in_lanes.saturating_sub(1) | 1),
        };
        let least = match (threads, work) {
            (THREADS, Work::Light) => THREADS * items::<O::Total>(),
            (THREADS, Work::Unknown) => THREADS,
            (_, Work::Light) => SERIAL_SPAN,
            // The blocks grow as their number does, which balances the cost of each against idle cores.
            (_, Work::Unknown) => (8 * len.isqrt()).next_power_of_two().clamp(4 * WARP, SERIAL_SPAN),
        };
        let span = if threads == THREADS { least * spans(len, least * TILED_BLOCKS) } else { least };
        if O::COMMUTES || threads == 1 {
            return Self { threads, span };
        }
        // Runs of an odd length start in different banks of shared memory.
        Self { threads, span: threads * (span.min(len).div_ceil(threads) | 1).min(most_kept) }
    }
}

/// Combines the terms at some indices of a chain.
pub fn reduce<C: Chain, O: Reducer>(
    on: Executor<'_>,
    chain: C,
    indices: Range<usize>,
    work: Work,
    op: &mut O,
    result: BufferViewMut<'_, O::Total, 0>,
) -> Result<()> {
    passes::<C, O, true>(on, chain, indices, work, op, result)
}

fn passes<C: Chain, O: Reducer, const IS_FIRST: bool>(
    on: Executor<'_>,
    chain: C,
    indices: Range<usize>,
    work: Work,
    op: &mut O,
    result: BufferViewMut<'_, O::Total, 0>,
) -> Result<()> {
    on.check_owner("result", result.device())?;
    let division = Division::new::<O>(on.device(), indices.len(), work);
    let blocks = spans(indices.len(), division.span);
    if blocks == 1 {
        return pass::<C, O, IS_FIRST>(on, chain, indices, division, op, result.reshape([1])?);
    }
    let mut totals = on.temporary(blocks)?;
    pass::<C, O, IS_FIRST>(on, chain, indices, division, op, totals.as_view_mut())?;
    passes::<_, O, false>(
        on,
        Mapped(Array(totals.as_view()), Follow::<false>),
        0..blocks,
        Work::Light,
        op,
        result,
    )
}

/// Writes the total of each span. Unless it `IS_FIRST`, the chain's items are totals.
pub fn pass<C: Chain, O: Reducer, const IS_FIRST: bool>(
    on: Executor<'_>,
    chain: C,
    Range { start, end }: Range<usize>,
    Division { threads, span }: Division,
    op: &mut O,
    totals: BufferViewMut<'_, O::Total>,
) -> Result<()> {
    let grid = Grid::new(totals.len(), threads);
    let shared = if threads == 1 {
        0
    } else if O::COMMUTES {
        threads
    } else {
        span
    };
    let (shared, totals) = (Shared(shared, PhantomData), Array(totals));
    let mut body = Reduce::<C, O, IS_FIRST> { chain, op, start, end, span, shared, totals };
    match threads {
        THREADS => body.launch::<THREADS>(on, grid),
        WARP => body.launch::<WARP>(on, grid),
        _ => body.launch::<1>(on, grid),
    }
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
    chain: C,
    op: &'a mut O,
    start: usize,
    end: usize,
    span: usize,
    shared: Shared<O::Total>,
    totals: Array<BufferViewMut<'a, O::Total>>,
}

operands!(['a, C: Chain, O: Reducer, const IS_FIRST: bool] Reduce<'a, C, O, IS_FIRST> {
    chain: C,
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
        threads: usize,
        m: &mut M,
    ) {
        let terms: Terms<'_, M, O::Total> = &|index, skip, m| match const { IS_FIRST } {
            true => O::term::<M, C>(op, chain, index, skip, m),
            false => Some(respell(C::item(chain, index, skip, m)?, m)),
        };
        reduce_span::<M, O>(op, terms, [start, end, span], [shared, totals], threads, m);
    }
}

type Terms<'a, M, T> = &'a dyn Fn(Index<M>, &mut <M as Machine>::Region, &mut M) -> Option<Val<M, T>>;

/// The threads take neighbouring indices. If the order matters, they hand their terms over in shared memory, from which
/// each then combines a run.
#[inline(never)]
fn reduce_span<M: Machine, O: Reducer>(
    op: O::State<M>,
    terms: Terms<'_, M, O::Total>,
    [start, end, span]: [Index<M>; 3],
    [shared, totals]: [Place<M, [O::Total], Indirect<M>>; 2],
    threads: usize,
    m: &mut M,
) {
    let (block, thread) = (m.coordinate(Coordinate::BlockIdx, 0), m.coordinate(Coordinate::ThreadIdx, 0));
    let (zero, start) = (m.constant(0), step_from(start, block, span, m));
    let put = |value, to, index, m: &mut M| Value::write_place(value, element(to, index, m).handle, m);
    hold(O::identity(op, m), m, |total: Variable<M, O::Total>, m| {
        let add: &dyn Fn(Val<M, O::Total>, &mut M) =
            &|term, m| Value::write_place(O::combine(op, read(total, m), term, m), total.handle, m);
        // Each of the first `takers` combines `run` totals in a row.
        let take_runs = |takers: usize, run: Index<M>, m: &mut M| {
            barrier(m);
            let takes = m.compare_to::<op::Lt, usize>(thread, takers);
            m.when(takes, |m| {
                let first = if takers == 1 { zero } else { m.binary::<op::Mul, usize>(thread, run) };
                Value::write_place(read(element(shared, first, m), m), total.handle, m);
                count([m.constant(1), run], 1, m, &mut |index, m| {
                    let index = m.binary::<op::Add, usize>(first, index);
                    add(read(element(shared, index, m), m), m);
                });
            });
        };

        let mut is_read = !O::COMMUTES && threads > 1;
        if const { !O::COMMUTES } && is_read {
            count([zero, span], threads, m, &mut |row, m| {
                let slot = m.binary::<op::Add, usize>(row, thread);
                let index = m.binary::<op::Add, usize>(start, slot);
                put(O::identity(op, m), shared, slot, m);
                skippable(m, |skip, m| {
                    let is_inside = m.compare::<op::Lt, usize>(index, end);
                    m.exit_unless(is_inside, skip).then_some(())?;
                    terms(index, skip, m).map(|term| put(term, shared, slot, m))
                });
            });
            let threads_count = m.constant(threads);
            take_runs(threads, m.binary::<op::Div, usize>(span, threads_count), m);
        } else {
            let items = if threads == THREADS { items::<O::Total>() } else { LANE_ITEMS };
            let past = m.binary::<op::Add, usize>(start, span);
            let own = [start, m.binary::<op::Min, usize>(past, end)];
            stride(own, thread, [threads, items], m, &mut |index, m| {
                skippable(m, |skip, m| terms(index, skip, m).map(|term| add(term, m)));
            });
        }

        let mut holders = threads;
        while holders > 1 {
            if std::mem::replace(&mut is_read, true) {
                barrier(m);
            }
            put(read(total, m), shared, thread, m);
            let takers = if holders > WARP { WARP } else { 1 };
            take_runs(takers, m.constant(holders / takers), m);
            holders = takers;
        }
        let is_first = m.compare_to::<op::Eq, usize>(thread, 0);
        m.when(is_first, |m| put(read(total, m), totals, block, m));
    });
}

/// Visits every `threads`th index of a range, from `thread` on, with one test for the end to so many `items`.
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
