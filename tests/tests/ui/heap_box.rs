use gpu_runtime::prelude::*;

#[kernel]
fn k(out: &mut [u32]) {
    let boxed = Box::new(5);
    out[0] = *boxed;
}

fn main() {}
