use gpu_runtime::prelude::*;

#[kernel]
fn k<T: Scalar>(values: Vec<T>, out: &mut [T]) {
    out[0] = values[0];
}

fn main() {}
