use gpu_runtime::prelude::*;

#[kernel]
fn k(out: &mut [u32]) {
    out[0] = match out[1] {
        0 => 1,
        1 => 0,
    };
}

fn main() {}
