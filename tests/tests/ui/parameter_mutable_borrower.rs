use gpu_runtime::prelude::*;

#[device]
struct Rows<'a> {
    values: &'a mut [u32],
}

#[kernel]
fn k(rows: &mut Rows<'_>) {
    rows.values[0] = 1;
}

fn main() {}
