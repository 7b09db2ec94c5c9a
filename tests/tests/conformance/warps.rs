//! Warp operations: in full and partial warps, where warps take different paths, and beside faults.

use gpu_runtime::warp;

use crate::support::*;

/// PoCL takes seconds to compile a kernel with many barriers, and does so again for each shape. So it gets one.
pub fn shapes(device: &Device, more: &[(usize, usize, usize)]) -> Vec<(usize, usize, usize)> {
    if device.info().description.starts_with("Portable Computing Language") {
        return vec![(3, 5, 7)];
    }
    let fits = |&shape: &_| volume(shape) <= device.info().max_block.threads;
    BLOCKS.iter().chain(more).copied().filter(fits).collect()
}

/// Runs a kernel on two blocks of each shape. `expected` maps a warp's inputs and a lane to its row of outputs.
fn check<T: std::fmt::Debug + Copy + Default, const N: usize>(
    device: &Device,
    launch: impl Fn(&[u32], &mut [[T; N]], Grid) -> Result<()>,
    expected: impl Fn(&[u32], usize) -> [T; N],
) -> Result<()> {
    for block in shapes(device, &[(8, 4, 2), (16, 3, 2), (32, 2, 1)]) {
        let input = small_numbers(2 * volume(block));
        let mut out = vec![[T::default(); N]; input.len()];
        launch(&input, &mut out, Grid::new(2, block))?;
        let warps = input.chunks(volume(block)).flat_map(|block| block.chunks(32));
        let lanes: Vec<_> =
            warps.flat_map(|warp| (0..warp.len()).map(move |lane| (block, warp, lane))).collect();
        let expected: Vec<_> = lanes.iter().map(|&(_, warp, lane)| expected(warp, lane)).collect();
        assert_rows(&lanes, out.as_flattened(), &expected);
    }
    Ok(())
}

#[kernel]
fn shuffles(input: &[u32], out: &mut [[u32; 10]]) {
    let value = input[global_rank()];
    let own = value as usize % 40;
    out[global_rank()] = [
        warp::shuffle(value, 2),
        warp::shuffle(value, own),
        warp::shuffle_up(value, 3),
        warp::shuffle_up(value, own),
        warp::shuffle_down(value, 9),
        warp::shuffle_down(value, own),
        warp::shuffle_xor(value, 17),
        warp::shuffle_xor(value, own),
        warp::shuffle_down(value, (1 << 32) + 1),
        warp::shuffle_xor(lane_id() as u32, 1),
    ];
}

#[derive(Clone, Copy, DeviceCopy)]
#[repr(C)]
struct Mixed {
    small: i8,
    flag: bool,
    wide: i64,
    reals: [f64; 2],
    single: f32,
}

#[device]
fn spread(n: u32) -> (Mixed, Option<u16>) {
    let reals = [n as f64 / 7.0, -1e300];
    let mixed =
        Mixed { small: -(n as i8), flag: n % 3 == 0, wide: -(n as i64) << 29, reals, single: n as f32 / 3.0 };
    (mixed, (n as u16).checked_sub(50))
}

#[device]
fn gathered((mixed, option): (Mixed, Option<u16>)) -> [f64; 7] {
    let Mixed { small, flag, wide, reals, single } = mixed;
    let option = option.map_or(-1.0, |n| n as f64);
    [small as f64, flag as u8 as f64, wide as f64, reals[0], reals[1], single as f64, option]
}

#[kernel]
fn shuffles_any_value(input: &[u32], out: &mut [[f64; 7]]) {
    out[global_rank()] = gathered(warp::shuffle_down(spread(input[global_rank()]), 1));
}

#[kernel]
fn votes(input: &[u32], out: &mut [[u32; 4]]) {
    let value = input[global_rank()];
    let [any, all] = [warp::any(value > 96), warp::all(value > 2)];
    out[global_rank()] = [warp::ballot(value % 2 == 1), warp::ballot(true), any as u32, all as u32];
}

