use gpu_runtime::prelude::*;

use std::sync::atomic::{AtomicU32, Ordering};

static COUNTER: AtomicU32 = AtomicU32::new(0);

#[kernel]
fn k(out: &mut [u32]) {
    out[0] = COUNTER.fetch_add(1, Ordering::Relaxed);
}

fn main() {}
