//! The float operations whose results are the same bits on every device, and the two ways to opt out.

use crate::support::*;

macro_rules! exact_floats {
    ($($tests:ident: $t:ident;)*) => {$(
        mod $tests {
            use super::*;

            fn edges() -> Vec<($t, $t)> {
                let (tiny, whole) = ($t::MIN_POSITIVE, 1.0 / $t::EPSILON);
                let mut values = vec![0.0, $t::from_bits(1), tiny / 3.0, tiny, 0.1, (0.5 as $t).next_down()];
                values.extend([0.5, 1.0, 1.25, 1.5, 2.5, 3.0, 1e10]);
                values.extend([whole - 0.5, whole + 1.0, $t::MAX, $t::INFINITY]);
                values.extend(values.clone().into_iter().map(|value| -value));
                values.push($t::NAN);
                let scattered = noise().take(300).map(|z| (z as i32 as $t / 77_777.0, (z >> 32) as $t / 1e9));
                all_pairs(&values).into_iter().chain(scattered).collect()
            }

            #[device]
            fn arithmetic(a: $t, b: $t) -> [$t; 18] {
                let mut c = a;
                c *= b;
                c -= a;
                c /= 3.0;
                [
                    a + b,
                    a - b,
                    a * b,
                    a / b,
                    a % b,
                    -a,
                    a * b + a,
                    (a + b) - a,
                    c,
                    a.sqrt(),
                    a.mul_add(b, a),
                    a.mul_add(b, -(a * b)),
                    a.recip(),
                    a.div_euclid(b),
                    a.rem_euclid(b),
                    a.midpoint(b),
                    a.to_degrees(),
                    a.to_radians(),
                ]
            }

            #[device]
            fn rounding_and_order(a: $t, b: $t) -> [$t; 20] {
                let number = if a.is_nan() { 7.0 } else { a };
                let compared = [a < b, a <= b, a == b, a != b, a >= b, a > b, !(a < b)];
                let classes = [a.is_nan(), a.is_infinite(), a.is_finite(), a.is_normal(), a.is_subnormal()];
                [
                    a.floor(),
                    a.ceil(),
                    a.round(),
                    a.round_ties_even(),
                    a.trunc(),
                    a.fract(),
                    a.abs(),
                    a.signum(),
                    b.copysign(number),
                    // Rust lets `min` and `max` return either zero; the sum makes it positive.
                    a.min(b) + 0.0,
                    a.max(b) + 0.0,
                    a.clamp(-1.0, 2.0),
                    a.next_up(),
                    a.next_down(),
                    $t::from_bits(number.to_bits() >> 1),
                    $t::from_be_bytes(number.to_be_bytes()) + $t::from_le_bytes(number.to_le_bytes()),
                    pack(compared) as $t,
                    pack(classes) as $t,
                    pack([number.is_sign_positive(), number.is_sign_negative()]) as $t,
                    number.total_cmp(&if b.is_nan() { 0.0 } else { b }) as i8 as $t,
                ]
            }

            like_rust! {
                arithmetic_is_exact: arithmetic, $t => $t, edges();
                rounding_and_order_are_exact: rounding_and_order, $t => $t, edges();
            }
        }
    )*};
}

#[device]
fn pack<const N: usize>(flags: [bool; N]) -> u32 {
    let mut bits = 0;
    for flag in flags {
        bits = bits * 2 + flag as u32;
    }
    bits
}

exact_floats! {
    of_f32: f32;
    of_f64: f64;
}

/// `A * A + C` is 0 if the product is rounded, and 2^-24 if it is not.
const A: f32 = 1.0 + 1.0 / 4096.0;
const C: f32 = -(1.0 + 1.0 / 2048.0);
const UNROUNDED: f32 = 1.0 / 16_777_216.0;

#[device]
fn square_plus(a: f32, c: f32) -> f32 {
    a * a + c
}

#[kernel]
fn known(x: &[f32], out: &mut [f32]) {
    out[0] = x[0] * x[0] + x[1];
    out[1] = square_plus(x[0], x[1]);
    out[2] = x[0].mul_add(x[0], x[1]);
    out[3] = x[2].min(2.0);
    out[4] = x[2].clamp(0.0, 1.0);
    out[5] = x[3].fract();
    out[6] = x[4].signum();
}

#[kernel(fuse)]
fn fused(x: &[f32], out: &mut [f32]) {
    out[0] = x[0] * x[0] + x[1];
    out[1] = square_plus(x[0], x[1]);
    out[2] = x[0] / 3.0;
}

#[kernel(fast_math)]
fn fast(x: &[f32], out: &mut [f32]) {
    let i = global_id().x;
    out[i] = square_plus(x[i].sin(), 1.0).sqrt() / x[i].exp();
}

on_every_backend! {
    fn known_values(device: &Device) -> Result<()> {
        let mut out = [9.0; 7];
        known(&[A, C, f32::NAN, -1.25, 0.0], &mut out).launch(device, 1)?;
        assert_same(&out, &[0.0, 0.0, UNROUNDED, 2.0, f32::NAN, -0.25, 1.0]);
        Ok(())
    }

    fn fusing_is_allowed_on_request_and_changes_nothing_else(device: &Device) -> Result<()> {
        let mut out = [9.0; 3];
        fused(&[A, C], &mut out).launch(device, 1)?;
        assert!(out[..2].iter().all(|sum| [0.0, UNROUNDED].contains(sum)), "{out:?}");
        assert_eq!(out[2], A / 3.0);
        Ok(())
    }

    fn fast_math_is_close(device: &Device) -> Result<()> {
        let x: Vec<f32> = (0..100).map(|i| i as f32 / 33.0).collect();
        let mut out = vec![0.0; x.len()];
        fast(&x, &mut out).launch(device, x.len())?;
        for (x, got) in x.iter().zip(out) {
            let exact = square_plus(x.sin(), 1.0).sqrt() / x.exp();
            assert!((got / exact - 1.0).abs() < 1e-3, "{got} for {exact}");
        }
        Ok(())
    }
}
