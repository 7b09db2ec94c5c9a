use gpu_runtime::prelude::*;

#[derive(Clone, DeviceCopy)]
#[repr(C)]
struct Named {
    name: String,
}

fn main() {}
