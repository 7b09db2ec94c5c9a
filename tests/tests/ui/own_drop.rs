use gpu_runtime::prelude::*;

#[device]
struct Guard(u32);

impl Drop for Guard {
    fn drop(&mut self) {}
}

#[kernel]
fn k(out: &mut [u32]) {
    let _guard = Guard(out[0]);
}

fn main() {}
