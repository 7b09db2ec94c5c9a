use gpu_runtime::prelude::*;

#[device]
fn fail() -> ! {
    panic!()
}

fn main() {}
