//! Barriers anywhere that all of a block's threads go, and faults beside them.

use crate::support::*;

/// Gives each thread the value of the thread `distance` after it.
#[device]
fn rotate(value: u32, distance: usize) -> u32 {
    let cells = shared::<[u32; 256]>();
    cells[thread_rank()] = value;
    sync_threads();
    let result = cells[(thread_rank() + distance) % block_threads()];
    sync_threads();
    result
}

/// Runs a kernel on two blocks of each shape. `expected` maps a block's inputs and a thread to its output.
fn check(
    launch: impl Fn(&[u32], &mut [u32], Grid) -> Result<()>,
    expected: impl Fn(&[u32], usize) -> u32,
) -> Result<()> {
    for block in BLOCKS {
        let input = small_numbers(2 * volume(block));
        let mut out = vec![0; input.len()];
        launch(&input, &mut out, Grid::new(2, block))?;
        for (i, got) in out.into_iter().enumerate() {
            let (start, t) = (i / volume(block) * volume(block), i % volume(block));
            assert_eq!(
                got,
                expected(&input[start..][..volume(block)], t),
                "thread {i} in blocks of {block:?}"
            );
        }
    }
    Ok(())
}

#[kernel]
fn survivors(input: &[u32], out: &mut [u32]) {
    let (i, t) = (global_rank(), thread_rank());
    let cells = shared::<[u32; 256]>();
    let mut own = [input[i], 1, 2];
    let (half, maybe) = (input[i] as f64 / 2.0, input[i].checked_sub(50));
    let (place, result) = (&mut own[t % 3], &mut out[i]);
    let plus_own = |n: u32| n + input[i];
    cells[t] = input[i];
    sync_threads();
    *place += cells[block_threads() - 1 - t];
    sync_threads();
    *result = plus_own(own[0] + own[1] + own[2]) + half as u32 + maybe.unwrap_or(7);
}

#[kernel]
fn scan(input: &[u32], out: &mut [u32]) {
    let (sums, t) = (shared::<[u32; 256]>(), thread_rank());
    sums[t] = input[global_rank()];
    let mut stride = 1;
    while stride < block_threads() {
        sync_threads();
        let before = if t >= stride { sums[t - stride] } else { 0 };
        sync_threads();
        sums[t] += before;
        stride *= 2;
    }
    out[global_rank()] = sums[t];
}

#[kernel]
fn in_helpers(input: &[u32], out: &mut [u32]) {
    let own = input[global_rank()];
    let pair = own * 3 + rotate(own, 1) * rotate(own, 2);
    out[global_rank()] = (1..3).map(|distance| rotate(own, distance)).fold(pair, mix);
}

/// Conditions that are the same throughout a block, though only its data says so.
#[kernel]
fn under_conditions(input: &[u32], out: &mut [u32]) {
    let (i, key) = (global_rank(), input[block_idx().x * block_threads()]);
    let mut value = input[i];
    'rounds: for round in 0.. {
        match (key + round) % 4 {
            0 => continue,
            1 if round > 3 => break 'rounds,
            2 => value = rotate(value, 1),
            _ => {
                for _ in 0..value % 3 {
                    out[i] += 1;
                }
                sync_threads();
            }
        }
    }
    out[i] += value * 100;
    if key % 2 == 0 {
        return;
    }
    sync_threads();
    out[i] += 50;
}

fn under_conditions_on_host(block: &[u32], t: usize) -> u32 {
    let (mut from, mut out) = (t, 0);
    for round in 0.. {
        match (block[0] + round) % 4 {
            0 => {}
            1 if round > 3 => break,
            2 => from = (from + 1) % block.len(),
            _ => out += block[from] % 3,
        }
    }
    out + block[from] * 100 + block[0] % 2 * 50
}

#[kernel]
fn through_global(input: &[u32], out: &mut [u32]) {
    let (i, first) = (global_rank(), block_idx().x * block_threads());
    out[i] = 1;
    sync_threads();
    if i == first + block_threads() - 1 {
        out[first] = input[i];
    }
    sync_threads();
    let seen = out[first];
    sync_threads();
    out[i] = seen;
}

#[kernel]
fn fault_before_barrier(indices: &[usize], data: &[u32], out: &mut [u32]) {
    let i = global_id().x;
    for _ in 0..3 {
        out[i] = rotate(data[indices[i]], 1);
    }
}

/// The step's check is the same in all threads, so it may skip the barrier.
#[kernel]
fn strided_fill(data: &[u32], out: &mut [u32]) {
    let (i, tile) = (global_id().x, shared::<[u32; 33]>());
    for k in (thread_idx().x..33).step_by(block_dim().x) {
        tile[k] = data[i];
    }
    sync_threads();
    out[i] = 1;
}

#[kernel]
fn uses_a_neighbours_index(indices: &[usize], out: &mut [u32]) {
    let (t, tile) = (thread_idx().x, shared::<[usize; 64]>());
    tile[t] = usize::MAX;
    tile[t] = indices[t];
    sync_threads();
    out[tile[63 - t]] = 1;
}

