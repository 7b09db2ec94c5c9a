//! Reductions and scans over a whole block, of any shape.
//!
//! Threads count in order, with x varying fastest. As with `sync_threads`, **every thread of the block must make
//! each call**. The operation must be associative, need not be commutative, and must not use warp operations or
//! barriers itself. Each call in the source takes shared memory for 64 values.

use gpu_macros::library;

use super::{
    shared, sync_threads,
    warp::{last_lane, last_warp, own_lane, own_warp, scan_up_to, shuffle_up},
};
use crate::semantics::unit;

#[library]
fn needs_blocks() {
    machine!(|m| {
        m.in_whole_blocks("gpu_runtime::block");
        unit(m)
    })
}

/// Returns the scan within this warp, and the scan of the warps' totals.
///
/// Each array is written between other barriers than it is read, so the next call needs no third.
#[library]
fn scan_warps<T: Copy + 'static, F: Fn(T, T) -> T>(value: T, op: &F) -> (T, &'static [T; 32]) {
    needs_blocks();
    let (totals, running) = (shared::<[T; 32]>(), shared::<[T; 32]>());
    let (lane, in_warp) = (own_lane(), scan_up_to(31, value, op));
    if lane == last_lane() {
        totals[slot(own_warp())] = in_warp;
    }
    sync_threads();
    if own_warp() == 0 {
        running[slot(lane)] = scan_up_to(last_warp(), totals[slot(lane.min(last_warp()))], op);
    }
    sync_threads();
    (in_warp, running)
}

/// A block has at most 32 warps, and this lets the bounds check see it.
#[library]
fn slot(warp: u32) -> usize {
    (warp & 31) as usize
}

/// Combines the values of the whole block, in order, and gives every thread the result.
#[library(host)]
pub fn reduce<T: Copy + 'static>(value: T, op: impl Fn(T, T) -> T) -> T {
    scan_warps(value, &op).1[slot(last_warp())]
}

/// Combines the values of this thread and all before it in the block, in order.
#[library(host)]
pub fn inclusive_scan<T: Copy + 'static>(value: T, op: impl Fn(T, T) -> T) -> T {
    let (in_warp, running) = scan_warps(value, &op);
    if own_warp() == 0 { in_warp } else { op(running[slot(own_warp() - 1)], in_warp) }
}

/// Combines the values of the threads before this one in the block, in order. The first thread gets `identity`.
#[library(host)]
pub fn exclusive_scan<T: Copy + 'static>(value: T, identity: T, op: impl Fn(T, T) -> T) -> T {
    let (in_warp, running) = scan_warps(value, &op);
    let (before, is_first) = (shuffle_up(in_warp, 1), own_lane() == 0);
    if own_warp() == 0 {
        if is_first { identity } else { before }
    } else {
        let earlier = running[slot(own_warp() - 1)];
        if is_first { earlier } else { op(earlier, before) }
    }
}
