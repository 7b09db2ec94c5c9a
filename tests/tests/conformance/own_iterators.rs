//! The traits of `std::iter` and `std::convert`, implemented by users and as bounds.

use std::{
    iter::{Peekable, Product, Sum},
    slice,
};

use crate::support::*;

#[derive(Clone)]
#[device]
struct Span(u32, u32);

#[device]
impl Iterator for Span {
    type Item = u32;

    fn next(&mut self) -> Option<u32> {
        (self.0 < self.1).then(|| {
            self.0 += 1;
            self.0 - 1
        })
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        let len = self.1.saturating_sub(self.0) as usize;
        (len, Some(len))
    }
}

#[device]
impl DoubleEndedIterator for Span {
    fn next_back(&mut self) -> Option<Self::Item> {
        (self.0 < self.1).then(|| {
            self.1 -= 1;
            self.1
        })
    }
}

#[device]
impl ExactSizeIterator for Span {}

/// Misses every third item, and then goes on.
#[device]
struct Stutter<I>(I, u32);

#[device]
impl<I: Iterator> Iterator for Stutter<I> {
    type Item = I::Item;

    fn next(&mut self) -> Option<I::Item> {
        self.1 += 1;
        if self.1 % 3 == 0 { None } else { self.0.next() }
    }
}

/// The first items, missing ones included.
#[device]
fn first_few(mut items: impl Iterator<Item = u32>) -> u32 {
    (0..5).fold(0, |record, _| mix(record, items.next().unwrap_or(999)))
}

#[device]
fn own_impls(a: u32, b: u32) -> [u32; 7] {
    let mut span = Span(a % 5, b % 11);
    let mut record = span.len() as u32;
    for k in span.by_ref().take(2) {
        record = mix(record, k);
    }
    [
        record,
        span.clone().enumerate().rev().map(|(k, n)| k as u32 * n).fold(0, mix),
        span.nth(1).unwrap_or(77) + span.max().unwrap_or(0),
        (0..a % 3).flat_map(|k| Span(k, b % 4)).fold(0, mix),
        first_few(Stutter(0..a, b).skip(3)),
        first_few(Stutter(0..a, b).step_by(2)),
        first_few(Stutter(0..a, b).take(3)),
    ]
}

#[derive(Clone, Copy)]
#[device]
struct Pair(u32, u32);

#[device]
impl Sum for Pair {
    fn sum<I: Iterator<Item = Self>>(pairs: I) -> Self {
        pairs.fold(Pair(0, 0), |a, b| Pair(a.0 + b.0, a.1 ^ b.1))
    }
}

#[device]
impl<'a> Product<&'a Pair> for u32 {
    fn product<I: Iterator<Item = &'a Pair>>(pairs: I) -> u32 {
        pairs.map(|pair| pair.0 + pair.1).product()
    }
}

#[device]
struct Stack([u32; 3], usize);

#[device]
impl AsRef<[u32]> for Stack {
    fn as_ref(&self) -> &[u32] {
        &self.0[..self.1]
    }
}

#[device]
impl<'a> IntoIterator for &'a Stack {
    type Item = &'a u32;
    type IntoIter = slice::Iter<'a, u32>;

    fn into_iter(self) -> Self::IntoIter {
        self.0[..self.1].iter()
    }
}

#[device]
struct Doubled<'a>(slice::Iter<'a, u32>);

#[device]
impl Iterator for Doubled<'_> {
    type Item = u32;

    fn next(&mut self) -> Option<u32> {
        Some(self.0.next()? * 2)
    }
}

#[device]
impl TryFrom<u32> for Pair {
    type Error = u32;

    fn try_from(value: u32) -> std::result::Result<Self, Self::Error> {
        if value > 9 { Ok(Pair(value / 10, value % 10)) } else { Err(value + 50) }
    }
}

#[device]
fn total<'a, T: Sum<&'a T> + 'a>(items: impl IntoIterator<Item = &'a T>) -> T {
    items.into_iter().sum()
}

#[device]
fn last_of(items: impl AsRef<[u32]>) -> u32 {
    items.as_ref().last().copied().unwrap_or(0)
}

