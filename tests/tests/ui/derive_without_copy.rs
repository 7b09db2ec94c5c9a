use gpu_runtime::prelude::*;

#[derive(DeviceCopy)]
struct Size {
    width: u32,
}

#[kernel]
fn k(sizes: &[Size], out: &mut [u32]) {
    out[0] = sizes[0].width;
}

fn main() {}