/// Joins two stretches of a record, each with its scale. It is associative, and not commutative.
#[device]
pub fn join((a, a_scale): (u32, u32), (b, b_scale): (u32, u32)) -> (u32, u32) {
    (a.wrapping_mul(b_scale).wrapping_add(b), a_scale.wrapping_mul(b_scale))
}

pub fn joined(values: &[u32]) -> u32 {
    values.iter().fold((0, 1), |all, &value| join(all, (value, 101))).0
}

#[kernel]
fn integer_totals(input: &[u32], out: &mut [[u32; 7]]) {
    let value = input[global_rank()];
    out[global_rank()] = [
        warp::sum(value as u8) as u32,
        warp::min(value as i32 - 50) as u32,
        (warp::max((value as u64) << 30) >> 30) as u32,
        warp::inclusive_sum(value),
        warp::exclusive_sum(value),
        warp::reduce((value, 101), join).0,
        warp::inclusive_scan((value, 101), |a, b| join(a, b)).0,
    ];
}

#[device]
fn real(n: u32) -> f32 {
    (n * n * n) as f32 / 7.0 - 30_000.0
}

/// The documented tree: the last 16, 8, 4, 2 or 1 values, and those before them.
pub fn tree_sum(values: &[f32]) -> f32 {
    match values.split_at(values.len() - values.len().next_power_of_two() / 2) {
        ([only], []) => *only,
        (first, last) => tree_sum(first) + tree_sum(last),
    }
}

#[kernel]
fn float_totals(input: &[u32], out: &mut [[f32; 3]]) {
    let n = input[global_rank()];
    let least = warp::min(if n % 2 == 0 { f32::NAN } else { real(n) });
    out[global_rank()] = [warp::sum(real(n)), warp::inclusive_sum(real(n)), least];
}

#[kernel]
fn through_memory(input: &[u32], out: &mut [[u32; 1]]) {
    let (cells, t) = (shared::<[u32; 256]>(), thread_rank());
    let first = t - lane_id();
    cells[t] = input[global_rank()];
    warp::sync();
    let seen = cells[first];
    warp::sync();
    cells[t] += seen;
    warp::sync();
    out[global_rank()] = [cells[(first + 31).min(block_threads() - 1)]];
}

#[kernel]
fn own_ways(input: &[u32], out: &mut [[u32; 2]]) {
    let value = input[global_rank()];
    let key = warp::shuffle(value, 0);
    let mut record = if key % 2 == 0 { warp::shuffle_down(value, 1) } else { warp::ballot(value > 40) };
    'outer: for round in 0..key % 5 {
        if (key + round) % 3 == 0 {
            continue;
        }
        // The lanes of one warp part and meet again between two calls.
        for _ in 0..value % 3 {
            record = mix(record, round);
        }
        let mut rest = value;
        while warp::any(rest > 30) {
            rest /= 2;
            record = mix(record, warp::shuffle_up(rest, 1));
            if key % 7 == round {
                break 'outer;
            }
        }
    }
    out[global_rank()][0] = record;
    if key % 4 == 1 {
        return;
    }
    out[global_rank()][1] = warp::shuffle_xor(record, 1);
}

fn own_ways_in_rust(warp: &[u32]) -> Vec<[u32; 2]> {
    let (key, lanes) = (warp[0], 0..warp.len());
    let ballot = warp.iter().rfold(0, |bits, &value| bits << 1 | u32::from(value > 40));
    let start = |lane: usize| if key % 2 == 0 { *warp.get(lane + 1).unwrap_or(&warp[lane]) } else { ballot };
    let mut records: Vec<_> = lanes.clone().map(start).collect();
    'outer: for round in (0..key % 5).filter(|round| (key + round) % 3 != 0) {
        for lane in lanes.clone() {
            records[lane] = (0..warp[lane] % 3).fold(records[lane], |record, _| mix(record, round));
        }
        let mut rest = warp.to_vec();
        while rest.iter().any(|&rest| rest > 30) {
            rest.iter_mut().for_each(|rest| *rest /= 2);
            lanes.clone().for_each(|lane| records[lane] = mix(records[lane], rest[lane.saturating_sub(1)]));
            if key % 7 == round {
                break 'outer;
            }
        }
    }
    let partner =
        |lane: usize| if key % 4 == 1 { 0 } else { *records.get(lane ^ 1).unwrap_or(&records[lane]) };
    lanes.map(|lane| [records[lane], partner(lane)]).collect()
}

