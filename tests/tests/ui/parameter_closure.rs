use gpu_runtime::prelude::*;

#[kernel]
fn k(f: impl Fn(u32) -> u32, out: &mut [u32]) {
    out[0] = f(out[0]);
}

fn main() {}
