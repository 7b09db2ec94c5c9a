//! The measured error of each inexact float function, against the bounds of OpenCL 1.2.

use crate::support::*;

// The standard library computes these three by formulas that lose digits near the ends of their domains.
unsafe extern "C" {
    safe fn asinh(x: f64) -> f64;
    safe fn acosh(x: f64) -> f64;
    safe fn atanh(x: f64) -> f64;
}

fn samples<T: Float>() -> Vec<(T, T)> {
    let tiny = [0.0, 5e-324, 1e-310, 1.4e-45, 1e-40, 1e-9];
    let plain =
        [0.5, 1.0, 2.0, 3.0, 88.7, 103.9, 709.7, 745.0, 1e6, 1e22, 3e38, 1e300, f64::INFINITY, f64::NAN];
    let mut pairs = all_pairs(&tiny.into_iter().chain(plain).flat_map(|x| [x, -x]).collect::<Vec<_>>());
    for z in noise().take(400) {
        let [u, v] = [z as i32, (z >> 32) as i32].map(|n| f64::from(n) / 2f64.powi(31));
        pairs.extend([(u, v), (u * 7.0, v * 7.0), (u * 100.0, (v * 9.0).round()), ((u * 60.0).exp2(), v)]);
        pairs.push((1.0 + v * (u.abs() * -20.0).exp2(), u * 200.0));
    }
    pairs.into_iter().map(|(a, b)| (T::from_f64(a), T::from_f64(b))).collect()
}

/// Special results must be exact, and signs right.
fn ulps<T: Float>(got: T, exact: f64) -> f64 {
    let (got, rounded) = (got.to_f64(), T::from_f64(exact).to_f64());
    if !got.is_finite() || !rounded.is_finite() || exact == 0.0 || got.signum() != exact.signum() {
        let same = got.to_bits() == rounded.to_bits() || got.is_nan() && rounded.is_nan();
        return if same { 0.0 } else { f64::INFINITY };
    }
    let binade = exact.abs().log2().floor().exp2().max(T::MIN_POSITIVE.to_f64());
    (got - exact).abs() / (binade * T::EPSILON.to_f64())
}

/// Each row is a kernel's expression, its bound in ulp, and the same function in `f64` on the host.
macro_rules! bounds {
    ($($test:ident($a:ident, $b:ident) { $($expression:expr => $bound:literal, $reference:expr;)* })*) => {
        on_every_backend! {$(
            fn $test(device: &Device) -> Result<()> {
                const COUNT: usize = [$($bound),*].len();

                #[kernel]
                fn evaluate<T: Float>(x: &[T], y: &[T], out: &mut [[T; COUNT]]) {
                    let i = global_id().x;
                    let ($a, $b) = (x[i], y[i]);
                    out[i] = [$($expression),*];
                }

                fn check<T: Float>(device: &Device, reference_error: f64) -> Result<()> {
                    let (x, y): (Vec<T>, Vec<T>) = samples::<T>().into_iter().unzip();
                    let mut out = vec![[T::ZERO; COUNT]; x.len()];
                    evaluate(&x, &y, &mut out).launch(device, x.len())?;
                    for ((x, y), row) in x.iter().zip(&y).zip(out) {
                        let ($a, $b) = (x.to_f64(), y.to_f64());
                        let functions = [$((stringify!($expression), $bound, $reference)),*];
                        for (got, (text, bound, exact)) in row.into_iter().zip(functions) {
                            let (error, got) = (ulps(got, exact), got.to_f64());
                            assert!(
                                error <= f64::from(bound) + reference_error,
                                "{text} in {} of ({:e}, {:e}) is {got:e}, {error} ulp from {exact:e}",
                                std::any::type_name::<T>(), $a, $b,
                            );
                        }
                    }
                    Ok(())
                }

                check::<f32>(device, 0.0)?;
                check::<f64>(device, 1.0)
            }
        )*}
    };
}

bounds! {
    exponentials_and_logarithms(a, b) {
        a.exp() => 3, a.exp();
        a.exp2() => 3, a.exp2();
        a.exp_m1() => 3, a.exp_m1();
        a.ln() => 3, a.ln();
        a.log2() => 3, a.log2();
        a.log10() => 3, a.log10();
        a.ln_1p() => 2, a.ln_1p();
        a.powf(b) => 16, a.powf(b);
        // A quotient of two logarithms.
        a.log(b) => 13, a.log(b);
    }

    circular_functions(a, b) {
        a.sin() => 4, a.sin();
        a.cos() => 4, a.cos();
        a.tan() => 5, a.tan();
        b.sin_cos().1 => 4, b.cos();
        a.asin() => 4, a.asin();
        a.acos() => 4, a.acos();
        a.atan() => 5, a.atan();
        a.atan2(b) => 6, a.atan2(b);
    }

    hyperbolic_functions_and_roots(a, b) {
        a.sinh() => 4, a.sinh();
        a.cosh() => 4, a.cosh();
        a.tanh() => 5, a.tanh();
        a.asinh() => 4, asinh(a);
        a.acosh() => 4, acosh(a);
        a.atanh() => 5, atanh(a);
        a.cbrt() => 2, a.cbrt();
        a.hypot(b) => 4, a.hypot(b);
    }
}

#[kernel]
fn integer_powers(x: &[f32], n: &[i32], out: &mut [[f64; 3]]) {
    let i = global_id().x;
    out[i] = [x[i].powi(n[i]) as f64, x[i].powi(2) as f64, (x[i] as f64).powi(n[i])];
}

on_every_backend! {
    fn powi(device: &Device) -> Result<()> {
        let bases = [0.0, -0.0, 1.0, -1.0, 2.0, -1.7, 0.3, 9.9, f32::INFINITY, f32::NAN];
        let (x, n): (Vec<f32>, Vec<i32>) =
            bases.iter().flat_map(|&x| (-12..=12).map(move |n| (x, n))).unzip();
        let mut out = vec![[0.0; 3]; x.len()];
        integer_powers(&x, &n, &mut out).launch(device, x.len())?;
        for ((&x, &n), [single, square, double]) in x.iter().zip(&n).zip(out) {
            let exact = f64::from(x).powf(n.into());
            assert!(ulps(single as f32, exact) <= 16.0, "{x}^{n} is {single}");
            assert!(ulps(double, exact) <= 16.0, "{x}^{n} is {double}");
            assert_same(&[square as f32], &[x * x]);
        }
        Ok(())
    }
}
