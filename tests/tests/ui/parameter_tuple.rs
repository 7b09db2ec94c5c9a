use gpu_runtime::prelude::*;

#[kernel]
fn k(size: (u32, u32), out: &mut [u32]) {
    out[0] = size.0 * size.1;
}

fn main() {}
