//! The types that hold numbers in memory, and the type that each is computed in.

use gpu_macros::library;

use crate::{DeviceCopy, Scalar, mma::Input};

/// An element that is computed with as a [`Scalar`]: any scalar as itself, and with the feature `half`, `f16` and
/// `bf16` as `f32`.
#[library(host)]
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a number that kernels have",
    note = "use an integer, `f32` or `f64`, or with the feature `half`, `f16` or `bf16`"
)]
pub trait Widen: DeviceCopy {
    /// The type of sums and products.
    type Wide: Scalar;
    /// A half itself, for code that has only this bound. For any other type it means nothing.
    #[doc(hidden)]
    type Tile: Input<Element = Self::Tile> + Widen;

    /// The same number.
    fn widen(value: Self) -> Self::Wide;

    /// The nearest number.
    fn narrow(value: Self::Wide) -> Self;
}

#[library(host)]
#[diagnostic::do_not_recommend]
impl<T: Scalar> Widen for T {
    type Wide = T;
    type Tile = i8;

    fn widen(value: T) -> T {
        value
    }

    fn narrow(value: T) -> T {
        value
    }
}

#[cfg(feature = "half")]
macro_rules! halves {
    ($($ty:ty),*) => {$(
        #[library(host)]
        impl Widen for $ty {
            type Wide = f32;
            type Tile = Self;

            fn widen(value: Self) -> f32 {
                value.to_f32()
            }

            fn narrow(value: f32) -> Self {
                Self::from_f32(value)
            }
        }
    )*};
}

#[cfg(feature = "half")]
halves!(half::f16, half::bf16);
