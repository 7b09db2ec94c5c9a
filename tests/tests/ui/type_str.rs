use gpu_runtime::prelude::*;

#[kernel]
fn k(out: &mut [u32]) {
    let name = "kernel";
    out[0] = name.len() as u32;
}

fn main() {}
