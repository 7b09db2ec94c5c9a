use gpu_runtime::prelude::*;

macro_rules! matches {
    ($value:expr, $pattern:pat) => {
        true
    };
}

#[kernel]
fn k(out: &mut bool, x: u32) {
    *out = matches!(x, 0);
}

fn main() {}
