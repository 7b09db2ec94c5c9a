use gpu_runtime::prelude::*;

#[kernel]
fn sum(data: &[u32]) -> u32 {
    data[0] + data[1]
}

fn main() {}
