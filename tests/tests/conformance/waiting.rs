//! Locks and other spin loops. They end, with the answer or with an `Err`.

use gpu_runtime::{atomic_load, atomic_store, memory_fence};

use crate::support::*;

/// A lock that is released inside the loop that takes it, so that a warp in lock step can share it.
#[kernel]
fn locked(culprit: usize, lock: &mut u32, counts: &mut [u32]) {
    let mut done = false;
    while !done {
        if atomic_compare_exchange(lock, 0, 1) == 0 {
            memory_fence();
            counts[(global_id().x == culprit) as usize] += 1; // !
            memory_fence();
            atomic_store(lock, 0);
            done = true;
        }
    }
}

/// The same for blocks that have barriers, with the work on the way out of the loop.
#[kernel]
fn locked_by_leaders(culprit: usize, lock: &mut u32, counts: &mut [u32]) {
    if thread_idx().x == 0 {
        loop {
            if atomic_exchange(lock, 1) == 0 {
                memory_fence();
                counts[(block_idx().x == culprit) as usize] += 1; // !
                memory_fence();
                atomic_store(lock, 0);
                break;
            }
        }
    }
    sync_threads();
}

/// Each way of waiting is for another warp, which takes its time.
#[kernel]
fn spins_and_stores(passes: u32, flags: &mut [u32; 4], out: &mut [u32; 2]) {
    let mut own = [0u32; 4];
    match thread_idx().x {
        0 => {
            while atomic_load(&flags[0]) == 0 {
                out[0] += 1;
            }
        }
        1 => loop {
            own[out[1] as usize % 4] = atomic_or(&mut flags[1], 0);
            if own[0] == 1 {
                break;
            }
        },
        2 => {
            while atomic_sub(&mut flags[2], 1) as i32 <= 0 {
                atomic_add(&mut flags[2], 1);
            }
        }
        64 => {
            let hash = (0..passes).fold(0, mix);
            atomic_store(&mut flags[3], hash);
            for flag in 0..3 {
                atomic_add(&mut flags[flag], 1);
            }
        }
        _ => {}
    }
}

#[kernel]
fn waits_for_nobody(flag: &mut u32, spins: &mut u64) {
    if global_id().x == 0 {
        loop {
            let seen = atomic_load(flag); // !
            if seen != 0 {
                break;
            }
            *spins += 1;
        }
    }
}

/// It ends by itself, however long no other thread does anything.
#[kernel]
fn searches(start: u32, stop: &mut u32) {
    let mut value = start;
    while atomic_load(stop) == 0 {
        value = mix(value, 0);
        if value % 20_000 == 0 {
            atomic_store(stop, 1);
        }
    }
}

/// Ends after so many items, by either of two ways.
#[device]
struct Ticks(u32);

#[device]
impl Iterator for Ticks {
    type Item = ();

    fn next(&mut self) -> Option<()> {
        if self.0 > 0 { Some(()) } else { Some(()).filter(|()| self.0 == 0) }
    }
}

/// Each loop polls a flag that nobody sets, and has its own way to give up.
#[kernel]
fn times_out(limit: u32, next: &[u32], flag: &mut u32, left: &mut u32, out: &mut [u32; 8]) {
    let is_set = || atomic_load(flag) != 0;
    for _ in 0..limit {
        if is_set() {
            break;
        }
        out[0] += 1;
    }
    out[1] = u32::from((0..limit).any(|_| is_set()));
    out[2] = Ticks(limit).take(limit as usize).take_while(|()| !is_set()).count() as u32;
    while !is_set() && *left > 0 {
        *left -= 1;
    }
    let mut node = 0;
    while !is_set() && next[node as usize] != 0 {
        node = next[node as usize];
    }
    out[3] = node;
    let mut digits = [0u32; 12];
    while !is_set() && digits[11] == 0 {
        let first = digits.iter().position(|&digit| digit == 0).unwrap();
        digits[..first].fill(0);
        digits[first] = 1;
        out[4] += 1;
    }
    let (mut inner, mut middle, mut outer) = (0, 0, 0);
    while !is_set() {
        inner += 1;
        if inner == 3 {
            (inner, middle) = (0, middle + 1);
            if middle == 200 {
                (middle, outer) = (0, outer + 1);
                if outer == 20 {
                    break;
                }
            }
        }
    }
    out[5] = outer;
    let mut time = 1.0f32;
    while !is_set() && time < 1e30 {
        time = time.mul_add(1.02, 0.0);
        out[6] = 1;
    }
    let mut polls = 0;
    for _ in 0..limit {
        while is_set() {}
    }
    while polls < limit {
        loop {
            polls += 1;
            if !is_set() {
                break;
            }
        }
    }
    out[7] = polls;
}

