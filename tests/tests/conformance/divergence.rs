//! Barriers and warp operations that only some threads reach, and those that merely look so.

use gpu_runtime::{block, warp};

use crate::support::*;

#[track_caller]
fn assert_diverges(result: Result<()>, group: &str) {
    let text = marked_fault(result, FaultKind::DivergentBarrier, include_str!("divergence.rs"));
    assert!(text.contains(&format!("only some threads of a {group}")), "{text}");
}

/// A thread's own number, which the compile-time check does not follow through a call.
#[device]
fn own(numbers: &[u32]) -> u32 {
    numbers[global_id().x]
}

/// Two blocks of 40 threads with the number `usual`, except for some.
fn numbers(usual: u32, others: std::ops::Range<usize>, other: u32) -> [u32; 80] {
    std::array::from_fn(|i| if others.contains(&i) { other } else { usual })
}

fn two_blocks() -> Grid {
    Grid::new(2, 40)
}

#[kernel]
fn branches(ways: &[u32], out: &mut [u32]) {
    let (t, tile, way) = (thread_idx().x, shared::<[u32; 40]>(), own(ways));
    tile[t] = t as u32;
    match way {
        0 => return,
        1 => sync_threads(), // !
        2 => sync_threads(), // !
        _ => return out[global_id().x] = way,
    }
    out[global_id().x] = tile[39 - t];
}

#[kernel]
fn loops(passes: &[u32], out: &mut [u32]) {
    let (t, tile) = (thread_idx().x, shared::<[u32; 40]>());
    let mut value = t as u32;
    for _ in 0..own(passes) {
        tile[t] = value;
        sync_threads(); // !
        value = tile[(t + 1) % 40];
        sync_threads();
    }
    out[global_id().x] = value;
}

#[device]
fn meet() {
    sync_threads(); // !
}

/// Each thread comes to the one barrier once, by the call or in the pass that its number picks.
#[kernel]
fn once_each(ways: &[u32]) {
    let way = own(ways);
    for pass in 0..2 {
        if way == pass {
            meet();
        }
    }
    if way == 2 {
        meet();
    }
}

#[kernel]
fn returns_before_a_sum(values: &mut [u32]) {
    let i = global_id().x;
    if i >= values.len() {
        return;
    }
    values[i] = warp::sum(values[i]); // !
}

#[kernel]
fn shuffles(passes: &[u32], out: &mut [u32]) {
    let mut value = global_id().x as u32;
    for _ in 0..own(passes) {
        value += warp::shuffle(value, 0); // !
    }
    sync_threads();
    out[global_id().x] = value;
}

#[kernel]
fn reduces(ways: &[u32], out: &mut [u32]) {
    if own(ways) == 1 {
        out[global_id().x] = block::reduce(1, |a, b| a + b); // !
    }
}

#[kernel]
fn first_row_votes(out: &mut [u32]) {
    if thread_idx().y == 0 {
        out[thread_idx().x] = warp::ballot(true); // !
    }
}

/// Each of these tests is the same in all threads that it has to be.
#[kernel]
fn uniform(limits: &[u32], out: &mut [u32]) {
    let (t, more) = (thread_idx().x, shared::<bool>());
    for _ in 0..limits[block_idx().x] {
        if t / 32 == 1 || t < 32 {
            for step in [2, 1] {
                out[t] += warp::shuffle_xor(out[t], step);
            }
        }
        if warp::any(out[t] > 7) {
            warp::sync();
        }
        if t == 0 {
            *more = block_idx().x < out[0] as usize;
        }
        sync_threads();
        if !*more {
            break;
        }
        out[t] = block::reduce(out[t], |a, b| a ^ b);
    }
}

#[test]
fn what_is_known_to_be_uniform_is_not_checked() -> Result<()> {
    let source = uniform(&[1], &mut [0; 96]).cuda_source_for(Grid::new(1, 96))?;
    assert!(!source.contains("asleep"), "{source}");
    let source = reduces(&[1], &mut [0]).cuda_source()?;
    assert!(source.contains("asleep"), "{source}");
    Ok(())
}

