//! `Complex<f32>` and `Complex<f64>`. The operations and their order are the crate's, which is what gives the same bits.

use gpu_compiler::scalar::{Op, Operation, op};
use gpu_macros::{inline_all, library};
use num_complex::Complex;

use super::operator::apply;
use crate::{
    Float,
    library::{
        operators::NeedsImport,
        primitive::{binary, select},
    },
    semantics::{
        LeftOperand, Machine, Prim, Val, Value,
        ops::{self, Rules},
        unit,
    },
};

gpu_macros::foreign_values! {
    #[repr(C)]
    struct Complex<T> { re: T, im: T }
}

/// The type of a part.
pub trait Real: Float + Prim {}

impl<T: Float + Prim> Real for T {}

impl<T> NeedsImport<[(); 2]> for LeftOperand<Complex<T>> {}

ops::plain_operand!([T: Real] Complex<T>);

#[inline_all]
impl<T: Real> Rules for Complex<T> {
    type Lane = T;

    fn unary<O: Operation, M: Machine, Out: Value>(a: Val<M, Self>, m: &mut M) -> Val<M, Out> {
        // SAFETY: the only such operator is negation, whose output is complex.
        unsafe { apply(negate::in_kernel::<M, T, _, _, _, _>, a, unit(m), m) }
    }

    fn binary<O: Operation, M: Machine, B: Rules, Out: Value>(
        a: Val<M, Self>,
        b: Val<M, B>,
        m: &mut M,
    ) -> Val<M, Out> {
        // SAFETY: the right operand is a `T` or complex, and the output is complex.
        unsafe {
            if const { B::IS_SCALAR } {
                apply(with_real::in_kernel::<M, O, T, _, _, _, _>, a, b, m)
            } else {
                apply(with_complex::in_kernel::<M, O, T, _, _, _, _>, a, b, m)
            }
        }
    }

    fn after_scalar<O: Operation, M: Machine, S: Prim, Out: Value>(
        a: M::Reg<S>,
        b: Val<M, Self>,
        m: &mut M,
    ) -> Val<M, Out> {
        // SAFETY: the left operand is a `T`, and the output is complex.
        unsafe { apply(after_real::in_kernel::<M, O, T, _, _, _, _>, S::wrap_register(a), b, m) }
    }
}

#[library]
fn negate<T: Real>(z: Complex<T>, _: ()) -> Complex<T> {
    Complex { re: -z.re, im: -z.im }
}

#[library]
fn times<T: Real>(a: Complex<T>, b: Complex<T>) -> Complex<T> {
    Complex { re: a.re * b.re - a.im * b.im, im: a.re * b.im + a.im * b.re }
}

#[library]
fn with_real<O: Operation, T: Real>(a: Complex<T>, b: T) -> Complex<T> {
    let im = if const { matches!(O::OP, Op::Add | Op::Sub) } { a.im } else { binary::<O, T>(a.im, b) };
    Complex { re: binary::<O, T>(a.re, b), im }
}

#[library]
fn with_complex<O: Operation, T: Real>(a: Complex<T>, b: Complex<T>) -> Complex<T> {
    if const { matches!(O::OP, Op::Add | Op::Sub) } {
        Complex { re: binary::<O, T>(a.re, b.re), im: binary::<O, T>(a.im, b.im) }
    } else if const { matches!(O::OP, Op::Mul) } {
        times(a, b)
    } else if const { matches!(O::OP, Op::Div) } {
        quotient(a, b)
    } else {
        remainder(a, b)
    }
}

#[library]
fn after_real<O: Operation, T: Real>(a: T, b: Complex<T>) -> Complex<T> {
    if const { matches!(O::OP, Op::Add | Op::Mul) } {
        with_real::<O, T>(b, a)
    } else if const { matches!(O::OP, Op::Sub) } {
        Complex { re: a - b.re, im: T::ZERO - b.im }
    } else if const { matches!(O::OP, Op::Div) } {
        let mirrored = b.scale(a).unscale(b.norm_sqr());
        Complex { re: mirrored.re, im: T::ZERO - mirrored.im }
    } else {
        remainder(real(a), b)
    }
}

#[library]
fn quotient<T: Real>(a: Complex<T>, b: Complex<T>) -> Complex<T> {
    times(a, b.conj()).unscale(b.norm_sqr())
}

/// What is left by the quotient whose parts are rounded towards zero.
#[library]
fn remainder<T: Real>(a: Complex<T>, b: Complex<T>) -> Complex<T> {
    let Complex { re, im } = quotient(a, b);
    let multiple = times(b, Complex { re: re - re % T::ONE, im: im - im % T::ONE });
    Complex { re: a.re - multiple.re, im: a.im - multiple.im }
}

