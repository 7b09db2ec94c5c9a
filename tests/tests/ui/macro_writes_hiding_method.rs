//! No impl here can see the inherent function that the host would call.

use gpu_runtime::prelude::*;
use gpu_tests_helper::{Norm, method};

#[device]
trait Size {
    fn size(self) -> u32;
}

#[device]
impl Size for near::Written {
    fn size(self) -> u32 {
        0
    }
}

#[device]
impl<T> Norm for near::Provided<T> {
    fn norm(&self) -> f32 {
        0.0
    }
}

#[device]
struct Endless<T>(T);

#[device]
impl<T> Iterator for Endless<T> {
    type Item = u32;

    fn next(&mut self) -> Option<u32> {
        Some(0)
    }
}

method!([T] Endless<T>, pub count);

mod near {
    use super::*;

    #[device]
    pub struct Written;

    #[device]
    pub struct Provided<T>(T);

    method!([] Written, size);
    method!([T] Provided<T>, rank);

    #[device]
    fn rank_of(value: Provided<u8>) -> u32 {
        value.rank()
    }
}

#[device]
trait Weight: Sized {
    fn weight(self) -> u32 {
        0
    }
}

#[device]
impl<T> Weight for T {}

#[device]
fn weight_of(value: Unnamed) -> u32 {
    value.weight()
}

#[device]
struct Unnamed;

fn main() {
    method!([] Unnamed, weight);
}

#[device]
struct Expected;

gpu_tests_helper::norm_of_zero!(Expected);

mod unasked {
    use super::*;

    gpu_tests_helper::rank_of_expected!();

    #[device]
    fn rank_of(value: Expected) -> u32 {
        value.rank()
    }
}

#[device]
struct InBlock;

gpu_tests_helper::norm_of_zero!(InBlock);

mod in_block {
    use super::*;

    fn write() {
        method!([] InBlock, rank);
    }

    #[device]
    fn rank_of(value: InBlock) -> u32 {
        value.rank()
    }
}

mod one_name {
    use super::*;

    #[device]
    struct Once(u32);

    #[device]
    impl Iterator for Once {
        type Item = u32;

        fn next(&mut self) -> Option<u32> {
            None
        }
    }

    method!([] Once, pub count);

    mod other {
        struct Once;

        impl Once {
            fn count(self) {}
        }
    }
}
