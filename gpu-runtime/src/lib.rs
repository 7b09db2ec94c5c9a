//! Run ordinary Rust functions on CUDA, on OpenCL and in SIMD on the CPU.
//!
//! ```
//! use gpu_runtime::prelude::*;
//!
//! #[kernel]
//! fn double(values: &mut [i32]) {
//!     values[global_id().x] *= 2;
//! }
//!
//! fn main() -> gpu_runtime::Result<()> {
//!     let mut values = [1, 2, 3];
//!     double(&mut values).launch(&Device::best()?, 3)?;
//!     assert_eq!(values, [2, 4, 6]);
//!     Ok(())
//! }
//! ```
//!
//! | To | See |
//! |---|---|
//! | write a kernel | [`macro@kernel`], [`macro@device`] and [`trait@DeviceCopy`] |
//! | let threads work together | [`shared()`], [`sync_threads()`], [`atomic_add()`], [`warp`] and [`block`] |
//! | run one | [`Device`], [`Launch`], [`Grid`] and [`Stream`] |
//! | keep data on a device | [`Buffer`] and [`Mirror`] |
//! | transpose or cut it without a copy | [`StridedView`] and [`StridedBufferView`] |
//! | sum, scan or sort it | [`algorithms`] |
//! | run rayon's code on one | [`offload!`] |
//! | replay many launches for the cost of one | [`Graph`] |
//! | see where the time goes | [`Profiler`] |
//! | find a data race | [`Device::emulator`] |

// Some of the crate's inner interfaces serve only the drivers, and some only the algorithms.
#![cfg_attr(not(all(any(feature = "cuda", feature = "opencl"), feature = "algorithms")), allow(dead_code))]

// Lets `#[kernel]` name this crate from inside it.
extern crate self as gpu_runtime;

#[cfg(feature = "algorithms")]
pub mod algorithms;
mod backend;
mod device;
mod dump;
mod error;
mod graph;
pub mod interop;
mod kernel;
mod launch;
mod memory;
mod module;
#[cfg(feature = "algorithms")]
#[allow(missing_docs)]
mod offload;
mod process;
mod profile;
mod profiler;
pub mod random;
mod stream;
mod timeline;

use std::{
    ffi::OsString,
    sync::{Mutex, MutexGuard, PoisonError},
};

pub use backend::{Api, BlockLimits, DeviceInfo, DeviceKind, Language, cpu::EmulatorOptions};
pub use device::{ApiStatus, Device, set_cache_dir};
pub use error::{Error, Result};
pub use gpu_compiler::{Fault, FaultKind};
pub use gpu_cpu::Isa;
pub use gpu_intrinsics::{
    Atomic, AtomicAdd, AtomicInt, ConstantSlice, DeviceCopy, Dim3, Float, Int, Parameter, Scalar,
    SharedSlice, StridedView, StridedViewMut, View2, View2Mut, View3, View3Mut, Widen, atomic_add,
    atomic_and, atomic_compare_exchange, atomic_dec, atomic_exchange, atomic_inc, atomic_load, atomic_max,
    atomic_min, atomic_or, atomic_store, atomic_sub, atomic_xor, block, block_dim, block_idx, global_id,
    global_size, grid_dim, lane_id, memory_fence, mma, shared, sync_threads, thread_idx, warp, warp_size,
};
pub use gpu_macros::{DeviceCopy, device, kernel};
#[cfg(feature = "algorithms")]
pub use gpu_macros::{device_fn, offload};
pub use graph::{Graph, GraphPart};
pub use launch::{Argument, Grid, Launch};
pub use memory::{
    Buffer, BufferView, BufferViewMut, ConversionError, Elements, ElementsMut, Mirror, Pinned, Side,
    StridedBufferView, StridedBufferViewMut,
};
pub use module::{Module, RawKernel, RawLaunch};
pub use profile::{ActivityKind, Profile, ProfileRow};
pub use profiler::Profiler;
pub use stream::{Event, Readback, Scope, Stream};

/// The names that most programs need.
pub mod prelude {
    pub use crate::{
        Buffer, Device, DeviceCopy, Dim3, Float, Grid, Int, Scalar, atomic_add, atomic_and,
        atomic_compare_exchange, atomic_dec, atomic_exchange, atomic_inc, atomic_max, atomic_min, atomic_or,
        atomic_sub, atomic_xor, block_dim, block_idx, device, global_id, global_size, grid_dim, kernel,
        lane_id, shared, sync_threads, thread_idx, warp_size,
    };
}

/// What the macros' output calls. It may change in any release.
#[doc(hidden)]
pub mod in_kernels {
    pub use gpu_intrinsics::in_kernels::*;

    #[cfg(feature = "algorithms")]
    pub use crate::algorithms::strategy::Strategy;

    #[cfg(feature = "algorithms")]
    pub mod offload {
        pub use crate::offload::*;
    }

    pub use crate::{kernel::Kernel, launch::private::*};
}

/// Locks a mutex whose data no panic leaves half changed, as is true of all in this crate.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// An environment variable, unless it is unset or empty.
fn setting(name: &str) -> Option<OsString> {
    std::env::var_os(name).filter(|value| !value.is_empty())
}
