use gpu_runtime::prelude::*;

#[derive(DeviceCopy)]
#[repr(C)]
struct Size {
    width: u32,
}

#[kernel]
fn k(size: Size, out: &mut [u32]) {
    out[0] = size.width;
}

fn main() {}
