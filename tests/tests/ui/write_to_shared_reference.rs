use gpu_runtime::prelude::*;

#[kernel]
fn k(input: &[u32]) {
    input[0] = 1;
}

fn main() {}
