//! The bounds of generic numeric kernels. These are the host's methods; the rest of `library` has their twins.

/// Declares a trait of constants and methods, and implements it by the primitives' own of the same names.
macro_rules! forwarding_trait {
    (
        $(#[$attribute:meta])*
        pub trait $name:ident: [$($bounds:tt)*] { $($declared:tt)* }
        methods $methods:tt
        $(impl $ty:ty { $($defined:tt)* })*
    ) => {
        $(#[$attribute])*
        pub trait $name: $($bounds)* {
            $($declared)*
            forwarding_trait!(@declare $methods);
        }

        $(impl $name for $ty {
            $($defined)*
            forwarding_trait!(@define $ty, $methods);
        })*
    };
    (@declare { $($method:ident($($parameter:ident: $parameter_ty:ty),*) -> $output:ty;)* }) => {$(
        #[doc = concat!("The primitive types' `", stringify!($method), "`.")]
        #[must_use]
        fn $method(self $(, $parameter: $parameter_ty)*) -> $output;
    )*};
    (@define $ty:ty, { $($method:ident($($parameter:ident: $parameter_ty:ty),*) -> $output:ty;)* }) => {$(
        #[inline]
        #[track_caller]
        fn $method(self $(, $parameter: $parameter_ty)*) -> $output {
            <$ty>::$method(self $(, $parameter)*)
        }
    )*};
}

mod float;
mod int;
mod scalar;

pub use float::Float;
pub use int::Int;
pub use scalar::Scalar;
