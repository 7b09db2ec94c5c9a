//! Threads that work together, through shared memory, barriers, atomics and warp operations.

use gpu_runtime::{View2, View2Mut, warp};

use super::*;

pub const KERNELS: &[Kernel] = kernels! {
    "bitonic-sort" => bitonic_sort_case,
    "fft" => fft_case,
    "k-means" => k_means_case,
    "dct" => dct_case,
    "alignment" => alignment_case,
    "softmax" => softmax_case,
};

const RUN: usize = 256;

/// Sorts each block's keys, with 37 barriers.
#[kernel]
fn bitonic_sort(keys: &[u32], sorted: &mut [u32]) {
    let run = shared::<[u32; RUN]>();
    let t = thread_idx().x;
    run[t] = keys[global_id().x];
    sync_threads();
    for stage in 1..=RUN.ilog2() {
        for step in (0..stage).rev() {
            let partner = t ^ (1 << step);
            let ascending = t & (1 << stage) == 0;
            if partner > t && (run[t] > run[partner]) == ascending {
                run.swap(t, partner);
            }
            sync_threads();
        }
    }
    sorted[global_id().x] = run[t];
}

fn bitonic_sort_case(data: &mut Data) -> Result<Case<u32>> {
    let n = data.pick(2 * RUN, 1 << 18);
    let keys = data.random([n], |rng| rng.u32(..))?;
    Case::new(Threads::in_blocks(n, RUN), data.zeros([n])?, move |out, run| run(bitonic_sort(&keys, out)))
}

const POINTS: usize = 256;

/// A Fourier transform of complex numbers in each block, with a butterfly a thread.
#[kernel]
fn fft(twiddles: &[[f32; 2]], signals: &[[f32; 2]], spectra: &mut [[f32; 2]]) {
    let points = shared::<[[f32; 2]; POINTS]>();
    let (t, first) = (thread_idx().x, block_idx().x * POINTS);
    for k in [t, t + POINTS / 2] {
        points[((k as u32).reverse_bits() >> (32 - POINTS.ilog2())) as usize] = signals[first + k];
    }
    sync_threads();
    let mut half = 1;
    while half < POINTS {
        let k = t % half;
        let even = t / half * 2 * half + k;
        let ([cos, sin], a, b) = (twiddles[k * (POINTS / 2 / half)], points[even], points[even + half]);
        let (re, im) = (b[0] * cos - b[1] * sin, b[0] * sin + b[1] * cos);
        points[even] = [a[0] + re, a[1] + im];
        points[even + half] = [a[0] - re, a[1] - im];
        sync_threads();
        half *= 2;
    }
    for k in [t, t + POINTS / 2] {
        spectra[first + k] = points[k];
    }
}

fn fft_case(data: &mut Data) -> Result<Case<[f32; 2]>> {
    let n = data.pick(2 * POINTS, 1 << 19);
    let angles = (0..POINTS / 2).map(|k| -std::f32::consts::TAU * k as f32 / POINTS as f32);
    let twiddles = data.upload(&angles.map(|angle| [angle.cos(), angle.sin()]).collect::<Vec<_>>())?;
    let signals = data.random([n], |rng| [rng.f32(), rng.f32()])?;
    Case::new(Threads::in_blocks(n / 2, POINTS / 2), data.zeros([n])?, move |spectra, run| {
        run(fft(&twiddles, &signals, spectra))
    })
}

const CLUSTERS: usize = 16;

/// Adds each point to its nearest centre's row of totals, which has the sums of x and of y, and the count.
#[kernel]
fn k_means(centres: &[[f32; 2]], xs: &[f32], ys: &[f32], mut totals: View2Mut<f32>) {
    let sums = shared::<[[f32; 2]; CLUSTERS]>();
    let counts = shared::<[u32; CLUSTERS]>();
    let t = thread_idx().x;
    if t < CLUSTERS {
        sums[t] = [0.0; 2];
        counts[t] = 0;
    }
    sync_threads();
    for i in (global_id().x..xs.len()).step_by(global_size().x) {
        let (mut nearest, mut least) = (0, f32::MAX);
        for (cluster, &[x, y]) in centres.iter().enumerate() {
            let distance = (xs[i] - x).powi(2) + (ys[i] - y).powi(2);
            if distance < least {
                (nearest, least) = (cluster, distance);
            }
        }
        atomic_add(&mut sums[nearest][0], xs[i]);
        atomic_add(&mut sums[nearest][1], ys[i]);
        atomic_add(&mut counts[nearest], 1);
    }
    sync_threads();
    if t < CLUSTERS {
        atomic_add(&mut totals[[t, 0]], sums[t][0]);
        atomic_add(&mut totals[[t, 1]], sums[t][1]);
        atomic_add(&mut totals[[t, 2]], counts[t] as f32);
    }
}

