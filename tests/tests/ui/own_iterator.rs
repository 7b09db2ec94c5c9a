use gpu_runtime::prelude::*;

#[derive(Clone, Copy, DeviceCopy)]
struct Countdown(u32);

#[device]
impl Iterator for Countdown {
    type Item = u32;
    fn next(&mut self) -> Option<u32> {
        self.0 = self.0.checked_sub(1)?;
        Some(self.0)
    }
}

fn main() {}
