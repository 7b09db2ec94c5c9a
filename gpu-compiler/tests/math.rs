//! Each function's error bound, against the platform's `f64` functions.

use std::array;
use std::f64::consts::FRAC_PI_2;

use gpu_compiler::math::{LANES, Real, Transcendental};

// The standard library computes these three by formulas that lose digits near the ends of their domains.
unsafe extern "C" {
    safe fn asinh(x: f64) -> f64;
    safe fn acosh(x: f64) -> f64;
    safe fn atanh(x: f64) -> f64;
}

/// Special values and the ends of both types' ranges, with either sign.
fn edges() -> impl Iterator<Item = f64> + Clone {
    let small = [0.0, 5e-324, 1e-310, f64::MIN_POSITIVE, 1.4e-45, 1e-40, f32::MIN_POSITIVE.into(), 1e-9];
    let plain = [0.5, 1.0, 1.5, 2.0, 3.0, 88.7, 89.4, 103.9, 127.9, 149.0, 709.7, 710.4, 745.0, 1074.0];
    let large = [8388609.0, 4503599627370497.0, f32::MAX.into(), f64::MAX, f64::INFINITY, f64::NAN];
    small.into_iter().chain(plain).chain(large).flat_map(|x| [x, -x])
}

/// Every pair of edges, then pairs from the ranges where the algorithms do different things.
fn samples<T: Real>() -> Vec<(T, T)> {
    let mut pairs: Vec<_> = edges().flat_map(|a| edges().map(move |b| (a, b))).collect();
    let range = f64::from(T::BIAS) + T::FRACTION as f64;
    for i in 0..2000 {
        // Multiples of an irrational number spread evenly over -1..1.
        let [u, v] = [2f64, 3.0].map(|n| (f64::from(i) * n.sqrt()).fract() * 2.0 - 1.0);
        let (anywhere, near_one) = ((u * range).exp2(), 1.0 + v * (u.abs() * -20.0).exp2());
        pairs.extend([(u, v), (u * 4.0, v * 4.0), (u * range, (v * 9.0).round()), (-anywhere, v * anywhere)]);
        pairs.extend([(anywhere, v), (near_one, u * range / near_one.log2())]);
        pairs.push(((u * 2e5).round() * FRAC_PI_2, (v * range).exp2()));
    }
    pairs.into_iter().map(|(a, b)| (T::of(a), T::of(b))).collect()
}

fn ulps<T: Real>(got: T, exact: f64) -> f64 {
    let (got, rounded) = (got.wide(), T::of(exact).wide());
    if got.is_nan() || exact.is_nan() {
        return if got.is_nan() && exact.is_nan() { 0.0 } else { f64::INFINITY };
    }
    if got.is_sign_negative() != exact.is_sign_negative() || rounded.is_infinite() || exact == 0.0 {
        return if got.to_bits() == rounded.to_bits() { 0.0 } else { f64::INFINITY };
    }
    let binade = exact.abs().log2().floor().clamp(f64::from(1 - T::BIAS), T::BIAS.into());
    (got - exact).abs() / (binade - T::FRACTION as f64).exp2()
}

type Lanes<T> = fn([T; LANES], [T; LANES]) -> [T; LANES];

fn check<T: Real>(variants: [Lanes<T>; 2], reference: fn(f64, f64) -> f64, bound: f64) {
    for chunk in samples::<T>().chunks_exact(LANES) {
        for (fma, function) in variants.into_iter().enumerate() {
            let results = function(array::from_fn(|i| chunk[i].0), array::from_fn(|i| chunk[i].1));
            for ((a, b), got) in chunk.iter().map(|(a, b)| (a.wide(), b.wide())).zip(results) {
                let error = ulps(got, reference(a, b));
                let (name, got) = (std::any::type_name::<T>(), got.wide());
                assert!(error <= bound, "{name}, FMA {fma}: ({a:e}, {b:e}) gave {got:e}, {error} ulp off");
            }
        }
    }
}

macro_rules! bounds {
    ($($name:ident($a:ident $(, $b:ident)?) = $reference:expr, $bound:literal;)*) => {$(
        #[test]
        fn $name() {
            fn variants<T: Real>() -> [Lanes<T>; 2] {
                [
                    |$a, _b| { $(let $b = _b;)? <T as Transcendental>::$name::<false>($a $(, $b)?) },
                    |$a, _b| { $(let $b = _b;)? <T as Transcendental>::$name::<true>($a $(, $b)?) },
                ]
            }
            let reference = |$a: f64, _b: f64| { $(let $b = _b;)? $reference };
            check::<f32>(variants(), reference, $bound);
            // For f64 the reference is rounded too.
            check::<f64>(variants(), reference, $bound + 1.0);
        }
    )*};
}

mod bound {
    use super::*;

    bounds! {
        exp(x) = x.exp(), 1.5;
        exp2(x) = x.exp2(), 1.5;
        exp_m1(x) = x.exp_m1(), 2.5;
        ln(x) = x.ln(), 1.5;
        log2(x) = x.log2(), 2.0;
        log10(x) = x.log10(), 2.0;
        ln_1p(x) = x.ln_1p(), 2.0;
        sin(x) = x.sin(), 2.5;
        cos(x) = x.cos(), 2.5;
        tan(x) = x.tan(), 4.0;
        asin(x) = x.asin(), 2.5;
        acos(x) = x.acos(), 2.0;
        atan(x) = x.atan(), 2.0;
        sinh(x) = x.sinh(), 2.0;
        cosh(x) = x.cosh(), 2.0;
        tanh(x) = x.tanh(), 3.0;
        asinh(x) = super::asinh(x), 2.5;
        acosh(x) = super::acosh(x), 3.0;
        atanh(x) = super::atanh(x), 2.5;
        cbrt(x) = x.cbrt(), 1.5;
        powf(x, y) = x.powf(y), 2.0;
        atan2(y, x) = y.atan2(x), 2.5;
        hypot(x, y) = x.hypot(y), 1.5;
    }
}

#[test]
fn round_arguments_give_round_results() {
    fn check<T: Real, const FMA: bool>() {
        let (zero, one) = ([T::of(0.0); LANES], [T::of(1.0); LANES]);
        let counts = array::from_fn(|i| T::of(i as f64));
        let powers = array::from_fn(|i| T::of(f64::from(1u32 << i)));
        assert!(T::exp::<FMA>(zero) == one && T::cos::<FMA>(zero) == one && T::cosh::<FMA>(zero) == one);
        assert!(T::tanh::<FMA>([T::of(25.0); LANES]) == one);
        assert!(T::exp2::<FMA>(counts) == powers && T::log2::<FMA>(powers) == counts);
        assert!(T::powf::<FMA>([T::of(2.0); LANES], counts) == powers);
        assert!(T::log10::<FMA>(array::from_fn(|i| T::of(10f64.powi(i as i32)))) == counts);
    }
    check::<f32, false>();
    check::<f32, true>();
    check::<f64, false>();
    check::<f64, true>();
}
