use gpu_runtime::prelude::*;

#[kernel]
fn k(limit: Option<u32>, out: &mut [u32]) {
    out[0] = limit.unwrap_or(0);
}

fn main() {}
