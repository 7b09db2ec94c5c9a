use gpu_runtime::prelude::*;

#[device]
const LIMIT: u32 = 4;

fn main() {}
