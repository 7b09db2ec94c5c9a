//! Orderings.
