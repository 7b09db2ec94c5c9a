//! The methods of integers. The original rejects those that only the other signedness has.

use gpu_macros::library;

use super::primitive::{binary, cast, select, some_if, unary};
use crate::{Int, scalar::op};

/// Whether `a / b` overflows.
#[library]
fn quotient_overflows<T: Int>(a: T, b: T) -> bool {
    T::IS_SIGNED & (a == T::MIN) & (b == !T::ZERO)
}

/// A divisor that gives the wrapped result: `MIN / -1` wraps to `MIN / 1`.
#[library]
fn wrapping_divisor<T: Int>(a: T, b: T) -> T {
    select(quotient_overflows(a, b), T::ONE, b)
}

/// A divisor that cannot fault, and whether it is the real one.
#[library]
fn checked_divisor<T: Int>(a: T, b: T) -> (T, bool) {
    let fine = (b != T::ZERO) & !quotient_overflows(a, b);
    (select(fine, b, T::ONE), fine)
}

#[library]
fn checked<T: Int>((value, overflowed): (T, bool)) -> Option<T> {
    some_if(!overflowed, value)
}

#[library]
fn saturated<T: Int>((value, overflowed): (T, bool), downwards: bool) -> T {
    select(overflowed, select(downwards, T::MIN, T::MAX), value)
}

/// Swaps neighbouring groups of `width` bits.
#[library]
fn swap_groups<T: Int>(value: T::Unsigned, width: u32) -> T::Unsigned {
    let low: T::Unsigned = cast(u64::MAX / ((1 << width) + 1));
    select(width < T::BITS, (value & low) << width | (value >> width) & low, value)
}

#[library(extension = IntMethods)]
impl<T: Int> T {
    fn wrapping_add(self, other: T) -> T {
        self + other
    }
    fn wrapping_sub(self, other: T) -> T {
        self - other
    }
    fn wrapping_mul(self, other: T) -> T {
        self * other
    }
    fn wrapping_div(self, other: T) -> T {
        self / wrapping_divisor(self, other)
    }
    fn wrapping_rem(self, other: T) -> T {
        self % wrapping_divisor(self, other)
    }
    fn wrapping_div_euclid(self, other: T) -> T {
        self.div_euclid(wrapping_divisor(self, other))
    }
    fn wrapping_rem_euclid(self, other: T) -> T {
        self.rem_euclid(wrapping_divisor(self, other))
    }
    fn wrapping_neg(self) -> T {
        T::ZERO - self
    }
    fn wrapping_abs(self) -> T {
        self.abs()
    }
    fn wrapping_shl(self, count: u32) -> T {
        self << count
    }
    fn wrapping_shr(self, count: u32) -> T {
        self >> count
    }
    fn wrapping_pow(self, exponent: u32) -> T {
        self.pow(exponent)
    }
    fn wrapping_add_signed(self, other: T::Signed) -> T {
        self + cast(other)
    }
    fn wrapping_sub_signed(self, other: T::Signed) -> T {
        self - cast(other)
    }
    fn wrapping_add_unsigned(self, other: T::Unsigned) -> T {
        self + cast(other)
    }
    fn wrapping_sub_unsigned(self, other: T::Unsigned) -> T {
        self - cast(other)
    }
    fn unbounded_shl(self, count: u32) -> T {
        select(count < T::BITS, self << count, T::ZERO)
    }
    fn unbounded_shr(self, count: u32) -> T {
        select(count < T::BITS, self >> count, self >> (T::BITS - 1) >> 1)
    }

