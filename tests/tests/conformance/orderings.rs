//! Derived `PartialOrd` and `Ord`, and the orders of `std`'s types.

use std::{
    cmp::{Ordering, Reverse},
    marker::PhantomData,
};

use crate::support::*;

/// What all the operators and `partial_cmp` say.
#[device]
fn partial<T: PartialOrd>(a: T, b: T) -> u32 {
    let operators = (a < b) as u32 + 2 * (a <= b) as u32 + 4 * (a > b) as u32 + 8 * (a >= b) as u32;
    operators + 16 * a.partial_cmp(&b).map_or(0, total)
}

#[device]
fn total(order: Ordering) -> u32 {
    (order as i32 + 2) as u32
}

#[derive(Clone, Copy, PartialEq, PartialOrd, DeviceCopy)]
struct Hit {
    distance: f32,
    id: u32,
}

/// The discriminants are not in the order of the variants.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, DeviceCopy)]
#[repr(i8)]
enum Card {
    Number(u8) = 3,
    Joker = -1,
    Pair { high: i16, low: bool } = 1,
}

#[device]
fn card(n: u32) -> Card {
    match n % 3 {
        0 => Card::Number((n % 4) as u8),
        1 => Card::Joker,
        _ => Card::Pair { high: -((n % 2) as i16), low: n > 50 },
    }
}

/// Its two orders disagree, which shows whether a derive asks the right one.
#[derive(Clone, Copy, PartialEq, Eq, DeviceCopy)]
struct Contrary(u32);

#[device]
impl PartialOrd for Contrary {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        (self.0 % 7 != 0).then(|| (self.0 % 3).cmp(&(other.0 % 3)))
    }
}

#[device]
impl Ord for Contrary {
    fn cmp(&self, other: &Self) -> Ordering {
        (other.0 % 3).cmp(&(self.0 % 3))
    }
}

#[device]
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Ranked<'a, 'b, T, const N: usize>(T, &'a [u32; N], &'b u32, PhantomData<T>);

/// Kernels cannot order its field, which is no error until one tries.
#[derive(Clone, Copy, PartialEq, PartialOrd, DeviceCopy)]
struct OnHost(Unmarked);

#[derive(Clone, Copy, PartialEq, DeviceCopy)]
struct Unmarked(u8);

impl PartialOrd for Unmarked {
    fn partial_cmp(&self, _: &Self) -> Option<Ordering> {
        None
    }
}

#[device]
fn derived(a: u32, b: u32) -> [u32; 6] {
    let hit = |n: u32| Hit { distance: (n % 3) as f32 / (n % 2) as f32, id: n % 5 };
    let (first, second) = ([a % 2, 1], [b % 2, 1]);
    let (x, y) =
        (Ranked(Contrary(a), &first, &a, PhantomData), Ranked(Contrary(b), &second, &b, PhantomData));
    let cards = [card(a), card(b), card(a + b)];
    [
        partial(hit(a), hit(b)),
        partial(card(a), card(b)),
        total(card(a).cmp(&card(b))) + 4 * (card(a).max(card(b)) == card(a)) as u32,
        total(x.cmp(&y)),
        partial(x, y),
        (cards.iter().min() == Some(&card(a))) as u32 + 2 * (Some((card(b), 1)) > Some((card(a), 0))) as u32,
    ]
}

#[device]
fn standard(a: u32, b: u32) -> [u32; 10] {
    let (x, y) = ([a % 2, a % 3, a % 5], [b % 2, b % 3, b % 5]);
    let (short, long) = (&x[..a as usize % 4], &y[..b as usize % 4]);
    let result = |n: u32| if n % 3 == 0 { Err(n % 2 == 0) } else { Ok(n % 2) };
    let wide = |n: u32| (0, (), 1u8, n % 2, 0.5, 0, 0, 0, n % 3, 0, 0, n);
    let (mut p, mut q) = (a, b);
    [
        partial([1.0, x[0] as f32 / x[1] as f32], [1.0, y[0] as f32]),
        partial(short, long),
        total(x.cmp(&y)) + 4 * total(short.cmp(long)) + 16 * short.max(long).len() as u32,
        (x[1..] < y[1..]) as u32 + 2 * short.lt(long) as u32 + 4 * short.eq(long) as u32,
        partial(result(a), result(b)),
        total(result(a).cmp(&result(b))) + 4 * (a.cmp(&b) < Ordering::Equal) as u32,
        partial(wide(a), wide(b)),
        partial(Reverse(a), Reverse(b)),
        total((Reverse(a % 2), a).cmp(&(Reverse(b % 2), b))),
        (&mut p < &mut q) as u32 + 2 * total((a,).cmp(&(b,))),
    ]
}

like_rust! {
    derives_compare_field_by_field: derived;
    containers_compare_part_by_part: standard;
}
