//! Solves a sparse linear system by replaying a graph of three kernels and two dot products.

mod shared;

use std::time::Instant;

use anyhow::{Result, ensure};
use clap::Parser;
use gpu_runtime::{
    Graph,
    algorithms::{self, enqueue},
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

/// Moves `x` to the least error along the direction.
#[kernel]
fn advance(
    squared: &f32,
    curvature: &f32,
    direction: &[f32],
    product: &[f32],
    x: &mut [f32],
    residual: &mut [f32],
) {
    let (i, step) = (global_id().x, *squared / *curvature);
    x[i] += step * direction[i];
    residual[i] -= step * product[i];
}

/// Makes the direction conjugate to all earlier ones.
#[kernel]
fn turn(squared: &f32, next: &f32, residual: &[f32], direction: &mut [f32]) {
    let i = global_id().x;
    direction[i] = residual[i] + *next / *squared * direction[i];
}

/// The `x` for which the matrix times `x` is `b`, and the iterations that it took.
fn solve(starts: &Buffer<u32>, entries: &Buffer<Entry>, b: &[f32]) -> Result<(Vec<f32>, usize)> {
    let (device, n) = (starts.device(), b.len());
    let (mut x, mut product) = (device.zeros::<f32>(n)?, device.zeros(n)?);
    let (mut residual, mut direction) = (device.upload(b)?, device.upload(b)?);
    let first = algorithms::dot(&residual, &residual)?;
    // The scalars stay on the device, so that a whole iteration needs nothing of the host.
    let (mut squared, mut next) = (device.upload_value(first)?, device.upload_value(0.0)?);
    let (mut curvature, mut iteration) = (device.upload_value(0.0)?, Graph::new(device));
    iteration.record(|stream| {
        multiply(argument!(Matrix { starts, entries }), &direction, &mut product).enqueue(stream, n)?;
        enqueue::dot(stream, &direction, &product, &mut curvature)?;
        advance(&squared, &curvature, &direction, &product, &mut x, &mut residual).enqueue(stream, n)?;
        enqueue::dot(stream, &residual, &residual, &mut next)?;
        turn(&squared, &next, &residual, &mut direction).enqueue(stream, n)?;
        stream.copy(&next, &mut squared)
    })?;

    let (mut remaining, mut iterations, bar) = (first, 0, shared::progress::bar(100));
    while remaining > first * TOLERANCE * TOLERANCE {
        ensure!(iterations < 10 * n, "it does not converge");
        iteration.launch()?;
        (remaining, iterations) = (squared.get()?, iterations + 1);
        bar.set_position((50.0 * (remaining / first).log(TOLERANCE)) as u64);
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
