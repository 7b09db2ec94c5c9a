//! The circular functions and their inverses.

use std::f64::consts::FRAC_2_PI;

use super::real::{Integer, two_to};
use crate::{back::cpu::prepare::term::Term, scalar::Op};

/// Whether [`sin`], [`cos`] and [`tan`] know too few digits of π for `x`.
pub fn is_huge(x: Term<'_>) -> Term<'_> {
    x.abs().is(Op::Gt, two_to(18))
}

/// An angle as `n π/2 + r`, with `|r|` at most about `π/4`.
struct Reduced<'a> {
    n: Integer<'a>,
    sin_r: Term<'a>,
    cos_r: Term<'a>,
}

impl<'a> Reduced<'a> {
    fn new(x: Term<'a>) -> Self {
        let (n, tables) = (Integer::nearest_product(x, FRAC_2_PI), x.tables());
        let r = tables.half_pi.iter().fold(x, |r, &part| n.value().mul_add(-part, r));
        let square = r * r;
        Self {
            n,
            sin_r: r.odd_series(square, tables.sin),
            cos_r: square.mul_add(square.polynomial(tables.cos), 1.0),
        }
    }

    /// The sine of `n π/2 + r`, for any `n`.
    fn sin(&self, n: Integer<'a>) -> Term<'a> {
        let quarters = n.low_bits();
        let is_even = (quarters & 1).is(Op::Eq, 0);
        self.sin_r.or_unless(is_even, self.cos_r).flip_sign(quarters << (quarters.ty.bits() as usize - 2))
    }
}

pub fn sin(x: Term<'_>) -> Term<'_> {
    let angle = Reduced::new(x.abs());
    angle.sin(angle.n).flip_sign(x.bits())
}

pub fn cos(x: Term<'_>) -> Term<'_> {
    let angle = Reduced::new(x.abs());
    angle.sin(angle.n.plus(1.0))
}

pub fn tan(x: Term<'_>) -> Term<'_> {
    let angle = Reduced::new(x.abs());
    (angle.sin(angle.n) / angle.sin(angle.n.plus(1.0))).flip_sign(x.bits())
}

/// `quarters × π/2 + angle`, with more of π than one float holds.
fn turn<'a>(quarters: Term<'a>, angle: Term<'a>) -> Term<'a> {
    let [high, low, _] = angle.tables().half_pi;
    quarters.mul_add(high, quarters.mul_add(low, angle))
}

/// Whether `a > 1/2`, and `acos(a)` if so or else `asin(a)`.
fn smaller_arc(a: Term<'_>) -> (Term<'_>, Term<'_>) {
    // acos(a) = 2 asin(√((1 - a) / 2))
    let is_steep = a.is(Op::Gt, 0.5);
    let square = a.mul_add(-0.5, 0.5).or_unless(is_steep, a * a);
    (is_steep, a.or_if(is_steep, square.sqrt() * 2.0).odd_series(square, a.tables().asin))
}

pub fn asin(x: Term<'_>) -> Term<'_> {
    let ((is_steep, arc), [high, low, _]) = (smaller_arc(x.abs()), x.tables().half_pi);
    arc.or_if(is_steep, x.like(high) - arc + low).copysign(x)
}

pub fn acos(x: Term<'_>) -> Term<'_> {
    let (is_steep, arc) = smaller_arc(x.abs());
    let quarters = x.either(x.is(Op::Lt, 0.0), 2.0, 0.0).or_unless(is_steep, 1.0);
    turn(quarters, arc.or_unless(is_steep, -arc).flip_sign(x.bits()))
}

pub fn atan(x: Term<'_>) -> Term<'_> {
    let is_steep = x.abs().is(Op::Gt, 1.0);
    let slope = x.abs().or_if(is_steep, x.like(-1.0) / x.abs());
    turn(x.either(is_steep, 1.0, 0.0), slope.odd_series(slope * slope, x.tables().atan)).copysign(x)
}

pub fn atan2<'a>(y: Term<'a>, x: Term<'a>) -> Term<'a> {
    let (run, rise) = (x.abs(), y.abs());
    let is_steep = rise.is(Op::Gt, run);
    let slope = rise.or_if(is_steep, -run) / run.or_if(is_steep, rise);
    // Two zeros or two infinities have a slope too.
    let slope = slope.or_if(rise.is(Op::Eq, run), x.either(run.is(Op::Eq, 0.0), 0.0, 1.0));
    let arc = slope.odd_series(slope * slope, x.tables().atan).flip_sign(x.bits());
    turn(x.either(is_steep, 1.0, x.like(1.0) - x.like(1.0).copysign(x)), arc).copysign(y)
}
