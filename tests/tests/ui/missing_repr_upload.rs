use gpu_runtime::prelude::*;

#[derive(Clone, Copy, DeviceCopy)]
struct Size {
    width: u32,
    height: u8,
}

fn main() {
    let _ = Device::cpu().upload(&[Size { width: 1, height: 2 }]);
}
