//! What ranges count with: integers, and `char`, which has a gap where the surrogates would be.

use gpu_compiler::scalar::op;
use gpu_macros::library;

use super::primitive::{binary, cast, select};
use crate::{
    Int,
    semantics::ops::{self, Counter},
};

pub trait Countable: Counter + PartialOrd + ops::PartialOrd {
    /// What holds the distance between any two.
    type Distance: Int;
    const FIRST: Self;
    const LAST: Self;
    const IS_CHAR: bool = false;
}

#[diagnostic::do_not_recommend]
impl<T: Int> Counter for T {}

#[diagnostic::do_not_recommend]
impl<T: Int> Countable for T {
    type Distance = T::Unsigned;
    const FIRST: T = T::MIN;
    const LAST: T = T::MAX;
}

impl Countable for char {
    type Distance = u32;
    const FIRST: char = char::MIN;
    const LAST: char = char::MAX;
    const IS_CHAR: bool = true;
}

/// How many `char`s come before this one.
#[library]
fn rank(code: u32) -> u32 {
    code - select(code < 0xd800, 0, 0x800)
}

/// Past either end of the type, an integer wraps and a `char` is unspecified.
#[library]
pub fn forward<T: Countable>(value: T, count: usize) -> T {
    if const { T::IS_CHAR } {
        let rank = rank(cast(value)) + count as u32;
        cast(rank + select(rank < 0xd800, 0, 0x800))
    } else {
        binary::<op::Add, T>(value, cast(count))
    }
}

#[library]
pub fn backward<T: Countable>(value: T, count: usize) -> T {
    if const { T::IS_CHAR } { forward(value, 0 - count) } else { binary::<op::Sub, T>(value, cast(count)) }
}

/// The steps from `start` to `end`, which is not before it. It saturates.
#[library]
pub fn distance<T: Countable>(start: T, end: T) -> usize {
    if const { T::IS_CHAR } {
        return (rank(cast(end)) - rank(cast(start))) as usize;
    }
    let exact: T::Distance = cast(binary::<op::Sub, T>(end, start));
    if const { T::IS_WIDE_INTEGER } { cast(exact.min(cast(usize::MAX))) } else { cast(exact) }
}

/// Whether `forward(start, step)` is past the end of the type.
#[library]
pub fn runs_off<T: Countable>(start: T, step: usize) -> bool {
    (step > distance(T::FIRST, T::LAST)) | (start > backward(T::LAST, step))
}
