//! The functions of `libm`, in both precisions.

mod bessel;
mod exact;
mod polynomial;
mod special;

use gpu_macros::library;

use self::exact::is_below;
use crate::library::primitive::select;

/// Each function is written once, with `T` for its float.
macro_rules! functions {
    ($($double:ident $single:ident $parameters:tt -> $output:ty = $body:expr;)*) => {
        pub mod double {
            use super::*;

            type T = f64;

            $(#[library] pub fn $double $parameters -> $output { $body })*
        }

        pub mod single {
            use super::*;

            type T = f32;

            $(#[library] pub fn $single $parameters -> $output { $body })*
        }
    };
}

functions! {
    acos acosf(x: T) -> T = x.acos();
    acosh acoshf(x: T) -> T = x.acosh();
    asin asinf(x: T) -> T = x.asin();
    asinh asinhf(x: T) -> T = x.asinh();
    atan atanf(x: T) -> T = x.atan();
    atanh atanhf(x: T) -> T = x.atanh();
    cbrt cbrtf(x: T) -> T = x.cbrt();
    ceil ceilf(x: T) -> T = x.ceil();
    cos cosf(x: T) -> T = x.cos();
    cosh coshf(x: T) -> T = x.cosh();
    exp expf(x: T) -> T = x.exp();
    exp2 exp2f(x: T) -> T = x.exp2();
    expm1 expm1f(x: T) -> T = x.exp_m1();
    fabs fabsf(x: T) -> T = x.abs();
    floor floorf(x: T) -> T = x.floor();
    log logf(x: T) -> T = x.ln();
    log10 log10f(x: T) -> T = x.log10();
    log1p log1pf(x: T) -> T = x.ln_1p();
    log2 log2f(x: T) -> T = x.log2();
    rint rintf(x: T) -> T = x.round_ties_even();
    round roundf(x: T) -> T = x.round();
    roundeven roundevenf(x: T) -> T = x.round_ties_even();
    sin sinf(x: T) -> T = x.sin();
    sinh sinhf(x: T) -> T = x.sinh();
    sqrt sqrtf(x: T) -> T = x.sqrt();
    tan tanf(x: T) -> T = x.tan();
    tanh tanhf(x: T) -> T = x.tanh();
    trunc truncf(x: T) -> T = x.trunc();
    exp10 exp10f(x: T) -> T = T::powf(10.0, x);
    sincos sincosf(x: T) -> (T, T) = x.sin_cos();
    atan2 atan2f(y: T, x: T) -> T = y.atan2(x);
    copysign copysignf(x: T, y: T) -> T = x.copysign(y);
    hypot hypotf(x: T, y: T) -> T = x.hypot(y);
    pow powf(x: T, y: T) -> T = x.powf(y);
    fmod fmodf(x: T, y: T) -> T = x % y;
    fma fmaf(x: T, y: T, z: T) -> T = x.mul_add(y, z);

    fdim fdimf(x: T, y: T) -> T = if x <= y { 0.0 } else { x - y };
    fmin fminf(x: T, y: T) -> T = select(y.is_nan() | (x < y), x, y);
    fmax fmaxf(x: T, y: T) -> T = select(x.is_nan() | (x < y), y, x);
    fminimum fminimumf(x: T, y: T) -> T = select(x.is_nan() | is_below(x, y), x, y);
    fmaximum fmaximumf(x: T, y: T) -> T = select(y.is_nan() | is_below(x, y), y, x);
    fminimum_num fminimum_numf(x: T, y: T) -> T = select(y.is_nan() | is_below(x, y), x, y);
    fmaximum_num fmaximum_numf(x: T, y: T) -> T = select(x.is_nan() | is_below(x, y), y, x);

    frexp frexpf(x: T) -> (T, i32) = exact::frexp(x);
    ilogb ilogbf(x: T) -> i32 = exact::ilogb(x);
    ldexp ldexpf(x: T, shift: i32) -> T = exact::ldexp(x, shift);
    scalbn scalbnf(x: T, shift: i32) -> T = exact::ldexp(x, shift);
    modf modff(x: T) -> (T, T) = exact::modf(x);
    nextafter nextafterf(x: T, y: T) -> T = exact::nextafter(x, y);
    remainder remainderf(x: T, y: T) -> T = exact::remquo::<T, 1>(x, y).0;
    remquo remquof(x: T, y: T) -> (T, i32) = exact::remquo::<T, 31>(x, y);

    erf erff(x: T) -> T = special::erf(x);
    erfc erfcf(x: T) -> T = special::erfc(x);
    tgamma tgammaf(x: T) -> T = special::tgamma(x);
    lgamma lgammaf(x: T) -> T = special::lgamma(x);
    lgamma_r lgammaf_r(x: T) -> (T, i32) = special::lgamma_r(x);

    j0 j0f(x: T) -> T = bessel::first_kind::<T, 0>(x);
    j1 j1f(x: T) -> T = bessel::first_kind::<T, 1>(x);
    jn jnf(n: i32, x: T) -> T = bessel::jn(n, x);
    y0 y0f(x: T) -> T = bessel::second_kind::<T, 0>(x);
    y1 y1f(x: T) -> T = bessel::second_kind::<T, 1>(x);
    yn ynf(n: i32, x: T) -> T = bessel::yn(n, x);
}
