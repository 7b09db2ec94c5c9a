//! 128-bit integers.
