//! Waits for a thread that a device need not run meanwhile.

use gpu_runtime::{atomic_load, atomic_store, memory_fence, warp};

use crate::*;

#[track_caller]
fn finds_deadlock(phrases: &[&str], run: impl Fn(bool, &Device) -> Result<()>) {
    finds(FaultKind::Deadlock, phrases, run);
}

#[device]
fn wait_for(flag: &u32, least: u32) {
    while atomic_load(flag) < least {} // !
    memory_fence();
}

#[device]
fn publish(flag: &mut u32, value: u32) {
    memory_fence();
    atomic_store(flag, value); // !
}

#[device]
fn try_lock(lock: &mut u32) -> bool {
    let is_taken = atomic_compare_exchange(lock, 0, 1) == 0; // !
    memory_fence();
    is_taken
}

#[kernel]
fn locked(every: usize, lock: &mut u32, balance: &mut u32) {
    for _ in 0..3 * usize::from(thread_idx().x.is_multiple_of(every)) {
        let mut delay = 1;
        while !try_lock(lock) {
            for _ in 0..delay {}
            delay = (2 * delay).min(8);
        }
        *balance += 1;
        publish(lock, 0);
    }
}

#[test]
fn a_warp_contends_for_a_lock() {
    let phrases = ["lock step", "thread 1 of block 0 waits", "thread 0 of block 0 is of the same warp"];
    finds_deadlock(&phrases, |fixed, device| {
        let mut balance = 0;
        locked(if fixed { 32 } else { 1 }, &mut 0, &mut balance).launch(device, Grid::new(2, 96))?;
        assert_eq!(balance, 18);
        Ok(())
    });
}

#[kernel]
fn tickets(next: &mut u32, serving: &mut u32, balance: &mut u32) {
    let ticket = atomic_add(next, 1);
    wait_for(serving, ticket);
    *balance += 1;
    publish(serving, ticket + 1);
}

#[test]
fn a_warp_queues_for_a_lock() {
    finds_deadlock(&["lock step"], |fixed, device| {
        tickets(&mut 0, &mut 0, &mut 0).launch(device, if fixed { Grid::new(2, 1) } else { Grid::new(1, 2) })
    });
}

#[kernel]
fn branches(writer: usize, flag: &mut u32) {
    if thread_idx().x == writer {
        publish(flag, 1);
    } else {
        wait_for(flag, 1);
    }
}

#[test]
fn the_flag_is_set_in_another_branch() {
    finds_deadlock(&["thread 5 of block 0 is of the same warp"], |fixed, device| {
        branches(if fixed { 32 } else { 5 }, &mut 0).launch(device, Grid::new(1, 33))
    });
}

/// The last lane is slow to set a flag, before the wait or after it.
#[kernel]
fn rounds(is_before: bool, flag: &mut u32, work: &mut u32) {
    for round in 1..4 {
        let is_writer = thread_idx().x == 31;
        for _ in 0..10 * u32::from(is_writer) {
            atomic_add(work, 1);
        }
        if is_writer && is_before {
            atomic_store(flag, round);
        }
        wait_for(flag, round);
        if is_writer {
            atomic_add(work, 1);
            publish(flag, round);
        }
    }
}

#[test]
fn lock_step_keeps_the_order_of_the_source() {
    let device = Device::emulator();
    rounds(true, &mut 0, &mut 0).launch(&device, Grid::new(1, 32)).unwrap();
    let outcome = rounds(false, &mut 0, &mut 0).launch(&device, Grid::new(1, 32));
    assert!(
        matches!(&outcome, Err(Error::Fault(fault)) if fault.kind() == FaultKind::Deadlock),
        "{outcome:?}"
    );
}

#[kernel]
fn grid_barrier(arrived: &mut u32) {
    sync_threads();
    if thread_idx().x == 0 {
        atomic_add(arrived, 1);
        wait_for(arrived, grid_dim().x as u32);
    }
    sync_threads();
}

#[test]
fn a_block_waits_for_a_later_one() {
    finds_deadlock(&["thread 0 of block 0 waits", "two launches"], |fixed, device| {
        grid_barrier(&mut 0).launch(device, Grid::new(if fixed { 1 } else { 2 }, 64))
    });
}

