use gpu_runtime::prelude::*;

#[kernel]
fn k(out: &mut [u32]) {
    out[0] = out.as_ptr() as u32;
}

fn main() {}
