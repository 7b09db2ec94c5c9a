use gpu_runtime::prelude::*;

#[kernel]
fn k(out: &mut [u32]) {
    out[0] = out[1].to_string().len() as u32;
}

fn main() {}
