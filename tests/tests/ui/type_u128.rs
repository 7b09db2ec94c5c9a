use gpu_runtime::prelude::*;

#[kernel]
fn k(out: &mut [u32]) {
    let wide = out[0] as u128 * 3;
    out[0] = (wide >> 1) as u32;
}

fn main() {}
