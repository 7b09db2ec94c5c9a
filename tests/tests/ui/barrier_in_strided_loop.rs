use gpu_runtime::prelude::*;

#[kernel]
fn k(out: &mut [u32]) {
    for i in (thread_idx().x..out.len()).step_by(block_dim().x) {
        out[i] = 1;
        sync_threads();
    }
}

fn main() {}
