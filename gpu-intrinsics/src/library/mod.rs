//! The part of `std` that kernels can use, written once in the kernel language itself.
//!
//! These are twins without originals: the user's verbatim copy calls the real function, and its probe
//! calls the twin of the same name. So each twin must take what the real one takes and infer what it
//! infers. It may accept other arguments, but must apply to no receiver that the real one does not apply to:
//! there the name could mean a function of the user's.

mod bytes;
mod compare;
mod containers;
mod convert;
mod countable;
pub mod crates;
mod float;
mod foreign;
#[cfg(feature = "half")]
mod half;
#[cfg(feature = "half")]
mod half_value;
mod int;
mod int_checked;
mod int_sign;
mod iter;
mod memory;
#[warn(missing_docs)]
pub(crate) mod number;
pub mod operators;
pub(crate) mod primitive;
mod reinterpret;
mod text;
mod try_from;
mod wide;
#[warn(missing_docs)]
mod wrappers;

pub use self::{
    bytes::*,
    compare::*,
    containers::*,
    convert::*,
    iter::*,
    memory::*,
    reinterpret::{same_bytes, transmute},
};

/// The traits that hold a number's own functions, each under the name of every twin in it. A path such as `f32::abs`
/// is looked up here first, as rustc puts an inherent function before a trait's.
pub mod own {
    mod int {
        pub use super::super::{
            int::{concrete_methods::*, int_methods::*},
            int_checked::{int_checked_methods::*, strict_methods::*},
        };
    }

    pub mod signed {
        pub use super::{super::int_sign::signed_methods::*, int::*};
    }

    pub mod unsigned {
        pub use super::{super::int_sign::unsigned_methods::*, int::*};
    }

    pub mod float {
        pub use super::super::float::{float_bounds::*, float_methods::*};
    }
}

/// The traits that every probe has in scope.
pub mod methods {
    #[allow(unused_imports, reason = "it is empty without the features")]
    pub use super::crates::in_scope::*;
    #[cfg(feature = "half")]
    pub use super::half::HalfMethods as _;
    pub use super::{
        bytes::ByteMethods as _,
        containers::in_scope::*,
        convert::in_scope::*,
        float::{
            FloatBounds as _, FloatMethods as _, ThroughFloatBounds as _, ThroughFloatMethods as _,
            UncheckedCast as _,
        },
        int::{ConcreteMethods as _, IntMethods as _, ThroughConcreteMethods as _, ThroughIntMethods as _},
        int_checked::{
            IntCheckedMethods as _, StrictMethods as _, ThroughIntCheckedMethods as _,
            ThroughStrictMethods as _,
        },
        int_sign::{
            SignedMethods as _, ThroughSignedMethods as _, ThroughUnsignedMethods as _, UnsignedMethods as _,
        },
        iter::in_scope::*,
        text::in_scope::*,
        wrappers::NonZeroMethods as _,
    };
    pub use crate::semantics::in_scope::*;
}
