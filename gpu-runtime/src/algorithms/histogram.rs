//! Histograms: each block counts its span in shared memory, and adds that to the whole.

use super::{
    Map,
    executor::Executor,
    strategy::{Strategy, long_span, own_span, spans},
};
use crate::{AtomicInt, BufferView, BufferViewMut, Result, SharedSlice, prelude::*};

/// The most bins that a block counts by itself. With more, threads seldom meet at one anyway.
const OWN_BINS: usize = 4096;
const BLOCKS_PER_UNIT: usize = 8;

pub(super) fn run_histogram<T: DeviceCopy, C: AtomicInt>(
    on: Executor<'_>,
    values: BufferView<'_, T>,
    mut counts: BufferViewMut<'_, C>,
    bin: impl Map<T, Output = usize>,
) -> Result<()> {
    on.check_owner("values", values.device())?;
    on.check_owner("counts", counts.device())?;
    let strategy = Strategy::of(on.device());
    let span = long_span(on.device(), values.len(), strategy.span::<u32>(), BLOCKS_PER_UNIT);
    let own_bins = if counts.len() <= OWN_BINS { counts.len() } else { 0 };
    let grid = Grid::new(spans(values.len(), span), strategy.threads());
    on.zero(&mut counts)?;
    on.run(histogram(values, counts, bin, span, own_bins), grid)
}

#[kernel]
fn histogram<T: DeviceCopy, C: AtomicInt, M: Map<T, Output = usize>>(
    values: &[T],
    counts: &mut [C],
    bin: M,
    span: usize,
    mut own: SharedSlice<u32>,
) {
    let (thread, threads, span) = (thread_idx().x, block_dim().x, own_span(values.len(), span));
    for i in (thread..own.len()).step_by(threads) {
        own[i] = 0;
    }
    sync_threads();
    for i in (span.start + thread..span.end).step_by(threads) {
        let bin = bin.apply(values[i]);
        if bin < own.len() {
            atomic_add(&mut own[bin], 1);
        } else if bin < counts.len() {
            atomic_add(&mut counts[bin], C::ONE);
        }
    }
    sync_threads();
    for i in (thread..own.len()).step_by(threads) {
        if own[i] > 0 {
            atomic_add(&mut counts[i], C::from_u32(own[i]));
        }
    }
}
