use gpu_runtime::prelude::*;

trait Namesakes: Sized {
    fn len(&self) -> usize {
        0
    }
    fn is_some(self) -> bool {
        false
    }
}

impl Namesakes for &mut [u32] {}
impl Namesakes for Option<u32> {}

trait Eager: Iterator + Sized {
    fn next(self) -> Option<u32> {
        None
    }
}

impl<I: Iterator> Eager for I {}

trait Modular {
    fn add(self, other: u32) -> u32;
}

impl Modular for u32 {
    fn add(self, other: u32) -> u32 {
        (self + other) % 7
    }
}

#[kernel]
fn k(out: &mut [u32], x: u32) {
    let (reference, option, items) = (&mut *out, Some(x), [x].into_iter());
    let _ = reference.len();
    let _ = option.is_some();
    let _ = items.next();
    let _ = (&x).add(1);
    let _ = u32::add(x, 1);
}

fn main() {}
