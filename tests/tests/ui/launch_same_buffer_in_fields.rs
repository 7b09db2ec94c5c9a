use gpu_runtime::{argument, prelude::*};

#[device]
struct Ends<'a> {
    from: &'a [u32],
    to: &'a mut [u32],
}

#[kernel]
fn k(ends: Ends<'_>) {
    ends.to[0] = ends.from[1];
}

fn main() -> gpu_runtime::Result<()> {
    let device = Device::cpu();
    let mut values = device.zeros::<u32>(2)?;
    k(argument!(Ends { from: &values, to: &mut values })).launch(&device, 1)
}
