//! The methods of floats.

use std::{cmp::Ordering, num::FpCategory};

use gpu_compiler::scalar::op;
use gpu_macros::library;

use super::primitive::{self, binary, cast, reinterpret, select, unary};
use crate::{Float, Int, Scalar, semantics::ops::BuiltIn};

/// The sign bit.
#[library]
fn sign<T: Float>() -> T::Bits {
    !(<T::Bits>::MAX >> 1)
}

#[library]
pub(super) fn category(nan: bool, infinite: bool, normal: bool, subnormal: bool) -> FpCategory {
    match () {
        () if nan => FpCategory::Nan,
        () if infinite => FpCategory::Infinite,
        () if normal => FpCategory::Normal,
        () if subnormal => FpCategory::Subnormal,
        () => FpCategory::Zero,
    }
}

#[library(extension = FloatMethods, through = Number)]
impl<T: Float> T {
    fn abs(self) -> T {
        unary::<op::Abs, T>(self)
    }
    fn floor(self) -> T {
        unary::<op::Floor, T>(self)
    }
    fn ceil(self) -> T {
        unary::<op::Ceil, T>(self)
    }
    fn round(self) -> T {
        unary::<op::Round, T>(self)
    }
    fn round_ties_even(self) -> T {
        unary::<op::RoundTiesEven, T>(self)
    }
    fn trunc(self) -> T {
        unary::<op::Trunc, T>(self)
    }
    fn fract(self) -> T {
        self - self.trunc()
    }
    fn recip(self) -> T {
        T::ONE / self
    }
    fn sqrt(self) -> T {
        unary::<op::Sqrt, T>(self)
    }
    fn mul_add(self, factor: T, term: T) -> T {
        primitive::mul_add(self, factor, term)
    }
    fn signum(self) -> T {
        select(self.is_nan(), T::NAN, T::ONE.copysign(self))
    }
    fn copysign(self, other: T) -> T {
        T::from_bits(self.to_bits() & !sign::<T>() | other.to_bits() & sign::<T>())
    }

    fn cbrt(self) -> T {
        unary::<op::Cbrt, T>(self)
    }
    fn exp(self) -> T {
        unary::<op::Exp, T>(self)
    }
    fn exp2(self) -> T {
        unary::<op::Exp2, T>(self)
    }
    fn exp_m1(self) -> T {
        unary::<op::ExpM1, T>(self)
    }
    fn ln(self) -> T {
        unary::<op::Ln, T>(self)
    }
    fn ln_1p(self) -> T {
        // PoCL loses the sign where the result underflows.
        unary::<op::Ln1p, T>(self).copysign(self)
    }
    fn log(self, base: T) -> T {
        self.ln() / base.ln()
    }
    fn log2(self) -> T {
        unary::<op::Log2, T>(self)
    }
    fn log10(self) -> T {
        unary::<op::Log10, T>(self)
    }
    fn sin(self) -> T {
        unary::<op::Sin, T>(self)
    }
    fn cos(self) -> T {
        unary::<op::Cos, T>(self)
    }
    fn sin_cos(self) -> (T, T) {
        (self.sin(), self.cos())
    }
    fn tan(self) -> T {
        unary::<op::Tan, T>(self)
    }
    fn asin(self) -> T {
        unary::<op::Asin, T>(self)
    }
    fn acos(self) -> T {
        unary::<op::Acos, T>(self)
    }
    fn atan(self) -> T {
        unary::<op::Atan, T>(self)
    }
    fn sinh(self) -> T {
        unary::<op::Sinh, T>(self)
    }
    fn cosh(self) -> T {
        unary::<op::Cosh, T>(self)
    }
    fn tanh(self) -> T {
        unary::<op::Tanh, T>(self)
    }
    fn asinh(self) -> T {
        unary::<op::Asinh, T>(self)
    }
    fn acosh(self) -> T {
        unary::<op::Acosh, T>(self)
    }
    fn atanh(self) -> T {
        unary::<op::Atanh, T>(self)
    }
    fn powf(self, exponent: T) -> T {
        binary::<op::Powf, T>(self, exponent)
    }
    fn atan2(self, other: T) -> T {
        binary::<op::Atan2, T>(self, other)
    }
    fn hypot(self, other: T) -> T {
        binary::<op::Hypot, T>(self, other)
    }
    fn to_degrees(self) -> T {
        self * cast(const { 180.0 / std::f64::consts::PI })
    }
    fn to_radians(self) -> T {
        self * (T::PI / cast(180u8))
    }

