use gpu_runtime::prelude::*;

trait Double {
    fn double(self) -> Self;
}

impl Double for u32 {
    fn double(self) -> u32 {
        self * 2
    }
}

#[kernel]
fn k(out: &mut [u32]) {
    out[0] = out[1].double();
}

fn main() {}
