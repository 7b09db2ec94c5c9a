//! The methods of slices, arrays, `Option`, `Result` and `ControlFlow`.

mod control_flow;
pub(super) mod option;
pub(super) mod result;
mod slice;

pub use self::control_flow::{FromResidual, Try, branch, from_residual};

/// The traits that every probe has in scope.
pub(super) mod in_scope {
    pub use super::{
        control_flow::ControlFlowMethods as _,
        option::{BoolMethods as _, OptionMethods as _, OptionOfOption as _, OptionOfReference as _},
        result::{ResultMethods as _, ResultOfOption as _, ResultOfReference as _, ResultOfResult as _},
        slice::{ArrayMarkers as _, ArrayMethods as _, SliceMethods as _},
    };
    pub use crate::library::compare::{
        Eq as _, Ord as _, OrdMarkers as _, OrderingMethods as _, PartialOrder as _,
    };
}