    /// By squaring, in the order that LLVM's run-time library uses.
    fn powi(self, exponent: i32) -> T {
        let (mut power, mut base, mut rest) = (T::ONE, self, exponent.unsigned_abs());
        while rest > 0 {
            // No product is computed in vain, since the emulator would report its overflow.
            power *= select(rest & 1 == 1, base, T::ONE);
            rest >>= 1;
            base *= select(rest > 0, base, T::ONE);
        }
        if exponent < 0 { power.recip() } else { power }
    }

    fn div_euclid(self, other: T) -> T {
        let quotient = (self / other).trunc();
        select(
            self % other < T::ZERO,
            select(other > T::ZERO, quotient - T::ONE, quotient + T::ONE),
            quotient,
        )
    }

    fn rem_euclid(self, other: T) -> T {
        let remainder = self % other;
        select(remainder < T::ZERO, remainder + other.abs(), remainder)
    }

    /// Halves first only where the sum would overflow.
    fn midpoint(self, other: T) -> T {
        let (sum, half) = (self + other, cast::<_, T>(0.5f32));
        select(sum.is_finite(), sum * half, self * half + other * half)
    }

    fn next_up(self) -> T {
        let (bits, one) = (self.to_bits(), <T::Bits>::ONE);
        let next = select(self == T::ZERO, one, select(self > T::ZERO, bits + one, bits - one));
        select(self < T::INFINITY, T::from_bits(next), self)
    }

    fn next_down(self) -> T {
        -(-self).next_up()
    }

    fn is_nan(self) -> bool {
        self != self
    }
    fn is_infinite(self) -> bool {
        self.abs() == T::INFINITY
    }
    fn is_finite(self) -> bool {
        self.abs() < T::INFINITY
    }
    fn is_normal(self) -> bool {
        self.is_finite() & (self.abs() >= T::MIN_POSITIVE)
    }
    fn is_subnormal(self) -> bool {
        self.abs().to_bits() - <T::Bits>::ONE < T::MIN_POSITIVE.to_bits() - <T::Bits>::ONE
    }
    fn classify(self) -> FpCategory {
        category(self.is_nan(), self.is_infinite(), self.is_normal(), self.is_subnormal())
    }
    fn is_sign_negative(self) -> bool {
        self.to_bits() >= sign::<T>()
    }
    fn is_sign_positive(self) -> bool {
        !self.is_sign_negative()
    }
    fn to_bits(self) -> T::Bits {
        reinterpret(self)
    }
    fn from_bits(bits: T::Bits) -> T {
        reinterpret(bits)
    }

    fn total_cmp(&self, other: &T) -> Ordering {
        let rank =
            |value: T| select(value.is_sign_negative(), !value.to_bits(), value.to_bits() | sign::<T>());
        rank(*self).cmp(&rank(*other))
    }
}

/// In generic code these are `Bounded`'s, which take `&self`.
#[library(extension = FloatBounds, through = Number)]
impl<T: Float + BuiltIn> T {
    fn min(self, other: T) -> T {
        binary::<op::Min, T>(self, other)
    }
    fn max(self, other: T) -> T {
        binary::<op::Max, T>(self, other)
    }
    fn clamp(self, min: T, max: T) -> T {
        primitive::clamp(self, min, max)
    }
    // `Float` lacks this.
    fn abs_sub(self, other: T) -> T {
        select(self <= other, T::ZERO, self - other)
    }
}

#[library(extension = UncheckedCast)]
impl<T: Float + BuiltIn> T {
    unsafe fn to_int_unchecked<I: Int>(self) -> I {
        cast(self)
    }
}
