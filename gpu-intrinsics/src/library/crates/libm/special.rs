//! The error and gamma functions. They use only their own precision, so `f32` needs no `f64` on the device.

use gpu_macros::library;

use super::polynomial::polynomials;
use crate::{
    Float,
    library::primitive::select,
    semantics::{Prim, register},
};

/// Chebyshev interpolants whose error is a fraction of an ulp, from the highest power down.
pub trait Fitted: Float + Prim {
    /// `erf(x) / x - 1` in `x²`, up to 1.
    const ERF: &[Self];
    /// `(1 + 2x) exp(x²) erfc(x)` in `(x - 3) / (x + 3)`, as Shepherd and Laframboise have it, from 0.5 up to the limit.
    const ERFC: &[Self];
    /// Where `erfc` has underflowed.
    const ERFC_LIMIT: Self;
    /// `ln Γ(2 + x) / x`, from -0.5 to 0.5.
    const LN_GAMMA: &[Self];
    /// The magnitude at which Γ has overflowed, and for negative numbers underflowed.
    const GAMMA_LIMIT: Self;
}

#[rustfmt::skip]
impl Fitted for f32 {
    const ERF: &[f32] =
        &[7.875875e-05, -0.00080168643, 0.0051890872, -0.026854211, 0.11283594, -0.37612626, 0.12837917];
    const ERFC: &[f32] = &[
        -0.00055290596, 0.0018144595, 0.0024041522, -0.023750849, 0.06833575, -0.11927607, 0.12964275,
        -0.04756217, -0.13562106, 1.253008,
    ];
    const ERFC_LIMIT: f32 = 10.5;
    const LN_GAMMA: &[f32] = &[
        0.0005631592, -0.0013125624, 0.0028819656, -0.0073664216, 0.02058124, -0.06735326, 0.32246703,
        0.42278433,
    ];
    const GAMMA_LIMIT: f32 = 42.0;
}

#[rustfmt::skip]
impl Fitted for f64 {
    const ERF: &[f64] = &[
        -7.795898827002142e-10, 1.3720064546777686e-08, -1.6208483801871705e-07, 1.6447424703317362e-06,
        -1.492473690741966e-05, 0.00012055294904839707, -0.0008548325975389692, 0.0052239776071164225,
        -0.02686617064323777, 0.11283791670945006, -0.37612638903183543, 0.12837916709551256,
    ];
    const ERFC: &[f64] = &[
        -1.5297562848736167e-08, 2.2844239450311897e-08, 1.1146614262877521e-07, -1.2148571959494376e-07,
        -6.295479703033587e-07, 3.4459772809061184e-07, 3.481443986513932e-06, -7.269216796933644e-07,
        -2.010435477261737e-05, 4.948402609450152e-06, 0.0001251003468578827, -0.00010515964069906031,
        -0.0007798324355084428, 0.0018886903450160539, 0.0025293918322334256, -0.02377051491791144,
        0.06830802734309559, -0.11927366341532929, 0.12964515870278284, -0.0475622943534505,
        -0.13562110612458134, 1.2530080582697296,
    ];
    const ERFC_LIMIT: f64 = 27.5;
    const LN_GAMMA: &[f64] = &[
        2.7475390051909663e-07, -5.811277768921246e-07, 9.242852225162277e-07, -1.9743106888421067e-06,
        4.3828545383846665e-06, -9.45628851510172e-06, 2.050601970174762e-05, -4.4923727564247656e-05,
        9.945761692157133e-05, -0.00022315497746292723, 0.0005096695196526673, -0.0011927539009983087,
        0.002890510330865901, -0.007385551028935545, 0.02058080842778338, -0.06735230105319563,
        0.3224670334241132, 0.42278433509846713,
    ];
    const GAMMA_LIMIT: f64 = 184.0;
}

polynomials! {
    [Fitted]
    near_zero T::ERF;
    scaled_tail T::ERFC;
    near_two T::LN_GAMMA;
}

/// `erfc` from 0.5 up.
#[library]
fn tail<T: Fitted>(x: T) -> T {
    let (x, three) = (select(x > T::ERFC_LIMIT, T::ERFC_LIMIT, x), T::from_f32(3.0));
    // The rounding of the square would be magnified by the exponential, so it is put back.
    let square = x * x;
    let decay = (-square).exp();
    let scaled = scaled_tail((x - three) / (x + three)) / (x + x + T::ONE);
    scaled.mul_add(-x.mul_add(x, -square), scaled) * decay
}

