use gpu_runtime::prelude::*;

#[kernel]
fn inner(out: &mut [u32]) {
    out[0] = 1;
}

#[kernel]
fn k(out: &mut [u32]) {
    let _ = inner(out);
}

fn main() {}
