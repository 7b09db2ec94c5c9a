//! What only the first use of a kernel can show: that it would not call what the host calls.

#![allow(clippy::manual_contains, clippy::needless_borrow, clippy::wrong_self_convention)]

use std::{
    num::NonZeroU32,
    ops::{Deref, Neg},
};

use gpu_runtime::prelude::*;

#[derive(Copy, DeviceCopy)]
struct Degrees(u32);

impl PartialEq for Degrees {
    fn eq(&self, other: &Self) -> bool {
        self.0 % 360 == other.0 % 360
    }
}

#[expect(clippy::non_canonical_clone_impl, reason = "a kernel must not take the clone for a copy")]
impl Clone for Degrees {
    fn clone(&self) -> Self {
        Self(self.0 % 360)
    }
}

#[device]
#[derive(Clone, PartialEq)]
enum Turn {
    Straight,
    By(Degrees),
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, DeviceCopy)]
struct Pair(u32, u32);

impl PartialEq<Pair> for &Pair {
    fn eq(&self, other: &Pair) -> bool {
        self.0 == other.1
    }
}

impl Deref for Pair {
    type Target = u32;

    fn deref(&self) -> &u32 {
        &self.1
    }
}

#[derive(DeviceCopy)]
#[cfg_attr(any(), derive(PartialEq))]
struct Wrapper<T>(T);

/// The type's own impl of `Value` cannot see this one, since it lacks the bound.
#[device]
impl<T: Scalar> PartialEq for Wrapper<T> {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

#[device]
#[expect(dead_code, reason = "the host calls the inherent methods")]
trait Size {
    fn size(&self) -> u32;

    fn is_large(&self) -> bool {
        false
    }

    fn leading_zeros(self) -> u32
    where
        Self: Sized,
    {
        0
    }

    fn is_power_of_two(self) -> bool;
}

#[device]
impl<T: Copy> Size for T {
    fn is_power_of_two(self) -> bool {
        true
    }

    fn size(&self) -> u32 {
        0
    }
}

impl Pair {
    fn size(&self) -> u32 {
        2
    }

    fn is_large(&self) -> bool {
        true
    }

    fn min(self, other: Self) -> Self {
        Self(self.0.min(other.0), self.1.min(other.1))
    }
}

#[derive(Clone, Copy, DeviceCopy)]
struct Aliased(u32);

type Alias = Aliased;

impl Alias {
    fn size(&self) -> u32 {
        self.0
    }
}

#[derive(Clone, Copy, DeviceCopy)]
struct Extended;

gpu_tests_helper::method!([] Extended, other, allow(dead_code));

mod named_alike {
    #[derive(Clone, Copy, gpu_runtime::DeviceCopy)]
    pub struct Size;

    impl Size {
        pub fn size(&self) -> u32 {
            4
        }
    }
}

/// The source does not say which `Step` the marked `count` is for, nor which the unmarked one beside it is.
mod other {
    #[gpu_runtime::device]
    pub struct Step;
}

#[device]
#[expect(dead_code, reason = "only its name matters")]
impl other::Step {
    fn count(self) -> usize {
        2
    }
}

trait HostSize {
    fn size(&self) -> u32 {
        3
    }
}

impl HostSize for Degrees {}

#[device]
fn through_bound<T: HostSize + Copy>(value: T) -> u32 {
    value.size()
}

#[device]
impl<T: Copy> Neg for &Wrapper<T> {
    type Output = T;

    fn neg(self) -> T {
        self.0
    }
}

impl Wrapper<i32> {
    fn neg(&self) -> i32 {
        0
    }
}

#[device]
mod far {
    pub struct Step(pub u32);

    impl Iterator for Step {
        type Item = u32;

        fn next(&mut self) -> Option<u32> {
            None
        }
    }

    pub struct Hidden((u32,));

    impl Hidden {
        pub fn new() -> Self {
            Self((1,))
        }
    }

    #[device(skip)]
    impl std::ops::Deref for Hidden {
        type Target = (u32,);

