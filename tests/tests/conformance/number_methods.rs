//! The methods of numbers.
