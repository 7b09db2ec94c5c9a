use gpu_runtime::prelude::*;

#[kernel]
fn k(out: &mut [u32]) {
    let (a, b) = (&mut out[0], &mut out[1]);
    *a += *b;
}

fn main() {}