#[kernel]
#[allow(clippy::while_immutable_condition, reason = "that is the bug")]
fn plain_flag(fixed: bool, flag: &mut u32) {
    match thread_idx().x {
        0 if fixed => wait_for(flag, 1),
        0 => while *flag == 0 {}, // !
        32 => publish(flag, 1),
        _ => {}
    }
}

#[test]
fn a_flag_is_polled_without_an_atomic_or_a_fence() {
    finds_race(&["`*flag`"], |fixed, device| plain_flag(fixed, &mut 0).launch(device, Grid::new(1, 33)));
}

/// Makes a kernel and a test for each way in which a thread of block 0 may wait for `flags[2]`, which block 1 sets.
macro_rules! later_blocks {
    ($($name:ident: |$flags:ident| $wait:block)*) => {$(
        #[test]
        fn $name() {
            #[kernel]
            fn run($flags: &mut [u32; 4], writer: usize) {
                if block_idx().x == writer {
                    atomic_store(&mut $flags[2], 1);
                } else $wait
            }

            finds_deadlock(&["of block 0 waits", "two launches"], |fixed, device| {
                run(&mut [0; 4], usize::from(!fixed)).launch(device, Grid::new(2, 40))
            });
        }
    )*};
}

#[device]
fn is_set(flag: &u32) -> bool {
    atomic_load(flag) != 0 // !
}

later_blocks! {
    a_wait_that_moves_on: |flags| {
        let (mut next, mut misses) = (2, 0u64);
        while next < 3 {
            if is_set(&flags[next]) { next += 1 } else { misses += 1 }
        }
        for _ in 0..misses {}
    }
    a_wait_for_any_of_several: |flags| {
        let mut next = 0;
        while !is_set(&flags[next % 4]) {
            next = (next + 1) % 100;
        }
    }
    a_wait_that_takes_turns: |flags| {
        let mut next = 0;
        while !is_set(&flags[next % flags.len()]) {
            next += 1;
        }
    }
    a_wait_that_sometimes_looks_for_a_stop: |flags| {
        let mut spins = 0;
        while !is_set(&flags[2]) {
            spins += 1;
            if spins % 16 == 0 && is_set(&flags[0]) || (spins as u32).is_multiple_of(4) && is_set(&flags[1]) {
                break;
            }
        }
    }
    a_wait_with_a_loop_inside: |flags| {
        while !flags.iter().any(is_set) {}
    }
    a_wait_in_each_round: |flags| {
        let mut misses = 0u32;
        for round in 0..3 {
            while !is_set(&flags[2]) {
                misses = misses.wrapping_add(1);
            }
            atomic_add(&mut flags[3], misses + round);
        }
    }
    a_wait_after_a_first_try: |flags| {
        if !is_set(&flags[2]) {
            while !is_set(&flags[2]) {}
        }
    }
    a_wait_of_the_whole_block: |flags| {
        let done = shared::<bool>();
        loop {
            if thread_idx().x == 0 {
                *done = is_set(&flags[2]);
            }
            sync_threads();
            if *done {
                break;
            }
            sync_threads();
        }
    }
    a_wait_of_whole_warps: |flags| {
        while !warp::any(thread_idx().x.is_multiple_of(32) && is_set(&flags[2])) {}
    }
    a_wait_under_a_lock: |flags| {
        let mut done = false;
        while !done {
            if try_lock(&mut flags[0]) {
                flags[1] = atomic_load(&flags[2]); // !
                done = flags[1] != 0;
                publish(&mut flags[0], 0);
            }
        }
    }
}

#[kernel]
fn tries_first(every: usize, lock: &mut u32, balance: &mut u32) {
    for _ in 0..2 * usize::from(thread_idx().x.is_multiple_of(every)) {
        let mut tries = 0;
        if !try_lock(lock) {
            while tries == 5 || !try_lock(lock) {
                tries = (tries + 1) % 8;
            }
        }
        *balance += 1;
        publish(lock, 0);
    }
}

#[test]
fn a_warp_contends_for_a_lock_with_pauses() {
    finds_deadlock(&["lock step"], |fixed, device| {
        tries_first(if fixed { 32 } else { 1 }, &mut 0, &mut 0).launch(device, Grid::new(1, 64))
    });
}
