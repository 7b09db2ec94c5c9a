use gpu_runtime::prelude::*;

#[kernel]
fn k(input: &Vec<u32>, out: &mut [u32]) {
    out[0] = input[0];
}

fn main() {}