        fn deref(&self) -> &(u32,) {
            &self.0
        }
    }
}

mod private {
    use super::*;

    impl far::Step {
        fn len(&self) -> usize {
            5
        }
    }

    #[device]
    pub fn len_of(step: far::Step) -> usize {
        #[allow(unused_imports, reason = "the host calls the inherent method")]
        use near::Length;
        step.len()
    }

    #[device]
    pub fn len_by_path(step: far::Step) -> usize {
        #[allow(unused_imports, reason = "the host calls the inherent method")]
        use near::Length;
        far::Step::len(&step)
    }
}

mod near {
    use super::*;

    #[device]
    pub trait Length {
        #[expect(dead_code, reason = "the type's own `len` hides it")]
        fn len(&self) -> usize;
    }

    #[device]
    impl Length for far::Step {
        fn len(&self) -> usize {
            0
        }
    }

    impl far::Step {
        pub(super) fn count(self) -> usize {
            7
        }
    }
}

mod elsewhere {
    gpu_tests_helper::newtype!(Made);
}

/// What another crate's macros write is not in the source.
mod unread {
    #[allow(unused_imports, reason = "the host calls the inherent method")]
    use gpu_tests_helper::Norm;
    use gpu_tests_helper::method;

    use super::*;

    method!([] elsewhere::Made, rank);
    method!([] elsewhere::Made, add(u32));

    #[device]
    pub fn rank() -> u32 {
        elsewhere::Made(1).rank()
    }

    #[device]
    pub fn by_path() -> u32 {
        [elsewhere::Made(1)].map(elsewhere::Made::rank)[0]
    }

    #[device]
    pub fn sum() -> u32 {
        #[allow(unused_imports, reason = "the host calls the inherent method")]
        use std::ops::Add;
        elsewhere::Made(1).add(2u32)
    }

    // The marked `count` keeps the type from reserving the name for any argument.
    #[device]
    pub struct Tagged<T>(pub T);

    #[device]
    impl<T> Iterator for Tagged<T> {
        type Item = u32;

        fn next(&mut self) -> Option<u32> {
            None
        }
    }

    #[device]
    impl Tagged<u32> {
        fn count(self) -> u32 {
            self.0
        }
    }

    method!([] Tagged<u8>, pub count);

