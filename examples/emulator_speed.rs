//! Measures the emulator's time against plain Rust, and its memory, at two sizes. Run it with `--release`, on Linux.
//!
//! The kernels are `no_simd` only to build faster: the emulator never uses SIMD.

use std::{env, fs, hint::black_box, process::Command};

use anyhow::{Context, Result, bail, ensure};
use gpu_runtime::{memory_fence, prelude::*};

#[kernel(no_simd)]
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

#[kernel(no_simd)]
fn mandelbrot(x: &[f32], y: &mut [f32]) {
    let i = global_id().x;
    y[i] = escape_time(x[i]);
}

#[kernel(no_simd)]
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
#[kernel(no_simd)]
fn hand_off(x: &[f32], y: &mut [f32], finished: &mut usize) {
    y[global_id().x] = x[global_id().x];
    memory_fence();
    if atomic_add(finished, 1) == y.len() - 1 {
        memory_fence();
        y[0] = y.iter().sum();
    }
}

/// The CPU time of this thread in nanoseconds, which other programs disturb less than a clock's.
fn busy_time() -> Result<f64> {
    let text = fs::read_to_string("/proc/thread-self/schedstat").context("this needs Linux")?;
    Ok(text.split(' ').next().unwrap_or_default().parse()?)
}

/// The most bytes that the process has had in memory.
fn peak_memory() -> Result<f64> {
    let text = fs::read_to_string("/proc/self/status")?;
    let line = text.lines().find_map(|line| line.strip_prefix("VmHWM:")).context("no peak is given")?;
    Ok(line.trim_end_matches("kB").trim().parse::<f64>()? * 1024.0)
}

/// The mean over at least half a second.
fn time(mut work: impl FnMut() -> Result<()>) -> Result<f64> {
    let (start, mut runs) = (busy_time()?, 0.0);
    while busy_time()? < start + 5e8 {
        work()?;
        runs += 1.0;
    }
    Ok((busy_time()? - start) / runs)
}

fn compare(
    threads: usize,
    plain: impl Fn(&[f32], &mut [f32]),
    emulated: impl Fn(&[f32], &mut [f32], Grid) -> gpu_runtime::Result<()>,
) -> Result<String> {
    let x: Vec<f32> = (0..threads).map(|i| (i % 64) as f32 / 64.0).collect();
    let (mut expected, mut y, grid) = (vec![1.0; threads], vec![1.0; threads], Grid::cover(threads, 256));
    // The first launch translates the kernel and makes its stacks.
    emulated(&x[..256], &mut [0.0; 256], Grid::new(1, 256))?;
    let before = peak_memory()?;
    emulated(&x, &mut y, grid)?;
    let bytes = (peak_memory()? - before) / threads as f64;
    plain(&x, &mut expected);
    ensure!(y == expected, "the answers differ");

    let plain_time = time(|| {
        plain(black_box(&x), black_box(&mut expected));
        Ok(())
    })?;
    let time = time(|| Ok(emulated(&x, &mut y, grid)?))?;
    let (each, ratio) = (time / threads as f64, time / plain_time);
    Ok(format!("{each:4.0} ns and {bytes:5.1} bytes a thread, {ratio:5.1} times plain Rust"))
}

fn measure(kernel: &str, threads: usize) -> Result<String> {
    let device = &Device::emulator();
    match kernel {
        "saxpy" => compare(
            threads,
            // `black_box` keeps the loop scalar.
            |x, y| y.iter_mut().zip(x).for_each(|(y, &x)| *y += 3.0 * black_box(x)),
            |x, y, grid| saxpy(x, y).launch(device, grid),
        ),
        "mandelbrot" => compare(
            threads,
            |x, y| y.iter_mut().zip(x).for_each(|(y, &x)| *y = escape_time(x)),
            |x, y, grid| mandelbrot(x, y).launch(device, grid),
        ),
        "block_sums" => compare(
            threads,
            |x, y| y.iter_mut().zip(x.chunks(256)).for_each(|(y, block)| *y = block.iter().sum()),
            |x, y, grid| block_sums(x, y).launch(device, grid),
        ),
        "hand_off" => compare(
            threads,
            |x, y| {
                y.copy_from_slice(x);
                y[0] = y.iter().sum();
            },
            |x, y, grid| hand_off(x, y, &mut 0).launch(device, grid),
        ),
        _ => bail!("there is no kernel {kernel:?}"),
    }
}

fn main() -> Result<()> {
    if let [_, kernel, threads] = &env::args().collect::<Vec<_>>()[..] {
        let threads: usize = threads.parse()?;
        ensure!(threads > 0 && threads.is_multiple_of(256), "the threads must fill blocks of 256");
        println!("{kernel:10} {threads:>8} threads: {}", measure(kernel, threads)?);
        return Ok(());
    }
    // A process has one peak, so each measurement gets its own.
    for kernel in ["saxpy", "mandelbrot", "block_sums", "hand_off"] {
        for threads in [1 << 20, 10 << 20] {
            let status = Command::new(env::current_exe()?).args([kernel, &threads.to_string()]).status()?;
            ensure!(status.success(), "{kernel} failed");
        }
    }
    Ok(())
}
