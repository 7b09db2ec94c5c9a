use gpu_runtime::prelude::*;

#[kernel]
fn k(out: &mut [u32]) {
    let f: &dyn Fn(u32) -> u32 = &|x| x + 1;
    out[0] = f(1);
}

fn main() {}
