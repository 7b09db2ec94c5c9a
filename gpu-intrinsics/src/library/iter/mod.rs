//! `core::iter`, and the iterators of ranges and slices.

mod adapter;
mod cursor;
pub(super) mod methods;
mod original;
pub(super) mod range;
pub(super) mod slice;

pub use self::{cursor::*, range::inclusive};

/// The traits that every probe has in scope.
pub(super) mod in_scope {
    pub use super::{
        cursor::IntoCursor as _,
        methods::{BackMethods as _, ExactMethods as _, IteratorMethods as _},
        range::{InclusiveMethods as _, RangeMethods as _},
    };
}
