//! The types and functions of other crates, each behind a Cargo feature of its name.

#[cfg(feature = "bytemuck")]
mod bytemuck;
#[cfg(feature = "glam")]
mod glam;
pub mod imports;
#[cfg(feature = "libm")]
mod libm;
#[cfg(feature = "num-complex")]
mod num_complex;
#[cfg(any(feature = "glam", feature = "num-complex"))]
mod operator;

/// The twins of each crate's free functions. A twin's own path must have the crate's name after `crates`, by which
/// `semantics::identity` tells the crate's function from a namesake.
pub mod functions {
    pub mod bytemuck {
        #[cfg(feature = "bytemuck")]
        pub use crate::library::crates::bytemuck::*;
    }

    pub mod glam {
        #[cfg(feature = "glam")]
        pub use crate::library::crates::glam::functions::*;
    }

    pub mod libm {
        #[cfg(feature = "libm")]
        pub use crate::library::crates::libm::{double::*, single::*};
    }

    pub mod num_complex {
        #[cfg(feature = "num-complex")]
        pub use crate::library::crates::num_complex::functions::*;
    }
}

/// The traits that every probe has in scope.
pub(super) mod in_scope {
    #[cfg(feature = "glam")]
    pub use super::glam::in_scope::*;
    #[cfg(feature = "num-complex")]
    pub use super::num_complex::{ComplexMethods as _, NewComplex as _};
}
