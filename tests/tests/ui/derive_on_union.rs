use gpu_runtime::prelude::*;

#[derive(Clone, Copy, DeviceCopy)]
#[repr(C)]
union Bits {
    float: f32,
    word: u32,
}

fn main() {}