/// The loop's bound comes from memory, so the block votes in it on whether to end.
#[kernel]
fn after_a_vote(passes: &[i32], out: &mut [i64], copy: &mut [i64]) {
    let (i, t, tile) = (global_id().x, thread_idx().x, shared::<[u16; 32]>());
    for _ in 0..passes[block_idx().x] as usize % 4 {
        tile[t] = 1;
        sync_threads();
    }
    out[i * 3] >>= 1;
    sync_threads();
    copy[i] = out[i * 3 + 2];
}

/// One thread is to raise the flag that ends everyone's loop, unless it faults first.
#[kernel]
fn wait_for_signal(divisor: u32, out: &mut [u32]) {
    let (done, t) = (shared::<u32>(), thread_idx().x);
    if t == 0 {
        *done = 0;
    }
    sync_threads();
    let mut rounds = 0;
    loop {
        if t == 40 && rounds == 2 {
            *done = 6 / divisor;
        }
        sync_threads();
        let seen = *done;
        sync_threads();
        if seen == 3 {
            break;
        }
        rounds += 1;
    }
    out[global_id().x] = rounds;
}

#[kernel]
fn spin_on_signal(divisor: u32, flag: &mut [u32]) {
    if thread_idx().x == 0 {
        atomic_exchange(&mut flag[0], 6 / divisor);
    }
    sync_threads();
    while atomic_add(&mut flag[0], 0) != 3 {}
}

on_every_backend! {
    fn locals_survive(device: &Device) -> Result<()> {
        check(|input, out, grid| survivors(input, out).launch(device, grid), |block, t| {
            let own = block[t];
            2 * own + 3 + block[block.len() - 1 - t] + own / 2 + own.checked_sub(50).unwrap_or(7)
        })
    }

    fn inside_a_while(device: &Device) -> Result<()> {
        check(|input, out, grid| scan(input, out).launch(device, grid), |block, t| {
            block[..=t].iter().sum()
        })
    }

    fn inside_helpers_expressions_and_closures(device: &Device) -> Result<()> {
        check(|input, out, grid| in_helpers(input, out).launch(device, grid), |block, t| {
            let [own, next, after] = [0, 1, 2].map(|distance| block[(t + distance) % block.len()]);
            mix(mix(own * 3 + next * after, next), after)
        })
    }

    fn under_uniform_conditions(device: &Device) -> Result<()> {
        check(|input, out, grid| under_conditions(input, out).launch(device, grid), under_conditions_on_host)
    }

    fn global_memory_is_ordered_too(device: &Device) -> Result<()> {
        check(|input, out, grid| through_global(input, out).launch(device, grid), |block, _| {
            block[block.len() - 1]
        })
    }

    fn one_thread_faults_while_the_rest_wait(device: &Device) -> Result<()> {
        let (data, mut out, grid) = (small_numbers(200), [0; 200], Grid::new(2, 100));
        for culprit in [0, 37, 99, 199] {
            let indices = Vec::from_iter((0..200).map(|i| if i == culprit { 777 } else { i }));
            let error = failure(fault_before_barrier(&indices, &data, &mut out).launch(device, grid));
            assert!(error.contains("the len is 200 but the index is 777"), "{error}");
        }
        let error = failure(fault_before_barrier(&[777; 200], &data, &mut out).launch(device, grid));
        assert!(error.contains("the index is 777"), "{error}");

        fault_before_barrier(&Vec::from_iter(0..200), &data, &mut out).launch(device, grid)?;
        assert_eq!(out, std::array::from_fn(|i| data[i / 100 * 100 + (i + 1) % 100]));
        Ok(())
    }

    fn a_fault_outlasts_a_barrier_that_a_check_can_skip(device: &Device) -> Result<()> {
        let error = failure(strided_fill(&[0; 63], &mut [0; 64]).launch(device, Grid::new(2, 32)));
        assert!(error.ends_with("the len is 63 but the index is 63"), "{error}");
        Ok(())
    }

    fn a_fault_is_not_hidden_by_one_that_it_causes(device: &Device) -> Result<()> {
        let indices = Vec::from_iter(0..63);
        let error = failure(uses_a_neighbours_index(&indices, &mut [0; 64]).launch(device, Grid::new(1, 64)));
        assert!(error.ends_with("the len is 63 but the index is 63"), "{error}");
        Ok(())
    }

    fn the_last_thread_faults_after_the_last_barrier(device: &Device) -> Result<()> {
        let error = failure(after_a_vote(&[0, 1], &mut [0; 191], &mut [0; 64]).launch(device, Grid::new(2, 32)));
        assert!(error.ends_with("the len is 191 but the index is 191"), "{error}");
        Ok(())
    }

    fn one_thread_faults_while_the_rest_loop(device: &Device) -> Result<()> {
        let mut out = [0; 128];
        for result in [
            wait_for_signal(0, &mut out).launch(device, Grid::new(2, 64)),
            spin_on_signal(0, &mut [0]).launch(device, Grid::new(1, 64)),
        ] {
            let error = failure(result);
            assert!(error.contains("attempt to divide by zero"), "{error}");
        }
        wait_for_signal(2, &mut out).launch(device, Grid::new(2, 64))?;
        assert_eq!(out, [2; 128]);
        spin_on_signal(2, &mut [0]).launch(device, Grid::new(1, 64))
    }
}
