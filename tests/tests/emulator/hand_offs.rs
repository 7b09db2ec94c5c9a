//! Data that is passed on through fences and atomic flags.

use gpu_runtime::{atomic_load, atomic_store, memory_fence};

use crate::*;

#[device]
fn fence_if(wanted: bool) {
    if wanted {
        memory_fence();
    }
}

#[kernel]
fn message(fences: [bool; 2], writer: usize, data: &mut u32, flag: &mut u32, out: &mut u32) {
    if global_id().x == writer {
        *data = 42; // !
        fence_if(fences[0]);
        atomic_store(flag, 1);
    } else {
        while atomic_load(flag) == 0 {}
        fence_if(fences[1]);
        *out = *data; // !
    }
}

#[test]
fn the_writer_does_not_fence() {
    finds_race(&["`*data`", "memory_fence"], |fixed, device| {
        message([fixed, true], 0, &mut 0, &mut 0, &mut 0).launch(device, Grid::new(5, 1))
    });
}

#[test]
fn the_reader_does_not_fence() {
    finds_race(&["`*data`", "thread 32 of block 0 writes"], |fixed, device| {
        message([true, fixed], 32, &mut 0, &mut 0, &mut 0).launch(device, Grid::new(1, 33))
    });
}

#[kernel]
fn late_write(fixed: bool, data: &mut u32, flag: &mut u32) {
    if global_id().x == 0 {
        fence_if(!fixed);
        *data = 42; // !
        fence_if(fixed);
        atomic_store(flag, 1);
    } else if atomic_load(flag) == 1 {
        memory_fence();
        *data += 1; // !
    }
}

#[test]
fn the_fence_comes_before_the_write() {
    finds_race(&["`*data`"], |fixed, device| late_write(fixed, &mut 0, &mut 0).launch(device, 2));
}

#[kernel]
fn locked(fixed: bool, locks: &mut [u32], balance: &mut u32) {
    let lock = &mut locks[if fixed { 0 } else { global_id().x % 2 }];
    while atomic_compare_exchange(lock, 0, 1) != 0 {}
    memory_fence();
    *balance += 1; // !
    memory_fence();
    atomic_store(lock, 0);
}

#[test]
fn two_locks_guard_one_value() {
    finds_race(&["`*balance`"], |fixed, device| {
        let mut balance = 0;
        locked(fixed, &mut [0; 2], &mut balance).launch(device, Grid::new(320, 1))?;
        assert_eq!(balance, 320);
        Ok(())
    });
}

/// The last block to finish adds up all the parts, and clears the counter for the next launch.
#[kernel]
fn last_block(fixed: bool, all_fence: bool, parts: &mut [u32], finished: &mut u32, sum: &mut u32) {
    let (t, is_last) = (thread_idx().x, shared::<bool>());
    parts[global_id().x] = 1; // !
    fence_if(all_fence);
    if fixed {
        sync_threads();
    }
    if t == 0 {
        fence_if(!all_fence);
        *is_last = atomic_add(finished, 1) as usize == grid_dim().x - 1;
        fence_if(!all_fence);
    }
    sync_threads();
    if *is_last && t == 1 {
        fence_if(all_fence);
        *sum = parts.iter().sum(); // !
        *finished = 0;
    }
}

#[test]
fn one_thread_signals_for_a_block_that_is_not_done() {
    for all_fence in [false, true] {
        finds_race(&["`parts[1]`", "thread 1 of block 0", "thread 1 of block 499"], |fixed, device| {
            let mut sum = 0;
            last_block(fixed, all_fence, &mut [0; 2000], &mut 0, &mut sum)
                .launch(device, Grid::new(500, 4))?;
            assert_eq!(sum, 2000);
            Ok(())
        });
    }
}

/// Each thread waits for the one before it, and so knows of all those before that.
#[kernel]
fn chain(fixed: bool, values: &mut [u32], ready: &mut [u32]) {
    let i = global_id().x;
    let mut value = 1;
    if i > 0 {
        while atomic_load(&ready[if fixed { i - 1 } else { 0 }]) == 0 {}
        memory_fence();
        value += values[i / 2]; // !
    }
    values[i] = value; // !
    memory_fence();
    atomic_store(&mut ready[i], 1);
}

#[test]
fn the_wrong_flag_is_awaited() {
    finds_race(&["`values[1]`"], |fixed, device| {
        chain(fixed, &mut [0; 3000], &mut [0; 3000]).launch(device, Grid::new(3000, 1))
    });
}
