use gpu_runtime::{argument, prelude::*};

#[device]
struct Rows<'a> {
    values: &'a mut [u32],
}

#[kernel]
fn k(rows: Rows<'_>) {
    rows.values[0] = 1;
}

fn main() -> gpu_runtime::Result<()> {
    let device = Device::cpu();
    let values = device.zeros::<u32>(1)?;
    k(argument!(Rows { values: &values })).launch(&device, 1)
}
