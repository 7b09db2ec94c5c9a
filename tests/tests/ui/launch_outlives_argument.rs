use gpu_runtime::prelude::*;

#[kernel]
fn copy(from: &[f32], to: &mut [f32]) {
    let i = global_id().x;
    to[i] = from[i];
}

fn main() -> gpu_runtime::Result<()> {
    let device = Device::cpu();
    let mut to = [0.0; 2];
    let launch = {
        let from = vec![1.0, 2.0];
        copy(&from, &mut to)
    };
    launch.launch(&device, 2)
}
