#![deny(unused_must_use)]

use gpu_runtime::prelude::*;

#[kernel]
fn k(out: &mut [u32]) {
    out[0] = 1;
}

fn main() {
    k(&mut [0]);
}
