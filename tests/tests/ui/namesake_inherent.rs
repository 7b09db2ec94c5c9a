use gpu_runtime::prelude::*;

#[device]
trait Shape {
    fn area(&self) -> u32;
    fn scaled(&self, by: impl Fn(u32) -> u32) -> u32;
    fn sides(&self) -> u32 {
        2
    }
}

#[derive(Clone, Copy, DeviceCopy)]
struct Boxed<T>(T);

#[device]
impl<T: Scalar> Shape for Boxed<T> {
    fn area(&self) -> u32 {
        1
    }
    fn scaled(&self, by: impl Fn(u32) -> u32) -> u32 {
        by(1)
    }
}

impl<T: Float> Boxed<T> {
    fn area(&self) -> u32 {
        100
    }
}

impl Boxed<u32> {
    fn scaled(&self, by: impl Fn(u32) -> u32) -> u32 {
        by(100)
    }
    fn sides(&self) -> u32 {
        200
    }
}

#[derive(PartialEq, Eq, PartialOrd)]
#[device]
struct Cost(u32);

#[device]
impl Ord for Cost {
    fn cmp(&self, other: &Self) -> std::cmp::Ordering {
        self.0.cmp(&other.0)
    }
}

impl Cost {
    fn max(self, _: Self) -> Self {
        self
    }
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

#[device(for_slices)]
trait Turn {
    fn rotate_left(&mut self, _: usize) {}
}

#[device]
impl<T> Turn for [T] {}

fn main() {}
