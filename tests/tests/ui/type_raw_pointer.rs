use gpu_runtime::prelude::*;

#[kernel]
fn k(out: &mut [u32]) {
    let pointer = &mut out[0] as *mut u32;
    unsafe { *pointer = 1 };
}

fn main() {}
