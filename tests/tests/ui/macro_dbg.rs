use gpu_runtime::prelude::*;

#[kernel]
fn k(out: &mut [u32]) {
    out[0] = dbg!(out[1]);
}

fn main() {}
