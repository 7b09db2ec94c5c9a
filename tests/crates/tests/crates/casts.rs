//! bytemuck.

use bytemuck::{Pod, Zeroable, cast};

use crate::support::*;

#[derive(Clone, Copy, Debug, Pod, Zeroable, DeviceCopy)]
#[repr(C)]
struct Pixel {
    depth: u16,
    shade: [u8; 2],
}

#[device]
fn bytes<T: Pod>(value: T) -> [u8; 4] {
    cast(value)
}

like_host! {
    [cpu, emulator, opencl, cuda] fn bits(a: f32, b: [u32; 2]) from Ordinary, Exact {
        words: u32 = [cast(a), bytemuck::cast::<f32, u32>(-a), bytemuck::must_cast(bytes(a))];
        long: i64 = [cast(b)];
        pixels: Pixel = [cast(a), cast(bytes(cast::<_, Pixel>(b[1] * 0x0102_0304)))];
    }
}