#[library]
fn real<T: Real>(re: T) -> Complex<T> {
    Complex { re, im: T::ZERO }
}

#[library]
impl<T: Real> From<T> for Complex<T> {
    fn from(re: T) -> Complex<T> {
        real(re)
    }
}

pub mod functions {
    use gpu_macros::library;
    use num_complex::Complex;

    #[library]
    pub fn c32<T: Into<f32>>(re: T, im: T) -> Complex<f32> {
        Complex { re: re.into(), im: im.into() }
    }

    #[library]
    pub fn c64<T: Into<f64>>(re: T, im: T) -> Complex<f64> {
        Complex { re: re.into(), im: im.into() }
    }
}

#[library(extension = NewComplex)]
impl<T> Complex<T> {
    fn new(re: T, im: T) -> Complex<T> {
        Complex { re, im }
    }
}

#[library(extension = ComplexMethods)]
impl<T: Real> Complex<T> {
    fn i() -> Complex<T> {
        Complex { re: T::ZERO, im: T::ONE }
    }
    fn cis(phase: T) -> Complex<T> {
        Complex { re: phase.cos(), im: phase.sin() }
    }
    fn from_polar(radius: T, phase: T) -> Complex<T> {
        Complex::cis(phase).scale(radius)
    }
    fn to_polar(self) -> (T, T) {
        (self.norm(), self.arg())
    }
    fn norm(self) -> T {
        self.re.hypot(self.im)
    }
    fn arg(self) -> T {
        self.im.atan2(self.re)
    }
    fn norm_sqr(&self) -> T {
        self.re * self.re + self.im * self.im
    }
    fn l1_norm(&self) -> T {
        self.re.abs() + self.im.abs()
    }
    fn scale(&self, factor: T) -> Complex<T> {
        Complex { re: self.re * factor, im: self.im * factor }
    }
    fn unscale(&self, divisor: T) -> Complex<T> {
        Complex { re: self.re / divisor, im: self.im / divisor }
    }
    fn conj(&self) -> Complex<T> {
        Complex { re: self.re, im: -self.im }
    }
    fn inv(&self) -> Complex<T> {
        self.conj().unscale(self.norm_sqr())
    }
    fn finv(self) -> Complex<T> {
        self.conj().unscale(self.norm()).unscale(self.norm())
    }
    fn fdiv(self, divisor: Complex<T>) -> Complex<T> {
        times(self, divisor.finv())
    }

    fn is_nan(self) -> bool {
        self.re.is_nan() | self.im.is_nan()
    }
    fn is_infinite(self) -> bool {
        !self.is_nan() & !self.is_finite()
    }
    fn is_finite(self) -> bool {
        self.re.is_finite() & self.im.is_finite()
    }
    fn is_normal(self) -> bool {
        self.re.is_normal() & self.im.is_normal()
    }

    /// By squaring. The first factor is not multiplied by 1, which would change a zero's sign.
    fn powu(&self, mut exponent: u32) -> Complex<T> {
        let (mut power, mut square, mut is_first) = (real(T::ONE), *self, true);
        while exponent > 0 {
            if exponent & 1 == 1 {
                (power, is_first) = (if is_first { square } else { times(power, square) }, false);
            }
            exponent >>= 1;
            if exponent > 0 {
                square = times(square, square);
            }
        }
        power
    }

    fn powi(&self, exponent: i32) -> Complex<T> {
        (if exponent < 0 { self.inv() } else { *self }).powu(exponent.unsigned_abs())
    }

    fn powf(self, exponent: T) -> Complex<T> {
        if exponent == T::ZERO {
            return real(T::ONE);
        }
        Complex::from_polar(self.norm().powf(exponent), self.arg() * exponent)
    }

    fn powc(self, exponent: Complex<T>) -> Complex<T> {
        if exponent == real(T::ZERO) { real(T::ONE) } else { times(exponent, self.ln()).exp() }
    }

    /// Where a product of zero and infinity would hide it, the limit is given.
    fn exp(self) -> Complex<T> {
        let Complex { re, im } = self;
        if (re == T::NEG_INFINITY) & !im.is_finite() {
            real(T::ZERO)
        } else if (im == T::ZERO) & !(re < T::INFINITY) | (re == T::INFINITY) & !im.is_finite() {
            Complex { re, im: select(im == T::ZERO, im, T::NAN) }
        } else {
            Complex::from_polar(re.exp(), im)
        }
    }

    fn exp2(self) -> Complex<T> {
        Complex::from_polar(self.re.exp2(), self.im * T::LN_2)
    }
    fn expf(self, base: T) -> Complex<T> {
        Complex::from_polar(base.powf(self.re), self.im * base.ln())
    }
    fn ln(self) -> Complex<T> {
        Complex { re: self.norm().ln(), im: self.arg() }
    }
    fn log(self, base: T) -> Complex<T> {
        self.ln().unscale(base.ln())
    }
    fn log2(self) -> Complex<T> {
        self.ln().unscale(T::LN_2)
    }
    fn log10(self) -> Complex<T> {
        self.ln().unscale(T::LN_10)
    }

