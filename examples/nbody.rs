//! A star cluster under its own gravity. One stream computes while another brings snapshots to the host.

mod shared;
mod vec3;

use std::time::Instant;

use anyhow::{Result, ensure};
use clap::Parser;
use gpu_runtime::{prelude::*, random::Philox};
use vec3::Vec3;

/// Simulates a star cluster, and reports how far its energy drifts.
#[derive(Parser)]
struct Options {
    /// Each pulls at all the others
    #[arg(long, default_value_t = 4096, value_parser = shared::up_to::<1_000_000>)]
    bodies: usize,
    /// How often the energy is measured
    #[arg(long, default_value_t = 10, value_parser = shared::up_to::<10_000>)]
    snapshots: usize,
    /// From one snapshot to the next
    #[arg(long, default_value_t = 25, value_parser = shared::up_to::<10_000>)]
    steps: usize,
}

// The cluster's mass and the constant of gravity are both 1.
const TIME_STEP: f32 = 0.01;
/// Added to each squared distance, so that a close pass stays finite.
const SOFTENING: f32 = 0.01;
const MAX_DRIFT: f64 = 1e-3;

#[kernel]
fn drift(positions: &mut [Vec3], velocities: &[Vec3], time: f32) {
    let i = global_id().x;
    positions[i] = positions[i] + velocities[i] * time;
}

#[kernel]
fn kick(positions: &[Vec3], velocities: &mut [Vec3], time: f32) {
    let i = global_id().x;
    let here = positions[i];
    let pull = positions.iter().fold(Vec3::default(), |pull, &other| {
        let way = other - here;
        let squared = way.dot(way) + SOFTENING;
        pull + way * (1.0 / (squared * squared.sqrt()))
    });
    velocities[i] = velocities[i] + pull * (time / positions.len() as f32);
}

/// The kinetic and the potential energy of a state, which is all positions and then all velocities.
fn energy(state: &[Vec3]) -> (f64, f64) {
    let (positions, velocities) = state.split_at(state.len() / 2);
    let mass = 1.0 / positions.len() as f64;
    let kinetic: f64 = velocities.iter().map(|&v| f64::from(v.dot(v))).sum();
    let ways = positions.iter().enumerate().flat_map(|(i, &a)| positions[..i].iter().map(move |&b| a - b));
    let potential: f64 = ways.map(|way| f64::from(way.dot(way) + SOFTENING).sqrt().recip()).sum();
    (0.5 * mass * kinetic, -mass * mass * potential)
}

fn main() -> Result<()> {
    let Options { bodies, snapshots, steps } = Options::parse();
    let device = Device::best()?;
    let mut on_host = device.pinned(Vec3::default(), 2 * bodies)?;
    let mut rng = Philox::new(1, 0);
    for (i, vector) in on_host.iter_mut().enumerate() {
        *vector = Vec3::random(&mut rng) * if i < bodies { 0.5 } else { 0.3 };
    }
    let (kinetic, potential) = energy(&on_host);
    let (first_energy, scale) = (kinetic + potential, kinetic - potential);

    let (mut state, mut snapshot) = (device.upload(&on_host)?, device.zeros::<Vec3>(2 * bodies)?);
    let (compute, transfer) = (device.stream()?, device.stream()?);
    let advance = |state: &mut Buffer<Vec3>| {
        let (mut positions, mut velocities) = state.split_at_mut(bodies)?;
        (0..steps).try_for_each(|_| {
            drift(&mut positions, &velocities, TIME_STEP / 2.0).enqueue(&compute, Grid::per_element())?;
            kick(&positions, &mut velocities, TIME_STEP).enqueue(&compute, Grid::per_element())?;
            drift(&mut positions, &velocities, TIME_STEP / 2.0).enqueue(&compute, Grid::per_element())
        })
    };

    println!("{bodies} bodies on {device}\n    time    kinetic  potential      drift");
    let (start, bar, mut worst) = (Instant::now(), shared::progress::bar(snapshots), 0.0);
    advance(&mut state)?;
    for taken in bar.wrap_iter(1..=snapshots) {
        compute.copy(&state, &mut snapshot)?;
        // The download waits for this point alone. So it, and the host's sums, overlap the next steps.
        transfer.wait_for(&compute.record()?)?;
        if taken < snapshots {
            advance(&mut state)?;
        }
        transfer.scope(|scope| scope.download(&snapshot, &mut on_host))?;

        let (kinetic, potential) = energy(&on_host);
        let (time, drift) =
            ((taken * steps) as f32 * TIME_STEP, (kinetic + potential - first_energy) / scale);
        bar.suspend(|| println!("{time:8.2} {kinetic:10.5} {potential:10.5} {drift:10.1e}"));
        ensure!(drift.abs() < MAX_DRIFT, "the energy has drifted by more than {MAX_DRIFT}");
        worst = drift.abs().max(worst);
    }
    println!("the energy drifted by at most {worst:.1e} of its two parts' size, in {:.1?}", start.elapsed());
    Ok(())
}
