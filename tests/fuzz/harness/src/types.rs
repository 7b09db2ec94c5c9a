//! The types and helpers that generated kernels use. Nothing here may overflow, since this crate checks for it.

use std::{
    iter::Sum,
    ops::{Add, Deref, DerefMut},
};

use gpu_runtime::prelude::*;

/// A struct with padding.
#[derive(Clone, Copy, Debug, Default, DeviceCopy, PartialEq, PartialOrd)]
#[repr(C)]
#[expect(missing_docs)]
pub struct Record {
    pub small: u8,
    pub wide: i64,
    pub real: f32,
}

/// An enum whose variants overlap with different types.
#[derive(Clone, Copy, Debug, DeviceCopy, PartialEq, PartialOrd)]
#[repr(u8)]
#[expect(missing_docs)]
pub enum Shape {
    Empty,
    Dot(u8),
    Line { from: i16, to: u32 },
    Mass(f64),
}

/// A generic struct with a derived total order.
#[derive(Clone, Copy, Debug, DeviceCopy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Ranked<T>(pub T, pub Option<u8>);

/// A constant table.
pub const TABLE: [u16; 7] = [3, 65535, 0, 256, 41, 32768, 7];
/// A static one.
pub static STATIC_TABLE: [u16; 5] = [9, 1, 40000, 255, 2];

#[device]
impl Record {
    /// An associated constant.
    pub const UNIT: Record = Record { small: 1, wide: -1, real: 1.5 };

    /// A method that writes.
    pub fn grow(&mut self, by: u8) {
        self.wide = self.wide.wrapping_mul(by as i64);
        self.small ^= by;
    }
}

#[device]
impl Add for Record {
    type Output = Record;

    fn add(self, other: Record) -> Record {
        Record { small: self.small | other.small, wide: self.wide ^ other.wide, real: self.real + other.real }
    }
}

#[device]
impl From<Record> for Shape {
    fn from(record: Record) -> Shape {
        match record.small % 4 {
            0 => Shape::Empty,
            1 => Shape::Dot(record.small),
            2 => Shape::Line { from: record.wide as i16, to: record.real as u32 },
            _ => Shape::Mass(record.real as f64),
        }
    }
}

/// A trait with a default method.
#[device]
pub trait Weigh {
    /// Some number.
    fn weight(&self) -> u32;

    /// Twice that.
    fn doubled(&self) -> u32 {
        self.weight() << 1
    }
}

#[device]
impl Weigh for Record {
    fn weight(&self) -> u32 {
        self.wide as u32 ^ self.small as u32
    }
}

#[device]
impl Weigh for Shape {
    fn weight(&self) -> u32 {
        match self {
            Shape::Empty => 0,
            Shape::Dot(size) => *size as u32,
            Shape::Line { to, .. } => *to,
            Shape::Mass(mass) => *mass as u32,
        }
    }
}

/// A function that takes a closure.
#[device]
pub fn twice<T>(value: T, step: impl Fn(T) -> T) -> T {
    step(step(value))
}

/// A function that returns one of two references.
#[device]
pub fn either<'a, T>(first: bool, a: &'a T, b: &'a T) -> &'a T {
    if first { a } else { b }
}

/// One of two expressions, of which the other is not evaluated.
#[device]
#[macro_export]
macro_rules! pick {
    ($first:expr, $a:expr, $b:expr) => {
        'picked: {
            let first = $first;
            if first {
                break 'picked $a;
            }
            $b
        }
    };
}

/// An iterator over some of an array's elements.
#[derive(Clone)]
#[device]
pub struct Replay<T>(pub [T; 4], pub usize, pub usize);

#[device]
impl<T: Copy> Iterator for Replay<T> {
    type Item = T;

    fn next(&mut self) -> Option<T> {
        (self.1 < self.2).then(|| {
            self.1 += 1;
            self.0[(self.1 - 1) % 4]
        })
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.1..self.2).size_hint()
    }
}

#[device]
impl<T: Copy> DoubleEndedIterator for Replay<T> {
    fn next_back(&mut self) -> Option<T> {
        (self.1 < self.2).then(|| {
            self.2 -= 1;
            self.0[self.2 % 4]
        })
    }
}

#[device]
impl<T: Copy> ExactSizeIterator for Replay<T> {}

/// A function that takes an iterator and returns another.
#[device]
pub fn doubled<T: Copy>(items: impl IntoIterator<Item = T>) -> impl Iterator<Item = T> {
    items.into_iter().flat_map(|item| [item; 2])
}

#[device]
impl Sum for Record {
    fn sum<I: Iterator<Item = Self>>(records: I) -> Self {
        records.fold(Self::default(), Add::add)
    }
}

/// A pointer to its second field.
#[device]
pub struct Second<T>(pub u8, pub T);

#[device]
impl<T> Deref for Second<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.1
    }
}

#[device]
impl<T> DerefMut for Second<T> {
    fn deref_mut(&mut self) -> &mut T {
        &mut self.1
    }
}

/// The number, with 7 for a NaN, whose bits are unspecified.
#[device]
pub fn tame<T: Float>(value: T) -> T {
    if value.is_nan() { T::from_f64(7.0) } else { value }
}

/// What can go into a digest.
#[device]
pub trait Digest: Copy {
    /// All its bits, or a hash of them. All NaNs give the same.
    fn bits(self) -> u64;
}

/// Adds a value to a record of values and their order.
#[device]
pub fn mix<T: Digest>(digest: u64, value: T) -> u64 {
    (digest ^ digest >> 29).wrapping_mul(1_000_003).wrapping_add(value.bits()).wrapping_add(1)
}

macro_rules! digests {
    ($($($ty:ty),+ => |$self:ident| $bits:expr;)*) => {$($(
        #[device]
        #[allow(clippy::unnecessary_cast)]
        impl Digest for $ty {
            fn bits($self) -> u64 {
                $bits
            }
        }
    )+)*};
}

digests! {
    bool, char, u8, u16, u32, u64, usize, i8, i16, i32, i64, isize => |self| self as u64;
    u128, i128 => |self| mix(self as u64, (self >> 64) as u64);
    f32, f64 => |self| if self.is_nan() { 7 } else { self.to_bits() as u64 };
    Record => |self| mix(mix(self.small as u64, self.wide), self.real);
    Shape => |self| match self {
        Shape::Empty => 0,
        Shape::Dot(size) => mix(1, size),
        Shape::Line { from, to } => mix(mix(2, from), to),
        Shape::Mass(mass) => mix(3, mass),
    };
}

#[device]
impl<T: Digest> Digest for Option<T> {
    fn bits(self) -> u64 {
        if let Some(value) = self { mix(1, value) } else { 0 }
    }
}

#[device]
impl<T: Digest> Digest for [T; 4] {
    fn bits(self) -> u64 {
        mix(mix(mix(self[0].bits(), self[1]), self[2]), self[3])
    }
}
