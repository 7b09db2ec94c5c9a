//! libm.

use libm::{erf, erfc, lgamma, tgamma};

use crate::support::*;

/// Spreads a drawn number over all exponents.
#[device]
fn spread(x: f32, by: f32) -> f32 {
    libm::ldexpf(x, (by * 50.0) as i32)
}

like_host! {
    [cpu, emulator] fn exact(a: f32, b: f32, c: f32, d: f64) from Extreme, Exact {
        rounded: f32 = [libm::ceilf(a), libm::floorf(a), libm::truncf(a), libm::roundf(a), libm::rintf(a), libm::roundevenf(a)];
        arithmetic: f32 = [
            libm::fabsf(a), libm::copysignf(a, b), libm::sqrtf(a), libm::fmaf(a, b, c), libm::fmodf(a, b), libm::fdimf(a, b),
            libm::remainderf(a, b), libm::remainderf(spread(a, c), b), libm::nextafterf(a, b), spread(a, c),
            libm::scalbnf(spread(a, b), (c * 90.0) as i32),
        ];
        bounds: f32 = [
            libm::fminf(a, b), libm::fmaxf(a, b), libm::fminimumf(a, b), libm::fmaximumf(a, b), libm::fminimum_numf(a, b),
            libm::fmaximum_numf(a, b),
        ];
        split: (f32, i32) = [
            libm::frexpf(spread(a, c)), libm::remquof(a, b), libm::remquof(spread(a, c), b),
            (libm::modff(a).0, libm::ilogbf(spread(a, c))), (libm::modff(a).1, libm::lgammaf_r(a * 3.0).1),
        ];
        doubles: (f64, i32) = [libm::frexp(libm::ldexp(d, (c * 360.0) as i32)), libm::remquo(d * 1e12, b as f64)];
    }

    [cpu, emulator] fn like_std(a: f32, b: f32) from Ordinary, Approximate {
        circular: f32 = [
            libm::sinf(a), libm::cosf(a), libm::sincosf(a).1, libm::tanf(a), libm::asinf(a), libm::acosf(a), libm::atanf(a),
            libm::atan2f(a, b), libm::hypotf(a, b),
        ];
        hyperbolic: f32 = [libm::sinhf(a), libm::coshf(a), libm::tanhf(a), libm::asinhf(a), libm::acoshf(a.abs()), libm::atanhf(a)];
        powers: f32 = [
            libm::expf(a), libm::exp2f(a), libm::exp10f(a), libm::expm1f(a), libm::logf(a), libm::log2f(a), libm::log10f(a),
            libm::log1pf(a), libm::powf(a, b), libm::cbrtf(a),
        ];
    }
}

/// The limits, the integers and halves, their neighbours, and numbers of all sizes up to `most`.
fn arguments(most: f64) -> Vec<f64> {
    let mut random = fastrand::Rng::with_seed(2);
    let steps = (-90..90).flat_map(|half| [0.0, 1e-5, -1e-5].map(|beside| f64::from(half) / 2.0 + beside));
    let sizes = [1e-20, 1e-3, 1.0, 3.0, 10.0, 30.0, most].into_iter().cycle().take(7000);
    let limits = [-0.0, 1e-37, 1e30, -1e30, f64::INFINITY, f64::NEG_INFINITY, f64::NAN];
    steps.chain(limits).chain(sizes.map(|size| (random.f64() * 2.0 - 1.0) * size)).collect()
}

const NAMES: [&str; 4] = ["erf", "erfc", "tgamma", "lgamma"];
/// In ulp, as the manual gives them.
const BOUNDS: [f64; 4] = [4.0, 8.0, 8.0, 16.0];

/// Checks results against libm's in `f64`, in a format that has this epsilon and these limits.
fn check(x: &[f64], got: &[[f64; 4]], epsilon: f64, (least, most): (f64, f64)) {
    for (index, name) in NAMES.iter().enumerate() {
        let errors = x.iter().zip(got).map(|(&x, got)| {
            let (got, expected) = (got[index], [erf, erfc, tgamma, lgamma][index](x));
            let expected = if expected.abs() > most { expected * f64::INFINITY } else { expected };
            // `lgamma` has zeros below 0, near which its error is not relative.
            let scale = expected.abs().max(if *name == "lgamma" && x < 0.0 { 1.0 } else { least });
            let error = (got - expected).abs() / (scale.log2().floor().exp2() * epsilon);
            let is_same = got.to_bits() == expected.to_bits() || (got.is_nan() && expected.is_nan());
            (if is_same { 0.0 } else { error.abs() }, x, got, expected)
        });
        let (error, x, got, expected) =
            errors.max_by(|a, b| a.0.total_cmp(&b.0)).expect("there are arguments");
        println!("{name}: {error:.1} ulp");
        assert!(error <= BOUNDS[index], "{name}({x:e}) is {got:e}, not {expected:e}: {error} ulp");
    }
}

on_every_backend! {
    fn special_functions(device: &Device) -> Result<()> {
        #[kernel]
        fn both(x: &[f32], y: &[f64], singles: &mut [[f32; 4]], doubles: &mut [[f64; 4]]) {
            let i = global_id().x;
            singles[i] = [libm::erff(x[i]), libm::erfcf(x[i]), libm::tgammaf(x[i]), libm::lgammaf(x[i])];
            doubles[i] = [erf(y[i]), erfc(y[i]), tgamma(y[i]), lgamma(y[i])];
        }

        let (x, y): (Vec<_>, _) = (arguments(45.0).into_iter().map(|x| x as f32).collect(), arguments(190.0));
        let (mut singles, mut doubles) = (vec![[0.0; 4]; x.len()], vec![[0.0; 4]; y.len()]);
        both(&x, &y, &mut singles, &mut doubles).launch(device, x.len())?;
        let (x, singles): (Vec<_>, Vec<_>) = x.into_iter().zip(singles).map(|(x, got)| (f64::from(x), got.map(f64::from))).unzip();
        check(&x, &singles, f32::EPSILON.into(), (f32::MIN_POSITIVE.into(), f32::MAX.into()));
        check(&y, &doubles, f64::EPSILON, (f64::MIN_POSITIVE, f64::MAX));
        Ok(())
    }
}
