//! Exponentials and the hyperbolic functions, from `exp(x) = 2^n exp(r)` with a small `r`.

use std::f64::consts::{LN_2, LOG2_E};

use super::real::{Integer, two_to};
use crate::{back::cpu::prepare::term::Term, scalar::Op};

/// Two to the power of this overflows, and its reciprocal rounds to zero.
fn saturating_exponent(x: Term<'_>) -> f64 {
    f64::from(x.bias()) + x.fraction() as f64 + 2.0
}

/// `n` and `q` such that `exp(x) = 2^n (1 + q)`.
fn reduce(x: Term<'_>) -> (Integer<'_>, Term<'_>) {
    let n = Integer::nearest_product(x, LOG2_E);
    let r = x.tables().ln_2.iter().fold(x, |r, &part| n.value().mul_add(-part, r));
    (n, (r * r).mul_add(r.polynomial(x.tables().exp), r))
}

pub fn exp(x: Term<'_>) -> Term<'_> {
    let limit = saturating_exponent(x) * LN_2;
    let (n, q) = reduce(x.at_most(limit).at_least(-limit));
    n.scale(q + 1.0)
}

/// `2^(high + low)`, where `low` is of the size of a rounding error of `high`.
pub fn exp2<'a>(high: Term<'a>, low: Option<Term<'a>>) -> Term<'a> {
    let limit = saturating_exponent(high);
    let clamped = high.at_most(limit).at_least(-limit);
    let n = Integer::nearest(clamped);
    let r = clamped - n.value();
    let r = low.map_or(r, |low| r + low.or_unless(high.abs().is(Op::Lt, limit), 0.0));
    n.scale(r.mul_add(r.polynomial(high.tables().exp2), 1.0))
}

pub fn exp_m1(x: Term<'_>) -> Term<'_> {
    let (n, q) = reduce(x.at_most((f64::from(x.bias()) + 1.25) * LN_2).at_least(-50.0));
    // 2^n may overflow where the result does not, so this computes half the result.
    let scale = n.plus(-1.0).exp2();
    let half = scale.mul_add(q, scale - 0.5);
    x.or_unless(x.abs().is(Op::Lt, two_to(-60)), half + half)
}

/// `exp(x) / 2` for `x ≥ 0`, which is finite for a little longer than `exp(x)`.
fn half_exp(x: Term<'_>) -> Term<'_> {
    let (n, q) = reduce(x.at_most(saturating_exponent(x) * LN_2));
    n.scale(q.mul_add(0.5, 0.5))
}

pub fn sinh(x: Term<'_>) -> Term<'_> {
    let (a, half) = (x.abs(), half_exp(x.abs()));
    a.odd_series(a * a, x.tables().sinh).or_unless(a.is(Op::Lt, 1.0), half - x.like(0.25) / half).copysign(x)
}

pub fn cosh(x: Term<'_>) -> Term<'_> {
    let half = half_exp(x.abs());
    half + x.like(0.25) / half
}

pub fn tanh(x: Term<'_>) -> Term<'_> {
    // tanh(20) rounds to 1.
    let a = x.abs().at_most(20.0);
    let (n, q) = reduce(a + a);
    let scale = n.exp2();
    let grown = scale.mul_add(q, scale - 1.0);
    (grown / (grown + 2.0)).copysign(x)
}
