//! The macros of `gpu-runtime`.