/// Each thread looks for a free slot for ever, if there is none.
#[kernel]
fn inserts(table: &mut [u32]) {
    let mut slot = global_id().x % table.len();
    loop {
        let found = atomic_compare_exchange(&mut table[slot], 0, 1); // !
        if found == 0 {
            break;
        }
        slot = (slot + 1) % table.len();
    }
}

on_every_backend! {
    fn a_time_out_is_not_taken_for_an_endless_wait(device: &Device) -> Result<()> {
        let (next, mut left, mut out) = (Vec::from_iter((1..3000).chain([0])), 3000, [0; 8]);
        times_out(3000, &next, &mut 0, &mut left, &mut out).launch(device, Grid::new(1, 1))?;
        assert_eq!((left, out), (0, [3000, 0, 3000, 2999, 2048, 20, 1, 3000]));
        Ok(())
    }

    fn a_lock_with_fences_outlives_a_fault(device: &Device) -> Result<()> {
        // An OpenCL driver for CPUs is only given blocks of one thread.
        for (blocks, block) in [(40, 64), (600, 1)] {
            let (mut count, grid) = ([0], Grid::new(blocks, block));
            locked(usize::MAX, &mut 0, &mut count).launch(device, grid)?;
            locked_by_leaders(usize::MAX, &mut 0, &mut count).launch(device, grid)?;
            assert_eq!(count[0] as usize, blocks * block + blocks);
            for outcome in [
                locked(500, &mut 0, &mut count).launch(device, grid),
                locked_by_leaders(7, &mut 0, &mut count).launch(device, grid),
            ] {
                marked_fault(outcome, FaultKind::OutOfBounds, include_str!("waiting.rs"));
            }
        }
        Ok(())
    }

    fn a_search_that_polls_is_not_taken_for_a_wait(device: &Device) -> Result<()> {
        let mut stop = 0;
        searches(1, &mut stop).launch(device, 1)?;
        assert_eq!(stop, 1);
        Ok(())
    }

    fn a_spin_loop_may_store(device: &Device) -> Result<()> {
        let mut flags = [0; 4];
        spins_and_stores(50_000, &mut flags, &mut [0; 2]).launch(device, Grid::new(1, 96))?;
        assert_eq!(flags, [1, 1, 0, (0..50_000).fold(0, mix)]);
        Ok(())
    }
}

// A GPU takes minutes to give up.
on_backends! {
    [cpu, emulator, opencl]
    fn an_endless_wait_is_a_fault_after_a_huge_number_of_passes(device: &Device) -> Result<()> {
        if device.info().kind == gpu_runtime::DeviceKind::Cpu {
            let outcome = waits_for_nobody(&mut 0, &mut 0).launch(device, Grid::new(2, 1));
            marked_fault(outcome, FaultKind::Deadlock, include_str!("waiting.rs"));
        }
        waits_for_nobody(&mut 1, &mut 0).launch(device, Grid::new(2, 1))
    }
}

on_backends! {
    [cpu, emulator, opencl]
    fn a_huge_search_that_goes_round_in_circles_is_a_fault(device: &Device) -> Result<()> {
        let mut table = [0; 50];
        inserts(&mut table).launch(device, Grid::new(50, 1))?;
        assert_eq!(table, [1; 50]);
        if device.info().kind == gpu_runtime::DeviceKind::Cpu {
            let outcome = inserts(&mut table).launch(device, Grid::new(1, 1));
            marked_fault(outcome, FaultKind::Deadlock, include_str!("waiting.rs"));
        }
        Ok(())
    }
}

/// Makes a test for each kernel, of whether the compiler takes it to have a spin loop.
macro_rules! spins {
    ($($name:ident: $spins:literal, |$x:ident| $body:block)*) => {$(
        #[test]
        fn $name() -> Result<()> {
            #[kernel]
            fn run($x: &mut [u32]) $body

            let source = run(&mut [0]).cuda_source()?;
            assert_eq!(source.contains("*(volatile u32*)report == 0u"), $spins, "{source}");
            Ok(())
        }
    )*};
}

spins! {
    a_retry_until_a_flag_is_set_is_no_spin: false, |x| {
        let (mut seen, mut done) = (atomic_load(&x[0]), false);
        while !done {
            let found = atomic_compare_exchange(&mut x[0], seen, seen * 3);
            if found == seen { done = true } else { seen = found }
        }
    }
    a_counted_probe_is_no_spin: false, |x| {
        let mut slot = global_id().x;
        for _ in 0..x.len() {
            if atomic_compare_exchange(&mut x[slot], 0, 7) == 0 {
                break;
            }
            slot = (slot + 1) % x.len();
        }
    }
    a_retry_that_also_waits_is_a_spin: true, |x| {
        loop {
            let seen = atomic_load(&x[0]);
            if seen > 0 && atomic_compare_exchange(&mut x[0], seen, seen - 1) == seen {
                break;
            }
        }
    }
}
