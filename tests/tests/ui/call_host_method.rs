use gpu_runtime::prelude::*;

#[derive(Clone, Copy, DeviceCopy)]
struct Counter(u32);

impl Counter {
    fn next_value(self) -> u32 {
        self.0 + 1
    }
}

#[kernel]
fn k(out: &mut [u32]) {
    out[0] = Counter(out[0]).next_value();
}

fn main() {}
