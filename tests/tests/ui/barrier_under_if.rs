use gpu_runtime::prelude::*;

#[kernel]
fn k(out: &mut [u32]) {
    if thread_idx().x < 16 {
        sync_threads();
    }
    out[0] = 1;
}

fn main() {}
