use gpu_runtime::prelude::*;

struct Size {
    width: u32,
    height: u32,
}

#[kernel]
fn k(out: &mut [u32]) {
    let size = Size { width: 2, height: 3 };
    out[0] = size.width * size.height;
}

fn main() {}
