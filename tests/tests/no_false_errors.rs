//! Correct kernels get through the compile-time checks, and raise no lint.

#![forbid(unsafe_code)]
#![deny(warnings, unused_qualifications, trivial_casts, clippy::all, clippy::pedantic)]

use gpu_runtime::{ConstantSlice, prelude::*};

#[derive(Clone, Copy, DeviceCopy)]
#[repr(C)]
struct Counter(u32);

#[device]
impl Counter {
    fn new() -> Self {
        Self(0)
    }

    fn value(self) -> u32 {
        self.0
    }

    fn advance(&mut self) -> &mut Self {
        self.0 += 1;
        self
    }
}

#[device]
trait Grow<By> {
    fn grow(&mut self, by: By);
}

#[device]
impl Grow<u32> for Counter {
    fn grow(&mut self, by: u32) {
        self.0 += by;
    }
}

#[device]
impl Grow<bool> for Counter {
    fn grow(&mut self, by: bool) {
        self.0 += u32::from(by);
    }
}

#[device]
trait Total {
    fn zero() -> u32 {
        0
    }

    fn total(self) -> u32;
}

#[device]
impl Total for &[u32] {
    fn total(self) -> u32 {
        self.iter().sum()
    }
}

#[device]
impl Total for u32 {
    fn total(self) -> u32 {
        self
    }
}

#[device]
fn total_of<T: Total>(value: T) -> u32 {
    value.total() + T::zero() + u32::zero()
}

#[device]
fn twice(f: impl Fn(u32) -> u32, x: u32) -> u32 {
    f(f(x))
}

/// Named as a macro of the prelude is.
#[device]
fn line(x: u32) -> u32 {
    2 * x + 1
}

#[kernel]
fn methods(table: ConstantSlice<u32>, out: &mut [u32]) {
    let mut counter = Counter::new();
    counter.advance().advance();
    counter.grow(10u32);
    let indirect = &mut counter;
    indirect.grow(true);
    out[0] = counter.value();
    out[1] = table[..].total() + 5.total().total();
    out[2] = total_of(7u32);
    out[3] = twice(line, 1);
}

#[test]
fn finds_methods_through_references_and_traits() {
    let mut out = [0; 4];
    methods(&[1, 2, 3], &mut out).launch(&Device::emulator(), 1).unwrap();
    assert_eq!(out, [13, 11, 7, 7]);
}

#[device]
fn block_sum(value: usize) -> usize {
    let total = shared::<[usize; 4]>();
    total[thread_idx().x] = value;
    sync_threads();
    let sum = total.iter().sum();
    sync_threads();
    sum
}

#[kernel]
fn barriers(out: &mut [usize]) {
    let i = global_id().x;
    if i - thread_idx().x >= out.len() {
        return;
    }
    let mut value = i;
    value = block_sum(value);
    if value > 6 {
        sync_threads();
    }
    assert!(i < out.len());
    sync_threads();
    out[i] = value;
}

#[test]
fn allows_barriers_under_what_a_block_agrees_on() {
    let mut out = [0; 8];
    barriers(&mut out).launch(&Device::emulator(), Grid::new(3, 4)).unwrap();
    assert_eq!(out, [6, 6, 6, 6, 22, 22, 22, 22]);
}

mod forwarding {
    use gpu_runtime::{Device, DeviceCopy, device, kernel};

    #[device]
    trait Number: DeviceCopy {
        fn abs(self) -> Self;
        fn midpoint(self, other: Self) -> Self;
    }

    macro_rules! number {
        ($($ty:ty),*) => {$(
            #[device]
            impl Number for $ty {
                fn abs(self) -> Self {
                    self.abs()
                }

                fn midpoint(self, other: Self) -> Self {
                    <$ty>::midpoint(self, other)
                }
            }
        )*};
    }

    number!(f32, i32);

    #[kernel]
    fn mean_size<T: Number>(data: &mut [T]) {
        data[0] = data[0].abs().midpoint(data[1].abs());
    }

    #[test]
    fn reaches_a_numbers_own_method_of_the_same_name() {
        let (mut floats, mut integers) = ([-1.0f32, 4.0], [-2i32, -6]);
        mean_size(&mut floats).launch(&Device::emulator(), 1).unwrap();
        mean_size(&mut integers).launch(&Device::emulator(), 1).unwrap();
        assert_eq!((floats[0], integers[0]), (2.5, 4));
    }
}

/// This crate uses no macro that could give a type a function, which is evidence enough where no name is reserved. That is
/// how another crate calls a blanket impl's function on its types.
mod a_crate_without_foreign_macros {
    use super::*;

    #[device]
    trait Weight {
        fn weight(&self) -> u32 {
            3
        }
    }

    #[device]
    impl<T: Copy> Weight for T {}

    macro_rules! kernel_that_calls {
        ($method:ident) => {
            #[kernel]
            fn weigh(out: &mut u32) {
                *out = Counter(1).$method();
            }
        };
    }

    kernel_that_calls!(weight);

    #[test]
    fn takes_a_call_that_its_source_does_not_show() {
        let mut out = 0;
        weigh(&mut out).launch(&Device::emulator(), 1).unwrap();
        assert_eq!(out, 3);
    }
}
