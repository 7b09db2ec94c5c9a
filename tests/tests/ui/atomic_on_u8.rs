use gpu_runtime::prelude::*;

#[kernel]
fn k(counts: &mut [u8]) {
    atomic_add(&mut counts[0], 1);
}

fn main() {}
