//! The methods of slices, arrays, `Option`, `Result`, `ControlFlow` and `Cell`.

mod array;
mod cell;
mod control_flow;
mod convert;
mod expect;
pub(crate) mod index;
pub(super) mod option;
pub(super) mod result;
mod slice;
mod sorted;
mod split;

pub use self::{
    control_flow::{FromResidual, Try, branch, from_residual},
    expect::Wrapper,
};

/// The traits that every probe has in scope.
pub(super) mod in_scope {
    pub use super::{
        array::{ArrayMarkers as _, ArrayMethods as _, ChunkMethods as _, SliceOfArrays as _},
        cell::CellMethods as _,
        control_flow::ControlFlowMethods as _,
        index::{IndexMethods as _, SplitOff as _, SplitOffMarkers as _, SplitOffMut as _},
        option::{
            BoolMethods as _, OptionMethods as _, OptionOfOption as _, OptionOfPair as _,
            OptionOfReference as _, OptionOfResult as _,
        },
        result::{ResultMethods as _, ResultOfOption as _, ResultOfReference as _, ResultOfResult as _},
        slice::{ByteSliceMethods as _, SliceMethods as _},
        sorted::SortedMethods as _,
        split::{SplitMethods as _, SplitMutMethods as _},
    };
    pub use crate::library::compare::{
        Eq as _, Ord as _, OrdMarkers as _, OrderingMethods as _, PartialOrder as _,
    };
    pub use crate::library::iter::slice::{
        ElementsMethods as _, ExactMutPiecesMethods as _, ExactPiecesMethods as _, IntoIterMethods as _,
        IterMutMethods as _,
    };
}
