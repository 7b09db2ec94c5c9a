use gpu_runtime::prelude::*;

#[kernel]
fn k(out: &mut [u32]) {
    let letter = 'a';
    out[0] = letter as u32;
}

fn main() {}
