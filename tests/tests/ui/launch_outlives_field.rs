use gpu_runtime::prelude::*;

#[device]
struct Rows<'a> {
    values: &'a [u32],
}

#[kernel]
fn k(rows: Rows, out: &mut u32) {
    *out = rows.values[0];
}

fn main() -> gpu_runtime::Result<()> {
    let (values, mut out) = (vec![1], 0);
    let launch = k(Rows { values: &values }, &mut out);
    drop(values);
    launch.launch(&Device::cpu(), 1)
}
