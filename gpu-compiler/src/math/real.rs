//! What the algorithms need of `f32` and `f64`, so that each is written once.

use std::num::Wrapping;
use std::ops::{Add, BitAnd, BitOr, BitXor, Div, Mul, Neg, Shl, Shr, Sub};

/// The coefficients of each `P` below, and constants as sums of falling parts.
pub trait Tables: Sized + 'static {
    /// `exp(x) = 1 + x + x² P(x)` for `|x| ≤ ln(2) / 2`.
    const EXP: &[Self];
    /// `2^x = 1 + x P(x)` for `|x| ≤ 1/2`.
    const EXP2: &[Self];
    /// `sinh(x) = x + x³ P(x²)` for `|x| ≤ 1`.
    const SINH: &[Self];
    /// `sin(x) = x + x³ P(x²)` for `|x|` up to a little over `π/4`.
    const SIN: &[Self];
    /// `cos(x) = 1 + x² P(x²)` on the same interval.
    const COS: &[Self];
    /// `asin(x) = x + x³ P(x²)` for `|x| ≤ 1/2`.
    const ASIN: &[Self];
    /// `atan(x) = x + x³ P(x²)` for `|x| ≤ 1`.
    const ATAN: &[Self];
    /// `cbrt(1 + x) = P(x)` to half the precision, for `√½ ≤ 1 + x ≤ √2`.
    const CBRT: &[Self];
    /// The first part is short enough that its product with any exponent is exact.
    const LN_2: [Self; 2];
    /// Split as [`Self::LN_2`] is.
    const LOG10_2: [Self; 2];
    /// Every part has full precision.
    const HALF_PI: [Self; 3];
}

/// A binary float. Every operation here is one vector instruction on every instruction set.
pub trait Real:
    Tables
    + Copy
    + PartialOrd
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + Neg<Output = Self>
{
    type Bits: Copy
        + Add<Output = Self::Bits>
        + Sub<Output = Self::Bits>
        + BitAnd<Output = Self::Bits>
        + BitOr<Output = Self::Bits>
        + BitXor<Output = Self::Bits>
        + Shl<usize, Output = Self::Bits>
        + Shr<usize, Output = Self::Bits>;

    /// The number of stored bits of the significand.
    const FRACTION: usize;
    /// What is added to an exponent to store it.
    const BIAS: i32;
    /// The position of the sign bit.
    const SIGN: usize = size_of::<Self>() * 8 - 1;
    /// Whether this is `f32`, which can borrow precision from `f64`.
    const SINGLE: bool = size_of::<Self>() == 4;

    fn of(x: f64) -> Self;
    fn wide(self) -> f64;
    fn bits(self) -> Self::Bits;
    fn from_bits(bits: Self::Bits) -> Self;
    fn is_odd(bits: Self::Bits) -> bool;
    fn abs(self) -> Self;
    fn copysign(self, sign: Self) -> Self;
    fn sqrt(self) -> Self;
    /// A library call where the processor has no such instruction: use `mad`.
    fn fused(self, factor: Self, term: Self) -> Self;
}

macro_rules! real {
    ($($float:ident: $bits:ident),*) => {$(
        impl Real for $float {
            type Bits = Wrapping<$bits>;
            const FRACTION: usize = $float::MANTISSA_DIGITS as usize - 1;
            const BIAS: i32 = $float::MAX_EXP - 1;

            #[inline(always)]
            fn of(x: f64) -> Self { x as $float }
            #[inline(always)]
            fn wide(self) -> f64 { self.into() }
            #[inline(always)]
            fn bits(self) -> Self::Bits { Wrapping(self.to_bits()) }
            #[inline(always)]
            fn from_bits(bits: Self::Bits) -> Self { $float::from_bits(bits.0) }
            #[inline(always)]
            fn is_odd(bits: Self::Bits) -> bool { bits.0 & 1 == 1 }
            #[inline(always)]
            fn abs(self) -> Self { $float::abs(self) }
            #[inline(always)]
            fn copysign(self, sign: Self) -> Self { $float::copysign(self, sign) }
            #[inline(always)]
            fn sqrt(self) -> Self { $float::sqrt(self) }
            #[inline(always)]
            fn fused(self, factor: Self, term: Self) -> Self { self.mul_add(factor, term) }
        }
    )*};
}

