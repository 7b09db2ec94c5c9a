use gpu_runtime::prelude::*;

#[derive(Clone, Copy, DeviceCopy)]
struct Counter(u32);

impl Counter {
    fn advance(&mut self) {
        self.0 += 1;
    }
}

#[device]
fn tick(counter: &mut Counter) {
    counter.advance();
}

fn main() {}
