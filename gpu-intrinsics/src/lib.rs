//! What the kernels of `gpu-runtime` call, and the compiler behind them.

mod dim;
#[doc(hidden)]
pub mod host;

pub use dim::Dim3;
pub use host::interim::*;
