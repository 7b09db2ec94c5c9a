//! The part of `std` that kernels can use, written once in the kernel language itself.
//!
//! These are twins without originals: the user's verbatim copy calls the real function, and its probe
//! calls the twin of the same name. So each twin must take what the real one takes and infer what it
//! infers, but may accept more.

mod adapter;
mod compare;
mod convert;
mod cursor;
mod float;
mod foreign;
mod int;
mod iterator;
mod memory;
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
    int::{IntCheckedMethods, IntMethods},
    memory::*,
    range::inclusive,
};

/// The traits that every probe has in scope.
pub mod methods {
    pub use super::{
        compare::{Eq as _, Ord as _, OrderingMethods as _, PartialOrder as _},
        convert::{ByteMethods as _, Clone as _, Default as _, From as _, Into as _, ScalarMethods as _},
        cursor::IntoCursor as _,
        float::FloatMethods as _,
        int::{IntCheckedMethods as _, IntMethods as _},
        iterator::IteratorMethods as _,
        option::{BoolMethods as _, OptionMethods as _, OptionOfOption as _, OptionOfReference as _},
        range::{InclusiveMethods as _, RangeMethods as _},
        slice::{ArrayMethods as _, SliceMethods as _},
    };
    pub use crate::form::{LastLevel as _, MaybeStandard as _};
}
