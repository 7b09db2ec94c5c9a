//! Barriers that the threads of a block do not all reach together.

use crate::*;

/// Hides from the compile-time check that a condition depends on the thread.
#[device]
fn is_below(limit: usize) -> bool {
    thread_idx().x < limit
}

#[kernel]
fn early_return(fixed: bool) {
    if !fixed && !is_below(5) {
        return;
    }
    sync_threads(); // !
}

#[test]
fn some_threads_return_first() {
    let phrases = ["thread 0 of block 0 waits", "thread 5 of block 0 has finished"];
    finds(FaultKind::DivergentBarrier, &phrases, |fixed, device| {
        early_return(fixed).launch(device, Grid::new(2, 8))
    });
}

#[kernel]
fn two_places(fixed: bool, out: &mut [u32]) {
    if fixed || is_below(3) {
        sync_threads(); // !
    } else {
        out[thread_idx().x] = 1;
        sync_threads(); // !
    }
}

#[test]
fn each_branch_has_its_own() {
    let phrases = ["thread 0 of block 0 waits", "thread 3 of block 0 waits"];
    finds(FaultKind::DivergentBarrier, &phrases, |fixed, device| {
        two_places(fixed, &mut [0; 8]).launch(device, Grid::new(1, 8))
    });
}

#[device]
fn publish(slot: &mut u32, value: u32) {
    *slot = value;
    sync_threads(); // !
}

#[kernel]
fn two_calls(fixed: bool, out: &mut [u32]) {
    let slot = &mut out[thread_idx().x];
    if fixed {
        publish(slot, if is_below(3) { 1 } else { 2 });
    } else if is_below(3) {
        publish(slot, 1);
    } else {
        publish(slot, 2);
    }
}

#[test]
fn each_branch_calls_the_same_helper() {
    finds(FaultKind::DivergentBarrier, &["through a different call"], |fixed, device| {
        two_calls(fixed, &mut [0; 8]).launch(device, Grid::new(1, 8))
    });
}

#[kernel]
fn uneven_loop(fixed: bool, len: usize) {
    let mut rest = len;
    while rest > 0 && (fixed || is_below(rest)) {
        sync_threads(); // !
        rest = rest.saturating_sub(block_dim().x);
    }
}

#[test]
fn some_threads_loop_once_more() {
    finds(FaultKind::DivergentBarrier, &["thread 4 of block 0 has finished"], |fixed, device| {
        uneven_loop(fixed, 20).launch(device, Grid::new(1, 8))
    });
}
