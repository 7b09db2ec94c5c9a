use gpu_runtime::prelude::*;

#[kernel]
fn k(out: &mut [u32]) {
    let cell = std::cell::Cell::new(1);
    out[0] = cell.get();
}

fn main() {}
