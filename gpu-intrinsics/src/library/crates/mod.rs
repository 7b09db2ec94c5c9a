//! The types and functions of other crates, each behind a Cargo feature of its name.

/// The traits that every probe has in scope.
pub(super) mod in_scope {}
