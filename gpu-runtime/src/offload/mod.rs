//! What `offload!` and `device_fn!` expand to.
//!
//! `offload!` keeps the user's chain of calls, and they resolve to the methods of [`Parallel`], which have rayon's names and
//! infer what rayon's do. Those put a fused kernel together from the parts in `algorithms::fused`, and the last launches it.

mod adapters;
mod capture;
mod closure;
mod collect;
mod device_fn;
mod ends;
mod lend;
mod order;
mod outcome;
mod sort;
mod sources;
mod totals;

pub use adapters::Parallel;
pub use capture::captured;
pub use closure::{Closure, Traced, Unwatched, Watched, function_of, returned_by, twin_of};
pub use device_fn::*;
pub use sources::{AsSliceOrBuffer, IntoParallel};

pub use crate::algorithms::fused::Literal;
use crate::{Device, Stream, algorithms::executor::Executor};

/// The first argument of `offload!`, for the ends that can be queued.
pub trait DeviceOrStream {
    fn as_device_or_stream(&self) -> Executor<'_>;
}

impl DeviceOrStream for Device {
    fn as_device_or_stream(&self) -> Executor<'_> {
        Executor::Waiting(self)
    }
}

impl DeviceOrStream for Stream {
    fn as_device_or_stream(&self) -> Executor<'_> {
        Executor::Stream(self)
    }
}
