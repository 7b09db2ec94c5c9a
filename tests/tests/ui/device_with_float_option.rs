use gpu_runtime::prelude::*;

#[device(fast_math)]
fn half(x: f32) -> f32 {
    x / 2.0
}

fn main() {}
