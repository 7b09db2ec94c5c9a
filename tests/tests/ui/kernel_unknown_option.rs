use gpu_runtime::prelude::*;

#[kernel(fastmath)]
fn k(out: &mut [u32]) {
    out[0] = 1;
}

fn main() {}
