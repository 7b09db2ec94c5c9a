use gpu_runtime::prelude::*;

#[kernel]
fn k(out: &mut [u32]) {
    let i: u32 = 1;
    out[i] = 1;
}

fn main() {}
