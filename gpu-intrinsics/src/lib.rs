//! The kernel language of `gpu-runtime`. Use it through that crate.
//!
//! The macros turn a function into calls of `semantics`, which run on any machine, and of the `library` and the
//! `intrinsics`. The `trace` machine records it as the IR of `gpu-compiler`, and `gpu-cpu` has the machines that run it.

#[cfg(not(all(target_pointer_width = "64", target_endian = "little")))]
compile_error!("kernels need a 64-bit little-endian host, whose data they can share with a GPU");

mod dim;
mod intrinsics;
#[allow(missing_docs)]
mod library;
#[allow(missing_docs)]
mod samples;
#[allow(missing_docs)]
mod semantics;
#[doc(hidden)]
pub mod trace;

pub use dim::Dim3;
pub use intrinsics::*;
pub use library::number::{Float, Int, Scalar};
pub use semantics::{ConstantSlice, DeviceCopy, Parameter, SharedSlice};

/// What the macros' output calls. It may change in any release.
#[doc(hidden)]
pub mod in_kernels {
    pub use gpu_compiler::{Element, FaultKind, FloatMode, scalar::op};

    pub use gpu_macros::check_defaults;

    pub use crate::{
        __plain_place_type as plain_place_type,
        intrinsics::strided::{Axes, range_on_axis},
        library::methods,
        samples::*,
        semantics::*,
    };

    pub mod library {
        pub use crate::library::*;
    }

    #[track_caller]
    pub fn outside_kernel(name: &str) -> ! {
        panic!("`{name}` was called outside a kernel; it only has a meaning in a thread of a launch")
    }
}
