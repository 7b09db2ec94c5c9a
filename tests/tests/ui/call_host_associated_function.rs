use gpu_runtime::prelude::*;

#[derive(Clone, Copy, DeviceCopy)]
struct Counter(u32);

impl Counter {
    fn new() -> Self {
        Self(0)
    }
}

#[kernel]
fn k(out: &mut [u32]) {
    out[0] = Counter::new().0;
}

fn main() {}
