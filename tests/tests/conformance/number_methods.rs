//! Conversions between numbers, and the numbers of `core::num`.

#![allow(unnecessary_transmutes, clippy::missing_transmute_annotations)]

use std::{
    mem::{self, transmute},
    num::{NonZero, NonZeroU8, Saturating, Wrapping},
};

use crate::support::*;

#[derive(Clone, Copy, DeviceCopy)]
#[repr(C)]
struct Packet {
    kind: Kind,
    is_last: bool,
    len: i16,
    weight: f32,
}

#[derive(Clone, Copy, DeviceCopy)]
#[repr(u8)]
enum Kind {
    Data,
    Control,
}

#[device]
fn transmuted(a: u64, b: u64) -> [u64; 8] {
    // SAFETY: the types have no padding, and the masks leave a valid `Kind` and `bool`.
    unsafe {
        let packet: Packet = transmute(a & !0xfefe);
        let changed = Packet { is_last: !packet.is_last, len: packet.len / 3, ..packet };
        let halves = mem::transmute::<[u64; 2], [i16; 8]>([a, b]);
        let long: [u8; 80] = transmute([[a, b]; 5].map(|pair| transmute::<_, u128>(pair)));
        [
            matches!(packet.kind, Kind::Control) as u64,
            packet.weight as u64,
            transmute(changed),
            halves[b as usize % 8] as u64,
            std::mem::transmute::<u64, f64>(a) as u64,
            transmute::<[i8; 2], u16>([a as i8, b as i8]) as u64,
            long[a as usize % 80] as u64,
            transmute::<_, [u32; 20]>(long)[b as usize % 20] as u64,
        ]
    }
}

#[device]
fn code<T: Int, E>(result: std::result::Result<T, E>) -> i64 {
    result.map_or(-777, |value| value.cast())
}

#[device]
fn narrowed<T: TryInto<i16>>(value: T) -> Option<i16> {
    value.try_into().ok()
}

#[device]
fn conversions(a: i64, b: i64) -> [i64; 14] {
    let (wide, c) = ((a as i128) << (b & 64), char::from_u32(a as u32).unwrap_or('?'));
    [
        code(u8::try_from(a)),
        code(i8::try_from(a as u8)),
        code(u64::try_from(a as i32)),
        code(i32::try_from(a as usize)),
        code(i64::try_from(a as u32)),
        code(i64::try_from(wide)),
        code(u128::try_from(wide)),
        code(isize::try_from(wide as u128)),
        code(u16::try_from(c)),
        char::try_from(a as u32).map_or(-1, |c| c as i64),
        bool::try_from(a).map_or(-1, i64::from),
        narrowed(a).unwrap_or(7) as i64,
        (b as usize > (a as u16).try_into().unwrap()) as i64,
        (u8::try_from(a) == u8::try_from(b)) as i64,
    ]
}

fn limits() -> Vec<(i64, i64)> {
    let powers = [0, 1, 7, 8, 15, 16, 31, 32, 63].map(|n| 1i64 << n).into_iter().chain([0xd800, 0x11_0000]);
    let near = powers.flat_map(|n| [n, n.wrapping_sub(1), n.wrapping_neg(), !n]);
    near.flat_map(|a| [(a, 0), (a, 64), (a, 300)]).collect()
}

const THREE: NonZeroU8 = NonZeroU8::new(3).unwrap();

#[device]
fn wrappers(a: i64, b: i64) -> [i64; 10] {
    let (mut state, small) = (Wrapping(a), Saturating(a as i8));
    state *= Wrapping(0x5851_f42d_4c95_7f2d);
    state += b;
    state ^= state >> 70;
    [
        state.0,
        (-state / Wrapping(b | 1) % &Wrapping(-1 - b)).0,
        [state, !state, state].iter().sum::<Wrapping<i64>>().max(Wrapping(b)).0,
        (Wrapping(a as u128) << b as usize).0.count_ones() as i64,
        (small + Saturating(100) * small).0 as i64,
        (-small - Saturating(b as i8)).0 as i64,
        (small / Saturating(-1) > small) as i64,
        NonZero::new(a).map_or(7, |number| number.get()),
        (NonZeroU8::new(a as u8) == Some(THREE)) as i64,
        matches!(NonZeroU8::new(a as u8 | 1), Some(THREE)) as i64,
    ]
}

#[device]
#[allow(deprecated, clippy::legacy_numeric_constants, reason = "older code has them")]
fn old_names(a: u32, b: u32) -> [u32; 3] {
    [u32::max_value() - a, i16::min_value() as u32, (a as f32).abs_sub(b as f32) as u32]
}

like_rust! {
    deprecated_methods_still_work: old_names, u32 => u32, small_pairs();
    try_from_checks_the_range: conversions, i64 => i64, limits();
    wrappers_have_their_operators: wrappers, i64 => i64, limits();
    transmute_keeps_the_bytes: transmuted, u64 => u64, noise().zip(noise().skip(7)).take(300).collect();
}

#[kernel]
fn transmute_reference(x: &mut [usize]) {
    // SAFETY: any reference is a `usize`.
    x[0] = unsafe { transmute::<&usize, usize>(&x[0]) };
}

on_backends! {
    [cpu]

    fn a_reference_has_no_bytes(device: &Device) -> Result<()> {
        let error = failure(transmute_reference(&mut [0]).launch(device, 1));
        assert!(error.contains("cannot take the bytes of `&usize`"), "{error}");
        Ok(())
    }
}
