use gpu_runtime::prelude::*;

#[kernel]
fn k(out: &mut [u32]) {
    let i = global_id().x;
    let inside = i < out.len();
    if inside {
        out[i] = 1;
        sync_threads();
    }
}

fn main() {}
