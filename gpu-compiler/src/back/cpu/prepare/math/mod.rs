//! Writes the transcendental functions and the remainder of floats out as arithmetic, which is then vectorised with
//! the code around it.
//!
//! The code has no table look-up, and a branch only to leave a rare argument to the host. Results are within 4 ulp,
//! most within 2, and follow C's rules for zeros, infinities and NaN.

mod exponential;
mod logarithm;
mod power;
mod real;
mod tables;
mod trigonometry;

use super::{
    rewrite::{Editor, Pass},
    term::Term,
};
use crate::{
    ir::Expr,
    scalar::{Op, Type},
};

pub struct Expansion;

impl Pass for Expansion {
    fn value<'a>(&self, editor: &'a Editor, expr: Expr, ty: Type) -> Option<Term<'a>> {
        let by_host = |is_rare, usual| editor.choose(is_rare, || editor.add(expr, ty), usual);
        Some(match expr {
            Expr::Unary(op, x) => {
                let x = editor.term(x);
                match op {
                    Op::Exp => exponential::exp(x),
                    Op::Exp2 => exponential::exp2(x, None),
                    Op::ExpM1 => exponential::exp_m1(x),
                    Op::Sinh => exponential::sinh(x),
                    Op::Cosh => exponential::cosh(x),
                    Op::Tanh => exponential::tanh(x),
                    Op::Ln => logarithm::ln(x),
                    Op::Log2 => logarithm::log2(x),
                    Op::Log10 => logarithm::log10(x),
                    Op::Ln1p => logarithm::ln_1p(x),
                    Op::Asinh => logarithm::asinh(x),
                    Op::Acosh => logarithm::acosh(x),
                    Op::Atanh => logarithm::atanh(x),
                    Op::Sin => by_host(trigonometry::is_huge(x), trigonometry::sin(x)),
                    Op::Cos => by_host(trigonometry::is_huge(x), trigonometry::cos(x)),
                    Op::Tan => by_host(trigonometry::is_huge(x), trigonometry::tan(x)),
                    Op::Asin => trigonometry::asin(x),
                    Op::Acos => trigonometry::acos(x),
                    Op::Atan => trigonometry::atan(x),
                    Op::Cbrt => power::cbrt(x),
                    _ => return None,
                }
            }
            Expr::Binary(op, a, b) => {
                let (a, b) = (editor.term(a), editor.term(b));
                match op {
                    Op::Powf => power::powf(a, b),
                    Op::Hypot => power::hypot(a, b),
                    Op::Atan2 => trigonometry::atan2(a, b),
                    Op::Rem if ty.is_float() => {
                        let (is_exact, remainder) = remainder(a, b);
                        by_host(!is_exact, remainder)
                    }
                    _ => return None,
                }
            }
            _ => return None,
        })
    }
}

/// `a % b`, and whether that is exact. It is if the quotient is short, as it is then at most one too large.
fn remainder<'a>(a: Term<'a>, b: Term<'a>) -> (Term<'a>, Term<'a>) {
    let (dividend, divisor) = (a.abs(), b.abs());
    let quotient = (dividend / divisor).unary(Op::Trunc);
    let rest = quotient.mul_add(-divisor, dividend);
    let is_exact = quotient.is(Op::Lt, real::two_to(a.fraction() as i32)) & divisor.is(Op::Lt, f64::INFINITY);
    (is_exact, rest.or_if(rest.is(Op::Lt, 0.0), rest + divisor).flip_sign(a.bits()))
}