    #[test]
    fn the_host_calls_the_inherent_methods() {
        assert_eq!((rank(), by_path(), sum(), Tagged(1u8).count(), Tagged(1u32).count()), (7, 7, 7, 7, 1));
    }
}

#[device]
fn size_of_first<I: Iterator<Item = Pair>>(mut pairs: I) -> u32 {
    I::Item::size(&pairs.next().unwrap())
}

#[device]
fn is_zero(value: &u32) -> bool {
    *value == 0
}

#[device]
fn are_same<T: PartialEq>(a: &[T], b: &[T]) -> bool {
    a == b
}

/// It shadows the prelude's function, but not the twin that comes with that.
fn lane_id() -> usize {
    40
}

fn max<T>(first: T, _: T) -> T {
    first
}

#[expect(non_snake_case, reason = "it is to look like a constructor")]
fn Doubled(value: u32) -> Pair {
    Pair(value, value)
}

/// Tests that a kernel which computes the `bool` is refused with those words, and at a line of this file.
macro_rules! refused {
    ($($test:ident: $value:expr => $words:expr;)*) => {$(
        #[test]
        fn $test() {
            #[kernel]
            fn compute(out: &mut bool) {
                *out = $value;
            }

            let error = compute(&mut false).launch(&Device::cpu(), 1).unwrap_err().to_string();
            assert!(error.contains($words) && error.contains("first_use.rs:"), "{error}");
        }
    )*};
}

const OWN_EQUALITY: &str = "Degrees` has a `PartialEq` of its own; put `#[device]` on that impl";
const OWN_SIZE: &str = "Pair` has a `size` of its own";
const OWN_CLONE: &str = "Degrees` has a `Clone` of its own; put `#[device]` on that impl";

refused! {
    equality: Degrees(1) == Degrees(361) => OWN_EQUALITY;
    equality_in_a_derive: Turn::By(Degrees(1)) != Turn::Straight => OWN_EQUALITY;
    equality_in_generic_code: are_same(&[(1, Some(Degrees(1)))], &[]) => OWN_EQUALITY;
    equality_in_the_library: [Degrees(1)].contains(&Degrees(361)) => OWN_EQUALITY;
    equality_with_more_bounds: Wrapper(1) == Wrapper(2) => "no bounds that the type's definition lacks";
    equality_with_a_reference: [Pair(1, 2)].iter().any(|pair| pair == Pair(2, 1)) => "cannot compare `&";
    clone_in_a_derive: matches!(Turn::By(Degrees(360)).clone(), Turn::Straight) => OWN_CLONE;
    clone_in_the_library: [Degrees(360)].iter().cloned().any(|angle| angle.0 == 0) => OWN_CLONE;
    coercion_by_deref: is_zero(&Pair(0, 1)) => "goes through the `Deref` of `first_use::Pair`";
    method_of_a_blanket_impl: Pair(1, 2).size() == 0 => OWN_SIZE;
    path_through_an_associated_type: size_of_first([Pair(1, 2)].into_iter()) == 0 => OWN_SIZE;
    default_method_of_a_blanket_impl: Pair(1, 2).is_large() => "Pair` has a `is_large` of its own";
    blanket_impl_through_an_alias: Aliased(1).size() == 0 => "Aliased` has a `size` of its own";
    blanket_impl_beside_a_macro: [&Extended].map(Extended::size)[0] == 0 => "whether a macro gives `first_use::Extended` a `size`";
    blanket_impl_for_another_crates_type: gpu_tests_helper::Place::Inside.size() == 0 => "as in `Trait::size(..)`";
    type_named_like_the_trait: named_alike::Size::size(&named_alike::Size) == 0 => "Size` has a `size` of its own";
    path_that_hides_an_ordering: Pair::min(Pair(1, 4), Pair(2, 3)).1 == 0 => "Pair` has a `min` of its own";
    method_that_kernels_lack: NonZeroU32::MAX.is_power_of_two() => "NonZero<u32>` may have a `is_power_of_two`";
    path_that_kernels_lack: NonZeroU32::leading_zeros(NonZeroU32::MIN) == 0 => "may have a `leading_zeros`";
    unread_method: unread::rank() == 0 => "Made` a `rank` of its own";
    unread_method_as_a_value: unread::by_path() == 0 => "Made` a `rank` of its own";
    unread_operator: unread::sum() == 0 => "Made` a `add` of its own";
    unread_method_for_other_arguments: unread::Tagged(1u8).count() == 0 => "Tagged<u8>` a `count` of its own";
    method_that_hides_an_ordering: Pair(1, 4).min(Pair(2, 3)).1 == 0 => "Pair` has a `min` of its own";
    method_of_an_unmarked_bound: through_bound(Degrees(1)) == 0 => "whether a bound here has a `size`";
    method_that_the_impl_cannot_see: private::len_of(far::Step(1)) == 0 => "Step` has a `len` of its own";
    path_that_the_impl_cannot_see: private::len_by_path(far::Step(1)) == 0 => "Step` has a `len` of its own";
    method_that_hides_an_adapter: far::Step(1).count() == 0 => "Step` has a `count` of its own";
    method_that_hides_an_operator: (&Wrapper(1)).neg() == 0 => "Wrapper<i32>` has a `neg` of its own";
    field_behind_a_private_one: (far::Hidden::new().0) == 0 => "goes through the `Deref` of";
    function_that_shadows_an_intrinsic: lane_id() == 0 => "cannot call `first_use::lane_id`";
    function_named_like_one_of_std: [1].into_iter().fold(0, max) == 0 => "cannot call `first_use::max<i32>`";
    function_named_like_a_constructor: [1].map(Doubled)[0].0 == 0 => "Doubled` is named like a constructor";
}