    /// On the axes, the root needs no angle.
    fn sqrt(self) -> Complex<T> {
        let (Complex { re, im }, two) = (self, T::from_f32(2.0));
        if im == T::ZERO {
            let root = re.abs().sqrt();
            if re.is_sign_positive() {
                Complex { re: root, im }
            } else {
                Complex { re: T::ZERO, im: root.copysign(im) }
            }
        } else if re == T::ZERO {
            let root = (im.abs() / two).sqrt();
            Complex { re: root, im: root.copysign(im) }
        } else {
            Complex::from_polar(self.norm().sqrt(), self.arg() / two)
        }
    }

    /// On the axes, the root is at a multiple of 30 degrees.
    fn cbrt(self) -> Complex<T> {
        let (Complex { re, im }, three) = (self, T::from_f32(3.0));
        if (im != T::ZERO) & (re != T::ZERO) {
            return Complex::from_polar(self.norm().cbrt(), self.arg() / three);
        }
        let root = self.l1_norm().cbrt();
        let short = root / T::from_f32(2.0);
        let long = three.sqrt() * short;
        if im != T::ZERO {
            Complex { re: long, im: short.copysign(im) }
        } else if re.is_sign_positive() {
            Complex { re: root, im }
        } else {
            Complex { re: short, im: long.copysign(im) }
        }
    }

    fn sin(self) -> Complex<T> {
        swapped(swapped(self).sinh())
    }
    fn cos(self) -> Complex<T> {
        swapped(self).cosh().conj()
    }
    fn tan(self) -> Complex<T> {
        swapped(swapped(self).tanh())
    }
    fn sinh(self) -> Complex<T> {
        Complex { re: self.re.sinh() * self.im.cos(), im: self.re.cosh() * self.im.sin() }
    }
    fn cosh(self) -> Complex<T> {
        Complex { re: self.re.cosh() * self.im.cos(), im: self.re.sinh() * self.im.sin() }
    }

    fn tanh(self) -> Complex<T> {
        let (re, im) = (self.re + self.re, self.im + self.im);
        Complex { re: re.sinh(), im: im.sin() }.unscale(re.cosh() + im.cos())
    }

    fn asin(self) -> Complex<T> {
        times(negate(Complex::i(), ()), sum(cathetus(self), times(Complex::i(), self)).ln())
    }
    fn acos(self) -> Complex<T> {
        times(negate(Complex::i(), ()), sum(times(Complex::i(), cathetus(self)), self).ln())
    }
    fn asinh(self) -> Complex<T> {
        sum(self, sum(real(T::ONE), times(self, self)).sqrt()).ln()
    }

    fn acosh(self) -> Complex<T> {
        let (one, two) = (real(T::ONE), real(T::from_f32(2.0)));
        times(
            two,
            sum(quotient(sum(self, one), two).sqrt(), quotient(difference(self, one), two).sqrt()).ln(),
        )
    }

    fn atan(self) -> Complex<T> {
        if (self.re == T::ZERO) & (self.im.abs() == T::ONE) {
            return Complex { re: T::ZERO, im: T::INFINITY.copysign(self.im) };
        }
        quotient(log_ratio(times(Complex::i(), self)), swapped(real(T::from_f32(2.0))))
    }

    fn atanh(self) -> Complex<T> {
        if (self.im == T::ZERO) & (self.re.abs() == T::ONE) {
            return real(T::INFINITY.copysign(self.re));
        }
        quotient(log_ratio(self), real(T::from_f32(2.0)))
    }
}

#[library]
fn sum<T: Real>(a: Complex<T>, b: Complex<T>) -> Complex<T> {
    with_complex::<op::Add, T>(a, b)
}

#[library]
fn difference<T: Real>(a: Complex<T>, b: Complex<T>) -> Complex<T> {
    with_complex::<op::Sub, T>(a, b)
}

/// With the parts exchanged, the circular functions are the hyperbolic ones.
#[library]
fn swapped<T: Real>(z: Complex<T>) -> Complex<T> {
    Complex { re: z.im, im: z.re }
}

/// `√(1 - z²)`
#[library]
fn cathetus<T: Real>(z: Complex<T>) -> Complex<T> {
    difference(real(T::ONE), times(z, z)).sqrt()
}

/// `ln(1 + z) - ln(1 - z)`
#[library]
fn log_ratio<T: Real>(z: Complex<T>) -> Complex<T> {
    difference(sum(real(T::ONE), z).ln(), difference(real(T::ONE), z).ln())
}
