//! The functions that `std` lacks and whose results are exact.

use gpu_macros::library;

use crate::{
    Float,
    library::primitive::{cast, select},
};

/// A float's format.
pub trait Binary: Float {
    const FRACTION_BITS: u32;
    /// What is added to an exponent, which is also the largest.
    const BIAS: i32;
}

impl Binary for f32 {
    const FRACTION_BITS: u32 = f32::MANTISSA_DIGITS - 1;
    const BIAS: i32 = f32::MAX_EXP - 1;
}

impl Binary for f64 {
    const FRACTION_BITS: u32 = f64::MANTISSA_DIGITS - 1;
    const BIAS: i32 = f64::MAX_EXP - 1;
}

/// A normal power of two.
#[library]
fn power_of_two<T: Binary>(exponent: i32) -> T {
    T::from_bits(cast::<i32, T::Bits>(exponent + T::BIAS) << T::FRACTION_BITS)
}

#[library]
pub fn frexp<T: Binary>(x: T) -> (T, i32) {
    let shift = select(x.is_normal(), 0, 64);
    let normal = x * power_of_two(shift);
    let field = normal.to_bits() & T::INFINITY.to_bits();
    let fraction = T::from_bits(normal.to_bits() ^ field | power_of_two::<T>(-1).to_bits());
    let exponent = cast::<_, i32>(field >> T::FRACTION_BITS) - (T::BIAS - 1) - shift;
    let has_exponent = x.is_finite() & (x != T::ZERO);
    (select(has_exponent, fraction, x), select(has_exponent, exponent, 0))
}

/// Of the two products, the first is exact.
#[library]
pub fn ldexp<T: Binary>(x: T, shift: i32) -> T {
    let (fraction, exponent) = frexp(x);
    let exponent = exponent.saturating_add(shift).max(-T::BIAS - 64).min(T::BIAS + 2);
    let first = exponent.max(2 - T::BIAS).min(T::BIAS);
    fraction * power_of_two(first) * power_of_two(exponent - first)
}

#[library]
pub fn ilogb<T: Binary>(x: T) -> i32 {
    select(x.is_infinite(), i32::MAX, select(x.abs() > T::ZERO, frexp(x).1 - 1, i32::MIN))
}

#[library]
pub fn modf<T: Float>(x: T) -> (T, T) {
    let finite = select(x.is_infinite(), T::ZERO, x);
    (finite.fract().copysign(x), x.trunc())
}

/// What is left of `x` by the nearest multiple of `y`, and the lowest `BITS` bits of that multiple.
#[library]
pub fn remquo<T: Binary, const BITS: i32>(x: T, y: T) -> (T, i32) {
    let divisor = y.abs();
    let (mut rest, mut quotient) = (x.abs() % (divisor * power_of_two(BITS)), 0u32);
    // Long division, in which each subtraction is exact.
    for step in 0..BITS {
        let multiple = divisor * power_of_two(BITS - 1 - step);
        let fits = rest >= multiple;
        (rest, quotient) = (rest - select(fits, multiple, T::ZERO), quotient << 1 | fits as u32);
    }
    let rounds_up = (rest > divisor - rest) | ((rest == divisor - rest) & (quotient & 1 == 1));
    let (rest, quotient) =
        (select(rounds_up, rest - divisor, rest), ((quotient + rounds_up as u32) << 1 >> 1) as i32);
    let is_negative = x.is_sign_negative();
    (select(is_negative, -rest, rest), select(is_negative == y.is_sign_negative(), quotient, -quotient))
}

#[library]
pub fn nextafter<T: Float>(x: T, y: T) -> T {
    select(x < y, x.next_up(), select(x > y, x.next_down(), select(x == y, y, T::NAN)))
}

/// Whether `x` is below `y`, as -0 is below 0.
#[library]
pub fn is_below<T: Float>(x: T, y: T) -> bool {
    (x < y) | ((x == y) & x.is_sign_negative())
}
