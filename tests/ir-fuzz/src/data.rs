//! Numbers for constants and for memory, with many at the edges of their types.

use fastrand::Rng;
use gpu_compiler::scalar::{Type, Word, eval};

/// A number where an operation or a cast is likely to go wrong.
fn edge(rng: &mut Rng, ty: Type) -> Word {
    let bit = match rng.bool() {
        true => rng.u32(..ty.bits()),
        false => [0, 7, 8, 15, 16, 23, 24, 31, 32, 52, 53, 63, 64][rng.usize(..13)],
    };
    let step = rng.i64(-1..=1) as Word;
    if !ty.is_float() {
        let power = (1u128 << bit) as Word;
        // A lower bit makes the ties of a conversion to a float.
        let tie = if rng.u8(..4) == 0 { power >> [24, 53][rng.usize(..2)] } else { 0 };
        let word = (power | tie).wrapping_add(step);
        return ty.wrap(if rng.u8(..3) == 0 { word.wrapping_neg() } else { word });
    }
    let size = match rng.u8(..8) {
        0 => 0.0,
        1 => [f64::INFINITY, f64::NAN][rng.usize(..2)],
        2 => [f64::MIN_POSITIVE, f32::MIN_POSITIVE.into(), f32::MAX.into(), 1e-42][rng.usize(..4)],
        3 => f64::from(rng.u8(..4)) + 0.5,
        _ => (1u128 << bit) as f64,
    };
    let word = eval::cast(Type::F64, ty, if rng.bool() { size } else { -size }.to_bits());
    ty.wrap(word.wrapping_add(step))
}

fn small(rng: &mut Rng, ty: Type) -> Word {
    let least = if ty.is_signed() || ty.is_float() { -8 } else { 0 };
    match ty.is_float() {
        true => eval::cast(Type::F64, ty, (f64::from(rng.i32(8 * least..200)) / 10.0).to_bits()),
        false => ty.wrap(rng.i32(least..20) as Word),
    }
}

/// Any number of this type.
pub fn word(rng: &mut Rng, ty: Type) -> Word {
    match rng.u8(..8) {
        0..3 => small(rng, ty),
        3..6 => edge(rng, ty),
        6 if ty.is_integer() => ty.wrap(rng.u64(..) >> rng.u32(..64)),
        _ => ty.wrap(rng.u64(..)),
    }
}

/// Scalars that are all small, count up, come in runs, or are anything. An access and a branch take other ways on each.
pub fn bytes(rng: &mut Rng, ty: Type, len: usize) -> Vec<u8> {
    let (style, mut last, mut bytes) = (rng.u8(..8), word(rng, ty), Vec::with_capacity(len + 8));
    while bytes.len() < len {
        last = match style {
            0 => small(rng, ty),
            1 => ty.wrap(last.wrapping_add(1)),
            2 if rng.u8(..24) != 0 => last,
            _ => word(rng, ty),
        };
        bytes.extend(last.to_le_bytes());
        bytes.truncate(bytes.len() - 8 + ty.size());
    }
    bytes.truncate(len);
    bytes
}
