//! The types whose tiles can be multiplied.

use gpu_compiler::ir::MatrixInput;
use gpu_macros::library;

use crate::{DeviceCopy, Scalar, library::primitive::select};

pub trait Sealed {}

/// What tiles multiply: `i8`, [`Tf32`], and with the feature `half`, `f16` and `bf16`.
#[library]
#[diagnostic::on_unimplemented(
    message = "there are no tiles of `{Self}`",
    note = "use `f16`, `bf16` or `i8`, or `mma::Tf32` to multiply `f32`s at a lower precision"
)]
pub trait Input: DeviceCopy + Sealed {
    /// What a factor has in memory: the type itself, or `f32` for [`Tf32`].
    type Element: DeviceCopy;
    /// What an accumulator has: `f32`, or `i32` for `i8`.
    type Sum: Scalar;

    #[doc(hidden)]
    const KIND: MatrixInput;

    /// The element as an instruction takes it.
    fn element_bits(element: Self::Element) -> u32;
    /// The number that an element is multiplied as.
    fn element_value(element: Self::Element) -> Self::Sum;
}

/// TensorFloat-32: factors are `f32`s, which are rounded to 11 significant bits, with ties away from zero.
#[derive(Clone, Copy, Debug, gpu_macros::DeviceCopy)]
#[device_copy(crate = crate)]
pub struct Tf32;

macro_rules! inputs {
    ($($(#[$gate:meta])* $ty:ty = $kind:ident($element:ty => $sum:ty), |$x:ident| $bits:expr, $value:expr;)*) => {$(
        $(#[$gate])*
        impl Sealed for $ty {}

        $(#[$gate])*
        #[library]
        impl Input for $ty {
            type Element = $element;
            type Sum = $sum;

            const KIND: MatrixInput = MatrixInput::$kind;

            fn element_bits($x: $element) -> u32 {
                $bits
            }

            fn element_value($x: $element) -> $sum {
                $value
            }
        }
    )*};
}

inputs! {
    i8 = I8(i8 => i32), |x| x as u8 as u32, x as i32;
    Tf32 = Tf32(f32 => f32), |x| x.to_bits(), select(x.is_nan(), x, f32::from_bits((x.to_bits() + (1 << 12)) >> 13 << 13));
    #[cfg(feature = "half")]
    half::f16 = F16(half::f16 => f32), |x| x.to_bits() as u32, x.to_f32();
    #[cfg(feature = "half")]
    half::bf16 = Bf16(half::bf16 => f32), |x| x.to_bits() as u32, x.to_f32();
}
