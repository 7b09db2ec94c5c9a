//! Random cases, and the operations that several tests use.

use std::fmt::Debug;

pub use fastrand::Rng;
use gpu_runtime::{Api, in_kernels::Strategy};
pub use gpu_runtime::{
    Error, Result,
    algorithms::{self, Combine, Map, Min, Sum, enqueue},
    prelude::*,
};
pub use gpu_tests::{on_backends, on_every_backend};

/// Runs `check` with the device's own strategy, which is the tiled one only on a GPU, and then with the tiled
/// one on the emulator too. It gets the span of that strategy, as a length at which blocks end.
pub fn each_strategy(device: &Device, mut check: impl FnMut(&mut Rng, usize) -> Result<()>) -> Result<()> {
    let is_gpu = device.info().kind == gpu_runtime::DeviceKind::Gpu;
    // Each API gets other cases. An instruction set's id depends on the machine, which the cases must not.
    let id = if device.info().api == Api::Cpu { "cpu" } else { &device.info().id };
    let seed = id.bytes().map(u64::from).sum();
    check(&mut Rng::with_seed(seed), if is_gpu { TILED_SPAN } else { SERIAL_SPAN })?;
    if device.info().api == Api::Emulator {
        tiled(|| check(&mut Rng::with_seed(2), TILED_SPAN))
    } else {
        Ok(())
    }
}

const SERIAL_SPAN: usize = 1 << 14;
pub const TILED_SPAN: usize = 256 * 17;

/// Runs `check` with the strategy of GPUs.
pub fn tiled(check: impl FnOnce() -> Result<()>) -> Result<()> {
    Strategy::choose(Some(Strategy::Tiled));
    let outcome = check();
    Strategy::choose(None);
    outcome
}

/// Runs `check` on lengths from 0 to more than a block takes. A fast device also gets long ones.
pub fn each_length(device: &Device, mut check: impl FnMut(&mut Rng, usize) -> Result<()>) -> Result<()> {
    each_strategy(device, |rng, span| {
        let mut lengths = vec![0, 1, rng.usize(2..300), span + rng.usize(1..300)];
        if span == TILED_SPAN || is_fast(device) {
            lengths.push(2 * span);
        }
        if is_fast(device) {
            lengths.extend([span - 1, span, rng.usize(100_000..300_000), rng.usize(5_000_000..6_000_000)]);
        }
        lengths.into_iter().try_for_each(|len| check(rng, len))
    })
}

/// Runs `check` on one short length and one that takes two blocks, for types that differ in little.
pub fn two_lengths(device: &Device, mut check: impl FnMut(&mut Rng, usize) -> Result<()>) -> Result<()> {
    each_strategy(device, |rng, span| {
        [rng.usize(2..99), span + 3].into_iter().try_for_each(|len| check(rng, len))
    })
}

/// Whether the device is a real GPU, or the CPU in an optimised build.
pub fn is_fast(device: &Device) -> bool {
    match device.info().api {
        Api::Cpu => !cfg!(debug_assertions),
        _ => device.info().kind == gpu_runtime::DeviceKind::Gpu && !gpu_tests::cuda_double::is_in_use(),
    }
}

pub fn random<T>(len: usize, mut draw: impl FnMut() -> T) -> Vec<T> {
    (0..len).map(|_| draw()).collect()
}

/// Integers from the whole range of their type.
pub fn integers<T: Int>(rng: &mut Rng, len: usize) -> Vec<T> {
    random(len, || rng.u64(..).cast())
}

/// Like `assert_eq!`, but shows only the first difference.
#[track_caller]
pub fn assert_same<T: PartialEq + Debug>(actual: &[T], expected: &[T]) {
    let len = expected.len();
    assert_eq!(actual.len(), len);
    if let Some(i) = actual.iter().zip(expected).position(|(actual, expected)| actual != expected) {
        panic!("element {i} of {len} is {:?}, and should be {:?}", actual[i], expected[i]);
    }
}

/// `x * factor + term`. Composing these is associative, and does not commute.
#[derive(Clone, Copy, Debug, PartialEq, DeviceCopy)]
#[repr(C)]
pub struct Affine {
    factor: u32,
    term: u32,
}

/// Odd factors lose no bits, so every element shows in the result.
pub fn affine_maps(rng: &mut Rng, len: usize) -> Vec<Affine> {
    random(len, || Affine { factor: rng.u32(..) | 1, term: rng.u32(..) })
}

#[derive(Clone, Copy, DeviceCopy)]
#[repr(C)]
pub struct Compose;

#[device]
impl Combine<Affine> for Compose {
    fn identity(&self) -> Affine {
        Affine { factor: 1, term: 0 }
    }

    fn combine(&self, first: Affine, then: Affine) -> Affine {
        let term = first.term.wrapping_mul(then.factor).wrapping_add(then.term);
        Affine { factor: first.factor.wrapping_mul(then.factor), term }
    }
}

/// Divides its number by the element.
#[derive(Clone, Copy, DeviceCopy)]
#[repr(C)]
pub struct Divide(pub u32);

#[device]
impl Map<u32> for Divide {
    type Output = u32;

    fn apply(&self, divisor: u32) -> u32 {
        self.0 / divisor
    }
}
