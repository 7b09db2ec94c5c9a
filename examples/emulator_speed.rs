//! Times the emulator against plain Rust on one thread, at two sizes. Run it with `--release`.

use std::{hint::black_box, time::Instant};

use gpu_runtime::{Result, memory_fence, prelude::*};

#[kernel]
fn saxpy(x: &[f32], y: &mut [f32]) {
    let i = global_id().x;
    y[i] += 3.0 * x[i];
}

#[device]
fn escape_time(c: f32) -> f32 {
    let (mut x, mut y, mut steps) = (0.0, 0.0, 0.0);
    while steps < 32.0 && x * x + y * y < 4.0 {
        (x, y, steps) = (x * x - y * y + c - 1.0, 2.0 * x * y + c, steps + 1.0);
    }
    steps
}

#[kernel]
fn mandelbrot(x: &[f32], y: &mut [f32]) {
    let i = global_id().x;
    y[i] = escape_time(x[i]);
}

#[kernel]
fn block_sums(x: &[f32], y: &mut [f32]) {
    let (t, sums) = (thread_idx().x, shared::<[f32; 256]>());
    sums[t] = x[global_id().x];
    for level in (0..8).rev() {
        sync_threads();
        if t < 1 << level {
            sums[t] += sums[t + (1 << level)];
        }
    }
    if t == 0 {
        y[block_idx().x] = sums[0];
    }
}

/// Every thread hands its element over to the last one.
#[kernel]
fn hand_off(x: &[f32], y: &mut [f32], finished: &mut usize) {
    y[global_id().x] = x[global_id().x];
    memory_fence();
    if atomic_add(finished, 1) == y.len() - 1 {
        memory_fence();
        y[0] = y.iter().sum();
    }
}

fn compare(
    name: &str,
    plain: impl Fn(&[f32], &mut [f32]),
    emulated: impl Fn(&[f32], &mut [f32], Grid) -> Result<()>,
) -> Result<()> {
    for threads in [1 << 20, 10 << 20] {
        let x: Vec<f32> = (0..threads).map(|i| (i % 64) as f32 / 64.0).collect();
        let (mut expected, mut y) = (vec![1.0; threads], vec![1.0; threads]);
        let (mut plain_time, mut time) = (f64::MAX, f64::MAX);
        for _ in 0..2 {
            let start = Instant::now();
            plain(black_box(&x), black_box(&mut expected));
            plain_time = plain_time.min(start.elapsed().as_secs_f64());
            let start = Instant::now();
            emulated(&x, &mut y, Grid::cover(threads, 256))?;
            time = time.min(start.elapsed().as_secs_f64());
        }
        assert!(y == expected, "{name} differs");
        let (each, ratio) = (time * 1e9 / threads as f64, time / plain_time);
        println!("{name:10} {threads:>8} threads: {each:4.0} ns a thread, {ratio:4.0} times plain Rust");
    }
    Ok(())
}

fn main() -> Result<()> {
    let device = &Device::emulator();
    compare(
        "saxpy",
        // `black_box` keeps the loop scalar.
        |x, y| y.iter_mut().zip(x).for_each(|(y, &x)| *y += 3.0 * black_box(x)),
        |x, y, grid| saxpy(x, y).launch(device, grid),
    )?;
    compare(
        "mandelbrot",
        |x, y| y.iter_mut().zip(x).for_each(|(y, &x)| *y = escape_time(x)),
        |x, y, grid| mandelbrot(x, y).launch(device, grid),
    )?;
    compare(
        "block sums",
        |x, y| y.iter_mut().zip(x.chunks(256)).for_each(|(y, block)| *y = block.iter().sum()),
        |x, y, grid| block_sums(x, y).launch(device, grid),
    )?;
    compare(
        "hand-off",
        |x, y| {
            y.copy_from_slice(x);
            y[0] = y.iter().sum();
        },
        |x, y, grid| hand_off(x, y, &mut 0).launch(device, grid),
    )
}
