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
    let sizes = [1e-20, 1e-3, 1.0, 3.0, 10.0, 30.0, most].into_iter().cycle().take(2100);
    let limits = [-0.0, 1e-37, 1e30, -1e30, f64::INFINITY, f64::NEG_INFINITY, f64::NAN];
    steps.chain(limits).chain(sizes.map(|size| (random.f64() * 2.0 - 1.0) * size)).collect()
}

/// A function of libm's, its bound in ulp as the manual gives it, and the arguments for which that is of no less than 1.
type Bound = (&'static str, fn(f64) -> f64, f64, fn(f64) -> bool);

const BOUNDS: [Bound; 12] = [
    ("erf", erf, 4.0, |_| false),
    ("erfc", erfc, 8.0, |_| false),
    ("tgamma", tgamma, 16.0, |_| false),
    ("lgamma", lgamma, 16.0, |x| x < 0.0),
    ("j0", libm::j0, 16.0, |_| true),
    ("j1", libm::j1, 16.0, |_| true),
    ("y0", libm::y0, 16.0, |_| true),
    ("y1", libm::y1, 16.0, |_| true),
    ("jn(-3)", |x| libm::jn(-3, x), 48.0, |_| true),
    ("jn(20)", |x| libm::jn(20, x), 320.0, |_| true),
    ("yn(-3)", |x| libm::yn(-3, x), 48.0, |_| true),
    ("yn(20)", |x| libm::yn(20, x), 320.0, |_| true),
];

/// Checks results against libm's in `f64`, in a format that has this epsilon and these limits.
fn check(x: &[f64], got: &[[f64; 12]], epsilon: f64, (least, most): (f64, f64)) {
    for (index, (name, function, bound, is_absolute)) in BOUNDS.into_iter().enumerate() {
        let errors = x.iter().zip(got).map(|(&x, got)| {
            let (got, expected) = (got[index], function(x));
            let expected = if expected.abs() > most { expected * f64::INFINITY } else { expected };
            let scale = expected.abs().max(if is_absolute(x) { 1.0 } else { least });
            let error = (got - expected).abs() / (scale.log2().floor().exp2() * epsilon);
            let is_same = got == expected || (got.is_nan() && expected.is_nan());
            (if is_same { 0.0 } else { error.abs() }, x, got, expected)
        });
        let (error, x, got, expected) =
            errors.max_by(|a, b| a.0.total_cmp(&b.0)).expect("there are arguments");
        println!("{name}: {error:.1} ulp");
        assert!(error <= bound, "{name} of {x:e} is {got:e}, not {expected:e}: {error} ulp");
    }
}

on_every_backend! {
    fn special_functions(device: &Device) -> Result<()> {
        #[kernel]
        fn both(singles: &[f32], doubles: &[f64], short: &mut [[f32; 12]], long: &mut [[f64; 12]]) {
            use libm::*;

            let i = global_id().x;
            let (x, y) = (singles[i], doubles[i]);
            short[i] = [
                erff(x), erfcf(x), tgammaf(x), lgammaf(x), j0f(x), j1f(x), y0f(x), y1f(x), jnf(-3, x), jnf(20, x),
                ynf(-3, x), ynf(20, x),
            ];
            long[i] = [
                erf(y), erfc(y), tgamma(y), lgamma(y), j0(y), j1(y), y0(y), y1(y), jn(-3, y), jn(20, y), yn(-3, y),
                yn(20, y),
            ];
        }

        let (x, y): (Vec<_>, _) = (arguments(45.0).into_iter().map(|x| x as f32).collect(), arguments(190.0));
        let (mut short, mut long) = (vec![[0.0; 12]; x.len()], vec![[0.0; 12]; y.len()]);
        both(&x, &y, &mut short, &mut long).launch(device, x.len())?;
        let (x, short): (Vec<_>, Vec<_>) =
            x.into_iter().zip(short).map(|(x, got)| (f64::from(x), got.map(f64::from))).unzip();
        check(&x, &short, f32::EPSILON.into(), (f32::MIN_POSITIVE.into(), f32::MAX.into()));
        check(&y, &long, f64::EPSILON, (f64::MIN_POSITIVE, f64::MAX));
        Ok(())
    }
}
