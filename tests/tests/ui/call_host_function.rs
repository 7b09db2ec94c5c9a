use gpu_runtime::prelude::*;

fn double(x: u32) -> u32 {
    x * 2
}

#[kernel]
fn k(out: &mut [u32]) {
    out[0] = double(out[0]);
}

fn main() {}
