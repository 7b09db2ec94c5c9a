use gpu_runtime::prelude::*;

#[kernel]
fn k(out: &mut [u32]) {
    out.sort();
}

fn main() {}
