//! Exponentials and the hyperbolic functions, from `exp(x) = 2^n exp(r)` with a small `r`.

use std::f64::consts::{LN_2, LOG2_E};

use super::real::{Integer, Real, at_least, at_most, mad, odd_series, polynomial, select, two_to};

/// Two to the power of this overflows, and its reciprocal rounds to zero.
#[inline(always)]
fn saturating_exponent<T: Real>() -> f64 {
    f64::from(T::BIAS) + T::FRACTION as f64 + 2.0
}

/// `n` and `q` such that `exp(x) = 2^n (1 + q)`.
#[inline(always)]
fn reduce<T: Real, const FMA: bool>(x: T) -> (Integer<T>, T) {
    let n = Integer::nearest_product::<FMA>(x, LOG2_E);
    let r = mad::<T, FMA>(n.value(), -T::LN_2[0], x);
    let r = mad::<T, FMA>(n.value(), -T::LN_2[1], r);
    (n, mad::<T, FMA>(r * r, polynomial::<T, FMA>(r, T::EXP), r))
}

#[inline(always)]
pub(super) fn exp<T: Real, const FMA: bool>(x: T) -> T {
    let limit = T::of(saturating_exponent::<T>() * LN_2);
    let (n, q) = reduce::<T, FMA>(at_least(at_most(x, limit), -limit));
    n.scale(q + T::of(1.0))
}

#[inline(always)]
pub(super) fn exp2<T: Real, const FMA: bool>(x: T) -> T {
    exp2_of_sum::<T, FMA>(x, T::of(-0.0))
}

/// `2^(high + low)`, where `low` is of the size of a rounding error of `high`.
#[inline(always)]
pub(super) fn exp2_of_sum<T: Real, const FMA: bool>(high: T, low: T) -> T {
    let limit = T::of(saturating_exponent::<T>());
    let low = select(high.abs() < limit, low, T::of(-0.0));
    let high = at_least(at_most(high, limit), -limit);
    let n = Integer::nearest(high);
    let r = high - n.value() + low;
    n.scale(mad::<T, FMA>(r, polynomial::<T, FMA>(r, T::EXP2), T::of(1.0)))
}

#[inline(always)]
pub(super) fn exp_m1<T: Real, const FMA: bool>(x: T) -> T {
    let highest = T::of((f64::from(T::BIAS) + 1.25) * LN_2);
    let (n, q) = reduce::<T, FMA>(at_least(at_most(x, highest), T::of(-50.0)));
    // 2^n may overflow where the result does not, so this computes half the result.
    let scale = n.plus(-1.0).exp2();
    let half = mad::<T, FMA>(scale, q, scale - T::of(0.5));
    select(x.abs() < two_to(-60), x, half + half)
}

/// `exp(x) / 2` for `x ≥ 0`, which is finite for a little longer than `exp(x)`.
#[inline(always)]
fn half_exp<T: Real, const FMA: bool>(x: T) -> T {
    let (n, q) = reduce::<T, FMA>(at_most(x, T::of(saturating_exponent::<T>() * LN_2)));
    n.scale(mad::<T, FMA>(q, T::of(0.5), T::of(0.5)))
}

#[inline(always)]
pub(super) fn sinh<T: Real, const FMA: bool>(x: T) -> T {
    let a = x.abs();
    let half = half_exp::<T, FMA>(a);
    select(a < T::of(1.0), odd_series::<T, FMA>(a, a * a, T::SINH), half - T::of(0.25) / half).copysign(x)
}

#[inline(always)]
pub(super) fn cosh<T: Real, const FMA: bool>(x: T) -> T {
    let half = half_exp::<T, FMA>(x.abs());
    half + T::of(0.25) / half
}

#[inline(always)]
pub(super) fn tanh<T: Real, const FMA: bool>(x: T) -> T {
    // tanh(20) rounds to 1.
    let a = at_most(x.abs(), T::of(20.0));
    let (n, q) = reduce::<T, FMA>(a + a);
    let scale = n.exp2();
    let grown = mad::<T, FMA>(scale, q, scale - T::of(1.0));
    (grown / (grown + T::of(2.0))).copysign(x)
}
