use gpu_runtime::prelude::*;

#[device]
struct Down(u32);

impl Iterator for Down {
    type Item = u32;

    fn next(&mut self) -> Option<u32> {
        self.0 = self.0.checked_sub(1)?;
        Some(self.0)
    }
}

#[kernel]
fn k(out: &mut u32) {
    for value in Down(3) {
        *out += value;
    }
}

fn main() {}
