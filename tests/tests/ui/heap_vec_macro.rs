use gpu_runtime::prelude::*;

#[kernel]
fn k(out: &mut [u32]) {
    let squares = vec![1, 4, 9];
    out[0] = squares[1];
}

fn main() {}
