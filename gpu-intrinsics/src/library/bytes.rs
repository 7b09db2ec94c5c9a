//! Numbers as arrays of bytes.

use gpu_macros::library;

use super::primitive::{cast, reinterpret};
use crate::semantics::{Prim, Value};

/// A number of `N` bytes.
pub trait Bytes<const N: usize>: Prim {
    /// The unsigned integer of that size.
    type Pattern: crate::Int + Value;
}

macro_rules! bytes {
    ($($pattern:ty: $($ty:ty)*;)*) => {$($(
        impl Bytes<{ size_of::<$ty>() }> for $ty {
            type Pattern = $pattern;
        }
    )*)*};
}

bytes! {
    u8: u8 i8;
    u16: u16 i16;
    u32: u32 i32 f32;
    u64: u64 i64 usize isize f64;
}

#[library]
fn same_bits<A: Prim, B: Prim>(value: A) -> B {
    if const { A::SCALAR_TYPE.is_float() || B::SCALAR_TYPE.is_float() } {
        reinterpret(value)
    } else {
        cast(value)
    }
}

#[library]
fn split<T: crate::Int, const N: usize>(bits: T) -> [u8; N] {
    let mut bytes = [0; N];
    for index in 0..N {
        bytes[index] = cast(bits >> (8 * index as u32));
    }
    bytes
}

#[library]
fn join<T: crate::Int, const N: usize>(bytes: [u8; N]) -> T {
    let mut bits = T::ZERO;
    for index in 0..N {
        bits |= cast::<u8, T>(bytes[index]) << (8 * index as u32);
    }
    bits
}

/// Hosts and devices are all little-endian.
#[library(extension = ByteMethods)]
impl<T: Bytes<N>, const N: usize> T {
    fn to_le_bytes(self) -> [u8; N] {
        split(same_bits::<T, T::Pattern>(self))
    }
    fn to_ne_bytes(self) -> [u8; N] {
        split(same_bits::<T, T::Pattern>(self))
    }
    fn to_be_bytes(self) -> [u8; N] {
        split(same_bits::<T, T::Pattern>(self).swap_bytes())
    }
    fn from_le_bytes(bytes: [u8; N]) -> T {
        same_bits(join::<T::Pattern, N>(bytes))
    }
    fn from_ne_bytes(bytes: [u8; N]) -> T {
        same_bits(join::<T::Pattern, N>(bytes))
    }
    fn from_be_bytes(bytes: [u8; N]) -> T {
        same_bits(join::<T::Pattern, N>(bytes).swap_bytes())
    }
}
