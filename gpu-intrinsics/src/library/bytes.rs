//! Numbers as arrays of bytes.

use gpu_macros::library;

use super::reinterpret::same_bytes;
use crate::semantics::{Primitive, Value};

/// A number of `N` bytes.
pub trait Bytes<const N: usize>: Primitive {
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
    u128: u128 i128;
}

/// Hosts and devices are all little-endian.
#[library(extension = ByteMethods)]
impl<T: Bytes<N>, const N: usize> T {
    fn to_le_bytes(self) -> [u8; N] {
        same_bytes(self)
    }
    fn to_ne_bytes(self) -> [u8; N] {
        same_bytes(self)
    }
    fn to_be_bytes(self) -> [u8; N] {
        same_bytes(same_bytes::<T, T::Pattern>(self).swap_bytes())
    }
    fn from_le_bytes(bytes: [u8; N]) -> T {
        same_bytes(bytes)
    }
    fn from_ne_bytes(bytes: [u8; N]) -> T {
        same_bytes(bytes)
    }
    fn from_be_bytes(bytes: [u8; N]) -> T {
        same_bytes(same_bytes::<_, T::Pattern>(bytes).swap_bytes())
    }
}
