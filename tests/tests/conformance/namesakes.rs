//! Marked functions that are named like others, and impls of `std`'s traits that do not do what a derive would.

use std::cmp::Ordering;

use crate::support::*;

mod earlier_steps {
    use super::*;

    #[device]
    pub trait Ring {
        fn len(&self) -> usize;
        fn get_unchecked_mut(&mut self, index: usize) -> &mut u32;
    }

    #[device]
    impl Ring for [u32; 4] {
        fn len(&self) -> usize {
            self.iter().take_while(|&&value| value != 0).count()
        }

        fn get_unchecked_mut(&mut self, index: usize) -> &mut u32 {
            &mut self[index % 4]
        }
    }

    #[device]
    trait Eager: Sized {
        fn is_some(self) -> bool {
            false
        }

        fn abs(self) -> i32 {
            77
        }
    }

    #[device]
    impl<T> Eager for Option<T> {}

    #[device]
    impl Eager for &i32 {}

    #[device]
    pub fn of_the_library(a: u32, b: u32) -> [u32; 8] {
        let (mut ring, signed) = ([a, b, 0, 5], a as i32 - b as i32);
        *ring.get_unchecked_mut(b as usize) += 1;
        let (option, reference) = (&Some(a), &signed);
        [
            ring.len() as u32,
            ring[..].len() as u32,
            mix(mix(ring[0], ring[1]), ring[3]),
            Some(a).is_some() as u32,
            option.is_some() as u32,
            reference.abs() as u32,
            signed.abs() as u32,
            (&&&ring)[1..].iter().len() as u32,
        ]
    }
}

#[device]
trait Shape {
    fn area(&self) -> u32;
    fn scaled(&self, by: impl Fn(u32) -> u32) -> u32;

    fn sides(&self) -> u32 {
        2
    }
}

#[derive(Clone, Copy, DeviceCopy)]
struct Generic<T>(T);

#[device]
impl<T: Scalar> Shape for Generic<T> {
    fn area(&self) -> u32 {
        self.0.cast()
    }

    fn scaled(&self, by: impl Fn(u32) -> u32) -> u32 {
        by(3)
    }
}

#[device]
impl<T> Generic<T> {
    fn area(&self) -> u32 {
        100
    }

    fn scaled(&self, by: impl Fn(u32) -> u32) -> u32 {
        by(4)
    }
}

#[device]
impl Generic<u32> {
    fn sides(&self) -> u32 {
        self.0 + 200
    }
}

#[device]
trait Summary {
    fn summary(&self) -> u32;
}

#[device]
impl<T: Shape> Summary for T {
    fn summary(&self) -> u32 {
        mix(self.area(), self.sides())
    }
}

#[device]
fn summarise<T: Summary>(shape: T) -> u32 {
    shape.summary() + T::summary(&shape)
}

#[device]
fn inherent_first(a: u32, b: u32) -> [u32; 8] {
    let shape = Generic(a);
    [
        shape.area(),
        Shape::area(&shape),
        shape.sides(),
        Generic(b as f32).sides(),
        shape.scaled(|size| size * b),
        Shape::scaled(&shape, |size| size * b),
        Summary::summary(&shape) + [&shape].map(Summary::summary)[0],
        summarise(shape),
    ]
}

/// `<` and `cmp` go opposite ways, and `>=` always holds.
#[derive(Clone, Copy, PartialEq, Eq, DeviceCopy)]
struct Priority(u32, u32);

#[device]
#[expect(clippy::non_canonical_partial_ord_impl, reason = "a kernel must not take one for the other")]
impl PartialOrd for Priority {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        self.0.partial_cmp(&other.0)
    }

    fn ge(&self, _: &Self) -> bool {
        true
    }
}

#[device]
impl Ord for Priority {
    fn cmp(&self, other: &Self) -> Ordering {
        other.0.cmp(&self.0)
    }

    fn min(self, other: Self) -> Self {
        Priority(self.0 & other.0, 0)
    }
}

#[device]
impl Priority {
    fn max(self, other: Self) -> Self {
        Priority(self.0 | other.0, 0)
    }
}

#[device]
fn order_of<T: Ord + Copy>(a: T, b: T) -> (Ordering, T) {
    (a.cmp(&b), a.min(b))
}

