use gpu_runtime::prelude::*;

#[kernel]
fn k(rows: &[&[u32]], out: &mut [u32]) {
    out[0] = rows[0][0];
}

fn main() {}