on_every_backend! {
    fn a_barrier_in_a_branch(device: &Device) -> Result<()> {
        let mut out = [0; 80];
        for (others, way) in [(5..6, 0), (0..32, 2), (72..80, 3), (41..80, 0)] {
            assert_diverges(branches(&numbers(1, others, way), &mut out).launch(device, two_blocks()), "block");
        }
        branches(&numbers(1, 40..80, 2), &mut out).launch(device, two_blocks())?;
        assert_eq!(out, std::array::from_fn(|i| 39 - i as u32 % 40));
        // Threads may part as long as none comes to a barrier.
        branches(&numbers(0, 3..50, 7), &mut out).launch(device, two_blocks())?;
        assert_eq!((out[2], out[3], out[49], out[50]), (37, 7, 7, 29));
        Ok(())
    }

    fn a_barrier_in_a_loop(device: &Device) -> Result<()> {
        let mut out = [0; 80];
        for (others, passes) in [(79..80, 2), (0..1, 4), (32..40, 0)] {
            assert_diverges(loops(&numbers(3, others, passes), &mut out).launch(device, two_blocks()), "block");
        }
        loops(&numbers(3, 40..80, 0), &mut out).launch(device, two_blocks())?;
        assert_eq!(out, std::array::from_fn(|i| (i as u32 + if i < 40 { 3 } else { 0 }) % 40));
        let text = failure(loops(&[3; 79], &mut out).launch(device, two_blocks()));
        assert!(text.contains("the len is 79 but the index is 79"), "{text}");
        Ok(())
    }

    fn the_same_barrier_at_another_time(device: &Device) -> Result<()> {
        for way in [1, 2] {
            assert_diverges(once_each(&numbers(0, 32..40, way)).launch(device, two_blocks()), "block");
            once_each(&numbers(0, 0..40, way)).launch(device, two_blocks())?;
        }
        Ok(())
    }

    fn a_warp_operation_after_a_return(device: &Device) -> Result<()> {
        for len in [1, 35, 71] {
            assert_diverges(returns_before_a_sum(&mut vec![1; len]).launch(device, two_blocks()), "warp");
        }
        let mut values = [1; 72];
        returns_before_a_sum(&mut values).launch(device, two_blocks())?;
        assert_eq!(values, std::array::from_fn(|i| if i % 40 < 32 { 32 } else { 8 }));
        Ok(())
    }

    fn a_warp_operation_in_a_loop_before_a_barrier(device: &Device) -> Result<()> {
        let mut out = [0; 80];
        for (others, passes) in [(0..1, 0), (39..40, 2)] {
            assert_diverges(shuffles(&numbers(1, others, passes), &mut out).launch(device, two_blocks()), "warp");
        }
        shuffles(&numbers(1, 32..40, 2), &mut out).launch(device, two_blocks())?;
        assert_eq!((out[1], out[33], out[41]), (1, 33 + 32 + 64, 41 + 40));
        Ok(())
    }

    fn a_block_operation_in_a_branch(device: &Device) -> Result<()> {
        let mut out = [0; 80];
        assert_diverges(reduces(&numbers(1, 32..40, 0), &mut out).launch(device, two_blocks()), "block");
        out.fill(0);
        reduces(&numbers(1, 0..40, 0), &mut out).launch(device, two_blocks())?;
        assert_eq!(out, numbers(40, 0..40, 0));
        Ok(())
    }

    fn a_row_is_a_warp_only_in_some_launches(device: &Device) -> Result<()> {
        let mut out = [0; 32];
        first_row_votes(&mut out).launch(device, Grid::new(1, (32, 2)))?;
        assert_eq!(out, [!0; 32]);
        assert_diverges(first_row_votes(&mut out).launch(device, Grid::new(1, (16, 2))), "warp");
        Ok(())
    }
}
