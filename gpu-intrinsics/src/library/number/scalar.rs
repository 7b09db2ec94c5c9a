//! What integers and floats have in common.

use std::{
    fmt::{Debug, Display},
    iter::{Product, Sum},
    ops::{Add, AddAssign, Div, DivAssign, Mul, MulAssign, Rem, RemAssign, Sub, SubAssign},
};

use gpu_compiler::scalar::op;
use gpu_macros::library;

use crate::{
    DeviceCopy,
    library::primitive::{binary, cast, clamp},
    semantics::Primitive,
};

// The twins are in the trait itself, so that they are in scope just where the originals are.
/// An integer or a float. No other type can implement it.
///
/// Besides the items here it has the arithmetic operators, comparisons, `min`, `max` and `clamp`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a number that kernels have",
    note = "use an integer, `f32` or `f64`"
)]
pub trait Scalar:
    Bounded
    + DeviceCopy
    + Default
    + Debug
    + Display
    + PartialOrd
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + Rem<Output = Self>
    + AddAssign
    + SubAssign
    + MulAssign
    + DivAssign
    + RemAssign
    + Sum
    + Product
    + for<'a> Sum<&'a Self>
    + for<'a> Product<&'a Self>
{
    /// 0.
    const ZERO: Self;
    /// 1.
    const ONE: Self;
    /// The smallest finite value.
    const MIN: Self;
    /// The largest finite value.
    const MAX: Self;

    /// `self as U`.
    #[inline]
    fn cast<U: Scalar>(self) -> U {
        U::from_any_number(self.into_any_number())
    }

    #[library(provided)]
    fn cast<U: Scalar>(self) -> U {
        cast(self)
    }

    /// `value as Self`, which is how generic code writes a literal. In a kernel, a constant needs no `f64`
    /// on the device.
    #[inline]
    #[library(provided, host)]
    fn from_f64(value: f64) -> Self {
        value.cast()
    }

    /// `value as Self`.
    #[inline]
    #[library(provided, host)]
    fn from_f32(value: f32) -> Self {
        value.cast()
    }

    /// `value as Self`.
    #[inline]
    #[library(provided, host)]
    fn from_i32(value: i32) -> Self {
        value.cast()
    }

    /// `value as Self`.
    #[inline]
    #[library(provided, host)]
    fn from_u32(value: u32) -> Self {
        value.cast()
    }

    /// `value as Self`.
    #[inline]
    #[library(provided, host)]
    fn from_usize(value: usize) -> Self {
        value.cast()
    }

    /// `self as f64`.
    #[inline]
    #[library(provided, host)]
    fn to_f64(self) -> f64 {
        self.cast()
    }

    /// `self as f32`.
    #[inline]
    #[library(provided, host)]
    fn to_f32(self) -> f32 {
        self.cast()
    }

    /// `self as usize`.
    #[inline]
    #[library(provided, host)]
    fn to_usize(self) -> usize {
        self.cast()
    }
}

/// Seals [`Scalar`], and gives it the methods that would clash with `Ord`'s: users cannot import this trait,
/// so only a bound brings them into scope, and by taking `&self` they give way where `Ord` is there too.
pub trait Bounded: BoundedTwins {
    /// The smaller value.
    fn min(&self, other: Self) -> Self;
    /// The larger value.
    fn max(&self, other: Self) -> Self;
    /// The nearest value from `min` to `max`.
    fn clamp(&self, min: Self, max: Self) -> Self;

    /// The first half of a cast, which loses nothing.
    fn into_any_number(self) -> AnyNumber;
    /// The second half.
    fn from_any_number(number: AnyNumber) -> Self;
}

/// A number on its way between two types that are both generic.
#[allow(missing_docs)]
pub enum AnyNumber {
    Unsigned(u128),
    Signed(i128),
    Single(f32),
    Double(f64),
}

#[library]
pub trait BoundedTwins: Primitive + PartialOrd + Default + Debug {
    fn min(&self, other: Self) -> Self {
        binary::<op::Min, Self>(*self, other)
    }

    fn max(&self, other: Self) -> Self {
        binary::<op::Max, Self>(*self, other)
    }

    fn clamp(&self, min: Self, max: Self) -> Self {
        clamp(*self, min, max)
    }
}

macro_rules! scalars {
    ($($kind:ident: $($ty:ty)*;)*) => {$($(
        impl Scalar for $ty {
            const ZERO: Self = 0 as $ty;
            const ONE: Self = 1 as $ty;
            const MIN: Self = <$ty>::MIN;
            const MAX: Self = <$ty>::MAX;
        }

        impl BoundedTwins for $ty {}

        impl Bounded for $ty {
            #[inline]
            fn min(&self, other: Self) -> Self {
                (*self).min(other)
            }

            #[inline]
            fn max(&self, other: Self) -> Self {
                (*self).max(other)
            }

            #[inline]
            fn clamp(&self, min: Self, max: Self) -> Self {
                (*self).clamp(min, max)
            }

            #[inline]
            fn into_any_number(self) -> AnyNumber {
                AnyNumber::$kind(self as _)
            }

            #[inline]
            fn from_any_number(number: AnyNumber) -> Self {
                match number {
                    AnyNumber::Unsigned(number) => number as Self,
                    AnyNumber::Signed(number) => number as Self,
                    AnyNumber::Single(number) => number as Self,
                    AnyNumber::Double(number) => number as Self,
                }
            }
        }
    )*)*};
}

scalars! {
    Unsigned: u8 u16 u32 u64 u128 usize;
    Signed: i8 i16 i32 i64 i128 isize;
    Single: f32;
    Double: f64;
}
