use gpu_runtime::prelude::*;

#[derive(Clone, Copy, DeviceCopy)]
#[repr(C, packed)]
struct Header {
    kind: u8,
    length: u32,
}

fn main() {}
