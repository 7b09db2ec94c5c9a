//! The circular functions and their inverses.

use std::f64::consts::FRAC_2_PI;

use super::real::{Integer, Real, flip_sign, mad, odd_series, polynomial, select, two_to};
use super::tables::{HALF_PI_FOR_F32, HALF_PI_FOR_F64};

/// Whether [`sin`], [`cos`] and [`tan`] know too few digits of π for `x`.
#[inline(always)]
pub(super) fn is_huge<T: Real>(x: T) -> bool {
    (x.abs() > two_to(18)) & (x.abs() < T::of(f64::INFINITY))
}

/// `x - n × (the sum of parts)`.
#[inline(always)]
fn subtract_multiple<T: Real, const FMA: bool>(mut x: T, n: T, parts: &[T]) -> T {
    for &part in parts {
        x = mad::<T, FMA>(n, -part, x);
    }
    x
}

/// An angle as `n π/2 + r`, with `|r|` at most about `π/4`.
struct Reduced<T> {
    n: Integer<T>,
    sin_r: T,
    cos_r: T,
}

impl<T: Real> Reduced<T> {
    #[inline(always)]
    fn new<const FMA: bool>(x: T) -> Self {
        let n = Integer::nearest_product::<FMA>(x, FRAC_2_PI);
        // The products must not be rounded: they are fused, or the parts leave 18 bits of an f64 for n.
        let r = if FMA {
            subtract_multiple::<T, FMA>(x, n.value(), &T::HALF_PI)
        } else {
            let parts: &[f64] = if T::SINGLE { &HALF_PI_FOR_F32 } else { &HALF_PI_FOR_F64 };
            T::of(subtract_multiple::<f64, FMA>(x.wide(), n.value().wide(), parts))
        };
        let square = r * r;
        let cos_r = mad::<T, FMA>(square, polynomial::<T, FMA>(square, T::COS), T::of(1.0));
        Self { n, sin_r: odd_series::<T, FMA>(r, square, T::SIN), cos_r }
    }

    /// The sine of the angle plus a number of quarter turns.
    #[inline(always)]
    fn sin(&self, quarters: f64) -> T {
        let n = self.n.plus(quarters).low_bits();
        flip_sign(select(T::is_odd(n), self.cos_r, self.sin_r), n << (T::SIGN - 1))
    }
}

#[inline(always)]
pub(super) fn sin<T: Real, const FMA: bool>(x: T) -> T {
    flip_sign(Reduced::new::<FMA>(x.abs()).sin(-0.0), x.bits())
}

#[inline(always)]
pub(super) fn cos<T: Real, const FMA: bool>(x: T) -> T {
    Reduced::new::<FMA>(x.abs()).sin(1.0)
}

#[inline(always)]
pub(super) fn tan<T: Real, const FMA: bool>(x: T) -> T {
    let angle = Reduced::new::<FMA>(x.abs());
    flip_sign(angle.sin(-0.0) / angle.sin(1.0), x.bits())
}

/// `quarters × π/2 + angle`, with more of π than one float holds.
#[inline(always)]
fn turn<T: Real, const FMA: bool>(quarters: T, angle: T) -> T {
    mad::<T, FMA>(quarters, T::HALF_PI[0], mad::<T, FMA>(quarters, T::HALF_PI[1], angle))
}

/// Whether `a > 1/2`, and `acos(a)` if so or else `asin(a)`.
#[inline(always)]
fn smaller_arc<T: Real, const FMA: bool>(a: T) -> (bool, T) {
    // acos(a) = 2 asin(√((1 - a) / 2))
    let steep = a > T::of(0.5);
    let square = select(steep, mad::<T, FMA>(a, T::of(-0.5), T::of(0.5)), a * a);
    (steep, odd_series::<T, FMA>(select(steep, T::of(2.0) * square.sqrt(), a), square, T::ASIN))
}

#[inline(always)]
pub(super) fn asin<T: Real, const FMA: bool>(x: T) -> T {
    let (steep, arc) = smaller_arc::<T, FMA>(x.abs());
    select(steep, T::HALF_PI[0] - arc + T::HALF_PI[1], arc).copysign(x)
}

#[inline(always)]
pub(super) fn acos<T: Real, const FMA: bool>(x: T) -> T {
    let (steep, arc) = smaller_arc::<T, FMA>(x.abs());
    let quarters = select(steep, select(x < T::of(0.0), T::of(2.0), T::of(0.0)), T::of(1.0));
    turn::<T, FMA>(quarters, flip_sign(select(steep, arc, -arc), x.bits()))
}

#[inline(always)]
pub(super) fn atan<T: Real, const FMA: bool>(x: T) -> T {
    let steep = x.abs() > T::of(1.0);
    let slope = select(steep, T::of(-1.0) / x.abs(), x.abs());
    let arc = odd_series::<T, FMA>(slope, slope * slope, T::ATAN);
    turn::<T, FMA>(select(steep, T::of(1.0), T::of(0.0)), arc).copysign(x)
}

#[inline(always)]
pub(super) fn atan2<T: Real, const FMA: bool>(y: T, x: T) -> T {
    let (run, rise, zero, one) = (x.abs(), y.abs(), T::of(0.0), T::of(1.0));
    let steep = rise > run;
    let slope = select(steep, -run, rise) / select(steep, rise, run);
    // Two zeros or two infinities have a slope too.
    let slope = select(rise == run, select(run == zero, zero, one), slope);
    let arc = flip_sign(odd_series::<T, FMA>(slope, slope * slope, T::ATAN), x.bits());
    turn::<T, FMA>(select(steep, one, one - one.copysign(x)), arc).copysign(y)
}
