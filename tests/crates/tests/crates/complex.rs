//! num-complex.

use num_complex::{Complex, Complex32, Complex64, c32, c64};

use crate::support::*;

like_host! {
    [cpu, emulator, opencl, cuda] fn arithmetic(a: Complex32, b: Complex32, s: f32, n: usize) from Extreme, Exact {
        operators: Complex32 = [
            a + b, &a - b, a * &b, &a / &b, a % b, -a, a + s, a - &s, a * s, a / s, a % s, s + a, s - a, 2.0 * a, s / a,
            s % a, [a, b].iter().sum(), [a, b].into_iter().product(), changed(a, |a| { *a *= b; *a += s; *a /= &b; a.im -= 1.0 }),
        ];
        made: Complex32 = [
            Complex::new(s, 1.0), Complex { re: 2.0, im: s }, c32(s, 1.0), Complex::from(s), Complex::i(), Complex::ONE,
            Complex32::default(),
        ];
        methods: Complex32 = [a.conj(), a.inv(), a.scale(s), a.unscale(s), a.powu(3 * n as u32), a.powi(n as i32 - 2)];
        numbers: f32 = [a.norm_sqr(), a.l1_norm()];
        tests: bool = [a == a, a.is_nan(), a.is_infinite(), a.is_finite(), a.is_normal()];
    }

    [emulator] fn limits(a: Complex64) from Extreme, Exact {
        values: Complex64 = [a.exp(), a.sqrt(), a.cbrt(), a.atan(), a.atanh(), a.powf(a.im), a.powc(a), a.sin(), a.cos()];
    }

    [cpu, emulator] fn functions(a: Complex64, b: Complex64, s: f64) from Ordinary, Transcendental {
        polar: Complex64 = [Complex::cis(s), Complex::from_polar(a.re, s), c64(a.to_polar().0, b.arg()), a.finv(), a.fdiv(b)];
        powers: Complex64 = [
            a.exp(), a.exp2(), a.expf(s.abs()), a.ln(), a.log(s.abs() + 1.5), a.log2(), a.log10(), a.sqrt(), a.cbrt(),
            a.powf(s), a.powc(b),
        ];
        angles: Complex64 = [
            a.sin(), a.cos(), a.tan(), a.sinh(), a.cosh(), a.tanh(), a.asin(), a.acos(), a.atan(), a.asinh(), a.acosh(),
            a.atanh(),
        ];
    }
}