#[library]
pub fn erf<T: Fitted>(x: T) -> T {
    if x.abs() < T::ONE { near_zero(x * x).mul_add(x, x) } else { (T::ONE - tail(x.abs())).copysign(x) }
}

#[library]
pub fn erfc<T: Fitted>(x: T) -> T {
    if x.abs() < T::from_f32(0.5) {
        T::ONE - near_zero(x * x).mul_add(x, x)
    } else {
        let tail = tail(x.abs());
        select(x < T::ZERO, T::from_f32(2.0) - tail, tail)
    }
}

/// Takes `x` to the nearest number to 2 that differs from it by an integer. Gives ln Γ of that, and `scale` times the
/// product of the steps, by which Γ(x) is greater from 1.5 up and otherwise smaller.
#[library]
fn step_to_two<T: Fitted>(x: T, scale: T) -> (T, T) {
    let (whole, two) = (x.round(), T::from_f32(2.0));
    let (fraction, mut step, end) = (x - whole, whole.min(two), whole.max(two));
    // The product keeps its rounding errors apart, so that a hundred steps are as exact as one.
    let (mut product, mut error) = (scale, T::ZERO);
    while step < end {
        let factor = step + fraction;
        let next = product * factor;
        (product, error) = (next, error.mul_add(factor, product.mul_add(factor, -next)));
        step += T::ONE;
    }
    (near_two(fraction) * fraction, product + error)
}

#[library]
fn is_pole<T: Fitted>(x: T) -> bool {
    (x <= T::ZERO) & (x == x.floor())
}

/// The sign of Γ.
#[library]
fn is_gamma_negative<T: Fitted>(x: T) -> bool {
    let half = x.floor() * T::from_f32(0.5);
    x.is_sign_negative() & ((x == T::ZERO) | ((x > x.floor()) & (half != half.floor())))
}

#[library]
pub fn tgamma<T: Fitted>(x: T) -> T {
    if is_pole(x) | x.is_nan() {
        return select(x == T::ZERO, T::INFINITY.copysign(x), T::NAN);
    } else if x < -T::GAMMA_LIMIT {
        return select(is_gamma_negative(x), -T::ZERO, T::ZERO);
    }
    // Without a scale, the product would overflow before the result does.
    let scale =
        select(x.abs() > T::from_f32(20.0), T::from_f64(const { 1.0 / (1u128 << 110) as f64 }), T::ONE);
    let (log, product) = step_to_two(x.min(T::GAMMA_LIMIT), scale);
    if x >= T::from_f32(1.5) { log.exp() * product / scale } else { log.exp() / product * scale }
}

/// ln Γ from 16 up, by Stirling's series.
#[library]
fn stirling<T: Fitted>(x: T) -> T {
    let (inverse, half) = (x.recip(), T::from_f32(0.5));
    let term = |rest: T, divisor: f32| T::from_f32(divisor).recip() - rest * inverse * inverse;
    let series = term(term(term(term(term(T::ZERO, 1188.0), 1680.0), 1260.0), 360.0), 12.0) * inverse;
    // The constant is (ln 2π - 1) / 2.
    (x - half).mul_add(x.ln() - T::ONE, T::from_f64(0.4189385332046727) + series)
}

#[library]
pub fn lgamma<T: Fitted>(x: T) -> T {
    if is_pole(x) {
        T::INFINITY
    } else if (x > T::from_f32(-32.0)) & (x < T::from_f32(16.0)) {
        let (log, product) = step_to_two(x, T::ONE);
        let steps = product.abs().ln();
        select(x >= T::from_f32(1.5), log + steps, log - steps)
    } else if x < T::ZERO {
        (T::PI / (x * (T::PI * (x - x.round())).sin()).abs()).ln() - stirling(-x)
    } else {
        stirling(x)
    }
}

#[library]
pub fn lgamma_r<T: Fitted>(x: T) -> (T, i32) {
    (lgamma(x), select(is_gamma_negative(x), -1, 1))
}
