use gpu_runtime::prelude::*;

#[kernel]
fn k(out: &mut [u32]) {
    let squares = (0..4u32).map(|i| i * i).collect::<Vec<_>>();
    out[0] = squares[1] + squares.iter().sum::<u32>();
}

fn main() {}
