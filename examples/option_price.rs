//! Prices a European call by Monte Carlo, with random numbers and a block-wide reduction.

mod shared;

use std::{f64::consts::SQRT_2, ops::RangeInclusive, time::Instant};

use anyhow::{Result, ensure};
use clap::{Args, Parser};
use gpu_runtime::{block, prelude::*, random::Philox};

/// Prices a European call option by Monte Carlo, and compares with the Black-Scholes formula.
#[derive(Parser)]
#[command(allow_negative_numbers = true)]
struct Options {
    #[command(flatten)]
    call: Call,
    /// Rounded up to a multiple of 16,384
    #[arg(long, default_value_t = 1 << 27, value_parser = shared::up_to::<{ 1 << 40 }>)]
    paths: usize,
    /// Of the random numbers
    #[arg(long, default_value_t = 1)]
    seed: u64,
}

#[derive(Args, Clone, Copy, DeviceCopy)]
struct Call {
    /// The asset's price today
    #[arg(long, default_value_t = 100.0, value_parser = within(1e-6..=1e9))]
    spot: f32,
    /// The price at which the option buys it
    #[arg(long, default_value_t = 105.0, value_parser = within(1e-6..=1e9))]
    strike: f32,
    /// Until it does
    #[arg(long, default_value_t = 1.0, value_parser = within(1e-3..=10.0))]
    years: f32,
    /// The interest rate, as a fraction a year
    #[arg(long, default_value_t = 0.03, value_parser = within(-0.5..=0.5))]
    rate: f32,
    /// As a fraction a year
    #[arg(long, default_value_t = 0.2, value_parser = within(1e-3..=1.0))]
    volatility: f32,
}

fn within(range: RangeInclusive<f32>) -> impl Fn(&str) -> Result<f32, String> + Clone {
    move |text| {
        let number = text.parse().ok().filter(|number| range.contains(number));
        number.ok_or_else(|| format!("it must be a number from {} to {}", range.start(), range.end()))
    }
}

const BLOCK: usize = 128;
const PATHS_A_THREAD: usize = 128;
const BLOCKS_A_LAUNCH: usize = 1024;

/// Gives each block's sum of discounted payoffs, and of their squares.
#[kernel]
fn simulate(call: Call, seed: u64, first_block: usize, sums: &mut [[f32; 2]]) {
    let mut rng = Philox::new(seed, (first_block * BLOCK + global_id().x) as u64);
    let spread = call.volatility * call.years.sqrt();
    let strike = call.strike * (-call.rate * call.years).exp();
    let (mut sum, mut squares) = (0.0, 0.0);
    for _ in 0..PATHS_A_THREAD {
        let price = call.spot * (spread * (rng.normal_f32() - 0.5 * spread)).exp();
        let payoff = (price - strike).max(0.0);
        sum += payoff;
        squares += payoff * payoff;
    }
    let totals = block::reduce([sum, squares], |a, b| [a[0] + b[0], a[1] + b[1]]);
    if thread_idx().x == 0 {
        sums[block_idx().x] = totals;
    }
}

fn black_scholes(call: Call) -> f64 {
    let [spot, strike, years, rate, volatility] =
        [call.spot, call.strike, call.years, call.rate, call.volatility].map(f64::from);
    let (spread, strike) = (volatility * years.sqrt(), strike * (-rate * years).exp());
    let d = (spot / strike).ln() / spread + 0.5 * spread;
    let normal_below = |x: f64| 0.5 * libm::erfc(-x / SQRT_2);
    spot * normal_below(d) - strike * normal_below(d - spread)
}

fn main() -> Result<()> {
    let Options { call, paths, seed } = Options::parse();
    let (device, blocks) = (Device::best()?, paths.div_ceil(BLOCK * PATHS_A_THREAD));

    // The long sums are made in `f64` on the host, which not every device has.
    let (start, mut sum, mut squares) = (Instant::now(), 0.0, 0.0);
    let launches = (0..blocks).step_by(BLOCKS_A_LAUNCH);
    for first in shared::progress::bar(launches.len()).wrap_iter(launches) {
        let count = BLOCKS_A_LAUNCH.min(blocks - first);
        let mut sums = vec![[0.0; 2]; count];
        simulate(call, seed, first, &mut sums).launch(&device, Grid::new(count, BLOCK))?;
        for totals in sums {
            sum += f64::from(totals[0]);
            squares += f64::from(totals[1]);
        }
    }

    let paths = (blocks * BLOCK * PATHS_A_THREAD) as f64;
    let (price, exact) = (sum / paths, black_scholes(call));
    let error = ((squares / paths - price * price).max(0.0) / paths).sqrt();
    println!("{paths} paths in {:.1?} on {device}", start.elapsed());
    println!("Monte Carlo    {price:.5} ± {error:.5}\nBlack-Scholes  {exact:.5}");
    let rounding = 1e-5 * f64::from(call.spot);
    ensure!((price - exact).abs() <= 5.0 * error + rounding, "they differ by over five standard errors");
    Ok(())
}
