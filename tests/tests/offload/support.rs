//! The comparison with rayon, and the data for it.

use gpu_runtime::{Api, in_kernels::Strategy};
pub use gpu_runtime::{Error, Result, device_fn, offload, prelude::*};
pub use gpu_tests::{on_backends, on_every_backend};
pub use rayon::prelude::*;

/// Asserts that an expression gives in `offload!` what it gives in rayon.
macro_rules! same {
    ($device:expr, $chain:expr) => {
        assert_eq!(offload!($device, $chain)?, $chain)
    };
}
pub(crate) use same;

/// The same for what it does to a copy of `$data`.
macro_rules! same_effect {
    ($device:expr, $data:ident, $chain:expr) => {{
        let ours = {
            let mut $data = $data.clone();
            (offload!($device, $chain)?, $data)
        };
        let mut $data = $data.clone();
        assert_eq!(ours, ($chain, $data));
    }};
}
pub(crate) use same_effect;

/// Runs `check` on random numbers below 1000: none, a few, and enough for several blocks. The emulator also takes the strategy
/// of GPUs.
pub fn each_length(device: &Device, check: impl Fn(&[u32]) -> Result<()>) -> Result<()> {
    let mut rng = fastrand::Rng::with_seed(7);
    let numbers: Vec<u32> = (0..40_000).map(|_| rng.u32(..1000)).collect();
    let api = device.info().api;
    let lengths: &[usize] = match api {
        Api::Cpu if device.info().description.contains("baseline") => &[0, 1, 77, 1100],
        Api::Cpu => &[0, 1, 77, 1100, 40_000],
        Api::Emulator => &[0, 1, 300],
        _ => &[1100],
    };
    lengths.iter().try_for_each(|&len| check(&numbers[..len]))?;
    if api == Api::Emulator {
        tiled(|| check(&numbers[..600]))?;
    }
    Ok(())
}

/// Runs `work` with the strategy of GPUs.
pub fn tiled<R>(work: impl FnOnce() -> R) -> R {
    Strategy::choose(Some(Strategy::Tiled));
    let outcome = work();
    Strategy::choose(None);
    outcome
}

#[derive(Clone, Copy, Debug, PartialEq, DeviceCopy)]
pub struct Body {
    pub mass: f32,
    pub id: u32,
}

#[device]
impl Body {
    pub fn weight(&self, gravity: f32) -> f32 {
        self.mass * gravity
    }
}

pub fn bodies(numbers: &[u32]) -> Vec<Body> {
    numbers.iter().zip(0..).map(|(&number, id)| Body { mass: (number % 16) as f32, id }).collect()
}

#[derive(Clone, Copy, Debug, PartialEq, DeviceCopy)]
pub enum Flaw {
    Zero,
    Large(u32),
}

#[device]
pub fn checked(number: u32, limit: u32) -> std::result::Result<u32, Flaw> {
    match number {
        0 if limit < 1000 => Err(Flaw::Zero),
        _ if number > limit => Err(Flaw::Large(number)),
        _ => Ok(number / 2),
    }
}

#[device]
pub fn square(x: u32) -> u32 {
    x * x
}
