use gpu_runtime::prelude::*;

#[kernel]
fn k(out: &mut [u32]) {
    let list = shared::<Vec<u32>>();
    out[0] = list[0];
}

fn main() {}
