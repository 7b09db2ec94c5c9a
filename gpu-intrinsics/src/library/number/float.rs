//! Floats.

use std::{cmp::Ordering, num::FpCategory, ops::Neg};

use super::{Int, Scalar};
use crate::semantics::Prim;

macro_rules! float {
    (own $own:tt, math $math:tt, $($ty:ident: $bits:ty),*) => {
        forwarding_trait! {
            /// `f32` or `f64`. No other type can implement it.
            #[diagnostic::on_unimplemented(message = "`{Self}` is not `f32` or `f64`")]
            pub trait Float: [Scalar + Prim + Neg<Output = Self>] {
                /// The unsigned integer of the same size.
                type Bits: Int + Prim;
                float!(@declare $own);
                float!(@declare $math);

                /// The primitive types' `from_bits`.
                fn from_bits(bits: Self::Bits) -> Self;
                /// The primitive types' `total_cmp`.
                #[must_use]
                fn total_cmp(&self, other: &Self) -> Ordering;
            }
            methods {
                abs() -> Self;
                signum() -> Self;
                copysign(sign: Self) -> Self;
                floor() -> Self;
                ceil() -> Self;
                round() -> Self;
                round_ties_even() -> Self;
                trunc() -> Self;
                fract() -> Self;
                recip() -> Self;
                sqrt() -> Self;
                cbrt() -> Self;
                mul_add(factor: Self, term: Self) -> Self;
                div_euclid(other: Self) -> Self;
                rem_euclid(other: Self) -> Self;
                midpoint(other: Self) -> Self;
                next_up() -> Self;
                next_down() -> Self;
                powi(exponent: i32) -> Self;
                powf(exponent: Self) -> Self;
                exp() -> Self;
                exp2() -> Self;
                exp_m1() -> Self;
                ln() -> Self;
                ln_1p() -> Self;
                log(base: Self) -> Self;
                log2() -> Self;
                log10() -> Self;
                hypot(other: Self) -> Self;
                sin() -> Self;
                cos() -> Self;
                tan() -> Self;
                sin_cos() -> (Self, Self);
                asin() -> Self;
                acos() -> Self;
                atan() -> Self;
                atan2(other: Self) -> Self;
                sinh() -> Self;
                cosh() -> Self;
                tanh() -> Self;
                asinh() -> Self;
                acosh() -> Self;
                atanh() -> Self;
                to_degrees() -> Self;
                to_radians() -> Self;
                is_nan() -> bool;
                is_infinite() -> bool;
                is_finite() -> bool;
                is_normal() -> bool;
                is_subnormal() -> bool;
                classify() -> FpCategory;
                is_sign_positive() -> bool;
                is_sign_negative() -> bool;
                to_bits() -> Self::Bits;
            }
            $(impl $ty {
                type Bits = $bits;
                float!(@define $own, [$ty]);
                float!(@define $math, [std::$ty::consts]);

                #[inline]
                fn from_bits(bits: $bits) -> Self {
                    $ty::from_bits(bits)
                }

                #[inline]
                fn total_cmp(&self, other: &Self) -> Ordering {
                    $ty::total_cmp(self, other)
                }
            })*
        }
    };
    (@declare [$($name:ident)*]) => {$(
        #[doc = concat!("The primitive types' `", stringify!($name), "`.")]
        const $name: Self;
    )*};
    (@define [$($name:ident)*], $owner:tt) => {
        $(const $name: Self = float!(@path $owner $name);)*
    };
    (@path [$($owner:tt)*] $name:ident) => { $($owner)*::$name };
}

float! {
    own [EPSILON INFINITY NEG_INFINITY NAN MIN_POSITIVE],
    math [PI TAU E SQRT_2 LN_2 LN_10 LOG2_E LOG10_E FRAC_PI_2 FRAC_PI_4 FRAC_1_PI FRAC_1_SQRT_2],
    f32: u32, f64: u64
}
