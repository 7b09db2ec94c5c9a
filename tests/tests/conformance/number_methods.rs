//! Conversions between numbers, and the numbers of `core::num`.

#![allow(unnecessary_transmutes, clippy::missing_transmute_annotations)]

use std::mem::{self, transmute};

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

like_rust! {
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
