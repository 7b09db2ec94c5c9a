//! Reads of shared memory that nobody wrote.

use gpu_runtime::SharedSlice;

use crate::*;

#[kernel]
fn ragged(fixed: bool, values: &[f32], out: &mut [f32]) {
    let (i, t, tile) = (global_id().x, thread_idx().x, shared::<[f32; 8]>());
    if i < values.len() {
        tile[t] = values[i];
    } else if fixed {
        tile[t] = 0.0;
    }
    sync_threads();
    if t == 0 {
        out[block_idx().x] = tile.iter().sum(); // !
    }
}

#[test]
fn the_last_block_finds_what_the_first_left() {
    finds(
        FaultKind::UnwrittenRead,
        &["`tile[5]`", "thread 0 of block 1", "write it first"],
        |fixed, device| ragged(fixed, &[1.0; 13], &mut [0.0; 2]).launch(device, Grid::cover(13, 8)),
    );
}

#[kernel]
fn uncleared(fixed: bool, mut bins: SharedSlice<u32>) {
    if fixed {
        bins[thread_idx().x] = 0;
    }
    sync_threads();
    atomic_add(&mut bins[2], 1); // !
}

#[test]
fn an_atomic_adds_to_garbage() {
    finds(FaultKind::UnwrittenRead, &["`bins[2]`"], |fixed, device| {
        uncleared(fixed, 4).launch(device, Grid::new(1, 4))
    });
}

#[kernel]
fn half_set(fixed: bool, out: &mut [[u32; 2]]) {
    let pairs = shared::<[[u32; 2]; 4]>();
    let t = thread_idx().x;
    pairs[t][0] = 1;
    if fixed {
        pairs[t][1] = 2;
    }
    out[t] = pairs[t]; // !
}

#[test]
fn a_copy_takes_a_part_that_was_not_set() {
    finds(FaultKind::UnwrittenRead, &["`pairs[0][1]`"], |fixed, device| {
        half_set(fixed, &mut [[0; 2]; 4]).launch(device, Grid::new(1, 4))
    });
}
