use gpu_runtime::prelude::*;

#[kernel]
fn k(out: &mut [u32]) {
    let i = global_id().x;
    if i >= out.len() {
        return;
    }
    sync_threads();
    out[i] = 1;
}

fn main() {}
