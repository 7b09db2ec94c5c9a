use gpu_runtime::prelude::*;

#[kernel]
fn k(out: &mut [u32]) {
    assert!();
    assert_eq!(out[0]);
    let _ = matches!(out[0]);
    continue 'nowhere;
}

fn main() {}
