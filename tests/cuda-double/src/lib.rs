//! A stand-in for `libcuda.so.1`, so that tests reach the CUDA back end's own host code with no GPU.
//!
//! The same library also stands in front of NVRTC. The real NVRTC compiles each kernel, and the
//! image that comes back carries the source along; the driver half then compiles that source as
//! host C++ and runs it. What passes here has not run on a GPU.
//!
//! Where CUDA allows several behaviours, the double takes the one that is hardest on its caller.
//!
//! | Variable | Meaning |
//! |---|---|
//! | `CUDA_DOUBLE_NVRTC` | The path of the real NVRTC. |
//! | `CUDA_DOUBLE_CACHE` | A folder for the kernels that were compiled for the host. |
//! | `CUDA_DOUBLE_SANITIZE` | If set, kernels run under ASan and UBSan. The process must preload libasan. |
//! | `CUDA_DOUBLE_ARCHITECTURES` | What the two devices claim to be, such as `61,90`. Both are 90 by default. |
//!
//! `cuda_double_fail` makes a thread's next calls of one function fail with any code.

// The exports keep NVIDIA's names, and their safety rules are in NVIDIA's manuals.
#![allow(non_snake_case, clippy::too_many_arguments)]

mod driver;
mod image;
mod kernel;
mod nvrtc;

/// Ends the process, for what a caller must not be able to ignore.
fn fatal(message: impl std::fmt::Display) -> ! {
    eprintln!("CUDA test double: {message}");
    std::process::abort()
}

fn setting(name: &str) -> std::path::PathBuf {
    std::env::var_os(name).unwrap_or_else(|| fatal(format!("{name} is not set"))).into()
}
