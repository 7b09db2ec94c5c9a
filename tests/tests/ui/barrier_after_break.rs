use gpu_runtime::prelude::*;

#[kernel]
fn k(out: &mut [u32]) {
    for round in 0..4 {
        if round == thread_idx().x {
            break;
        }
        sync_threads();
    }
    out[0] = 1;
}

fn main() {}