fn k_means_case(data: &mut Data) -> Result<Case<f32, 2>> {
    let (n, blocks) = data.pick((1000, 2), (1_000_000, 240));
    let centres = data.random([CLUSTERS], |rng| [rng.f32(), rng.f32()])?;
    let (xs, ys) = (data.random([n], Rng::f32)?, data.random([n], Rng::f32)?);
    Case::within(
        1e-5,
        Threads::in_blocks(blocks * 128, 128),
        data.zeros([CLUSTERS, 3])?,
        move |totals, run| run(k_means(&centres, &xs, &ys, totals)),
    )
}

/// JPEG's cosine transform and quantisation, in blocks of 8 × 8 threads.
#[kernel]
fn dct(basis: View2<f32>, steps: View2<u8>, image: View2<u8>, mut coefficients: View2Mut<i16>) {
    let (tile, rows) = (shared::<[[f32; 8]; 8]>(), shared::<[[f32; 8]; 8]>());
    let (u, v, pixel) = (thread_idx().x, thread_idx().y, [global_id().y, global_id().x]);
    tile[v][u] = f32::from(image[pixel]) - 128.0;
    sync_threads();
    rows[v][u] = (0..8).map(|x| tile[v][x] * basis[[u, x]]).sum();
    sync_threads();
    let coefficient: f32 = (0..8).map(|y| rows[y][u] * basis[[v, y]]).sum();
    coefficients[pixel] = (coefficient / f32::from(steps[[v, u]])).round() as i16;
}

fn dct_case(data: &mut Data) -> Result<Case<i16, 2>> {
    let (width, height) = data.pick((32, 16), (1920, 1080));
    let cosine = |k: usize| {
        let (u, x) = (k / 8, k % 8);
        let scale = if u == 0 { 0.125_f32.sqrt() } else { 0.5 };
        scale * (((2 * x + 1) * u) as f32 * std::f32::consts::PI / 16.0).cos()
    };
    let basis = data.device.upload_shaped([8, 8], &std::array::from_fn::<_, 64, _>(cosine))?;
    let steps = data.random([8, 8], |rng| rng.u8(10..100))?;
    let image = data.random([height, width], |rng| rng.u8(..))?;
    Case::new(Threads::in_blocks((width, height), (8, 8)), data.zeros([height, width])?, move |out, run| {
        run(dct(&basis, &steps, &image, out))
    })
}

const BASES: usize = 20;

/// Needleman and Wunsch's score for a pair of short reads in each block, one antidiagonal at a time.
#[kernel]
fn alignment(gap: i32, firsts: &[[u8; BASES]], seconds: &[[u8; BASES]], scores: &mut [i32]) {
    let table = shared::<[[i32; BASES + 1]; BASES + 1]>();
    let (pair, row) = (block_idx().x, thread_idx().x + 1);
    if row == 1 {
        table[0][0] = 0;
    }
    table[row][0] = gap * row as i32;
    table[0][row] = gap * row as i32;
    let base = firsts[pair][row - 1];
    sync_threads();
    for diagonal in 2..=2 * BASES {
        if diagonal > row && diagonal - row <= BASES {
            let col = diagonal - row;
            let paired = table[row - 1][col - 1] + if base == seconds[pair][col - 1] { 2 } else { -1 };
            table[row][col] = paired.max(table[row - 1][col].max(table[row][col - 1]) + gap);
        }
        sync_threads();
    }
    if row == BASES {
        scores[pair] = table[BASES][BASES];
    }
}

fn alignment_case(data: &mut Data) -> Result<Case<i32>> {
    let n = data.pick(8, 1 << 12);
    let read = |rng: &mut Rng| std::array::from_fn(|_| b"ACGT"[rng.usize(..4)]);
    let (firsts, seconds) = (data.random([n], read)?, data.random([n], read)?);
    Case::new(Threads::in_blocks(n * BASES, BASES), data.zeros([n])?, move |scores, run| {
        run(alignment(-2, &firsts, &seconds, scores))
    })
}

/// The logarithm of each row's softmax, with a warp for a row.
#[kernel]
fn softmax(cols: usize, logits: &[f32], logs: &mut [f32]) {
    let first = global_id().x / warp_size() * cols;
    let own = || (first + lane_id()..first + cols).step_by(warp_size());
    let largest = warp::max(own().map(|i| logits[i]).fold(f32::MIN, f32::max));
    let total = warp::sum(own().map(|i| (logits[i] - largest).exp()).sum::<f32>());
    let shift = largest + total.ln();
    for i in own() {
        logs[i] = logits[i] - shift;
    }
}

fn softmax_case(data: &mut Data) -> Result<Case<f32>> {
    let (rows, cols) = data.pick((8, 100), (1 << 13, 1000));
    let logits = data.random([rows * cols], |rng| 10.0 * rng.f32())?;
    Case::within(1e-5, Threads::in_blocks(32 * rows, 128), data.zeros([rows * cols])?, move |logs, run| {
        run(softmax(cols, &logits, logs))
    })
}
