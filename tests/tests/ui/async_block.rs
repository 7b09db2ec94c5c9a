use gpu_runtime::prelude::*;

#[kernel]
fn k(out: &mut [u32]) {
    let _later = async { 1 };
    out[0] = 1;
}

fn main() {}
