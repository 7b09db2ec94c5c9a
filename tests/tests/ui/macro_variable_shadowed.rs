use gpu_runtime::prelude::*;

#[kernel]
fn scale(x: &mut [f32]) {
    let factor = 2.0;
    macro_rules! scaled {
        ($value:expr) => {
            $value * factor
        };
    }
    let factor = 3.0;
    x[0] = scaled!(x[0]) + factor;
}

fn main() {}
