use gpu_runtime::prelude::*;

#[kernel]
fn k<T: Copy>(from: &[T], to: &mut [T]) {
    to[0] = from[0];
}

fn main() {}
