//! `gpu_runtime::algorithms` beside the libraries that a user would take instead.

mod cpu;
mod gpu;
mod products;

use std::time::Duration;

use anyhow::Result;
use gpu_runtime::Device;

use crate::{contest::best_of_turn, stats::Times};

/// Runs one side once, and says how long that took.
pub type Side<'a> = &'a mut dyn FnMut() -> Result<Duration>;

/// Checks the answers, and then times them. With no rounds it only checks, at a small size.
pub fn print(gpu: Option<&Device>, rounds: usize) -> Result<()> {
    let table = Table::new(rounds);
    cpu::print(&table)?;
    products::print(&table)?;
    match gpu.ok_or_else(|| anyhow::anyhow!("there is no CUDA GPU")).and_then(gpu::Peers::build) {
        Ok(peers) => peers.print(&table),
        Err(error) => {
            println!("\nSKIPPED CUB and cuBLAS: {error:#}");
            Ok(())
        }
    }
}

pub struct Table {
    pub rounds: usize,
    /// The elements of a buffer.
    pub len: usize,
}

impl Table {
    pub fn new(rounds: usize) -> Self {
        Self { rounds, len: if rounds == 0 { 100_003 } else { 1 << 24 } }
    }

    pub fn start(&self, title: &str) {
        self.start_without_size(&format!("{title}, at {} elements", self.len));
    }

    fn start_without_size(&self, title: &str) {
        if self.rounds == 0 {
            return println!("checking answers: {title}");
        }
        println!("\n{title}\n{}    target", Times::HEADING);
    }

    pub fn row(&self, name: &str, target: f64, ours: Side<'_>, peers: &mut [Side<'_>]) -> Result<()> {
        self.speed(name, target, ours, peers).map(drop)
    }

    /// Lets the sides take turns, and prints a row if there are any rounds. Of several peers, the fastest over all rounds counts.
    fn speed(&self, name: &str, target: f64, ours: Side<'_>, peers: &mut [Side<'_>]) -> Result<Option<f64>> {
        let (mut own, mut theirs) = (Vec::new(), vec![Vec::new(); peers.len()]);
        for _ in 0..self.rounds {
            own.push(best_of_turn(ours)?);
            for (peer, times) in peers.iter_mut().zip(&mut theirs) {
                times.push(best_of_turn(peer)?);
            }
        }
        let fastest = theirs.into_iter().min_by_key(|times| times.iter().sum::<Duration>());
        let Some(peer) = fastest.filter(|_| self.rounds > 0) else { return Ok(None) };
        let times = Times { ours: own, peer };
        println!("{}{target}", times.row(name));
        Ok(Some(times.speed().median))
    }

    fn integers(&self) -> Vec<u32> {
        let mut rng = fastrand::Rng::with_seed(1);
        (0..self.len).map(|_| rng.u32(..)).collect()
    }
}

/// Numbers from -2 to 2, whose sums and products are exact in any order.
fn whole_floats(len: usize, seed: u64) -> Vec<f32> {
    let mut rng = fastrand::Rng::with_seed(seed);
    (0..len).map(|_| rng.i8(-2..=2).into()).collect()
}