#[device]
fn count_both<I: DoubleEndedIterator + ExactSizeIterator>(mut items: I) -> u32 {
    items.next_back().is_some() as u32 + items.len() as u32
}

#[device]
fn as_bounds(a: u32, b: u32) -> [u32; 7] {
    let stack = Stack([a, b, 7], a as usize % 4);
    let sum: Pair = (0..a % 4).map(|k| Pair(k, b + k)).sum();
    let tried: std::result::Result<Pair, _> = b.try_into();
    [
        sum.0 * 1000 + sum.1,
        [Pair(a, 1), Pair(2, b)].iter().product(),
        total(&stack) + total(&[a, b]),
        last_of(&stack) + last_of([b, a]),
        Doubled((&stack).into_iter()).fold(0, mix),
        tried.map_or_else(|error| error, |pair| pair.0 * pair.1),
        count_both(Span(a % 3, b % 5)) + count_both((0..a).map(|k| k + b)),
    ]
}

like_rust! {
    own_iterators_take_all_adapters: own_impls;
    traits_serve_as_bounds: as_bounds;
}

#[device]
trait Mean: Iterator<Item = u32> + Sized {
    fn mean(self) -> u32 {
        let (sum, count) = self.fold((0u32, 0), |(sum, count), item| (sum + item, count + 1));
        sum.checked_div(count).unwrap_or(0)
    }
}

#[device]
impl<I: Iterator<Item = u32>> Mean for I {}

#[device]
struct Lexer<'a>(Peekable<slice::Iter<'a, u32>>, std::array::IntoIter<u32, 2>);

#[device]
fn extended_and_held(a: u32, b: u32) -> [u32; 3] {
    let values = [a, b];
    let mut lexer = Lexer(values.iter().peekable(), values.into_iter());
    [
        (0..a).map(|k| k * b).mean(),
        Span(a, b).mean(),
        **lexer.0.peek().unwrap() + lexer.1.next_back().unwrap(),
    ]
}

like_rust! {
    iterators_are_extended_and_held: extended_and_held;
}

/// Ends before the first item that passes the test.
#[device]
struct Until<I, F>(I, F);

#[device]
impl<I: Iterator<Item = u32>, F> Iterator for Until<I, F>
where
    F: FnMut(&u32) -> bool,
{
    type Item = u32;

    fn next(&mut self) -> Option<u32> {
        self.0.next().filter(|item| !(self.1)(item))
    }
}

#[device]
trait Curve {
    fn at(&self, x: u32) -> u32;

    fn rise(&self, x: u32) -> u32 {
        self.at(x + 1).wrapping_sub(self.at(x))
    }
}

#[device]
impl<F: Fn(u32) -> u32> Curve for F {
    fn at(&self, x: u32) -> u32 {
        self(x)
    }
}

#[device]
fn cube(x: u32) -> u32 {
    x * x * x
}

#[derive(Default)]
#[device]
struct Digest(u32);

#[device]
impl Extend<u32> for Digest {
    fn extend<I: IntoIterator<Item = u32>>(&mut self, items: I) {
        self.0 = items.into_iter().fold(self.0, mix);
    }
}

#[device]
impl FromIterator<u32> for Digest {
    fn from_iter<I: IntoIterator<Item = u32>>(items: I) -> Self {
        let mut digest = Self(1);
        digest.extend(items);
        digest
    }
}

#[device]
fn closures_and_collections(a: u32, b: u32) -> [u32; 6] {
    let (even, odd): (Digest, Digest) = (a..b).partition(|k| k % 2 == 0);
    let (left, right): (Digest, Digest) = (0..a % 4).map(|k| (k, b)).unzip();
    let checked: std::result::Result<(), u32> =
        (0..a).map(|k| if k * k > b { Err(k) } else { Ok(()) }).collect();
    [
        Until(0..50, |&k: &u32| k * k > a).map(|k| k + b).sum(),
        (|x: u32| x * b).rise(a) + Curve::rise(&cube, a),
        mix(even.0, odd.0),
        mix(left.0, right.0),
        checked.err().unwrap_or(0),
        (a..b).map(|k| k.checked_sub(2)).collect::<Option<Digest>>().map_or(0, |digest| digest.0),
    ]
}

like_rust! {
    impls_take_closures_and_collect: closures_and_collections;
}
