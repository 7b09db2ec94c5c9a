//! Powers and roots.

use super::{
    exponential::exp2,
    logarithm::{decompose, or_special},
    real::{Integer, two_to},
    tables::{LOG2_E, POW_F32, POW_F64, TWO_THIRDS},
};
use crate::{
    back::cpu::prepare::term::Term,
    scalar::{Op, Type},
};

/// A number of about twice the precision of `f64`: a rounded value, and what the rounding lost.
type Pair<'a> = [Term<'a>; 2];

/// `large + small`, exactly. `large` is zero or has at least the exponent of `small`.
fn exact_sum<'a>(large: Term<'a>, small: Term<'a>) -> Pair<'a> {
    let sum = large + small;
    [sum, large - sum + small]
}

fn exact_product<'a>(a: Term<'a>, b: Term<'a>) -> Pair<'a> {
    let product = a * b;
    [product, a.mul_add(b, -product)]
}

fn product<'a>(a: Pair<'a>, b: Pair<'a>) -> Pair<'a> {
    let [high, low] = exact_product(a[0], b[0]);
    [high, a[0].mul_add(b[1], a[1].mul_add(b[0], low))]
}

/// `e + log2(1 + f)` to some 64 bits, by `ln(1 + f) = 2s + 2s³/3 + s⁵ P(s²)` with `s = f / (2 + f)`.
fn precise_log2<'a>(e: Term<'a>, f: Term<'a>) -> Pair<'a> {
    let reciprocal = f.like(1.0) / (f + 2.0);
    let s = f * reciprocal;
    let sf = exact_product(s, f);
    let s = [s, (f - s * 2.0 - sf[0] - sf[1]) * reciprocal];
    let square = product(s, s);
    let series = exact_sum(f.like(TWO_THIRDS[0]), square[0] * square[0].polynomial(POW_F64));
    let tail = product(product(square, s), [series[0], series[1] + TWO_THIRDS[1]]);
    let ln = exact_sum(s[0] * 2.0, tail[0]);
    let log2 = product([ln[0], ln[1] + s[1].mul_add(2.0, tail[1])], LOG2_E.map(|part| f.like(part)));
    let sum = exact_sum(e, log2[0]);
    [sum[0], sum[1] + log2[1]]
}

/// `y (e + log2(1 + f))` as a sum. Its absolute error becomes the power's relative error, so it needs as many extra
/// bits as an exponent has.
fn exponent<'a>(e: Term<'a>, f: Term<'a>, y: Term<'a>) -> Pair<'a> {
    if y.is_single() {
        let [e, f, y] = [e, f, y].map(|single| single.cast(Type::F64));
        let s = f / (f + 2.0);
        let exponent = y * s.mul_add((s * s).polynomial(POW_F32), e);
        let high = exponent.cast(Type::F32);
        return [high, (exponent - high.cast(Type::F64)).cast(Type::F32)];
    }
    let [high, low] = precise_log2(e, f);
    let [high, error] = exact_product(y, high);
    [high, y.mul_add(low, error)]
}

/// Infinity counts as an integer.
fn is_integer(x: Term<'_>) -> Term<'_> {
    x.unary(Op::Trunc).is(Op::Eq, x)
}

pub fn powf<'a>(x: Term<'a>, y: Term<'a>) -> Term<'a> {
    let (e, f) = decompose(x.abs());
    let [high, low] = exponent(or_special(x.abs(), e), f, y);
    // The rest is C's special cases.
    let size = exp2(high, Some(low)).or_if(y.is(Op::Eq, 0.0) | x.abs().is(Op::Eq, 1.0), 1.0);
    let of_integer = size.flip_sign(x.or_if(is_integer(y * 0.5), 0.0).bits());
    let of_fraction = size.or_if(x.is(Op::Lt, 0.0) & x.is(Op::Gt, f64::NEG_INFINITY), f64::NAN);
    of_integer.or_unless(is_integer(y), of_fraction)
}

pub fn cbrt(x: Term<'_>) -> Term<'_> {
    const CBRT_2: f64 = 1.2599210498948732;
    let (a, (e, f)) = (x.abs(), decompose(x.abs()));
    let third = Integer::nearest_product(e, 1.0 / 3.0);
    let left = third.value().mul_add(-3.0, e);
    let cube = (f + 1.0) * Integer::nearest(left).exp2();
    let root_of_left =
        x.either(left.is(Op::Gt, 0.0), CBRT_2, x.either(left.is(Op::Lt, 0.0), 1.0 / CBRT_2, 1.0));
    // One step of Newton's method doubles the precision.
    let guess = f.polynomial(x.tables().cbrt) * root_of_left;
    let root = (cube / (guess * guess) - guess).mul_add(1.0 / 3.0, guess);
    (root * third.exp2()).copysign(x).or_unless(a.is(Op::Gt, 0.0) & a.is(Op::Lt, f64::INFINITY), x)
}

pub fn hypot<'a>(x: Term<'a>, y: Term<'a>) -> Term<'a> {
    // Scaling by a power of two keeps the larger square normal.
    let (a, b, shift) = (x.abs(), y.abs(), x.bias() * 3 / 4);
    let (is_huge, is_tiny) = ((a + b).is(Op::Gt, two_to(shift / 2)), (a + b).is(Op::Lt, two_to(-shift / 2)));
    let factor = |shift: i32| x.either(is_huge, two_to(shift), x.either(is_tiny, two_to(-shift), 1.0));
    let (p, q) = (a * factor(-shift), b * factor(-shift));
    let is_infinite = a.is(Op::Eq, f64::INFINITY) | b.is(Op::Eq, f64::INFINITY);
    (p.mul_add(p, q * q).sqrt() * factor(shift)).or_if(is_infinite, f64::INFINITY)
}
