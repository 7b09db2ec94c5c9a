//! The part of `std` that kernels can use, written once in the kernel language itself.
//!
//! These are twins without originals: the user's verbatim copy calls the real function, and its probe
//! calls the twin of the same name. So each twin must take what the real one takes and infer what it
//! infers. It may accept other arguments, but must apply to no receiver that the real one does not apply to:
//! there the name could mean a function of the user's.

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
mod original;
pub(crate) mod primitive;
mod range;
mod slice;
mod slice_cursor;

pub use self::{compare::*, convert::*, cursor::*, memory::*, range::inclusive};

/// The traits that hold a number's own functions, each under the name of every twin in it. A path such as `f32::abs`
/// is looked up here first, as rustc puts an inherent function before a trait's.
pub mod own {
    mod int {
        pub use super::super::{
            int::{endian_methods::*, int_methods::*},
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
    #[cfg(feature = "half")]
    pub use super::half::HalfMethods as _;
    pub use super::{
        ascii::AsciiMethods as _,
        compare::{Eq as _, Ord as _, OrdMarkers as _, OrderingMethods as _, PartialOrder as _},
        convert::{ByteMethods as _, Clone as _, Default as _, From as _, Into as _},
        cursor::IntoCursor as _,
        float::{FloatBounds as _, FloatMethods as _, ThroughFloatBounds as _, ThroughFloatMethods as _},
        int::{EndianMethods as _, IntMethods as _, ThroughEndianMethods as _, ThroughIntMethods as _},
        int_checked::{
            IntCheckedMethods as _, StrictMethods as _, ThroughIntCheckedMethods as _,
            ThroughStrictMethods as _,
        },
        int_sign::{
            SignedMethods as _, ThroughSignedMethods as _, ThroughUnsignedMethods as _, UnsignedMethods as _,
        },
        iterator::{BackMethods as _, ExactMethods as _, IteratorMethods as _},
        option::{BoolMethods as _, OptionMethods as _, OptionOfOption as _, OptionOfReference as _},
        range::{InclusiveMethods as _, RangeMethods as _},
        slice::{ArrayMarkers as _, ArrayMethods as _, SliceMethods as _},
    };
    pub use crate::semantics::{
        AnyLevel as _, Constructs as _, LastLevel as _, NotConstructor as _, OnOtherType as _,
        OnOwnType as _, PassLevel as _, UnsizedLevel as _, ops::Overloaded as _,
    };
}
