//! A path tracer, whose kernel is written with structs, enums, traits and operators.

#[path = "../shared/mod.rs"]
mod shared;
mod tracer;
#[path = "../vec3.rs"]
mod vec3;

use std::{f32::consts::TAU, path::PathBuf, time::Instant};

use anyhow::{Result, ensure};
use clap::Parser;
use gpu_runtime::prelude::*;
use image::{Rgb, RgbImage};
use tracer::{Camera, Material, Sphere, add_sample, sample, unit};
use vec3::Vec3;

/// Renders spheres of glass, metal and clay by following random paths of light.
#[derive(Parser)]
struct Options {
    /// The PNG file to write
    #[arg(default_value = "spheres.png", value_parser = shared::png::name)]
    output: PathBuf,
    /// In pixels
    #[arg(long, default_value_t = 800, value_parser = shared::up_to::<16_384>)]
    width: usize,
    /// In pixels
    #[arg(long, default_value_t = 360, value_parser = shared::up_to::<16_384>)]
    height: usize,
    /// Paths for each pixel. Four times as many halve the noise
    #[arg(long, default_value_t = 128, value_parser = shared::up_to::<100_000>)]
    samples: usize,
}

/// Three large spheres in a ring of small ones.
fn scene() -> Vec<Sphere> {
    let resting = |x, z, radius, material| Sphere { centre: Vec3 { x, y: radius, z }, radius, material };
    let mut spheres = vec![
        resting(-2.1, -0.3, 1.0, Material::Matte(Vec3 { x: 0.75, y: 0.16, z: 0.06 })),
        resting(0.0, 0.3, 1.0, Material::Glass { index: 1.5 }),
        resting(2.1, -0.3, 1.0, Material::Metal { colour: Vec3 { x: 0.9, y: 0.75, z: 0.5 }, roughness: 0.0 }),
    ];
    spheres.extend((0..15).map(|i| {
        let angle = TAU * i as f32 / 15.0;
        let [x, y, z] = [0.0, 1.0, 2.0].map(|third| 0.45 + 0.4 * (2.0 * angle + third * TAU / 3.0).cos());
        let colour = Vec3 { x, y, z };
        let kinds = [Material::Matte(colour), Material::Metal { colour, roughness: 0.15 }];
        resting(3.9 * angle.cos(), 2.7 * angle.sin(), 0.3, kinds[i % 2])
    }));
    spheres
}

fn camera(width: usize, height: usize) -> Camera {
    let eye = Vec3 { x: 0.0, y: 3.2, z: 10.0 };
    let forward = unit(Vec3 { x: 0.0, y: 0.55, z: 0.0 } - eye);
    let pixel = 0.92 / width as f32;
    let right = Vec3 { x: pixel, y: 0.0, z: 0.0 };
    let down = Vec3 { x: 0.0, y: forward.z, z: -forward.y } * pixel;
    Camera { eye, corner: forward - (right * width as f32 + down * height as f32) * 0.5, right, down }
}

fn main() -> Result<()> {
    let Options { output, width, height, samples } = Options::parse();
    let (camera, spheres, device) = (camera(width, height), scene(), Device::best()?);
    let (on_device, mut sums) = (device.upload(&spheres)?, device.zeros(width * height)?);

    let start = Instant::now();
    for pass in shared::progress::bar(samples).wrap_iter(0..samples as u64) {
        add_sample(camera, &on_device, pass, &mut sums).launch(&device, (width, height))?;
    }
    let sums = sums.to_vec()?;
    println!("{} paths in {:.1?} on {device}", width * height * samples, start.elapsed());

    // The kernel only adds, multiplies, divides and takes roots, so plain Rust gives the same bits.
    let probes: Vec<_> = (0..sums.len()).step_by(sums.len() / 101 + 1).collect();
    let differs = |&&i: &&usize| {
        let paths = (0..samples as u64).map(|pass| sample(camera, &spheres, i % width, i / width, pass));
        let error = paths.fold(Vec3::default(), |sum, light| sum + light) - sums[i];
        error.dot(error) != 0.0
    };
    let wrong = probes.iter().filter(differs).count();
    ensure!(wrong == 0, "{wrong} of {} pixels differ from plain Rust's", probes.len());
    println!("{} pixels were checked against plain Rust", probes.len());

    let pixel = |col: u32, row: u32| {
        let Vec3 { x, y, z } = sums[row as usize * width + col as usize] * (1.0 / samples as f32);
        Rgb([x, y, z].map(|light| (light.powf(1.0 / 2.2) * 255.0).round() as u8))
    };
    shared::png::save(RgbImage::from_fn(width as u32, height as u32, pixel), &output)
}
