//! Reductions: each block combines a span, and the blocks' totals are reduced in turn.

use super::{
    Combine, Map, Sum, check_lengths,
    executor::Executor,
    operation::Same,
    strategy::{Strategy, THREADS, WARP, items, own_run, own_span, spans, tile_thread},
};
use crate::{BufferView, BufferViewMut, Result, block, prelude::*};

/// Enough blocks to fill a GPU, and few enough totals for one more block.
const TILED_BLOCKS: usize = 512;
/// What a lane reads between two tests for the end of the span.
const LANE_ITEMS: usize = 32;

/// What a reduction combines: `term` of `(a[i], b[i], i)`, for each `i`.
#[derive(Clone, Copy)]
pub(super) struct Terms<'a, A, B, M> {
    a: BufferView<'a, A>,
    b: BufferView<'a, B>,
    term: M,
}

/// `map` of each element.
pub(super) fn terms<T, M>(values: BufferView<'_, T>, map: M) -> Terms<'_, T, T, OfFirst<M>> {
    Terms { a: values, b: values, term: OfFirst(map) }
}

#[derive(Clone, Copy, DeviceCopy)]
#[repr(C)]
pub(super) struct OfFirst<M>(M);

#[device]
impl<A: DeviceCopy, M: Map<A>> Map<(A, A, usize)> for OfFirst<M> {
    type Output = M::Output;

    fn apply(&self, (a, _, _): (A, A, usize)) -> M::Output {
        self.0.apply(a)
    }
}

impl<A: DeviceCopy, B: DeviceCopy, M: Map<(A, B, usize)>> Terms<'_, A, B, M> {
    pub fn reduce(
        self,
        on: Executor<'_>,
        op: impl Combine<M::Output>,
        result: BufferViewMut<'_, M::Output, 0>,
    ) -> Result<()> {
        on.check_owner("result", result.device())?;
        let (len, strategy) = (self.a.len(), Strategy::holding::<M::Output>(on.device()));
        let least = strategy.span::<M::Output>();
        let span = least * if strategy == Strategy::Tiled { spans(len, least * TILED_BLOCKS) } else { 1 };
        if len <= span {
            return self.reduce_spans(on, strategy, span, op, result.reshape([1])?);
        }
        let mut totals = on.temporary(spans(len, span))?;
        self.reduce_spans(on, strategy, span, op, totals.as_view_mut())?;
        terms(totals.as_view(), Same).reduce(on, op, result)
    }

    /// Writes the total of each span, which is a multiple of the strategy's.
    pub fn reduce_spans<C: Combine<M::Output>>(
        self,
        on: Executor<'_>,
        strategy: Strategy,
        span: usize,
        op: C,
        totals: BufferViewMut<'_, M::Output>,
    ) -> Result<()> {
        let (Self { a, b, term }, blocks) = (self, totals.len());
        on.check_owner("input", a.device())?;
        let (launch, threads) = if const { C::COMMUTES } {
            match strategy {
                Strategy::Serial => (reduce_in_lanes(a, b, term, op, span, totals), WARP),
                Strategy::Tiled => (reduce_tiles(a, b, term, op, span, totals), THREADS),
            }
        } else {
            match strategy {
                Strategy::Serial => (reduce_in_order::<_, _, _, _, 1>(a, b, term, op, span, totals), 1),
                Strategy::Tiled => {
                    (reduce_in_order::<_, _, _, _, THREADS>(a, b, term, op, span, totals), THREADS)
                }
            }
        };
        on.run(launch, Grid::new(blocks, threads))
    }
}

/// For blocks of `N` threads.
#[kernel]
fn reduce_in_order<
    A: DeviceCopy,
    B: DeviceCopy,
    M: Map<(A, B, usize)>,
    C: Combine<M::Output>,
    const N: usize,
>(
    a: &[A],
    b: &[B],
    term: M,
    op: C,
    span: usize,
    totals: &mut [M::Output],
) {
    let mut total = op.identity();
    for i in own_run(a.len(), span / N) {
        total = op.combine(total, term.apply((a[i], b[i], i)));
    }
    if const { N > 1 } {
        total = block::reduce(total, |left, right| op.combine(left, right));
    }
    write_total(total, totals);
}

#[kernel]
fn reduce_in_lanes<A: DeviceCopy, B: DeviceCopy, M: Map<(A, B, usize)>, C: Combine<M::Output>>(
    a: &[A],
    b: &[B],
    term: M,
    op: C,
    span: usize,
    totals: &mut [M::Output],
) {
    // A warp operation would take OpenCL's CPU drivers seconds to compile.
    let (lanes, lane) = (shared::<[M::Output; WARP]>(), thread_idx().x);
    lanes[lane] = strided_total(a, b, term, op, span, [lane, WARP, LANE_ITEMS]);
    sync_threads();
    write_total(lanes.iter().fold(op.identity(), |total, &own| op.combine(total, own)), totals);
}

