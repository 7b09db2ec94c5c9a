use gpu_runtime::prelude::*;

#[device]
fn length(x: f32, y: f32) -> f32 {
    (x * x + y * y).sqroot()
}

fn main() {}
