use gpu_runtime::prelude::*;

#[kernel]
async fn k(out: &mut [u32]) {
    out[0] = 1;
}

fn main() {}
