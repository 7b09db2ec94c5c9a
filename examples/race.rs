//! A kernel that lacks a barrier, and what the emulator says of it.

use gpu_runtime::prelude::*;

#[kernel]
fn reverse(data: &mut [u32]) {
    let t = thread_idx().x;
    let tile = shared::<[u32; 64]>();
    tile[t] = data[t];
    // `sync_threads()` belongs here.
    data[t] = tile[63 - t];
}

fn main() {
    let mut data: Vec<u32> = (0..64).collect();
    let result = reverse(&mut data).launch(&Device::emulator(), Grid::new(1, 64));
    println!("{}", result.expect_err("the kernel has a race"));
}
