#![forbid(unsafe_code)]

use gpu_runtime::prelude::*;

trait Wrapping {
    fn get_unchecked_mut(&mut self, index: usize) -> &mut u32;
}

impl Wrapping for [u32; 4] {
    fn get_unchecked_mut(&mut self, index: usize) -> &mut u32 {
        &mut self[index % 4]
    }
}

#[kernel]
fn k(out: &mut [u32; 4], index: usize) {
    *out.get_unchecked_mut(index) = 7;
}

fn main() {}
