use gpu_runtime::prelude::*;

#[kernel]
fn k(out: &mut [u32]) {
    out[0] = out[1].squared();
}

fn main() {}
