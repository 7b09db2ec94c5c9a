//! Powers and roots.

use super::LANES;
use super::exponential::exp2_of_sum;
use super::logarithm::{decompose, or_special};
use super::real::{Integer, Real, flip_sign, mad, polynomial, select, two_to};
use super::tables::{LOG2_E, POW_F32, POW_F64, TWO_THIRDS};

/// A number of about twice the precision of `f64`: a rounded value, and what the rounding lost.
type Pair = [f64; 2];

/// `large + small`, exactly. `large` is zero or has at least the exponent of `small`.
#[inline(always)]
fn exact_sum(large: f64, small: f64) -> Pair {
    let sum = large + small;
    [sum, large - sum + small]
}

#[inline(always)]
fn exact_product<const FMA: bool>(a: f64, b: f64) -> Pair {
    let product = a * b;
    if FMA {
        return [product, a.mul_add(b, -product)];
    }
    // Halves of 26 bits multiply without rounding.
    let (a1, b1) = (f64::from_bits(a.to_bits() & !0 << 27), f64::from_bits(b.to_bits() & !0 << 27));
    let (a2, b2) = (a - a1, b - b1);
    [product, a1 * b1 - product + a1 * b2 + a2 * b1 + a2 * b2]
}

#[inline(always)]
fn product<const FMA: bool>(a: Pair, b: Pair) -> Pair {
    let [high, low] = exact_product::<FMA>(a[0], b[0]);
    [high, mad::<f64, FMA>(a[0], b[1], mad::<f64, FMA>(a[1], b[0], low))]
}

/// `e + log2(1 + f)` to some 64 bits, by `ln(1 + f) = 2s + 2s³/3 + s⁵ P(s²)` with `s = f / (2 + f)`.
#[inline(always)]
fn precise_log2<const FMA: bool>(e: f64, f: f64) -> Pair {
    let reciprocal = 1.0 / (2.0 + f);
    let s = f * reciprocal;
    let sf = exact_product::<FMA>(s, f);
    let s = [s, (f - 2.0 * s - sf[0] - sf[1]) * reciprocal];
    let square = product::<FMA>(s, s);
    let series = exact_sum(TWO_THIRDS[0], square[0] * polynomial::<f64, FMA>(square[0], POW_F64));
    let tail = product::<FMA>(product::<FMA>(square, s), [series[0], series[1] + TWO_THIRDS[1]]);
    let ln = exact_sum(2.0 * s[0], tail[0]);
    let log2 = product::<FMA>([ln[0], ln[1] + mad::<f64, FMA>(2.0, s[1], tail[1])], LOG2_E);
    let sum = exact_sum(e, log2[0]);
    [sum[0], sum[1] + log2[1]]
}

/// `y (e + log2(1 + f))` as a sum. Its absolute error becomes the power's relative error, so it
/// needs as many extra bits as an exponent has.
#[inline(always)]
fn exponent<T: Real, const FMA: bool>(e: T, f: T, y: T) -> (T, T) {
    if T::SINGLE {
        let s = f.wide() / (2.0 + f.wide());
        let log2 = mad::<f64, FMA>(s, polynomial::<f64, FMA>(s * s, POW_F32), e.wide());
        let exponent = y.wide() * log2;
        let high = T::of(exponent);
        (high, T::of(exponent - high.wide()))
    } else {
        let [high, low] = precise_log2::<FMA>(e.wide(), f.wide());
        let [high, error] = exact_product::<FMA>(y.wide(), high);
        (T::of(high), T::of(mad::<f64, FMA>(y.wide(), low, error)))
    }
}

/// For `x ≥ 0`. Infinity counts as an integer.
#[inline(always)]
fn is_integer<T: Real>(x: T) -> bool {
    let all_integers = two_to(T::FRACTION as i32);
    (x >= all_integers) | (x + all_integers - all_integers == x)
}

/// `x^y` from `|x|^y`, with C's special cases.
#[inline(always)]
fn signed_power<T: Real>(x: T, y: T, size: T) -> T {
    let (zero, one) = (T::of(0.0), T::of(1.0));
    let size = select((y == zero) | (x.abs() == one), one, size);
    let of_integer = flip_sign(size, select(is_integer(y.abs() * T::of(0.5)), zero, x).bits());
    let of_fraction = select((x < zero) & (x > T::of(f64::NEG_INFINITY)), T::of(f64::NAN), size);
    select(is_integer(y.abs()), of_integer, of_fraction)
}

/// One loop over the lanes for each stage: the whole chain is too long for a processor to overlap vectors.
#[inline(always)]
pub(super) fn powf<T: Real, const FMA: bool>(x: [T; LANES], y: [T; LANES]) -> [T; LANES] {
    let (mut high, mut low) = (x, x);
    for lane in 0..LANES {
        let (e, f) = decompose(x[lane].abs());
        (high[lane], low[lane]) = (or_special(x[lane].abs(), e), f);
    }
    for lane in 0..LANES {
        (high[lane], low[lane]) = exponent::<T, FMA>(high[lane], low[lane], y[lane]);
    }
    for lane in 0..LANES {
        high[lane] = signed_power(x[lane], y[lane], exp2_of_sum::<T, FMA>(high[lane], low[lane]));
    }
    high
}

#[inline(always)]
pub(super) fn cbrt<T: Real, const FMA: bool>(x: T) -> T {
    const CBRT_2: f64 = 1.2599210498948732;
    let (a, zero, one) = (x.abs(), T::of(0.0), T::of(1.0));
    let (e, f) = decompose(a);
    let third = Integer::nearest_product::<FMA>(e, 1.0 / 3.0);
    let left = mad::<T, FMA>(third.value(), T::of(-3.0), e);
    let cube = (one + f) * Integer::nearest(left).exp2();
    let root_of_left = select(left > zero, T::of(CBRT_2), select(left < zero, T::of(1.0 / CBRT_2), one));
    // One step of Newton's method doubles the precision.
    let guess = polynomial::<T, FMA>(f, T::CBRT) * root_of_left;
    let root = mad::<T, FMA>(cube / (guess * guess) - guess, T::of(1.0 / 3.0), guess);
    select((a > zero) & (a < T::of(f64::INFINITY)), (root * third.exp2()).copysign(x), x)
}

#[inline(always)]
pub(super) fn hypot<T: Real, const FMA: bool>(x: T, y: T) -> T {
    let (a, b, one, infinity) = (x.abs(), y.abs(), T::of(1.0), T::of(f64::INFINITY));
    // Scaling by a power of two keeps the larger square normal.
    let shift = T::BIAS * 3 / 4;
    let (huge, tiny) = (a + b > two_to(shift / 2), a + b < two_to(-shift / 2));
    let scale = select(huge, two_to(-shift), select(tiny, two_to(shift), one));
    let unscale = select(huge, two_to(shift), select(tiny, two_to(-shift), one));
    let (p, q) = (a * scale, b * scale);
    select((a == infinity) | (b == infinity), infinity, mad::<T, FMA>(p, p, q * q).sqrt() * unscale)
}
