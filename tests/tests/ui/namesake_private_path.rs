use gpu_runtime::prelude::*;

#[device]
mod shapes {
    pub struct Square(pub u32);

    pub trait Unit {
        fn unit() -> u32;
    }

    impl Unit for Square {
        fn unit() -> u32 {
            1
        }
    }
}

mod kernels {
    use super::{shapes::*, *};

    impl Square {
        fn unit() -> u32 {
            2
        }
    }

    #[kernel]
    fn k(out: &mut u32) {
        *out = Square::unit();
    }
}

fn main() {}
