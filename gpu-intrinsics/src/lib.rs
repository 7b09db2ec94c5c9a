//! What the kernels of `gpu-runtime` call, and the compiler behind them.

mod dim;
#[doc(hidden)]
pub mod host;
#[allow(dead_code)]
mod math;

pub use dim::Dim3;
pub use host::interim::*;
