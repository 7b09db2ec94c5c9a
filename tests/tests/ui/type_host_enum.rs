use gpu_runtime::prelude::*;

enum Mode {
    Fast,
}

#[kernel]
fn k(out: &mut [u32]) {
    let mode = Mode::Fast;
    out[0] = mode as u32;
}

fn main() {}
