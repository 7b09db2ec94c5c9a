use gpu_runtime::prelude::*;

#[derive(Clone, Copy, DeviceCopy)]
struct Count(u32);

impl std::ops::Add for Count {
    type Output = Self;
    fn add(self, other: Self) -> Self {
        Self(self.0 + other.0)
    }
}

#[kernel]
fn k(out: &mut [u32]) {
    out[0] = (Count(1) + Count(2)).0;
}

fn main() {}
