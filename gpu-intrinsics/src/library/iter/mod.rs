//! `core::iter`, and the iterators of ranges and slices.

mod adapter;
mod collect;
mod cursor;
mod flatten;
mod original;
mod peekable;
pub(super) mod range;
mod search;
pub(super) mod slice;
pub mod sources;
mod stepping;
mod total;
mod traits;

pub(super) use self::original::{iterators, mirrors};
pub use self::{
    collect::*,
    cursor::*,
    original::{Held, Makes, Maps, Tests},
    range::inclusive,
    total::*,
    traits::*,
};

/// The traits that every probe has in scope.
pub(super) mod in_scope {
    pub use super::{
        DoubleEndedIterator as _, ExactSizeIterator as _, Extend as _, FromIterator as _, IntoIterator as _,
        Iterator as _, Product as _, Sum as _,
        peekable::PeekableMethods as _,
        range::{InclusiveMethods as _, RangeMethods as _},
        search::{ComparisonMarkers as _, Comparisons as _},
    };
}
