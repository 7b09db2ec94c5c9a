use gpu_runtime::prelude::*;

#[device]
fn double(x: u32) -> u32 {
    x * 2
}

#[kernel]
fn k(out: &mut [u32]) {
    let f: fn(u32) -> u32 = double;
    out[0] = f(1);
}

fn main() {}
