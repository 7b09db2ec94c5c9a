use gpu_runtime::prelude::*;

#[kernel]
fn k(name: &str, out: &mut [u32]) {
    out[0] = name.len() as u32;
}

fn main() {}
