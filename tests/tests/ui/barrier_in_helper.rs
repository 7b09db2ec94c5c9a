use gpu_runtime::prelude::*;

#[device]
fn leader_waits() {
    if thread_idx().x == 0 {
        sync_threads();
    }
}

fn main() {}