on_every_backend! {
    fn each_warp_may_go_its_own_way(device: &Device) -> Result<()> {
        check(
            device,
            |input, out, grid| own_ways(input, out).launch(device, grid),
            |warp, lane| own_ways_in_rust(warp)[lane],
        )
    }
}

/// The usual two levels, in a loop with barriers.
#[kernel]
fn first_warp_finishes(input: &[u32], rounds: &[usize], out: &mut [u32]) {
    let (totals, t) = (shared::<[u32; 32]>(), thread_idx().x);
    for round in 0..rounds[0] {
        let total = warp::sum(input[round * block_dim().x + t]);
        if lane_id() == 0 {
            totals[t / 32] = total;
        }
        sync_threads();
        if t < 32 {
            let total = warp::sum(if t < block_dim().x / 32 { totals[t] } else { 0 });
            if t == 0 {
                out[round] = total;
            }
        }
        sync_threads();
    }
}

/// Counts on lane 3, which may have faulted by then.
#[kernel]
fn follows_a_lane(indices: &[usize], table: &[u32], out: &mut [u32]) {
    let t = thread_idx().x;
    let mut count = table[indices[t]];
    while warp::shuffle(count, 3) != 9 {
        count += 1;
    }
    out[t] = count;
}

/// The same, while the other warps wait for that one at a barrier.
#[kernel]
fn follows_a_warp(indices: &[usize], table: &[u32], out: &mut [u32]) {
    let (signal, t) = (shared::<u32>(), thread_idx().x);
    let mut count = 0;
    loop {
        if t < 32 {
            count += table[indices[t]];
            let leader = warp::shuffle(count, 3);
            if t == 0 {
                *signal = leader;
            }
        }
        sync_threads();
        let seen = *signal;
        sync_threads();
        if seen == 9 {
            break;
        }
    }
    out[t] = *signal;
}

#[kernel]
fn returns_early(values: &mut [u32]) {
    let i = global_id().x;
    if i >= values.len() {
        return;
    }
    values[i] = warp::sum(values[i]);
}

#[kernel]
fn shuffles_a_reference(values: &mut [u32]) {
    values[1] = *warp::shuffle(&values[0], 0);
}

#[kernel]
fn beside_a_slice(mut cells: gpu_runtime::SharedSlice<u8>, out: &mut [bool]) {
    cells[lane_id()] = 1;
    out[lane_id()] = warp::all(cells[lane_id()] == 1);
}

on_backends! {
    [opencl]
    fn the_exchange_counts_as_shared_memory(device: &Device) -> Result<()> {
        let most = device.info().shared_memory;
        let text = failure(beside_a_slice(most, &mut [false; 32]).launch(device, Grid::new(1, 32)));
        assert!(text.contains(&format!("needs {} bytes of shared memory", most + 8192)), "{text}");
        Ok(())
    }
}

