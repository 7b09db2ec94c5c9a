use gpu_runtime::prelude::*;

#[kernel]
fn k(out: &mut [u32]) {
    let cell = std::cell::RefCell::new(1);
    out[0] = cell.into_inner();
}

fn main() {}