real!(f32: u32, f64: u64);

/// A choice between two values that are both computed, which keeps a lane free of branches.
#[inline(always)]
pub(super) fn select<T>(condition: bool, yes: T, no: T) -> T {
    if condition { yes } else { no }
}

/// Unlike `min`, this keeps a NaN.
#[inline(always)]
pub(super) fn at_most<T: Real>(x: T, limit: T) -> T {
    select(x > limit, limit, x)
}

/// Unlike `max`, this keeps a NaN.
#[inline(always)]
pub(super) fn at_least<T: Real>(x: T, limit: T) -> T {
    select(x < limit, limit, x)
}

/// `a * b + c`, fused where that is cheap.
#[inline(always)]
pub(super) fn mad<T: Real, const FMA: bool>(a: T, b: T, c: T) -> T {
    if FMA { a.fused(b, c) } else { a * b + c }
}

/// Horner's rule. The tables are constants, so the loop unrolls before the lanes are vectorised.
#[inline(always)]
pub(super) fn polynomial<T: Real, const FMA: bool>(x: T, terms: &[T]) -> T {
    let mut k = terms.len() - 1;
    let mut sum = terms[k];
    while k > 0 {
        k -= 1;
        sum = mad::<T, FMA>(sum, x, terms[k]);
    }
    sum
}

/// `x + x³ P(x²)`, the shape of an odd function near zero.
#[inline(always)]
pub(super) fn odd_series<T: Real, const FMA: bool>(x: T, square: T, terms: &[T]) -> T {
    mad::<T, FMA>(x * square, polynomial::<T, FMA>(square, terms), x)
}

/// `2^exponent`, for constants.
#[inline(always)]
pub(super) fn two_to<T: Real>(exponent: i32) -> T {
    T::of(f64::from_bits(((exponent + 1023) as u64) << 52))
}

/// `x`, negated if the sign bit of `bits` is set.
#[inline(always)]
pub(super) fn flip_sign<T: Real>(x: T, bits: T::Bits) -> T {
    T::from_bits(x.bits() ^ (bits & T::of(-0.0).bits()))
}

/// A small integer, held as its sum with `1.5 × 2^FRACTION`.
///
/// Making that sum rounds to the nearest integer and leaves it in the low bits. So it stands in for
/// `round`, which is a library call on baseline x86-64, and for `as`, whose saturation does not vectorise.
#[derive(Clone, Copy)]
pub(super) struct Integer<T>(T);

impl<T: Real> Integer<T> {
    #[inline(always)]
    fn offset() -> T {
        T::of(1.5) * two_to(T::FRACTION as i32)
    }

    #[inline(always)]
    pub(super) fn nearest(x: T) -> Self {
        Self(x + Self::offset())
    }

    #[inline(always)]
    pub(super) fn nearest_product<const FMA: bool>(x: T, factor: f64) -> Self {
        Self(mad::<T, FMA>(x, T::of(factor), Self::offset()))
    }

    #[inline(always)]
    pub(super) fn from_low_bits(bits: T::Bits) -> Self {
        Self(T::from_bits(bits | Self::offset().bits()))
    }

    #[inline(always)]
    pub(super) fn plus(self, term: f64) -> Self {
        Self(self.0 + T::of(term))
    }

    #[inline(always)]
    pub(super) fn value(self) -> T {
        self.0 - Self::offset()
    }

    /// The integer in two's complement, below bits that mean nothing.
    #[inline(always)]
    pub(super) fn low_bits(self) -> T::Bits {
        self.0.bits()
    }

    /// `2^self`, which must be a normal number.
    #[inline(always)]
    pub(super) fn exp2(self) -> T {
        T::from_bits((self.low_bits() << T::FRACTION) + T::of(1.0).bits())
    }

    /// `x × 2^self`, in two steps so that the result may overflow or be subnormal.
    #[inline(always)]
    pub(super) fn scale(self, x: T) -> T {
        let one = T::of(1.0).bits();
        let half = (self.low_bits() >> 1) << T::FRACTION;
        let rest = (self.low_bits() << T::FRACTION) - half;
        x * T::from_bits(half + one) * T::from_bits(rest + one)
    }
}
