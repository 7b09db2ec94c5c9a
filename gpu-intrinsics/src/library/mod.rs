//! The part of `std` that kernels can use, written once in the kernel language itself.
//!
//! These are twins without originals: the user's verbatim copy calls the real function, and its probe
//! calls the twin of the same name. So each twin must take what the real one takes and infer what it
//! infers, but may accept more.

mod adapter;
mod ascii;
mod compare;
mod convert;
mod cursor;
mod float;
mod foreign;
#[cfg(feature = "half")]
mod half;
#[cfg(feature = "half")]
mod half_value;
mod int;
mod int_checked;
mod int_sign;
mod iterator;
mod memory;
#[warn(missing_docs)]
pub(crate) mod number;
pub mod operators;
mod option;
pub(crate) mod primitive;
mod range;
mod slice;
mod slice_cursor;

pub use self::{
    compare::*,
    convert::*,
    cursor::*,
    float::FloatMethods,
    int::IntMethods,
    int_checked::IntCheckedMethods,
    int_sign::{SignedMethods, UnsignedMethods},
    memory::*,
    range::inclusive,
};

/// The traits that every probe has in scope.
pub mod methods {
    #[cfg(feature = "half")]
    pub use super::half::HalfMethods as _;
    pub use super::{
        ascii::AsciiMethods as _,
        compare::{Eq as _, Ord as _, OrderingMethods as _, PartialOrder as _},
        convert::{ByteMethods as _, Clone as _, Default as _, From as _, Into as _, ScalarMethods as _},
        cursor::IntoCursor as _,
        float::{FloatMethods as _, ThroughFloatMethods as _},
        int::{IntMethods as _, ThroughIntMethods as _},
        int_checked::{IntCheckedMethods as _, ThroughIntCheckedMethods as _},
        int_sign::{
            SignedMethods as _, ThroughSignedMethods as _, ThroughUnsignedMethods as _, UnsignedMethods as _,
        },
        iterator::IteratorMethods as _,
        option::{BoolMethods as _, OptionMethods as _, OptionOfOption as _, OptionOfReference as _},
        range::{InclusiveMethods as _, RangeMethods as _},
        slice::{ArrayMarkers as _, ArrayMethods as _, SliceMethods as _},
    };
    pub use crate::semantics::{
        AnyLevel as _, Constructs as _, LastLevel as _, MaybeStandard as _, NotConstructor as _,
        ops::Overloaded as _,
    };
}
