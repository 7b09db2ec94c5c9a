//! What `gpu-runtime` needs from the compiler: a kernel's facts, its C text, and its native form.

mod fault;
pub mod interim;
mod signature;
mod source;

pub use fault::{Fault, FaultKind, Refusal, Report};
pub use interim::{Engine, Isa, Job, Kernel, Program};
pub use signature::{Element, Facts, FloatMode, Geometry, HostArgument, Parameter, Passing};
pub use source::{Dialect, Slot, Source};
