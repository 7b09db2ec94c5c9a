//! Solves a sparse linear system with one kernel of its own, and `algorithms` for the rest.

mod shared;

use std::time::Instant;

use anyhow::{Result, ensure};
use clap::Parser;
use gpu_runtime::{
    algorithms::{Map, dot, zip_map_in_place},
    argument,
    prelude::*,
    random::Philox,
};

/// Solves Poisson's equation on a square grid by conjugate gradients.
#[derive(Parser)]
struct Options {
    /// The points along each side of the grid
    #[arg(long, default_value_t = 512, value_parser = shared::up_to::<8192>)]
    side: usize,
}

/// The residual at which to stop, relative to the right-hand side.
const TOLERANCE: f32 = 1e-6;

#[derive(Clone, Copy, DeviceCopy)]
struct Entry {
    col: u32,
    value: f32,
}

/// A sparse matrix. A row's entries begin at `starts[row]`.
#[device]
struct Matrix<'a> {
    starts: &'a [u32],
    entries: &'a [Entry],
}

#[device]
impl Matrix<'_> {
    fn row_times(&self, row: usize, x: &[f32]) -> f32 {
        let entries = &self.entries[self.starts[row] as usize..self.starts[row + 1] as usize];
        entries.iter().map(|entry| entry.value * x[entry.col as usize]).sum()
    }
}

#[kernel]
fn multiply(matrix: Matrix<'_>, x: &[f32], product: &mut [f32]) {
    let row = global_id().x;
    product[row] = matrix.row_times(row, x);
}

/// A weighted sum of two elements.
#[derive(Clone, Copy, DeviceCopy)]
struct Mix(f32, f32);

#[device]
impl Map<(f32, f32)> for Mix {
    type Output = f32;

    fn apply(&self, (a, b): (f32, f32)) -> f32 {
        self.0 * a + self.1 * b
    }
}

/// The `x` for which the matrix times `x` is `b`, and the iterations that it took.
fn solve(starts: &Buffer<u32>, entries: &Buffer<Entry>, b: &[f32]) -> Result<(Vec<f32>, usize)> {
    let (device, n) = (starts.device(), b.len());
    let (mut x, mut product) = (device.zeros::<f32>(n)?, device.zeros(n)?);
    let (mut residual, mut direction) = (device.upload(b)?, device.upload(b)?);
    let first = dot(&residual, &residual)?;
    let (mut squared, mut iterations, bar) = (first, 0, shared::progress::bar(100));
    while squared > first * TOLERANCE * TOLERANCE {
        ensure!(iterations < 10 * n, "it does not converge");
        multiply(argument!(Matrix { starts, entries }), &direction, &mut product)
            .launch(device, Grid::per_element())?;
        let step = squared / dot(&direction, &product)?;
        zip_map_in_place(&mut x, &direction, Mix(1.0, step))?;
        zip_map_in_place(&mut residual, &product, Mix(1.0, -step))?;
        let next = dot(&residual, &residual)?;
        zip_map_in_place(&mut direction, &residual, Mix(next / squared, 1.0))?;
        (squared, iterations) = (next, iterations + 1);
        bar.set_position((50.0 * (squared / first).log(TOLERANCE)) as u64);
    }
    Ok((x.to_vec()?, iterations))
}

/// The five-point Laplacian, with zeros beyond the border.
fn laplacian(side: usize) -> (Vec<u32>, Vec<Entry>) {
    let (mut starts, mut entries) = (vec![0], Vec::new());
    for i in 0..side * side {
        let (x, y) = (i % side, i / side);
        let around = [(x, y.wrapping_sub(1)), (x.wrapping_sub(1), y), (x, y), (x + 1, y), (x, y + 1)];
        let inside = around.into_iter().filter(|&(x, y)| x < side && y < side).map(|(x, y)| y * side + x);
        entries.extend(inside.map(|col| Entry { col: col as u32, value: if col == i { 4.0 } else { -1.0 } }));
        starts.push(entries.len() as u32);
    }
    (starts, entries)
}

fn main() -> Result<()> {
    let side = Options::parse().side;
    let (n, (starts, entries)) = (side * side, laplacian(side));
    let matrix = Matrix { starts: &starts, entries: &entries };
    let times = |x: &[f32]| (0..n).map(|row| matrix.row_times(row, x)).collect::<Vec<_>>();
    let mut rng = Philox::new(1, 0);
    let answer: Vec<f32> = (0..n).map(|_| rng.normal_f32()).collect();
    let b = times(&answer);

    let (device, start) = (Device::best()?, Instant::now());
    let (x, iterations) = solve(&device.upload(&starts)?, &device.upload(&entries)?, &b)?;
    println!("{n} unknowns, {iterations} iterations in {:.1?} on {device}", start.elapsed());

    // The solver's own residual comes from a recurrence. This one is measured.
    let (residual, error) = (relative_distance(&times(&x), &b), relative_distance(&x, &answer));
    println!("relative residual {residual:.1e}, and error {error:.1e}");
    ensure!(residual < 10.0 * f64::from(TOLERANCE), "the residual is too large");
    Ok(())
}

fn relative_distance(found: &[f32], exact: &[f32]) -> f64 {
    let distance: f64 = found.iter().zip(exact).map(|(a, b)| f64::from(a - b).powi(2)).sum();
    (distance / exact.iter().map(|&b| f64::from(b).powi(2)).sum::<f64>()).sqrt()
}
