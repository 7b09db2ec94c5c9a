//! What the algorithms need of `f32` and `f64`, so that each is written once.

use super::tables;
use crate::{
    back::cpu::prepare::term::{Operand, Term},
    scalar::{Op, Type},
};

/// The coefficients of each `P` below, and constants as sums of falling parts.
pub struct Tables {
    /// `exp(x) = 1 + x + x² P(x)` for `|x| ≤ ln(2) / 2`.
    pub exp: &'static [f64],
    /// `2^x = 1 + x P(x)` for `|x| ≤ 1/2`.
    pub exp2: &'static [f64],
    /// `sinh(x) = x + x³ P(x²)` for `|x| ≤ 1`.
    pub sinh: &'static [f64],
    /// `sin(x) = x + x³ P(x²)` for `|x|` up to a little over `π/4`.
    pub sin: &'static [f64],
    /// `cos(x) = 1 + x² P(x²)` on the same interval.
    pub cos: &'static [f64],
    /// `asin(x) = x + x³ P(x²)` for `|x| ≤ 1/2`.
    pub asin: &'static [f64],
    /// `atan(x) = x + x³ P(x²)` for `|x| ≤ 1`.
    pub atan: &'static [f64],
    /// `cbrt(1 + x) = P(x)` to half the precision, for `√½ ≤ 1 + x ≤ √2`.
    pub cbrt: &'static [f64],
    /// The first part is short enough that its product with any exponent is exact.
    pub ln_2: [f64; 2],
    /// Split as `ln_2` is.
    pub log10_2: [f64; 2],
    /// Every part has full precision.
    pub half_pi: [f64; 3],
}

pub fn two_to(exponent: i32) -> f64 {
    f64::from_bits(((exponent + 1023) as u64) << 52)
}

impl<'a> Term<'a> {
    /// Whether this is an `f32`, which can borrow precision from `f64`.
    pub(super) fn is_single(self) -> bool {
        self.ty == Type::F32
    }

    pub(super) fn tables(self) -> &'static Tables {
        if self.is_single() { &tables::F32 } else { &tables::F64 }
    }

    /// The number of stored bits of the significand.
    pub(super) fn fraction(self) -> usize {
        if self.is_single() { 23 } else { 52 }
    }

    /// What is added to an exponent to store it.
    pub(super) fn bias(self) -> i32 {
        if self.is_single() { 127 } else { 1023 }
    }

    pub(super) fn abs(self) -> Self {
        self.unary(Op::Abs)
    }

    pub(super) fn sqrt(self) -> Self {
        self.unary(Op::Sqrt)
    }

    /// Negated if the sign bit of `bits` is set.
    pub(super) fn flip_sign(self, bits: Self) -> Self {
        (self.bits() ^ bits & self.like(-0.0).bits()).float()
    }

    pub(super) fn copysign(self, sign: Self) -> Self {
        self.abs().flip_sign(sign.bits())
    }

    /// Unlike `min`, this keeps a NaN.
    pub(super) fn at_most(self, limit: f64) -> Self {
        let limit = self.like(limit);
        self.or_if(self.is(Op::Gt, limit), limit)
    }

    /// Unlike `max`, this keeps a NaN.
    pub(super) fn at_least(self, limit: f64) -> Self {
        let limit = self.like(limit);
        self.or_if(self.is(Op::Lt, limit), limit)
    }

    /// `yes` where the test holds and otherwise `no`, in this term's type.
    pub(super) fn either(self, test: Self, yes: f64, no: impl Operand<'a>) -> Self {
        self.like(yes).or_unless(test, no)
    }

    /// Horner's rule.
    pub(super) fn polynomial(self, terms: &[f64]) -> Self {
        let (&last, rest) = terms.split_last().expect("a polynomial has terms");
        rest.iter().rfold(self.like(last), |sum, &term| sum.mul_add(self, term))
    }

    /// `x + x³ P(x²)`, the shape of an odd function near zero.
    pub(super) fn odd_series(self, square: Self, terms: &[f64]) -> Self {
        (self * square).mul_add(square.polynomial(terms), self)
    }
}

/// A small integer, held as its sum with `1.5 × 2^fraction`. Making that sum rounds to the nearest integer, and leaves
/// it in the low bits.
#[derive(Clone, Copy)]
pub struct Integer<'a>(Term<'a>);

fn offset(like: Term<'_>) -> Term<'_> {
    like.like(1.5 * two_to(like.fraction() as i32))
}

impl<'a> Integer<'a> {
    pub fn nearest(x: Term<'a>) -> Self {
        Self(x + offset(x))
    }

    pub fn nearest_product(x: Term<'a>, factor: f64) -> Self {
        Self(x.mul_add(factor, offset(x)))
    }

    pub fn from_low_bits(bits: Term<'a>) -> Self {
        Self((bits | offset(bits.float()).bits()).float())
    }

    pub fn plus(self, term: f64) -> Self {
        Self(self.0 + term)
    }

    pub fn value(self) -> Term<'a> {
        self.0 - offset(self.0)
    }

    /// The integer in two's complement, below bits that mean nothing.
    pub fn low_bits(self) -> Term<'a> {
        self.0.bits()
    }

    /// `2^self`, which must be a normal number.
    pub fn exp2(self) -> Term<'a> {
        ((self.low_bits() << self.0.fraction()) + self.0.like(1.0).bits()).float()
    }

    /// `x × 2^self`, in two steps so that the result may overflow or be subnormal.
    pub fn scale(self, x: Term<'a>) -> Term<'a> {
        let one = x.like(1.0).bits();
        let half = (self.low_bits() >> 1) << x.fraction();
        let rest = (self.low_bits() << x.fraction()) - half;
        x * (half + one).float() * (rest + one).float()
    }
}
