use gpu_runtime::prelude::*;

#[kernel]
fn k<T: Float>(data: &mut [T]) {
    data[0] *= 2.0;
}

fn main() {}
