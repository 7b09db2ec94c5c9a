use gpu_runtime::prelude::*;

static mut COUNTER: u32 = 0;

#[kernel]
fn k(out: &mut [u32]) {
    out[0] = unsafe { COUNTER };
}

fn main() {}