#[device]
fn own_order(a: u32, b: u32) -> [u32; 12] {
    let (p, q) = (Priority(a, 1), Priority(b, 2));
    let (order, least) = order_of(p, q);
    [
        order as u32,
        least.0,
        p.max(q).0,
        <Priority as Ord>::max(p, q).0,
        std::cmp::min(p, q).0,
        (p >= q) as u32 + 2 * (p <= q) as u32,
        p.partial_cmp(&q).map_or(9, |order| order as u32),
        [p, q].iter().max().unwrap().1,
        [p, q].into_iter().min().unwrap().1,
        [a, b].into_iter().max_by_key(|&value| Priority(value, 0)).unwrap(),
        Some((p, a)).cmp(&Some((q, b))) as u32,
        ((p, b) < (Priority(a, 2), a)) as u32,
    ]
}

#[derive(Copy, DeviceCopy)]
struct Generation(u32);

#[device]
#[expect(clippy::non_canonical_clone_impl, reason = "a kernel must not take the clone for a copy")]
impl Clone for Generation {
    fn clone(&self) -> Self {
        Self(self.0 + 1)
    }
}

#[device]
impl Default for Generation {
    fn default() -> Self {
        Self(7)
    }
}

/// With `Copy` beside it, the derive only copies.
#[derive(Clone, Copy, DeviceCopy)]
struct Copied(Generation);

#[derive(Clone, Default)]
#[cfg_attr(any(unix, not(unix)), device)]
struct Family {
    parent: Generation,
    children: [Generation; 2],
    rest: Option<(u8, Generation)>,
}

#[device]
#[expect(clippy::clone_on_copy, reason = "it is not a copy")]
fn clone_of<T: Copy>(value: &T) -> T {
    value.clone()
}

#[device]
#[expect(clippy::cloned_instead_of_copied, reason = "it is not a copy")]
fn own_clones_and_defaults(a: u32, b: u32) -> [u32; 11] {
    let mut family = Family { rest: (a > b).then_some((1, Generation(b))), ..Default::default() };
    family.children.fill(Generation(a));
    let second = family.clone();
    let taken = std::mem::take(&mut family.children);
    [
        second.parent.0,
        mix(second.children[0].0, second.children[1].0),
        second.rest.unwrap_or_default().1.0,
        family.children[1].0,
        a.checked_sub(b).unwrap_or_default(),
        taken.iter().cloned().fold(0, |record, child| mix(record, child.0)),
        taken.iter().copied().fold(0, |record, child| mix(record, child.0)),
        taken.first().cloned().unwrap().0,
        clone_of(&Generation(b)).0,
        clone_of(&Copied(Generation(b))).0.0,
        clone_of(&(Generation(a), b)).0.0,
    ]
}

/// These shadow the prelude's and `std`'s.
mod shadows {
    use super::*;

    #[device]
    fn warp_size() -> u32 {
        5
    }

    #[device]
    fn drop<T: Int, F: Fn(&T) -> T>(value: T, change: F) -> T {
        change(&value) + T::ONE
    }

    #[device]
    fn forward<F: Fn(&u32) -> u32>(value: u32, change: F) -> u32 {
        self::drop::<u32, F>(value, change)
    }

    #[device]
    pub fn free_functions(a: u32, b: u32) -> [u32; 2] {
        [self::warp_size(), forward(a, |value| value ^ b)]
    }
}

/// A blanket impl's functions are named like some that other types of `std` have.
mod blanket {
    use std::num::NonZeroU32;

    use super::*;

    #[device]
    trait Anything: Sized {
        fn leading_zeros(self) -> u32;

        fn join(self, other: u32) -> u32 {
            other + 1
        }
    }

    #[device]
    impl<T: Clone> Anything for T {
        fn leading_zeros(self) -> u32 {
            40
        }
    }

    #[device]
    fn through_bound<T: Anything>(value: T) -> u32 {
        value.leading_zeros()
    }

    #[device]
    pub fn calls(a: u32, b: u32) -> [u32; 5] {
        [
            (a as f32).leading_zeros()
                + [a].leading_zeros()
                + Some(a).leading_zeros()
                + (a, b).leading_zeros(),
            a.join(b) + [a, b].join(b) + (a..b).join(b) + [a].iter().rev().join(b),
            through_bound(a) + through_bound(NonZeroU32::MIN),
            Anything::leading_zeros(NonZeroU32::MIN) + [a].map(Anything::leading_zeros)[0],
            Dim3 { x: 1, y: 2, z: 3 }.leading_zeros(),
        ]
    }
}

like_rust! {
    a_blanket_impl_serves_the_types_that_have_no_namesake: blanket::calls;
    a_trait_can_come_before_the_library: earlier_steps::of_the_library;
    an_inherent_function_comes_before_a_traits: inherent_first;
    the_library_follows_an_own_order: own_order;
    the_library_follows_own_clones_and_defaults: own_clones_and_defaults;
    a_function_shadows_an_import: shadows::free_functions;
}
