//! `as` between all scalar types, lossless `From`, and literals.

use crate::support::*;

/// A function that casts `a`, seen as each source type, to every number type.
macro_rules! casts_from {
    ($name:ident($input:ty): $count:literal, $($source:ty),*) => {
        #[device]
        fn $name(a: $input, _: $input) -> [u64; 12 * $count] {
            [$(
                a as $source as u8 as u64,
                a as $source as i8 as u64,
                a as $source as u16 as u64,
                a as $source as i16 as u64,
                a as $source as u32 as u64,
                a as $source as i32 as u64,
                a as $source as u64,
                a as $source as i64 as u64,
                a as $source as usize as u64,
                a as $source as isize as u64,
                if (a as f64).is_nan() { 0 } else { (a as $source as f32).to_bits() as u64 },
                if (a as f64).is_nan() { 0 } else { (a as $source as f64).to_bits() },
            )*]
        }
    };
}

casts_from!(from_unsigned(u64): 5, u8, u16, u32, u64, usize);
casts_from!(from_signed(u64): 5, i8, i16, i32, i64, isize);
casts_from!(from_floats(f64): 2, f32, f64);

/// Around every power of two, and halfway between neighbouring floats, where rounding twice goes wrong.
fn integer_edges() -> Vec<(u64, u64)> {
    let near = |bit: u32| {
        let (power, tie) = (1u64 << bit, 1u64 << bit >> 24);
        [power - 1, power, power + 1, power + tie, power + tie + 1, power + (power >> 53)]
    };
    (0..64).flat_map(near).flat_map(|a| [(a, 0), (a.wrapping_neg(), 0)]).collect()
}

fn float_edges() -> Vec<(f64, f64)> {
    let near = |bit: i32| {
        let power = 2f64.powi(bit);
        [power - 1.0, power - 0.5, power.next_down(), (power as f32).next_down().into(), power, power + 1.0]
    };
    let special = [0.0, 0.99, 1e-40, 1e-50, 5e-324, 300.0, 3e9, 1e39, f64::MAX, f64::INFINITY, f64::NAN];
    let powers = [0, 7, 8, 15, 16, 23, 24, 31, 32, 52, 53, 63, 64].into_iter().flat_map(near);
    powers.chain(special).flat_map(|a| [(a, 0.0), (-a, 0.0)]).collect()
}

#[derive(Clone, Copy, DeviceCopy)]
#[repr(i8)]
enum Level {
    Low = -3,
    Next,
    High = 100,
}

#[device]
fn conversions(a: u32, b: u32) -> [i64; 12] {
    let level = if a < 30 {
        Level::Low
    } else if a < 60 {
        Level::Next
    } else {
        Level::High
    };
    let wide: i64 = a.into();
    let inferred: u8 = (a * b) as _;
    [
        (a < b) as u8 as i64,
        (a < b) as i64,
        level as i64,
        level as u8 as i64,
        u64::from(a) as i64,
        i32::from(-(a as i8)) as i64,
        usize::from(b as u16) as i64,
        u8::from(a == b) as i64,
        (f64::from(a) / f64::from(b as f32 + 0.5) * 1e6) as i64,
        f32::from(-(a as i16)) as i64,
        wide << 33,
        inferred as i64,
    ]
}

like_rust! {
    unsigned_sources: from_unsigned, u64 => u64, integer_edges();
    signed_sources: from_signed, u64 => u64, integer_edges();
    float_sources_saturate: from_floats, f64 => u64, float_edges();
    bools_enums_and_from: conversions, u32 => i64, small_pairs();
}

#[kernel]
fn known_casts(small: &[i8], word: &[u32], floats: &[f32], out: &mut [i64]) {
    out[0] = small[0] as u32 as i64;
    out[1] = word[0] as u8 as u32 as i64;
    out[2] = floats[0] as u8 as i64;
    out[3] = floats[1] as i64;
    out[4] = floats[2] as i32 as i64;
}

#[kernel]
fn literals(doubles: &mut [f64], singles: &mut [f32], ints: &mut [i64]) {
    let a = 0.1;
    doubles[0] = a;
    doubles[1] = -0.0;
    doubles[2] = f64::INFINITY;
    doubles[3] = 5e-324;
    doubles[4] = 1.7976931348623157e308;
    doubles[5] = 0.1f32 as f64;
    doubles[6] = 3f64 / 2.;
    let b = 0.1;
    singles[0] = b;
    singles[1] = -0.0;
    singles[2] = f32::NEG_INFINITY;
    singles[3] = f32::NAN;
    singles[4] = 1e-45;
    // Just over halfway between two floats: going through f64 would round it down.
    singles[5] = 1.000_000_059_604_644_775_390_625_1;
    ints[0] = i64::MIN;
    ints[1] = -9_223_372_036_854_775_808;
    ints[2] = 010;
    ints[3] = b'a' as i64;
    ints[4] = 0xff + 0o17 + 0b101;
    ints[5] = 200 as u8 as i64;
    ints[6] = 3_000_000_000 as u32 as i64;
    ints[7] = -2147483648i32 as i64;
    ints[8] = -128i8 as i64;
    ints[9] = u64::MAX as i64;
    let fallback = 1 << 31;
    ints[10] = fallback as i64;
}

on_every_backend! {
    fn known_values(device: &Device) -> Result<()> {
        let mut out = [1; 5];
        known_casts(&[-1], &[300], &[300.0, f32::NAN, 3e9], &mut out).launch(device, 1)?;
        assert_eq!(out, [4294967295, 44, 255, 0, i32::MAX.into()]);
        Ok(())
    }

    fn literals_keep_their_values(device: &Device) -> Result<()> {
        let (mut doubles, mut singles, mut ints) = ([1.0; 7], [1.0; 6], [1; 11]);
        literals(&mut doubles, &mut singles, &mut ints).launch(device, 1)?;
        assert_same(&doubles, &[0.1, -0.0, f64::INFINITY, 5e-324, f64::MAX, 0.1f32.into(), 1.5]);
        assert_same(&singles, &[0.1, -0.0, f32::NEG_INFINITY, f32::NAN, 1e-45, 1f32.next_up()]);
        let min = i64::from(i32::MIN);
        assert_eq!(ints, [i64::MIN, i64::MIN, 10, 97, 275, 200, 3_000_000_000, min, -128, -1, min]);
        Ok(())
    }
}
