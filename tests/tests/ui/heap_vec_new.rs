use gpu_runtime::prelude::*;

#[kernel]
fn k(out: &mut [u32]) {
    let mut found = Vec::new();
    found.push(1);
    out[0] = found[0];
}

fn main() {}
