//! Conversions, copies and defaults.

use gpu_macros::library;

use super::primitive::{cast, clone, default, reinterpret};
use crate::semantics::{Prim, Value};

#[library]
#[diagnostic::on_unimplemented(
    message = "a kernel cannot convert `{T}` to `{Self}`",
    note = "put `#[device]` on the `From` impl"
)]
pub trait From<T> {
    fn from(value: T) -> Self;
}

#[library]
pub trait Into<T> {
    fn into(self) -> T;
}

use self::{From as Source, Into as Target};

#[library]
impl<A: 'static, B: Source<A>> Target<B> for A {
    fn into(self) -> B {
        B::from(self)
    }
}

/// Between scalars, the original has checked that nothing is lost.
#[library]
impl<A: Prim, B: Prim + Lossless<A>> Source<A> for B {
    fn from(value: A) -> B {
        cast(value)
    }
}

use std::convert::From as Lossless;

#[library]
pub trait Clone {
    fn clone(&self) -> Self;
}

use self::Clone as Cloned;

#[library]
impl<T: std::clone::Clone> Cloned for T {
    fn clone(&self) -> T {
        clone(self)
    }
}

#[library]
#[diagnostic::on_unimplemented(
    message = "a kernel cannot make the default of `{Self}`",
    note = "put `#[device]` on the `Default` impl",
    note = "if it is derived, put `#[derive(DeviceCopy)]` or `#[device]` above that `#[derive]`"
)]
pub trait Default {
    fn default() -> Self;
}

use self::Default as Made;

#[library]
#[diagnostic::do_not_recommend]
impl<T: std::default::Default> Made for T {
    fn default() -> T {
        default()
    }
}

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
