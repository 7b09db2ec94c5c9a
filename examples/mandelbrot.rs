//! Renders a part of the Mandelbrot set on the best device, and again in plain Rust to compare.

mod shared;

use std::{path::PathBuf, time::Instant};

use anyhow::ensure;
use clap::{Parser, value_parser};
use gpu_runtime::prelude::*;

/// Renders a part of the Mandelbrot set on the best device, or on the one that GPU_DEVICE names.
#[derive(Parser)]
struct Options {
    /// The PNG file to write
    #[arg(default_value = "mandelbrot.png", value_parser = shared::png::name)]
    output: PathBuf,
    /// In pixels
    #[arg(long, default_value_t = 1920, value_parser = value_parser!(u32).range(1..=16_384))]
    width: u32,
    /// In pixels
    #[arg(long, default_value_t = 1080, value_parser = value_parser!(u32).range(1..=16_384))]
    height: u32,
    /// The steps after which a point counts as inside the set
    #[arg(long, default_value_t = 1000)]
    limit: u32,
}

#[derive(Clone, Copy, DeviceCopy)]
struct Picture {
    width: usize,
    height: usize,
    limit: u32,
}

const CENTRE: (f32, f32) = (-0.7453, 0.1127);
const SPAN: f32 = 0.012;

#[device]
impl Picture {
    /// The steps that a pixel's point takes to escape, with a fraction that smooths the bands; or 0.
    fn escape_time(&self, col: usize, row: usize) -> f32 {
        let pixel = SPAN / self.width as f32;
        let cx = CENTRE.0 + (col as f32 - self.width as f32 / 2.0) * pixel;
        let cy = CENTRE.1 - (row as f32 - self.height as f32 / 2.0) * pixel;
        let (mut x, mut y) = (0.0_f32, 0.0_f32);
        let mut steps = 0;
        while steps < self.limit && x * x + y * y <= 256.0 {
            (x, y) = (x * x - y * y + cx, 2.0 * x * y + cy);
            steps += 1;
        }
        if steps == self.limit { 0.0 } else { steps as f32 + 4.0 - (x * x + y * y).log2().log2() }
    }
}

#[kernel]
fn mandelbrot(picture: Picture, times: &mut [f32]) {
    let at = global_id();
    times[at.y * picture.width + at.x] = picture.escape_time(at.x, at.y);
}

fn colour(time: f32) -> [u8; 3] {
    let wave = |phase: f32| (127.5 + 127.5 * (2.6 * time.ln() + phase).cos()) as u8;
    if time == 0.0 { [0; 3] } else { [0.0, 0.6, 1.2].map(wave) }
}

fn main() -> anyhow::Result<()> {
    let options = Options::parse();
    let (width, height) = (options.width as usize, options.height as usize);
    let picture = Picture { width, height, limit: options.limit };
    let device = Device::best()?;

    // The first launch compiles the kernel, so it is not the one to time.
    let mut times = vec![0.0; width * height];
    mandelbrot(picture, &mut times).launch(&device, (1, 1))?;
    let start = Instant::now();
    mandelbrot(picture, &mut times).launch(&device, (width, height))?;
    let on_device = start.elapsed();
    println!("{on_device:>9.1?} on {device}");

    // A `#[device]` function is still ordinary Rust.
    let start = Instant::now();
    let expected: Vec<f32> = (0..width * height).map(|i| picture.escape_time(i % width, i / width)).collect();
    let plain = start.elapsed();
    println!(
        "{plain:>9.1?} in plain Rust on one thread: {:.1} times as long",
        plain.div_duration_f64(on_device)
    );

    // The steps are exact. Only the logarithms may differ, in their last bits.
    ensure!(times.iter().zip(&expected).all(|(a, b)| (a - b).abs() <= 1e-5 * b), "the two pictures differ");

    let pixel = |col: u32, row: u32| image::Rgb(colour(times[row as usize * width + col as usize]));
    shared::png::save(image::RgbImage::from_fn(options.width, options.height, pixel), &options.output)
}
