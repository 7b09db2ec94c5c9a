//! The methods of all integers that tell of overflow, or rule it out.

use gpu_compiler::scalar::{Op, Operation, op};
use gpu_macros::library;

use super::{
    int::quotient_overflows,
    primitive::{binary, select, some_if},
};
use crate::{Int, semantics::ops::BuiltIn};

/// A divisor that cannot fault, and whether it is the real one.
#[library]
fn checked_divisor<T: Int>(a: T, b: T) -> (T, bool) {
    let fine = (b != T::ZERO) & !quotient_overflows(a, b);
    (select(fine, b, T::ONE), fine)
}

#[library]
pub(super) fn checked<T: Int>((value, overflowed): (T, bool)) -> Option<T> {
    some_if(!overflowed, value)
}

#[library]
pub(super) fn saturated<T: Int>((value, overflowed): (T, bool), downwards: bool) -> T {
    select(overflowed, select(downwards, T::MIN, T::MAX), value)
}

/// What a panic says that `op` does.
const fn verb(op: Op) -> &'static str {
    match op {
        Op::Add => "add",
        Op::Sub => "subtract",
        Op::Neg => "negate",
        Op::Shl => "shift left",
        Op::Shr => "shift right",
        _ => "multiply",
    }
}

#[library]
pub(super) fn strictly<T: Int, O: Operation>((value, overflowed): (T, bool)) -> T {
    check!(Arithmetic, !overflowed, "attempt to {} with overflow", const { verb(O::OP) });
    value
}

#[library]
pub(super) fn promised<T: Int>((value, overflowed): (T, bool)) -> T {
    assume!(Arithmetic, !overflowed, "an `unchecked_` operation overflowed");
    value
}

#[library(extension = IntCheckedMethods, through = Number)]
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
    fn overflowing_shl(self, count: u32) -> (T, bool) {
        (self << count, count >= T::BITS)
    }
    fn overflowing_shr(self, count: u32) -> (T, bool) {
        (self >> count, count >= T::BITS)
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
    fn checked_shl(self, count: u32) -> Option<T> {
        checked(self.overflowing_shl(count))
    }
    fn checked_shr(self, count: u32) -> Option<T> {
        checked(self.overflowing_shr(count))
    }
    fn checked_pow(self, exponent: u32) -> Option<T> {
        checked(self.overflowing_pow(exponent))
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
    fn saturating_pow(self, exponent: u32) -> T {
        saturated(self.overflowing_pow(exponent), (self < T::ZERO) & (exponent & 1 == 1))
    }
}

/// `Int` lacks these, so in generic code their names can only mean a user's methods.
#[library(extension = StrictMethods, through = Number)]
impl<T: Int + BuiltIn> T {
    fn strict_add(self, other: T) -> T {
        strictly::<T, op::Add>(self.overflowing_add(other))
    }
    fn strict_sub(self, other: T) -> T {
        strictly::<T, op::Sub>(self.overflowing_sub(other))
    }
    fn strict_mul(self, other: T) -> T {
        strictly::<T, op::Mul>(self.overflowing_mul(other))
    }
    fn strict_neg(self) -> T {
        strictly::<T, op::Neg>(self.overflowing_neg())
    }
    fn strict_shl(self, other: u32) -> T {
        strictly::<T, op::Shl>(self.overflowing_shl(other))
    }
    fn strict_shr(self, other: u32) -> T {
        strictly::<T, op::Shr>(self.overflowing_shr(other))
    }
    fn strict_pow(self, other: u32) -> T {
        strictly::<T, op::Mul>(self.overflowing_pow(other))
    }
    fn strict_div(self, other: T) -> T {
        self / other
    }
    fn strict_rem(self, other: T) -> T {
        self % other
    }
    fn strict_div_euclid(self, other: T) -> T {
        self.div_euclid(other)
    }
    fn strict_rem_euclid(self, other: T) -> T {
        self.rem_euclid(other)
    }

    unsafe fn unchecked_add(self, other: T) -> T {
        promised(self.overflowing_add(other))
    }
    unsafe fn unchecked_sub(self, other: T) -> T {
        promised(self.overflowing_sub(other))
    }
    unsafe fn unchecked_mul(self, other: T) -> T {
        promised(self.overflowing_mul(other))
    }
    unsafe fn unchecked_shl(self, other: u32) -> T {
        promised(self.overflowing_shl(other))
    }
    unsafe fn unchecked_shr(self, other: u32) -> T {
        promised(self.overflowing_shr(other))
    }
}
