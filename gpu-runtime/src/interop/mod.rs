//! Sharing memory, streams and contexts with other libraries.
//!
//! Each module needs its feature. With the feature `ndarray`, that crate's arrays are
//! [`Elements`](crate::Elements), whatever their strides.

#[cfg(feature = "cuda")]
pub mod cudarc;
#[cfg(any(feature = "cuda", feature = "opencl"))]
mod foreign;
#[cfg(feature = "ndarray")]
mod ndarray;
#[cfg(feature = "opencl")]
pub mod opencl3;
#[cfg(feature = "opengl")]
pub mod opengl;
