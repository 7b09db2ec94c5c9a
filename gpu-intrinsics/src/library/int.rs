//! The methods that all integers have, but for those that tell of overflow.

use std::num::ParseIntError;

use gpu_compiler::scalar::op;
use gpu_macros::library;

use super::{
    primitive::{cast, select, unary},
    text::parse::parse_integer,
};
use crate::{Int, Scalar, semantics::ops::BuiltIn};

/// Whether `a / b` overflows.
#[library]
pub(super) fn quotient_overflows<T: Int>(a: T, b: T) -> bool {
    T::IS_SIGNED & (a == T::MIN) & (b == !T::ZERO)
}

/// A divisor that gives the wrapped result: `MIN / -1` wraps to `MIN / 1`.
#[library]
fn wrapping_divisor<T: Int>(a: T, b: T) -> T {
    select(quotient_overflows(a, b), T::ONE, b)
}

#[library]
pub(super) fn magnitude<T: Int>(value: T) -> T {
    select(value < T::ZERO, T::ZERO - value, value)
}

/// Every other group of `WIDTH` bits, from the lowest.
#[library]
fn low_groups<T: Int, const WIDTH: u32>() -> T {
    machine!(|m| (u128::MAX / ((1 << WIDTH) + 1)).cast::<T>().lift_host_value(m))
}

/// Swaps neighbouring groups of `WIDTH` bits, if there are any.
#[library]
fn swap_groups<T: Int, const WIDTH: u32>(value: T) -> T {
    if const { WIDTH >= T::BITS } {
        return value;
    }
    let low = low_groups::<T, WIDTH>();
    (value & low) << WIDTH | (value >> WIDTH) & low
}

#[library(extension = IntMethods, through = Number)]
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
    fn wrapping_shl(self, count: u32) -> T {
        self << count
    }
    fn wrapping_shr(self, count: u32) -> T {
        self >> count
    }
    fn wrapping_pow(self, exponent: u32) -> T {
        self.pow(exponent)
    }
    fn unbounded_shl(self, count: u32) -> T {
        select(count < T::BITS, self << count, T::ZERO)
    }
    fn unbounded_shr(self, count: u32) -> T {
        select(count < T::BITS, self >> count, self >> (T::BITS - 1) >> 1)
    }
    fn abs_diff(self, other: T) -> T::Unsigned {
        cast(select(self < other, other - self, self - other))
    }

    fn div_euclid(self, other: T) -> T {
        let quotient = self / other;
        select(
            self % other < T::ZERO,
            select(other < T::ZERO, quotient + T::ONE, quotient - T::ONE),
            quotient,
        )
    }

    fn rem_euclid(self, other: T) -> T {
        let remainder = self % other;
        select(remainder < T::ZERO, remainder + magnitude(other), remainder)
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
        let (mut root, square) = (<T::Unsigned>::ZERO, cast::<_, T::Unsigned>(self));
        for step in 0..T::BITS / 2 {
            let larger = root | <T::Unsigned>::ONE << (T::BITS / 2 - 1 - step);
            root = select(larger * larger <= square, larger, root);
        }
        cast(root)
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

    fn rotate_left(self, count: u32) -> T {
        let bits: T::Unsigned = cast(self);
        cast(bits << count | bits >> (0 - count))
    }

    fn rotate_right(self, count: u32) -> T {
        self.rotate_left(0 - count)
    }
    fn swap_bytes(self) -> T {
        swap_groups::<T, 64>(swap_groups::<T, 32>(swap_groups::<T, 16>(swap_groups::<T, 8>(self))))
    }
    fn reverse_bits(self) -> T {
        swap_groups::<T, 1>(swap_groups::<T, 2>(swap_groups::<T, 4>(self.swap_bytes())))
    }
}

/// `Int` lacks these, so in generic code their names can only mean a user's methods.
#[library(extension = ConcreteMethods, through = Number)]
impl<T: Int + BuiltIn> T {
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
    fn from_str_radix(text: &str, radix: u32) -> Result<T, ParseIntError> {
        parse_integer(text, radix)
    }
    fn min_value() -> T {
        T::MIN
    }
    fn max_value() -> T {
        T::MAX
    }
}
