use gpu_runtime::prelude::*;

#[device]
fn total(values: &Vec<u32>, scale: u32) -> Vec<u32> {
    let first: &u32 = &values[0];
    let copy: Vec<u32> = values.clone();
    assert!(*first * scale < copy.len() as u32);
    copy
}

fn main() {}
