use gpu_runtime::prelude::*;

#[derive(Clone, Copy, DeviceCopy)]
enum Side {
    Left,
    Right,
}

#[kernel]
fn k(side: Side, out: &mut [u32]) {
    out[0] = side as u32;
}

fn main() {}
