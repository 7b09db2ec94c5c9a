use gpu_runtime::prelude::*;

mod util {
    pub fn double(x: u32) -> u32 {
        x * 2
    }
}

#[kernel]
fn k(out: &mut [u32]) {
    out[0] = util::double(out[0]);
}

fn main() {}
