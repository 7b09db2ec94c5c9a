use gpu_runtime::prelude::*;

#[device]
trait Shape {
    fn area(&self) -> f32;
}

#[device]
fn measure(shape: &dyn Shape) -> f32 {
    shape.area()
}

fn main() {}
