//! The methods of slices, arrays and `Option`.

pub(super) mod option;
mod slice;

/// The traits that every probe has in scope.
pub(super) mod in_scope {
    pub use super::{
        option::{BoolMethods as _, OptionMethods as _, OptionOfOption as _, OptionOfReference as _},
        slice::{ArrayMarkers as _, ArrayMethods as _, SliceMethods as _},
    };
    pub use crate::library::compare::{
        Eq as _, Ord as _, OrdMarkers as _, OrderingMethods as _, PartialOrder as _,
    };
}
