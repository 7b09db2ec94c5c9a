//! Overflow, NaNs and infinities, which are found on request.

use gpu_runtime::EmulatorOptions;

use crate::*;

#[track_caller]
fn finds_on_request(kind: FaultKind, phrase: &str, run: impl Fn(bool, &Device) -> Result<()>) {
    let device = Device::emulator_with(EmulatorOptions::default().check_overflow().check_nan());
    finds_on(&device, kind, &[phrase], &run);
    run(false, &Device::emulator()).unwrap();
}

#[kernel]
fn integers(fixed: bool, case: u32, byte: u8, int: i32, out: &mut i64) {
    let mut wide = u64::MAX;
    *out = match (case, fixed) {
        (0, false) => (byte + byte) as i64, // !
        (0, true) => byte as i64 + byte as i64,
        (1, false) => (global_id().x - 1) as i64, // !
        (1, true) => global_id().x.saturating_sub(1) as i64,
        (2, false) => {
            wide *= wide; // !
            wide as i64
        }
        (2, true) => wide.wrapping_mul(wide) as i64,
        (3, false) => -int as i64, // !
        (3, true) => -(int as i64),
        (4, false) => (byte << (byte as u32 + 56)) as i64, // !
        (4, true) => byte.wrapping_shl(byte as u32 + 56) as i64,
        (5, false) => (wide as u128 * wide as u128 * 2) as i64, // !
        (5, true) => (wide as u128 * wide as u128) as i64,
        (_, false) => (0..2).map(|k| int - k).fold(0, i32::wrapping_add) as i64, // !
        (_, true) => (0..2).map(|k| int + k).fold(0, i32::wrapping_add) as i64,
    };
}

#[test]
fn each_operator_overflows() {
    let phrases = [
        "attempt to add with overflow: `200 + 200` on `u8`, in thread 0 of block 0",
        "attempt to subtract with overflow: `0 - 1`",
        "attempt to multiply with overflow",
        "attempt to negate with overflow: `-(-2147483648)` on `i32`",
        "attempt to shift left with overflow: `<< 256` on `u8`",
        "`340282366920938463426481119284349108225 * 2` on `u128`",
        "`-2147483648 - 1`",
    ];
    for (case, phrase) in (0..).zip(phrases) {
        finds_on_request(FaultKind::Overflow, phrase, |fixed, device| {
            integers(fixed, case, 200, i32::MIN, &mut 0).launch(device, 1)
        });
    }
}

#[kernel]
fn floats(fixed: bool, case: u32, zero: f32, large: f64, out: &mut f32) {
    match (case, fixed) {
        (0, false) => *out = zero / zero.abs(), // !
        (0, true) => *out = zero / zero.max(1e-9),
        (1, false) => *out = (zero - 1.0).sqrt(), // !
        (1, true) => *out = (zero - 1.0).max(0.0).sqrt(),
        (2, false) => *out = (zero + 100.0).exp(), // !
        (2, true) => *out = (zero - 100.0).exp(),
        (3, false) => *out = large as f32, // !
        (3, true) => *out = large.min(1e38) as f32,
        (_, false) => _ = atomic_add(out, f32::MAX), // !
        (_, true) => _ = atomic_max(out, f32::MAX),
    }
}

#[test]
fn each_operation_leaves_the_numbers() {
    let phrases = [
        "`0.0 / 0.0` gives NaN in `f32`",
        "`sqrt(-1.0)` gives NaN",
        "`exp(100.0)` gives inf",
        "`1e300 as f32` gives inf",
        "`3.4028235e38 + 3.4028235e38` gives inf",
    ];
    for (case, phrase) in (0..).zip(phrases) {
        finds_on_request(FaultKind::NonFinite, phrase, |fixed, device| {
            floats(fixed, case, 0.0, 1e300, &mut { f32::MAX }).launch(device, 1)
        });
    }
}

#[kernel]
fn deliberate(max: u8, x: f32, ints: &mut [u8; 5], floats: &mut [f32; 4]) {
    let count = (250..=max).rev().step_by(2).count() as u8;
    let checked = max.checked_add(1).unwrap_or(-128i8 as u8);
    *ints = [max.wrapping_add(2), max.saturating_mul(2), checked, max.rotate_left(9), count];
    *floats = [x.powi(2), f32::INFINITY + x, (f32::NAN * x).min(1.0), x.midpoint(-x)];
}

#[test]
fn methods_that_wrap_and_infinities_that_are_given_pass() -> Result<()> {
    let (mut ints, mut floats) = ([0; 5], [0.0; 4]);
    deliberate(255, 1e10, &mut ints, &mut floats).launch(&Device::with_id("emulator:nan,overflow")?, 1)?;
    assert_eq!((ints, floats), ([1, 255, 128, 255, 3], [1e10 * 1e10, f32::INFINITY, 1.0, 0.0]));
    Ok(())
}
