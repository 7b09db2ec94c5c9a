use gpu_runtime::prelude::*;

#[derive(Clone, Copy, DeviceCopy)]
struct Level(u32);

impl Default for Level {
    fn default() -> Self {
        Self(std::process::id())
    }
}

#[kernel]
fn k(out: &mut u32) {
    *out = None::<Level>.unwrap_or_default().0;
}

fn main() {}
