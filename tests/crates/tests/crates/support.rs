//! Inputs, and comparison with the host.

use std::fmt::Debug;

use glam::*;
pub use gpu_runtime::{Result, prelude::*};
pub use gpu_tests::{on_backends, on_every_backend};
use num_complex::Complex;

/// Makes a test that evaluates the lists of expressions for many drawn arguments, in a kernel and on the host.
macro_rules! like_host {
    ($(
        $backends:tt fn $test:ident($($parameter:ident: $parameter_ty:ty),*) from $numbers:ident, $agreement:ident {
            $($list:ident: $ty:ty = [$($expr:expr),* $(,)?];)*
        }
    )*) => {$(
        on_backends! {
            $backends
            fn $test(device: &Device) -> Result<()> {
                #[derive(Clone, Copy, DeviceCopy)]
                struct Lists {
                    $($list: [$ty; [$(stringify!($expr)),*].len()],)*
                }

                #[device]
                #[allow(clippy::op_ref, clippy::eq_op, deprecated)]
                fn lists(($($parameter,)*): ($($parameter_ty,)*)) -> Lists {
                    Lists { $($list: [$($expr),*],)* }
                }

                #[kernel]
                fn each(inputs: &[($($parameter_ty,)*)], out: &mut [Lists]) {
                    out[global_id().x] = lists(inputs[global_id().x]);
                }

                let mut source = Source::new(Numbers::$numbers);
                let inputs: Vec<_> = (0..200).map(|_| ($(<$parameter_ty>::draw(&mut source),)*)).collect();
                let mut out = vec![lists(inputs[0]); inputs.len()];
                each(&inputs, &mut out).launch(device, inputs.len())?;
                let mut report = Report::new(Agreement::$agreement, device);
                for (&input, got) in inputs.iter().zip(&out) {
                    let expected = lists(input);
                    $(report.compare(&[$(stringify!($expr)),*], &got.$list, &expected.$list, &input);)*
                }
                report.finish();
                Ok(())
            }
        }
    )*};
}

/// The value after statements that change it.
#[device]
pub fn changed<T>(mut value: T, change: impl FnOnce(&mut T)) -> T {
    change(&mut value);
    value
}

#[derive(Clone, Copy, PartialEq)]
pub enum Numbers {
    /// Small ones other than 0, many of them equal.
    Ordinary,
    /// Those, and zeros, limits, infinities and NaNs.
    Extreme,
}

pub struct Source(fastrand::Rng, Numbers);

impl Source {
    pub fn new(numbers: Numbers) -> Self {
        Self(fastrand::Rng::with_seed(1), numbers)
    }

    fn extreme<T: Copy>(&mut self, values: &[T]) -> Option<T> {
        (self.1 == Numbers::Extreme && self.0.u8(..4) == 0).then(|| values[self.0.usize(..values.len())])
    }
}

pub trait Draw {
    fn draw(source: &mut Source) -> Self;
}

impl Draw for f64 {
    fn draw(source: &mut Source) -> f64 {
        let extremes =
            [0.0, -0.0, 0.0, -0.0, 1.0, 0.5, -2.5, 1e-30, f64::INFINITY, f64::NEG_INFINITY, f64::NAN];
        source.extreme(&extremes).unwrap_or_else(|| match source.0.u8(..4) {
            0 => [-2.0, -1.0, 1.0, 2.0][source.0.usize(..4)],
            _ => source.0.f64() * 6.0 - 3.0,
        })
    }
}

impl Draw for f32 {
    fn draw(source: &mut Source) -> f32 {
        f64::draw(source) as f32
    }
}

impl Draw for bool {
    fn draw(source: &mut Source) -> bool {
        source.0.bool()
    }
}

macro_rules! integers {
    ($($ty:ty: $small:expr;)*) => {$(
        impl Draw for $ty {
            fn draw(source: &mut Source) -> $ty {
                let extremes = [0, <$ty>::MIN, <$ty>::MAX, <$ty>::MAX / 2 + 2];
                source.extreme(&extremes).unwrap_or_else(|| $small[source.0.usize(..$small.len())])
            }
        }
    )*};
}

