use gpu_runtime::prelude::*;

#[kernel]
struct Blur;

fn main() {}
