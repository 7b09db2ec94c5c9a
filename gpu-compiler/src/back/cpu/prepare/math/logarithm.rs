//! Logarithms and the inverse hyperbolic functions, from `x = 2^e (1 + f)` with a small `f`.

use std::f64::consts::{FRAC_1_SQRT_2, LOG2_E, LOG10_E};

use super::{
    real::{Integer, two_to},
    tables::{LN_F32, LN_F64},
};
use crate::{back::cpu::prepare::term::Term, scalar::Op};

/// `e` and `f` such that `x = 2^e (1 + f)` and `√½ ≤ 1 + f < √2`, for a finite `x > 0`.
pub fn decompose(x: Term<'_>) -> (Term<'_>, Term<'_>) {
    let (is_subnormal, bias) = (x.is(Op::Lt, two_to(1 - x.bias())), f64::from(x.bias()));
    let bits = x.or_if(is_subnormal, x * two_to(x.fraction() as i32)).bits();
    let (bias, one) = (x.either(is_subnormal, bias + x.fraction() as f64, bias), x.like(1.0).bits());
    // The sum carries into the exponent exactly where the significand reaches √2.
    let stored = (bits + (one - x.like(FRAC_1_SQRT_2).bits())) >> x.fraction();
    let significand = (bits + one - (stored << x.fraction())).float();
    (Integer::from_low_bits(stored).value() - bias, significand - 1.0)
}

/// `logarithm` where `x` is finite and positive, and elsewhere what every logarithm gives.
pub fn or_special<'a>(x: Term<'a>, logarithm: Term<'a>) -> Term<'a> {
    let special = x.either(x.is(Op::Eq, 0.0), f64::NEG_INFINITY, f64::NAN);
    logarithm.or_if(x.is(Op::Eq, f64::INFINITY), x).or_unless(x.is(Op::Gt, 0.0), special)
}

/// `ln(1 + f) - f`.
fn tail(f: Term<'_>) -> Term<'_> {
    if f.is_single() {
        return f * f * f.polynomial(LN_F32);
    }
    // A polynomial in f would need over 20 terms. Instead ln(1 + f) = 2 atanh(s), and 2s = f - sf.
    let (s, half_square) = (f / (f + 2.0), f * 0.5 * f);
    s.mul_add((s * s).mul_add((s * s).polynomial(LN_F64), half_square), -half_square)
}

/// `e ln(2) + f + rest`, summed from the smallest term up.
fn assemble<'a>(e: Term<'a>, f: Term<'a>, rest: Term<'a>) -> Term<'a> {
    let [high, low] = e.tables().ln_2;
    e.mul_add(high, f + e.mul_add(low, rest))
}

pub fn ln(x: Term<'_>) -> Term<'_> {
    let (e, f) = decompose(x);
    or_special(x, assemble(e, f, tail(f)))
}

pub fn log2(x: Term<'_>) -> Term<'_> {
    let (e, f) = decompose(x);
    // Taking 1 out of the factor leaves the largest term exact.
    or_special(x, e + (f + f.mul_add(LOG2_E - 1.0, tail(f) * LOG2_E)))
}

pub fn log10(x: Term<'_>) -> Term<'_> {
    let ((e, f), [high, low]) = (decompose(x), x.tables().log10_2);
    let small = f.mul_add(LOG10_E - 0.5, e.mul_add(low, tail(f) * LOG10_E));
    or_special(x, e.mul_add(high, f.mul_add(0.5, small)))
}

/// `ln(2^doublings (1 + x))`.
fn ln_1p_scaled<'a>(x: Term<'a>, doublings: Option<Term<'a>>) -> Term<'a> {
    let sum = x + 1.0;
    let ((e, f), lost) = (decompose(sum), (x - (sum - 1.0)) / sum);
    or_special(sum, assemble(doublings.map_or(e, |doublings| e + doublings), f, tail(f) + lost))
}

pub fn ln_1p(x: Term<'_>) -> Term<'_> {
    ln_1p_scaled(x, None).copysign(x)
}

/// `ln(1 + excess)`, or `ln(2x)` where `x` is so large that the two agree and `excess` may have overflowed.
fn area<'a>(x: Term<'a>, excess: Term<'a>) -> Term<'a> {
    let is_large = x.is(Op::Gt, two_to(x.fraction() as i32 + 2));
    ln_1p_scaled(x.or_unless(is_large, excess), Some(x.either(is_large, 1.0, 0.0)))
}

pub fn asinh(x: Term<'_>) -> Term<'_> {
    let a = x.abs();
    area(a, a + a * a / (a.mul_add(a, 1.0).sqrt() + 1.0)).copysign(x)
}

pub fn acosh(x: Term<'_>) -> Term<'_> {
    let t = x - 1.0;
    area(x, t + t.mul_add(t, t + t).sqrt()).or_if(t.is(Op::Lt, 0.0), f64::NAN)
}

pub fn atanh(x: Term<'_>) -> Term<'_> {
    let a = x.abs();
    (ln_1p_scaled((a + a) / (x.like(1.0) - a), None) * 0.5).copysign(x)
}
