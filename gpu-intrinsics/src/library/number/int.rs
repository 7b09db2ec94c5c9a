//! Integers.

use std::{
    hash::Hash,
    ops::{
        BitAnd, BitAndAssign, BitOr, BitOrAssign, BitXor, BitXorAssign, Not, Shl, ShlAssign, Shr, ShrAssign,
    },
};

use super::Scalar;

macro_rules! int {
    ($($ty:ty: $unsigned:ty, $signed:ty;)*) => {
        forwarding_trait! {
            /// An integer. No other type can implement it.
            #[diagnostic::on_unimplemented(message = "`{Self}` is not an integer")]
            pub trait Int: [
                Scalar + Ord + crate::library::Ord + Hash + Not<Output = Self>
                + BitAnd<Output = Self> + BitOr<Output = Self> + BitXor<Output = Self>
                + Shl<u32, Output = Self> + Shr<u32, Output = Self>
                + BitAndAssign + BitOrAssign + BitXorAssign + ShlAssign<u32> + ShrAssign<u32>
            ] {
                /// The unsigned integer of the same size.
                type Unsigned: Int;
                /// The signed integer of the same size.
                type Signed: Int;
                /// The size in bits.
                const BITS: u32;
                /// Whether there are negative values.
                const IS_SIGNED: bool;
            }
            methods {
                wrapping_add(other: Self) -> Self;
                wrapping_sub(other: Self) -> Self;
                wrapping_mul(other: Self) -> Self;
                wrapping_div(other: Self) -> Self;
                wrapping_rem(other: Self) -> Self;
                wrapping_div_euclid(other: Self) -> Self;
                wrapping_rem_euclid(other: Self) -> Self;
                wrapping_neg() -> Self;
                wrapping_shl(count: u32) -> Self;
                wrapping_shr(count: u32) -> Self;
                wrapping_pow(exponent: u32) -> Self;
                checked_add(other: Self) -> Option<Self>;
                checked_sub(other: Self) -> Option<Self>;
                checked_mul(other: Self) -> Option<Self>;
                checked_div(other: Self) -> Option<Self>;
                checked_rem(other: Self) -> Option<Self>;
                checked_div_euclid(other: Self) -> Option<Self>;
                checked_rem_euclid(other: Self) -> Option<Self>;
                checked_neg() -> Option<Self>;
                checked_shl(count: u32) -> Option<Self>;
                checked_shr(count: u32) -> Option<Self>;
                checked_pow(exponent: u32) -> Option<Self>;
                checked_ilog(base: Self) -> Option<u32>;
                checked_ilog2() -> Option<u32>;
                checked_ilog10() -> Option<u32>;
                saturating_add(other: Self) -> Self;
                saturating_sub(other: Self) -> Self;
                saturating_mul(other: Self) -> Self;
                saturating_div(other: Self) -> Self;
                saturating_pow(exponent: u32) -> Self;
                overflowing_add(other: Self) -> (Self, bool);
                overflowing_sub(other: Self) -> (Self, bool);
                overflowing_mul(other: Self) -> (Self, bool);
                overflowing_div(other: Self) -> (Self, bool);
                overflowing_rem(other: Self) -> (Self, bool);
                overflowing_div_euclid(other: Self) -> (Self, bool);
                overflowing_rem_euclid(other: Self) -> (Self, bool);
                overflowing_neg() -> (Self, bool);
                overflowing_shl(count: u32) -> (Self, bool);
                overflowing_shr(count: u32) -> (Self, bool);
                overflowing_pow(exponent: u32) -> (Self, bool);
                unbounded_shl(count: u32) -> Self;
                unbounded_shr(count: u32) -> Self;
                div_euclid(other: Self) -> Self;
                rem_euclid(other: Self) -> Self;
                abs_diff(other: Self) -> Self::Unsigned;
                midpoint(other: Self) -> Self;
                pow(exponent: u32) -> Self;
                isqrt() -> Self;
                ilog(base: Self) -> u32;
                ilog2() -> u32;
                ilog10() -> u32;
                count_ones() -> u32;
                count_zeros() -> u32;
                leading_zeros() -> u32;
                trailing_zeros() -> u32;
                leading_ones() -> u32;
                trailing_ones() -> u32;
                rotate_left(count: u32) -> Self;
                rotate_right(count: u32) -> Self;
                swap_bytes() -> Self;
                reverse_bits() -> Self;
            }
            $(impl $ty {
                type Unsigned = $unsigned;
                type Signed = $signed;
                const BITS: u32 = <$ty>::BITS;
                const IS_SIGNED: bool = <$ty>::MIN != 0;
            })*
        }
    };
}

int! {
    u8: u8, i8;
    i8: u8, i8;
    u16: u16, i16;
    i16: u16, i16;
    u32: u32, i32;
    i32: u32, i32;
    u64: u64, i64;
    i64: u64, i64;
    u128: u128, i128;
    i128: u128, i128;
    usize: usize, isize;
    isize: usize, isize;
}
