use gpu_runtime::prelude::*;

#[kernel]
fn k(out: &mut [u32]) {
    let text = format!("{}", out[0]);
    out[1] = text.len() as u32;
}

fn main() {}
