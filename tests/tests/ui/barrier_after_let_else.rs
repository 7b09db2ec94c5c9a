use gpu_runtime::prelude::*;

#[kernel]
fn k(out: &mut [u32]) {
    let Some(cell) = out.get_mut(global_id().x) else { return };
    sync_threads();
    *cell = 1;
}

fn main() {}
