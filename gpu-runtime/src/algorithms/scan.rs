//! Scans: reduce each span, scan those totals, and then scan each span from what comes before it.
//!
//! That reads the elements twice. A single pass would have blocks wait for one another, which OpenCL does not
//! promise to end, and would round floats in whatever order they finish.

use super::{
    Combine,
    executor::Executor,
    operation::Same,
    reduce::terms,
    strategy::{Strategy, THREADS, items, own_span, spans, tile_thread},
};
use crate::{BufferViewMut, Result, SharedSlice, block, prelude::*};

/// Whether an element's own value is part of what replaces it.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Own {
    Included,
    Excluded,
}

pub(super) fn run_scan<T: DeviceCopy>(
    on: Executor<'_>,
    values: BufferViewMut<'_, T>,
    op: impl Combine<T>,
    own: Own,
) -> Result<()> {
    on.check_owner("values", values.device())?;
    let strategy = Strategy::holding::<T>(on.device());
    let span = strategy.span::<T>();
    let blocks = spans(values.len(), span);
    let mut carries = on.temporary(if blocks > 1 { blocks } else { 0 })?;
    if blocks > 1 {
        terms(values.as_view(), Same).reduce_spans(on, strategy, span, op, carries.as_view_mut())?;
        run_scan(on, carries.as_view_mut(), op, Own::Excluded)?;
    }
    let (inclusive, grid) = (own == Own::Included, Grid::new(blocks, strategy.threads()));
    match strategy {
        Strategy::Serial => on.run(scan_spans(values, &*carries, op, inclusive, span), grid),
        Strategy::Tiled => on.run(scan_tiles(values, &*carries, op, inclusive, span), grid),
    }
}

#[kernel]
fn scan_spans<T: DeviceCopy, C: Combine<T>>(
    values: &mut [T],
    carries: &[T],
    op: C,
    inclusive: bool,
    span: usize,
) {
    let (own, carry) = (own_span(values.len(), span), carries.get(block_idx().x).copied());
    // A run of a constant length needs no test for the end at each element.
    let (runs, rest) = values[own].as_chunks_mut::<16>();
    let mut total = carry.unwrap_or(op.identity());
    for run in runs {
        total = scan_run(run, total, op, inclusive);
    }
    scan_run(rest, total, op, inclusive);
}

#[kernel]
fn scan_tiles<T: DeviceCopy, C: Combine<T>>(
    values: &mut [T],
    carries: &[T],
    op: C,
    inclusive: bool,
    mut staged: SharedSlice<T>,
) {
    // The last tiles go first, as the reduction has left them in the cache.
    let (tile, thread, items) = (grid_dim().x - 1 - block_idx().x, tile_thread(), const { items::<T>() });
    let (values, staged) = (&mut values[tile * THREADS * items..], &mut staged[..THREADS * items]);
    let carry = carries.get(tile).copied().unwrap_or(op.identity());
    for item in 0..items {
        let i = item * THREADS + thread;
        staged[i] = values.get(i).copied().unwrap_or(op.identity());
    }
    sync_threads();

    let run = &mut staged[thread * items..][..items];
    let total = run.iter().fold(op.identity(), |total, &value| op.combine(total, value));
    let before = block::exclusive_scan(total, op.identity(), |left, right| op.combine(left, right));
    scan_run(run, op.combine(carry, before), op, inclusive);
    sync_threads();

    for item in 0..items {
        let i = item * THREADS + thread;
        if i < values.len() {
            values[i] = staged[i];
        }
    }
}

#[device]
fn scan_run<T: DeviceCopy, C: Combine<T>>(values: &mut [T], mut total: T, op: C, inclusive: bool) -> T {
    if inclusive {
        for value in values {
            total = op.combine(total, *value);
            *value = total;
        }
    } else {
        for value in values {
            total = op.combine(total, std::mem::replace(value, total));
        }
    }
    total
}
