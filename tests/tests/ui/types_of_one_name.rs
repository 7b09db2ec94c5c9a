//! The source does not say which `Once` the marked `count` is for, nor which the unmarked one beside it is.

use gpu_runtime::prelude::*;

mod iterator {
    use super::*;

    #[device]
    pub struct Once;

    #[device]
    impl Iterator for Once {
        type Item = u32;

        fn next(&mut self) -> Option<u32> {
            None
        }
    }
}

mod other {
    #[gpu_runtime::device]
    pub struct Once;
}

impl iterator::Once {
    fn count(self) -> usize {
        1
    }
}

#[device]
impl other::Once {
    fn count(self) -> usize {
        2
    }
}

struct Once;

impl Once {
    fn count(self) -> usize {
        3
    }
}

fn main() {}
