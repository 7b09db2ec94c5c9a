use gpu_runtime::prelude::*;

#[device]
fn half(x: f32) -> u32 {
    x / 2.0
}

fn main() {}