    fn abs(self) -> T {
        select(self < T::ZERO, T::ZERO - self, self)
    }
    fn unsigned_abs(self) -> T::Unsigned {
        cast(self.abs())
    }
    fn abs_diff(self, other: T) -> T::Unsigned {
        cast(select(self < other, other - self, self - other))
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
    fn cast_signed(self) -> T::Signed {
        cast(self)
    }
    fn cast_unsigned(self) -> T::Unsigned {
        cast(self)
    }

    fn div_euclid(self, other: T) -> T {
        let quotient = self / other;
        select(self % other < T::ZERO, quotient - other.signum(), quotient)
    }

    fn rem_euclid(self, other: T) -> T {
        let remainder = self % other;
        select(remainder < T::ZERO, remainder + other.abs(), remainder)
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

    /// Signed integers round towards zero.
    fn midpoint(self, other: T) -> T {
        let floor = ((self ^ other) >> 1) + (self & other);
        floor + (cast::<_, T>(floor < T::ZERO) & (self ^ other))
    }

    fn pow(self, mut exponent: u32) -> T {
        let (mut power, mut base) = (T::ONE, self);
        while exponent > 0 {
            power = select(exponent & 1 == 1, power * base, power);
            base *= base;
            exponent >>= 1;
        }
        power
    }

    fn isqrt(self) -> T {
        check!(Panic, self >= T::ZERO, "argument of integer square root cannot be negative");
        let (mut root, square) = (0, cast::<_, u64>(self));
        for step in 0..T::BITS / 2 {
            let larger = root | 1 << (T::BITS / 2 - 1 - step);
            root = select(larger * larger <= square, larger, root);
        }
        cast::<u64, T>(root)
    }

    fn ilog2(self) -> u32 {
        check!(Panic, self > T::ZERO, "argument of integer logarithm must be positive");
        T::BITS - 1 - self.leading_zeros()
    }

    fn ilog10(self) -> u32 {
        self.ilog(cast(10u8))
    }

    fn ilog(self, base: T) -> u32 {
        check!(Panic, base > T::ONE, "base of integer logarithm must be at least 2");
        check!(Panic, self > T::ZERO, "argument of integer logarithm must be positive");
        let (mut rest, mut log) = (self, 0);
        while rest >= base {
            rest /= base;
            log += 1;
        }
        log
    }

    fn count_ones(self) -> u32 {
        cast(unary::<op::CountOnes, T>(self))
    }
    fn count_zeros(self) -> u32 {
        (!self).count_ones()
    }
    fn leading_zeros(self) -> u32 {
        cast(unary::<op::LeadingZeros, T>(self))
    }
    fn trailing_zeros(self) -> u32 {
        cast(unary::<op::TrailingZeros, T>(self))
    }
    fn leading_ones(self) -> u32 {
        (!self).leading_zeros()
    }
    fn trailing_ones(self) -> u32 {
        (!self).trailing_zeros()
    }
    fn is_power_of_two(self) -> bool {
        self.count_ones() == 1
    }
    fn next_power_of_two(self) -> T {
        select(self <= T::ONE, T::ZERO, !T::ZERO >> (self - T::ONE).leading_zeros()) + T::ONE
    }

    fn rotate_left(self, count: u32) -> T {
        let bits = self.cast_unsigned();
        cast(bits << count | bits >> (0 - count))
    }

    fn rotate_right(self, count: u32) -> T {
        self.rotate_left(0 - count)
    }
    fn swap_bytes(self) -> T {
        cast(swap_groups::<T>(swap_groups::<T>(swap_groups::<T>(cast(self), 8), 16), 32))
    }
    fn reverse_bits(self) -> T {
        cast(swap_groups::<T>(swap_groups::<T>(swap_groups::<T>(cast(self.swap_bytes()), 4), 2), 1))
    }
    fn to_le(self) -> T {
        self
    }
    fn to_be(self) -> T {
        self.swap_bytes()
    }
    fn from_le(value: T) -> T {
        value
    }
    fn from_be(value: T) -> T {
        value.swap_bytes()
    }
}

#[library(extension = IntCheckedMethods)]
impl<T: Int> T {
    fn overflowing_add(self, other: T) -> (T, bool) {
        (self + other, (self + other < self) != (other < T::ZERO))
    }
    fn overflowing_sub(self, other: T) -> (T, bool) {
        (self - other, (self - other > self) != (other < T::ZERO))
    }

    fn overflowing_mul(self, other: T) -> (T, bool) {
        let low = self * other;
        (low, binary::<op::MulHigh, T>(self, other) != low >> (T::BITS - 1) >> 1)
    }

    fn overflowing_div(self, other: T) -> (T, bool) {
        (self.wrapping_div(other), quotient_overflows(self, other))
    }
    fn overflowing_rem(self, other: T) -> (T, bool) {
        (self.wrapping_rem(other), quotient_overflows(self, other))
    }
    fn overflowing_div_euclid(self, other: T) -> (T, bool) {
        (self.wrapping_div_euclid(other), quotient_overflows(self, other))
    }
    fn overflowing_rem_euclid(self, other: T) -> (T, bool) {
        (self.wrapping_rem_euclid(other), quotient_overflows(self, other))
    }
    fn overflowing_neg(self) -> (T, bool) {
        T::ZERO.overflowing_sub(self)
    }
    fn overflowing_abs(self) -> (T, bool) {
        (self.abs(), self == T::MIN)
    }
    fn overflowing_shl(self, count: u32) -> (T, bool) {
        (self << count, count >= T::BITS)
    }
    fn overflowing_shr(self, count: u32) -> (T, bool) {
        (self >> count, count >= T::BITS)
    }

    fn overflowing_add_signed(self, other: T::Signed) -> (T, bool) {
        let sum = self.wrapping_add_signed(other);
        (sum, (sum < self) != other.is_negative())
    }

    fn overflowing_sub_signed(self, other: T::Signed) -> (T, bool) {
        let difference = self.wrapping_sub_signed(other);
        (difference, (difference > self) != other.is_negative())
    }

    fn overflowing_add_unsigned(self, other: T::Unsigned) -> (T, bool) {
        let sum = self.wrapping_add_unsigned(other);
        (sum, sum < self)
    }

    fn overflowing_sub_unsigned(self, other: T::Unsigned) -> (T, bool) {
        let difference = self.wrapping_sub_unsigned(other);
        (difference, difference > self)
    }

    fn overflowing_pow(self, mut exponent: u32) -> (T, bool) {
        let (mut power, mut base, mut overflowed) = (T::ONE, self, false);
        while exponent > 0 {
            let ((product, product_overflows), (square, square_overflows)) =
                (power.overflowing_mul(base), base.overflowing_mul(base));
            overflowed |= product_overflows & (exponent & 1 == 1) | square_overflows & (exponent > 1);
            (power, base) = (select(exponent & 1 == 1, product, power), square);
            exponent >>= 1;
        }
        (power, overflowed)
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

    fn checked_add(self, other: T) -> Option<T> {
        checked(self.overflowing_add(other))
    }
    fn checked_sub(self, other: T) -> Option<T> {
        checked(self.overflowing_sub(other))
    }
    fn checked_mul(self, other: T) -> Option<T> {
        checked(self.overflowing_mul(other))
    }
    fn checked_neg(self) -> Option<T> {
        checked(self.overflowing_neg())
    }
    fn checked_abs(self) -> Option<T> {
        checked(self.overflowing_abs())
    }
    fn checked_shl(self, count: u32) -> Option<T> {
        checked(self.overflowing_shl(count))
    }
    fn checked_shr(self, count: u32) -> Option<T> {
        checked(self.overflowing_shr(count))
    }
    fn checked_pow(self, exponent: u32) -> Option<T> {
        checked(self.overflowing_pow(exponent))
    }
    fn checked_add_signed(self, other: T::Signed) -> Option<T> {
        checked(self.overflowing_add_signed(other))
    }
    fn checked_sub_signed(self, other: T::Signed) -> Option<T> {
        checked(self.overflowing_sub_signed(other))
    }
    fn checked_signed_diff(self, other: T) -> Option<T::Signed> {
        let difference: T::Signed = cast(self - other);
        checked((difference, (self < other) != difference.is_negative()))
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
    fn checked_ilog2(self) -> Option<u32> {
        some_if(self > T::ZERO, self.max(T::ONE).ilog2())
    }
    fn checked_ilog10(self) -> Option<u32> {
        some_if(self > T::ZERO, self.max(T::ONE).ilog10())
    }
    fn checked_ilog(self, base: T) -> Option<u32> {
        if self > T::ZERO && base > T::ONE { Some(self.ilog(base)) } else { None }
    }
    fn checked_next_power_of_two(self) -> Option<T> {
        some_if(self.next_power_of_two() != T::ZERO, self.next_power_of_two())
    }

    fn checked_next_multiple_of(self, other: T) -> Option<T> {
        let remainder = self.checked_rem(other)?;
        self.checked_add(select(remainder == T::ZERO, T::ZERO, other - remainder))
    }

    fn checked_div(self, other: T) -> Option<T> {
        let (divisor, fine) = checked_divisor(self, other);
        some_if(fine, binary::<op::Div, T>(self, divisor))
    }

    fn checked_rem(self, other: T) -> Option<T> {
        let (divisor, fine) = checked_divisor(self, other);
        some_if(fine, binary::<op::Rem, T>(self, divisor))
    }

    fn checked_div_euclid(self, other: T) -> Option<T> {
        let (divisor, fine) = checked_divisor(self, other);
        some_if(fine, self.div_euclid(divisor))
    }

    fn checked_rem_euclid(self, other: T) -> Option<T> {
        let (divisor, fine) = checked_divisor(self, other);
        some_if(fine, self.rem_euclid(divisor))
    }

    fn saturating_add(self, other: T) -> T {
        saturated(self.overflowing_add(other), other < T::ZERO)
    }
    fn saturating_sub(self, other: T) -> T {
        saturated(self.overflowing_sub(other), other >= T::ZERO)
    }
    fn saturating_mul(self, other: T) -> T {
        saturated(self.overflowing_mul(other), (self ^ other) < T::ZERO)
    }
    fn saturating_div(self, other: T) -> T {
        saturated(self.overflowing_div(other), false)
    }
    fn saturating_neg(self) -> T {
        saturated(self.overflowing_neg(), false)
    }
    fn saturating_abs(self) -> T {
        saturated(self.overflowing_abs(), false)
    }
    fn saturating_pow(self, exponent: u32) -> T {
        saturated(self.overflowing_pow(exponent), (self < T::ZERO) & (exponent & 1 == 1))
    }
    fn saturating_add_signed(self, other: T::Signed) -> T {
        saturated(self.overflowing_add_signed(other), other.is_negative())
    }
    fn saturating_sub_signed(self, other: T::Signed) -> T {
        saturated(self.overflowing_sub_signed(other), other.is_positive())
    }
    fn saturating_add_unsigned(self, other: T::Unsigned) -> T {
        saturated(self.overflowing_add_unsigned(other), false)
    }
    fn saturating_sub_unsigned(self, other: T::Unsigned) -> T {
        saturated(self.overflowing_sub_unsigned(other), true)
    }
}