integers! {
    i32: [-7, -3, -1, 1, 2, 5, 9];
    i8: [-5, -2, 1, 3];
    u8: [1, 2, 3, 5];
    u32: [1, 2, 3, 4, 6, 7, 13];
}

/// An index of a lane.
impl Draw for usize {
    fn draw(source: &mut Source) -> usize {
        source.0.usize(..4)
    }
}

impl<T: Draw, const N: usize> Draw for [T; N] {
    fn draw(source: &mut Source) -> Self {
        std::array::from_fn(|_| T::draw(source))
    }
}

impl<T: Draw> Draw for Complex<T> {
    fn draw(source: &mut Source) -> Self {
        Complex::new(T::draw(source), T::draw(source))
    }
}

macro_rules! from_arrays {
    ($make:ident($($borrow:tt)?): $ty:ty $(, $rest:ty)*) => {
        impl Draw for $ty {
            fn draw(source: &mut Source) -> Self {
                Self::$make($($borrow)? Draw::draw(source))
            }
        }

        from_arrays!($make($($borrow)?): $($rest),*);
    };
    ($make:ident $borrow:tt:) => {};
}

from_arrays!(from_array(): Vec2, Vec3, Vec3A, Vec4, DVec2, DVec3, DVec4, IVec2, IVec3, I8Vec4, U8Vec2, UVec3);
from_arrays!(from_array(): BVec3, BVec3A, BVec4A, Quat, DQuat);
from_arrays!(from_cols_array(&): Mat2, Mat3, Mat3A, Mat4, DMat2, DMat4, Affine2, Affine3, Affine3A, DAffine2, DAffine3);

#[derive(Clone, Copy, PartialEq)]
pub enum Agreement {
    /// The same bits.
    Exact,
    /// The same bits on the emulator, whose transcendental functions are the host's.
    Transcendental,
    /// The same bits if glam runs its scalar code.
    Simd,
    /// Nowhere the same bits.
    Approximate,
}

/// The first difference of each expression.
pub struct Report {
    is_exact: bool,
    differences: Vec<(&'static str, String)>,
}

impl Report {
    pub fn new(agreement: Agreement, device: &Device) -> Self {
        let is_exact = match agreement {
            Agreement::Exact => true,
            Agreement::Transcendental => device.info().api == gpu_runtime::Api::Emulator,
            Agreement::Simd => cfg!(feature = "scalar-math"),
            Agreement::Approximate => false,
        };
        Self { is_exact, differences: Vec::new() }
    }

    /// Compares by `Debug` text, which tells the zeros apart and makes all NaNs equal.
    pub fn compare<T: Debug>(
        &mut self,
        exprs: &[&'static str],
        got: &[T],
        expected: &[T],
        input: &dyn Debug,
    ) {
        for ((&expr, got), expected) in exprs.iter().zip(got).zip(expected) {
            self.compare_text(expr, &format!("{got:?}"), &format!("{expected:?}"), input);
        }
    }

    fn compare_text(&mut self, expr: &'static str, got: &str, expected: &str, input: &dyn Debug) {
        let agrees = got == expected || (!self.is_exact && is_close(got, expected));
        if !agrees && self.differences.iter().all(|(known, _)| *known != expr) {
            self.differences.push((expr, format!("{expr} is {got}, not {expected}, for {input:?}\n")));
        }
    }

    #[track_caller]
    pub fn finish(self) {
        let text: String = self.differences.into_iter().map(|(_, text)| text).collect();
        assert!(text.is_empty(), "{text}");
    }
}

/// Whether two texts differ only in their numbers, and those by little beside the largest.
fn is_close(got: &str, expected: &str) -> bool {
    let words = |text: &str| text.split(['(', ')', ',', ' ']).map(str::to_owned).collect::<Vec<_>>();
    let (got, expected) = (words(got), words(expected));
    let numbers = expected.iter().filter_map(|word| word.parse::<f64>().ok());
    let scale = numbers.filter(|number| number.is_finite()).fold(1.0, |most, number| number.abs().max(most));
    got.len() == expected.len()
        && got.iter().zip(&expected).all(|(got, expected)| {
            match (got.parse::<f64>(), expected.parse::<f64>()) {
                (Ok(got), Ok(expected)) if expected.is_finite() => (got - expected).abs() <= 1e-4 * scale,
                _ => got == expected,
            }
        })
}