#[kernel]
fn reduce_tiles<A: DeviceCopy, B: DeviceCopy, M: Map<(A, B, usize)>, C: Combine<M::Output>>(
    a: &[A],
    b: &[B],
    term: M,
    op: C,
    span: usize,
    totals: &mut [M::Output],
) {
    let place = [tile_thread(), THREADS, const { items::<M::Output>() }];
    let own = strided_total(a, b, term, op, span, place);
    write_total(block::reduce(own, |left, right| op.combine(left, right)), totals);
}

/// The total of every `threads`th term of the block's span, from `thread` on. `items` are read at a time.
#[device]
fn strided_total<A: DeviceCopy, B: DeviceCopy, M: Map<(A, B, usize)>, C: Combine<M::Output>>(
    a: &[A],
    b: &[B],
    term: M,
    op: C,
    span: usize,
    [thread, threads, items]: [usize; 3],
) -> M::Output {
    let (mut total, mut rest, tile) = (op.identity(), own_span(a.len(), span), threads * items);
    while rest.start + tile <= rest.end {
        let (a, b) = (&a[rest.start..][..tile], &b[rest.start..][..tile]);
        for item in 0..items {
            let i = item * threads + thread;
            total = op.combine(total, term.apply((a[i], b[i], rest.start + i)));
        }
        rest.start += tile;
    }
    for first in rest.clone().step_by(threads) {
        let i = first + thread;
        if i < rest.end {
            total = op.combine(total, term.apply((a[i], b[i], i)));
        }
    }
    total
}

#[device]
fn write_total<T>(total: T, totals: &mut [T]) {
    if thread_idx().x == 0 {
        totals[block_idx().x] = total;
    }
}

pub(super) fn run_dot<T: Scalar>(
    on: Executor<'_>,
    a: BufferView<'_, T>,
    b: BufferView<'_, T>,
    result: BufferViewMut<'_, T, 0>,
) -> Result<()> {
    check_lengths(("a", a.len()), ("b", b.len()))?;
    on.check_owner("b", b.device())?;
    Terms { a, b, term: Product }.reduce(on, Sum, result)
}

#[derive(Clone, Copy, DeviceCopy)]
#[repr(C)]
struct Product;

#[device]
impl<T: Scalar> Map<(T, T, usize)> for Product {
    type Output = T;

    fn apply(&self, (a, b, _): (T, T, usize)) -> T {
        a * b
    }
}

/// Finds the first element that is equal to what `op`, which is `Min` or `Max`, reduces them all to.
pub(super) fn run_position<T: Scalar>(
    on: Executor<'_>,
    values: BufferView<'_, T>,
    op: impl Combine<T>,
    result: BufferViewMut<'_, usize, 0>,
) -> Result<()> {
    on.check_owner("result", result.device())?;
    let mut best = on.temporary(1)?;
    Terms { a: values, b: values, term: Placed }.reduce(on, Best(op), best.as_view_mut().reshape([])?)?;
    super::elementwise::run_map(on, best.as_view(), result.reshape([1])?, IndexOf)
}

#[derive(Clone, Copy, DeviceCopy)]
#[repr(C)]
struct Candidate<T> {
    index: usize,
    value: T,
}

#[derive(Clone, Copy, DeviceCopy)]
#[repr(C)]
struct Placed;

#[device]
impl<T: Scalar> Map<(T, T, usize)> for Placed {
    type Output = Candidate<T>;

    fn apply(&self, (value, _, index): (T, T, usize)) -> Candidate<T> {
        Candidate { index, value }
    }
}

#[derive(Clone, Copy, DeviceCopy)]
#[repr(C)]
struct Best<C>(C);

#[device]
impl<T: Scalar, C: Combine<T>> Combine<Candidate<T>> for Best<C> {
    const COMMUTES: bool = true;

    fn identity(&self) -> Candidate<T> {
        Candidate { index: usize::MAX, value: self.0.identity() }
    }

    fn combine(&self, left: Candidate<T>, right: Candidate<T>) -> Candidate<T> {
        let value = self.0.combine(left.value, right.value);
        // Two NaNs tie, as two equal numbers do.
        let (left_wins, right_wins) = (left.value == value, right.value == value);
        let takes_left = if left_wins == right_wins { left.index < right.index } else { left_wins };
        if takes_left { left } else { right }
    }
}

#[derive(Clone, Copy, DeviceCopy)]
#[repr(C)]
struct IndexOf;

#[device]
impl<T: Scalar> Map<Candidate<T>> for IndexOf {
    type Output = usize;

    fn apply(&self, best: Candidate<T>) -> usize {
        best.index
    }
}
