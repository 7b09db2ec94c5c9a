//! The methods of slices.
