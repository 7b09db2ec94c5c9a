use gpu_runtime::prelude::*;

#[derive(Clone, Copy, DeviceCopy)]
struct Counter(u32);

#[device]
impl Counter {
    fn advance(&mut self, by: u32) {
        self.0 += by;
    }

    fn nudge(&mut self) {
        self.advance(0.5);
    }
}

fn main() {}
