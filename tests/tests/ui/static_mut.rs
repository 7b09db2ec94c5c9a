#![allow(static_mut_refs)]

use gpu_runtime::prelude::*;

static mut COUNTER: u32 = 0;

#[kernel]
fn k(out: &mut [u32]) {
    out[0] = unsafe { COUNTER };
}

#[device]
unsafe fn count() {
    unsafe { COUNTER += 1 };
}

fn main() {}
