//! The methods that only signed integers have, and those that only unsigned ones do.

use gpu_compiler::scalar::op;
use gpu_macros::library;

use super::{
    int::magnitude,
    int_checked::{checked, promised, saturated, strictly},
    primitive::{binary, cast, select, some_if},
};
use crate::{Int, Scalar};

pub trait Signed: Int {}
pub trait Unsigned: Int {}

macro_rules! signs {
    ($($signed:ty, $unsigned:ty;)*) => {$(
        impl Signed for $signed {}
        impl Unsigned for $unsigned {}
    )*};
}

signs! { i8, u8; i16, u16; i32, u32; i64, u64; i128, u128; isize, usize; }

#[library(extension = SignedMethods, through = Number)]
impl<T: Signed> T {
    fn wrapping_abs(self) -> T {
        self.abs()
    }
    fn wrapping_add_unsigned(self, other: T::Unsigned) -> T {
        self + cast(other)
    }
    fn wrapping_sub_unsigned(self, other: T::Unsigned) -> T {
        self - cast(other)
    }

    fn abs(self) -> T {
        magnitude(self)
    }
    fn unsigned_abs(self) -> T::Unsigned {
        cast(self.abs())
    }
    fn signum(self) -> T {
        cast::<_, T>(self > T::ZERO) - cast(self < T::ZERO)
    }
    fn is_positive(self) -> bool {
        self > T::ZERO
    }
    fn is_negative(self) -> bool {
        self < T::ZERO
    }
    fn cast_unsigned(self) -> T::Unsigned {
        cast(self)
    }
    fn overflowing_abs(self) -> (T, bool) {
        (self.abs(), self == T::MIN)
    }

    fn overflowing_add_unsigned(self, other: T::Unsigned) -> (T, bool) {
        let sum = self.wrapping_add_unsigned(other);
        (sum, sum < self)
    }

    fn overflowing_sub_unsigned(self, other: T::Unsigned) -> (T, bool) {
        let difference = self.wrapping_sub_unsigned(other);
        (difference, difference > self)
    }
    fn checked_abs(self) -> Option<T> {
        checked(self.overflowing_abs())
    }
    fn checked_add_unsigned(self, other: T::Unsigned) -> Option<T> {
        checked(self.overflowing_add_unsigned(other))
    }
    fn checked_sub_unsigned(self, other: T::Unsigned) -> Option<T> {
        checked(self.overflowing_sub_unsigned(other))
    }
    fn checked_isqrt(self) -> Option<T> {
        some_if(self >= T::ZERO, self.max(T::ZERO).isqrt())
    }
    fn saturating_neg(self) -> T {
        saturated(self.overflowing_neg(), false)
    }
    fn saturating_abs(self) -> T {
        saturated(self.overflowing_abs(), false)
    }
    fn saturating_add_unsigned(self, other: T::Unsigned) -> T {
        saturated(self.overflowing_add_unsigned(other), false)
    }
    fn saturating_sub_unsigned(self, other: T::Unsigned) -> T {
        saturated(self.overflowing_sub_unsigned(other), true)
    }

    fn strict_abs(self) -> T {
        strictly::<T, op::Neg>(self.overflowing_abs())
    }
    fn strict_add_unsigned(self, other: T::Unsigned) -> T {
        strictly::<T, op::Add>(self.overflowing_add_unsigned(other))
    }
    fn strict_sub_unsigned(self, other: T::Unsigned) -> T {
        strictly::<T, op::Sub>(self.overflowing_sub_unsigned(other))
    }
    unsafe fn unchecked_neg(self) -> T {
        promised(self.overflowing_neg())
    }
}

#[library(extension = UnsignedMethods, through = Number)]
impl<T: Unsigned> T {
    fn wrapping_add_signed(self, other: T::Signed) -> T {
        self + cast(other)
    }
    fn wrapping_sub_signed(self, other: T::Signed) -> T {
        self - cast(other)
    }
    fn cast_signed(self) -> T::Signed {
        cast(self)
    }

    fn div_ceil(self, other: T) -> T {
        self / other + cast(self % other != T::ZERO)
    }
    fn is_multiple_of(self, other: T) -> bool {
        select(other == T::ZERO, self, self % select(other == T::ZERO, T::ONE, other)) == T::ZERO
    }

    fn next_multiple_of(self, other: T) -> T {
        let remainder = self % other;
        select(remainder == T::ZERO, self, self + (other - remainder))
    }
    fn is_power_of_two(self) -> bool {
        self.count_ones() == 1
    }
    fn next_power_of_two(self) -> T {
        select(self <= T::ONE, T::ZERO, !T::ZERO >> (self - T::ONE).leading_zeros()) + T::ONE
    }

    fn overflowing_add_signed(self, other: T::Signed) -> (T, bool) {
        let sum = self.wrapping_add_signed(other);
        (sum, (sum < self) != (other < <T::Signed>::ZERO))
    }

    fn overflowing_sub_signed(self, other: T::Signed) -> (T, bool) {
        let difference = self.wrapping_sub_signed(other);
        (difference, (difference > self) != (other < <T::Signed>::ZERO))
    }

    fn carrying_add(self, other: T, carry: bool) -> (T, bool) {
        let (sum, first) = self.overflowing_add(other);
        let (sum, second) = sum.overflowing_add(cast(carry));
        (sum, first != second)
    }

    fn borrowing_sub(self, other: T, borrow: bool) -> (T, bool) {
        let (difference, first) = self.overflowing_sub(other);
        let (difference, second) = difference.overflowing_sub(cast(borrow));
        (difference, first != second)
    }

    fn carrying_mul(self, other: T, carry: T) -> (T, T) {
        let (low, carried) = (self * other).overflowing_add(carry);
        (low, binary::<op::MulHigh, T>(self, other) + cast(carried))
    }
    fn checked_add_signed(self, other: T::Signed) -> Option<T> {
        checked(self.overflowing_add_signed(other))
    }
    fn checked_sub_signed(self, other: T::Signed) -> Option<T> {
        checked(self.overflowing_sub_signed(other))
    }
    fn checked_signed_diff(self, other: T) -> Option<T::Signed> {
        let difference: T::Signed = cast(self - other);
        checked((difference, (self < other) != (difference < <T::Signed>::ZERO)))
    }
    fn checked_next_power_of_two(self) -> Option<T> {
        some_if(self.next_power_of_two() != T::ZERO, self.next_power_of_two())
    }

    fn checked_next_multiple_of(self, other: T) -> Option<T> {
        let remainder = self.checked_rem(other)?;
        self.checked_add(select(remainder == T::ZERO, T::ZERO, other - remainder))
    }
    fn saturating_add_signed(self, other: T::Signed) -> T {
        saturated(self.overflowing_add_signed(other), other < <T::Signed>::ZERO)
    }
    fn saturating_sub_signed(self, other: T::Signed) -> T {
        saturated(self.overflowing_sub_signed(other), other > <T::Signed>::ZERO)
    }

    fn carrying_mul_add(self, other: T, carry: T, term: T) -> (T, T) {
        let (low, high) = self.carrying_mul(other, carry);
        let (low, carried) = low.overflowing_add(term);
        (low, high + cast(carried))
    }

    fn strict_add_signed(self, other: T::Signed) -> T {
        strictly::<T, op::Add>(self.overflowing_add_signed(other))
    }
    fn strict_sub_signed(self, other: T::Signed) -> T {
        strictly::<T, op::Sub>(self.overflowing_sub_signed(other))
    }
}
