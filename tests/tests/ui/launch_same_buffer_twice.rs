use gpu_runtime::prelude::*;

#[kernel]
fn copy(from: &[f32], to: &mut [f32]) {
    let i = global_id().x;
    to[i] = from[i];
}

fn main() -> gpu_runtime::Result<()> {
    let device = Device::cpu();
    let mut data = device.zeros::<f32>(2)?;
    copy(&data, &mut data).launch(&device, 2)
}
