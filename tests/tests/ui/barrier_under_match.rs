use gpu_runtime::prelude::*;

#[kernel]
fn k(out: &mut [u32]) {
    match thread_idx().x % 2 {
        0 => sync_threads(),
        _ => out[0] = 1,
    }
}

fn main() {}
