//! Logarithms and the inverse hyperbolic functions, from `x = 2^e (1 + f)` with a small `f`.

use std::f64::consts::{FRAC_1_SQRT_2, LOG2_E, LOG10_E};

use super::real::{Integer, Real, mad, polynomial, select, two_to};
use super::tables::{LN_F32, LN_F64};

/// `e` and `f` such that `x = 2^e (1 + f)` and `√½ ≤ 1 + f < √2`, for a finite `x > 0`.
#[inline(always)]
pub(super) fn decompose<T: Real>(x: T) -> (T, T) {
    let subnormal = x < two_to(1 - T::BIAS);
    let bits = select(subnormal, x * two_to(T::FRACTION as i32), x).bits();
    let bias = select(subnormal, T::of(f64::from(T::BIAS) + T::FRACTION as f64), T::of(T::BIAS.into()));
    let one = T::of(1.0);
    // The sum carries into the exponent exactly where the significand reaches √2.
    let stored = (bits + (one.bits() - T::of(FRAC_1_SQRT_2).bits())) >> T::FRACTION;
    let significand = T::from_bits(bits + one.bits() - (stored << T::FRACTION));
    (Integer::<T>::from_low_bits(stored).value() - bias, significand - one)
}

/// `logarithm` where `x` is finite and positive, and elsewhere what every logarithm gives.
#[inline(always)]
pub(super) fn or_special<T: Real>(x: T, logarithm: T) -> T {
    let (zero, infinity) = (T::of(0.0), T::of(f64::INFINITY));
    let special = select(x == zero, -infinity, T::of(f64::NAN));
    select(x > zero, select(x == infinity, x, logarithm), special)
}

/// `ln(1 + f) - f`.
#[inline(always)]
fn tail<T: Real, const FMA: bool>(f: T) -> T {
    if T::SINGLE {
        let f = f.wide() as f32;
        T::of((f * f * polynomial::<f32, FMA>(f, LN_F32)).into())
    } else {
        // A polynomial in f would need over 20 terms. Instead ln(1 + f) = 2 atanh(s), and 2s = f - sf.
        let f = f.wide();
        let s = f / (2.0 + f);
        let half_square = 0.5 * f * f;
        let rest = mad::<f64, FMA>(s * s, polynomial::<f64, FMA>(s * s, LN_F64), half_square);
        T::of(mad::<f64, FMA>(s, rest, -half_square))
    }
}

/// `e ln(2) + f + rest`, summed from the smallest term up.
#[inline(always)]
fn assemble<T: Real, const FMA: bool>(e: T, f: T, rest: T) -> T {
    mad::<T, FMA>(e, T::LN_2[0], f + mad::<T, FMA>(e, T::LN_2[1], rest))
}

#[inline(always)]
pub(super) fn ln<T: Real, const FMA: bool>(x: T) -> T {
    let (e, f) = decompose(x);
    or_special(x, assemble::<T, FMA>(e, f, tail::<T, FMA>(f)))
}

#[inline(always)]
pub(super) fn log2<T: Real, const FMA: bool>(x: T) -> T {
    let (e, f) = decompose(x);
    // Taking 1 out of the factor leaves the largest term exact.
    let small = mad::<T, FMA>(f, T::of(LOG2_E - 1.0), tail::<T, FMA>(f) * T::of(LOG2_E));
    or_special(x, e + (f + small))
}

#[inline(always)]
pub(super) fn log10<T: Real, const FMA: bool>(x: T) -> T {
    let (e, f) = decompose(x);
    let small = mad::<T, FMA>(e, T::LOG10_2[1], tail::<T, FMA>(f) * T::of(LOG10_E));
    let small = mad::<T, FMA>(f, T::of(LOG10_E - 0.5), small);
    or_special(x, mad::<T, FMA>(e, T::LOG10_2[0], mad::<T, FMA>(f, T::of(0.5), small)))
}

/// `ln(2^doublings (1 + x))`.
#[inline(always)]
fn ln_1p_scaled<T: Real, const FMA: bool>(x: T, doublings: T) -> T {
    let sum = x + T::of(1.0);
    let lost = (x - (sum - T::of(1.0))) / sum;
    let (e, f) = decompose(sum);
    or_special(sum, assemble::<T, FMA>(e + doublings, f, tail::<T, FMA>(f) + lost))
}

#[inline(always)]
pub(super) fn ln_1p<T: Real, const FMA: bool>(x: T) -> T {
    ln_1p_scaled::<T, FMA>(x, T::of(-0.0)).copysign(x)
}

/// `ln(1 + excess)`, or `ln(2x)` where `x` is so large that the two agree and `excess` may have overflowed.
#[inline(always)]
fn area<T: Real, const FMA: bool>(x: T, excess: T) -> T {
    let large = x > two_to(T::FRACTION as i32 + 2);
    ln_1p_scaled::<T, FMA>(select(large, x, excess), select(large, T::of(1.0), T::of(0.0)))
}

#[inline(always)]
pub(crate) fn asinh<T: Real, const FMA: bool>(x: T) -> T {
    let (a, one) = (x.abs(), T::of(1.0));
    area::<T, FMA>(a, a + a * a / (one + mad::<T, FMA>(a, a, one).sqrt())).copysign(x)
}

#[inline(always)]
pub(crate) fn acosh<T: Real, const FMA: bool>(x: T) -> T {
    let t = x - T::of(1.0);
    select(t < T::of(0.0), T::of(f64::NAN), area::<T, FMA>(x, t + mad::<T, FMA>(t, t, t + t).sqrt()))
}

#[inline(always)]
pub(crate) fn atanh<T: Real, const FMA: bool>(x: T) -> T {
    let a = x.abs();
    (T::of(0.5) * ln_1p_scaled::<T, FMA>((a + a) / (T::of(1.0) - a), T::of(-0.0))).copysign(x)
}
