//! `offload!` beside the same expressions in rayon, and beside hand-written kernels.

mod by_hand;
mod expressions;

use std::{hint::black_box, time::Duration};

use anyhow::Result;
use gpu_runtime::Device;

use crate::{algorithms::Table, contest::timed};

/// Checks the answers, and then times them. With no rounds it only checks, at a small size.
pub fn print(others: &[&Device], rounds: usize, with_cpu: bool) -> Result<()> {
    let (table, cpu) = (Table::new(rounds), Device::cpu());
    if with_cpu {
        expressions::print(&table, &cpu)?;
    }
    let mut devices = with_cpu.then_some(&cpu).into_iter().chain(others.iter().copied());
    devices.try_for_each(|device| by_hand::print(&table, device))
}

/// The mean time of so many calls. What they return is dropped on the clock.
fn mean_time<R>(calls: u32, mut work: impl FnMut() -> gpu_runtime::Result<R>) -> Result<Duration> {
    Ok(timed(|| (0..calls).try_for_each(|_| work().map(|result| drop(black_box(result)))))? / calls)
}

/// Numbers from 0 to 1.
fn floats(len: usize, seed: u64) -> Vec<f32> {
    let mut rng = fastrand::Rng::with_seed(seed);
    (0..len).map(|_| rng.f32()).collect()
}

/// Whether two answers are the same, but for the order of a sum and the rounding of `exp` and its kin.
trait Agrees {
    fn agrees(&self, other: &Self) -> bool;
}

impl Agrees for f32 {
    fn agrees(&self, other: &Self) -> bool {
        (self - other).abs() <= 1e-2 * self.abs().max(1e-2)
    }
}

impl<T: Agrees> Agrees for Vec<T> {
    fn agrees(&self, other: &Self) -> bool {
        self.len() == other.len() && self.iter().zip(other).all(|(a, b)| a.agrees(b))
    }
}

macro_rules! exactly {
    ($([$($generics:tt)*] $ty:ty),*) => {$(
        impl<$($generics)*> Agrees for $ty {
            fn agrees(&self, other: &Self) -> bool {
                self == other
            }
        }
    )*};
}

exactly!([] (), [] u8, [] u32, [] usize, [] (u32, u32), [T: PartialEq] Option<T>);
