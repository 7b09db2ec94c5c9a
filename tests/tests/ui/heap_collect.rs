use gpu_runtime::prelude::*;

#[kernel]
fn k(out: &mut [u32]) {
    let all: Vec<u32> = (0..4).collect();
    out[0] = all[1];
}

fn main() {}
