use gpu_runtime::prelude::*;

fn double(x: u32) -> u32 {
    x * 2
}

#[device]
fn apply(f: impl Fn(u32) -> u32, x: u32) -> u32 {
    f(x)
}

#[kernel]
fn k(out: &mut [u32]) {
    out[0] = apply(double, 1);
}

fn main() {}
