//! Run ordinary Rust functions on CUDA, on OpenCL and in SIMD on the CPU.
