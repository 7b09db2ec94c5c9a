//! The compiler behind `gpu-runtime`. Use it through that crate: nothing here is stable.
//!
//! It is a pure function from a kernel's [`Signature`] and [`Trace`] to code for a [`Target`]. The trace is [`ir`],
//! which the [`passes`] simplify with the help of [`analysis`], and which a [`back`] end then prints. [`Program`] takes
//! one kernel through all of that.

#![forbid(unsafe_code)]

pub mod analysis;
pub mod back;
mod fault;
mod geometry;
pub mod ir;
pub mod passes;
mod program;
mod report;
pub mod scalar;
mod signature;
mod target;

pub use analysis::{
    facts::Facts,
    proof::{Arguments, LaunchInputs, Proof},
};
pub use back::c::{Dialect, Slot, Source, Variant};
pub use fault::{Fault, FaultKind, Message, Refusal};
pub use geometry::Geometry;
pub use program::{Program, Trace};
pub use report::Report;
pub use signature::{Element, FloatMode, Parameter, Passing, Signature, Site};
pub use target::{Capabilities, Quirks, Target};
