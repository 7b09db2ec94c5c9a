use gpu_runtime::prelude::*;

#[kernel]
fn copy(from: &[f32], to: &mut [f32]) {
    let i = global_id().x;
    to[i] = from[i];
}

fn main() -> gpu_runtime::Result<()> {
    let device = Device::cpu();
    let threads: u32 = 2;
    copy(&[1.0, 2.0], &mut [0.0; 2]).launch(&device, threads)
}
