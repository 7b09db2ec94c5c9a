//! Races between the threads of a block.

use gpu_runtime::{SharedSlice, atomic_load};

use crate::*;

#[kernel]
fn reverse(fixed: bool, data: &mut [u32]) {
    let (t, tile) = (thread_idx().x, shared::<[u32; 64]>());
    tile[t] = data[t]; // !
    if fixed {
        sync_threads();
    }
    data[t] = tile[63 - t]; // !
}

#[test]
fn no_barrier_after_filling_a_tile() {
    let fault =
        finds_race(&[], |fixed, device| reverse(fixed, &mut [1; 64]).launch(device, Grid::new(1, 64)));
    let (file, line) = (file!(), fault.line());
    assert_eq!(
        fault.to_string(),
        format!(
            "kernel `reverse` failed at {file}:{line}: data race on `tile[32]` in shared memory
  thread 31 of block 0 reads it at {file}:{}
  thread 32 of block 0 writes it at {file}:{line}
  help: put `sync_threads()` between the two",
            line + 4
        )
    );
}

#[kernel]
fn tiles(fixed: bool, out: &mut [f32]) {
    let (t, tile) = (thread_idx(), shared::<[[f32; 4]; 4]>());
    for step in 0..3 {
        tile[t.y][t.x] = (step + t.x) as f32; // !
        sync_threads();
        out[t.y * 4 + t.x] += tile[t.x][t.y]; // !
        if fixed {
            sync_threads();
        }
    }
}

#[test]
fn a_tile_is_refilled_while_it_is_read() {
    let phrases = ["`tile[0][1]`", "thread (1, 0) of block 0 writes", "thread (0, 1) of block 0 reads"];
    finds_race(&phrases, |fixed, device| tiles(fixed, &mut [0.0; 16]).launch(device, Grid::new(1, (4, 4))));
}

#[kernel]
fn reduce(fixed: bool, out: &mut [u32]) {
    let (t, sums) = (thread_idx().x, shared::<[u32; 128]>());
    sums[t] = 1;
    sync_threads();
    let mut half = 64;
    while half > 0 {
        if t < half {
            sums[t] += sums[t + half]; // !
        }
        if fixed || half > 32 {
            sync_threads();
        }
        half /= 2;
    }
    if t == 0 {
        out[block_idx().x] = sums[0];
    }
}

#[test]
fn a_warp_is_trusted_to_run_in_lockstep() {
    finds_race(&["`sums[1]`", "thread 0 of", "thread 1 of", "sync_threads"], |fixed, device| {
        reduce(fixed, &mut [0; 3]).launch(device, Grid::new(3, 128))
    });
}

#[kernel]
fn scan(fixed: bool, mut sums: SharedSlice<u32>) {
    let t = thread_idx().x;
    sums[t] = 1;
    for step in 0..4 {
        sync_threads();
        let left = if t >= 1 << step { sums[t - (1 << step)] } else { 0 }; // !
        if fixed {
            sync_threads();
        }
        sums[t] += left; // !
    }
}

#[test]
fn a_scan_works_in_place() {
    finds_race(&["`sums[0]` in shared memory"], |fixed, device| {
        scan(fixed, 16).launch(device, Grid::new(2, 16))
    });
}

#[kernel]
fn histogram(fixed: bool, values: &[usize]) {
    let (t, bins) = (thread_idx().x, shared::<[u32; 4]>());
    bins[t] = 0;
    sync_threads();
    if fixed {
        atomic_add(&mut bins[values[t]], 1);
    } else {
        bins[values[t]] += 1; // !
    }
}

#[test]
fn a_shared_histogram_has_no_atomics() {
    finds_race(&["`bins[2]`", "thread 0 of", "thread 3 of", "atomic_add"], |fixed, device| {
        histogram(fixed, &[2, 0, 1, 2]).launch(device, Grid::new(1, 4))
    });
}

#[kernel]
fn count(fixed: bool, out: &mut [u32]) {
    let counter = shared::<u32>();
    if thread_idx().x == 0 {
        *counter = 0; // !
    }
    if fixed {
        sync_threads();
    }
    atomic_add(counter, 1); // !
    sync_threads();
    out[global_id().x] = atomic_load(counter);
}

#[test]
fn a_counter_is_used_while_it_is_cleared() {
    finds_race(&["`*counter`", "writes it atomically"], |fixed, device| {
        count(fixed, &mut [0; 16]).launch(device, Grid::new(2, 8))
    });
}

#[kernel]
fn broadcast(fixed: bool, out: &mut [u32]) {
    let (t, value) = (thread_idx().x, shared::<u32>());
    if t == 7 {
        *value = 42; // !
    }
    if fixed {
        sync_threads();
    }
    out[t] = *value; // !
}

#[test]
fn the_writer_runs_after_its_readers() {
    finds_race(&["reads it", "thread 7 of block 0 writes"], |fixed, device| {
        broadcast(fixed, &mut [0; 8]).launch(device, Grid::new(1, 8))
    });
}

#[device]
fn block_sum(fixed: bool, value: u32) -> u32 {
    let parts = shared::<[u32; 8]>();
    parts[thread_idx().x] = value; // !
    sync_threads();
    let sum = parts.iter().sum(); // !
    if fixed {
        sync_threads();
    }
    sum
}

#[kernel]
fn two_sums(fixed: bool, out: &mut [u32]) {
    out[global_id().x] = block_sum(fixed, 1) + block_sum(fixed, 2);
}

#[test]
fn a_helper_reuses_its_memory() {
    finds_race(&["`parts[0]`"], |fixed, device| two_sums(fixed, &mut [0; 8]).launch(device, Grid::new(1, 8)));
}

#[kernel]
fn last_reader_writes(fixed: bool, out: &mut [u32]) {
    let (t, value) = (thread_idx().x, shared::<u32>());
    *value = 3;
    sync_threads();
    out[t] = *value; // !
    if fixed {
        sync_threads();
    }
    if t == 31 {
        *value = 4; // !
    }
}

#[test]
fn a_thread_s_own_read_does_not_hide_the_others() {
    finds_race(&["thread 0 of block 0 reads", "thread 31 of block 0 writes"], |fixed, device| {
        last_reader_writes(fixed, &mut [0; 32]).launch(device, Grid::new(1, 32))
    });
}