on_every_backend! {
    fn a_shuffle_gives_another_lanes_value_or_the_own(device: &Device) -> Result<()> {
        check(device, |input, out, grid| shuffles(input, out).launch(device, grid), |warp, lane| {
            let (own, at) = (warp[lane] as usize % 40, |source: usize| *warp.get(source).unwrap_or(&warp[lane]));
            let [up, down] = [lane.wrapping_sub(own), lane + own].map(at);
            let partner = if lane ^ 1 < warp.len() { lane ^ 1 } else { lane };
            let (near, far) = (at(lane.wrapping_sub(3)), at(lane + 9));
            [at(2), at(own), near, up, far, down, at(lane ^ 17), at(lane ^ own), warp[lane], partner as u32]
        })
    }

    fn a_shuffle_takes_any_value(device: &Device) -> Result<()> {
        check(device, |input, out, grid| shuffles_any_value(input, out).launch(device, grid), |warp, lane| {
            gathered(spread(*warp.get(lane + 1).unwrap_or(&warp[lane])))
        })
    }

    fn missing_lanes_do_not_vote(device: &Device) -> Result<()> {
        check(device, |input, out, grid| votes(input, out).launch(device, grid), |warp, _| {
            let odd = warp.iter().rfold(0, |bits, value| bits << 1 | value % 2);
            let (any, all) = (warp.iter().any(|&value| value > 96), warp.iter().all(|&value| value > 2));
            [odd, u32::MAX >> (32 - warp.len()), any.into(), all.into()]
        })
    }

    fn reductions_and_scans_keep_the_order(device: &Device) -> Result<()> {
        check(device, |input, out, grid| integer_totals(input, out).launch(device, grid), |warp, lane| {
            let sum = |len: usize| warp[..len].iter().sum::<u32>();
            let (least, most) = (warp.iter().min().unwrap().wrapping_sub(50), *warp.iter().max().unwrap());
            [sum(warp.len()) % 256, least, most, sum(lane + 1), sum(lane), joined(warp), joined(&warp[..=lane])]
        })
    }

    fn floats_add_up_in_one_tree(device: &Device) -> Result<()> {
        check(device, |input, out, grid| float_totals(input, out).launch(device, grid), |warp, lane| {
            let reals: Vec<_> = warp.iter().map(|&n| real(n)).collect();
            let least = warp.iter().filter(|&n| n % 2 == 1).map(|&n| real(n)).fold(f32::NAN, f32::min);
            [tree_sum(&reals), tree_sum(&reals[..=lane]), least]
        })
    }

    fn a_warp_barrier_orders_memory(device: &Device) -> Result<()> {
        check(
            device,
            |input, out, grid| through_memory(input, out).launch(device, grid),
            |warp, _| [warp[0] + warp[warp.len() - 1]],
        )
    }

    fn one_warp_may_work_between_barriers(device: &Device) -> Result<()> {
        let (input, mut out) = (small_numbers(3 * 128), [0; 3]);
        first_warp_finishes(&input, &[3], &mut out).launch(device, Grid::new(1, 128))?;
        assert_same(&out, &input.chunks(128).map(|row| row.iter().sum()).collect::<Vec<u32>>());
        Ok(())
    }

    fn a_fault_leaves_no_warp_waiting(device: &Device) -> Result<()> {
        for kernel in [0, 1] {
            let (mut indices, mut out, grid) = ([0; 64], [0; 64], Grid::new(1, 64));
            let mut launch = |indices: &[usize]| match kernel {
                0 => follows_a_lane(indices, &[1], &mut out).launch(device, grid),
                _ => follows_a_warp(indices, &[1], &mut out).launch(device, grid),
            };
            indices[3] = 7;
            let text = failure(launch(&indices));
            assert!(text.contains("the len is 1 but the index is 7"), "{text}");
            launch(&[0; 64])?;
            assert_eq!(out, [9; 64]);
        }
        Ok(())
    }

    fn warps_need_whole_blocks_of_plain_values(device: &Device) -> Result<()> {
        let text = failure(returns_early(&mut [0; 32]).launch(device, 32));
        assert!(text.contains("`gpu_runtime::warp`") && text.contains("Grid::cover"), "{text}");
        let text = failure(returns_early(&mut [0; 2048]).launch(device, Grid::new(1, 2048)));
        assert!(text.contains("2048"), "{text}");
        let text = failure(shuffles_a_reference(&mut [0; 2]).launch(device, Grid::new(1, 1)));
        assert!(text.contains("a reference cannot go from one thread to another"), "{text}");
        Ok(())
    }
}
