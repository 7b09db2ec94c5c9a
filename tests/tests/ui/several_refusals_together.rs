use gpu_runtime::prelude::*;

#[kernel]
fn k(out: &mut [u32]) {
    let list = vec![1];
    let letter = 'a';
    let pointer = &raw const out[0];
    out[0] = list[0] + letter as u32 + pointer as u32;
}

fn main() {}
