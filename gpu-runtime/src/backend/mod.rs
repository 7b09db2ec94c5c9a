//! What the rest of the crate asks of a device, and the three back ends that answer.
//!
//! This layer deals in bytes and raw addresses, and trusts its caller for ranges, lifetimes and order.

mod activity;
mod command;
#[cfg(any(feature = "cuda", feature = "opencl"))]
pub(crate) mod compiled;
pub(crate) mod cpu;
#[cfg(feature = "cuda")]
pub(crate) mod cuda;
mod info;
mod launch_inputs;
#[cfg(feature = "opencl")]
pub(crate) mod opencl;
mod script;

use std::{any::Any, sync::Arc, time::Duration};

pub(crate) use command::{
    Address, Call, Command, Entry, Memory, Operand, Place, Prepared, Staging, Transfer, Value,
};
use gpu_compiler::{Geometry, Report};
pub use info::{Api, BlockLimits, DeviceInfo, DeviceKind, Language};
pub(crate) use launch_inputs::{Operands, launch_inputs};
pub(crate) use script::{Script, Step};

use crate::{Result, kernel::Program};

/// The devices of one API by their index, each of which may be unusable; or why there are none.
pub(crate) type Discovery = Result<Vec<Result<Arc<dyn Backend>, String>>, String>;

/// One device.
pub(crate) trait Backend: Any + Send + Sync {
    fn info(&self) -> &DeviceInfo;

    /// Makes the driver's context, unless that was done before. It is otherwise made on first use.
    fn open(&self) -> Result<()>;

    /// The bytes of variables that all threads of a block may have together, where the driver would crash
    /// instead of refusing more.
    fn block_stack_bytes(&self) -> Option<usize>;

    /// The types of tile that it has matrix instructions for.
    fn matrix_inputs(&self) -> &'static [gpu_compiler::ir::MatrixInput] {
        &[]
    }

    fn free_memory(&self) -> Result<Option<u64>>;

    /// Allocates `bytes`, which is not 0. Unless `zeroed`, the contents are unspecified.
    fn allocate(&self, bytes: usize, align: usize, zeroed: bool) -> Result<Memory>;

    /// Allocates host memory that the device reaches without staging. `bytes` is not 0. If it `is_brief`, it may
    /// be kept for reuse.
    fn pin(&self, bytes: usize, is_brief: bool) -> Result<Memory>;

    /// Whether pinned memory is the device's too, at the same address.
    fn maps_pinned_memory(&self) -> bool {
        false
    }

    /// Gives freed allocations that were kept for reuse back to the driver.
    fn release_cached_memory(&self);

    /// Compiles what a launch needs unless that was done before.
    fn prepare(
        &self,
        program: &'static Program,
        geometry: Geometry,
        operands: &[Operand],
    ) -> Result<Prepared>;

    /// Loads hand-written code.
    ///
    /// # Safety
    /// [`Code::Binary`] must be a whole, valid image.
    unsafe fn load(&self, name: &str, code: Code<'_>) -> Result<Arc<dyn RawModule>>;

    /// Does one command and waits for it. Even after an error, the command has stopped using its memory.
    ///
    /// # Safety
    /// All memory that the command names must be valid, and nothing else may write it or read what the
    /// command writes. A call's operands must match its entry point, and its block the device's limits.
    unsafe fn run(&self, command: Command<'_>) -> Result<Report>;

    fn queue(self: Arc<Self>) -> Result<Box<dyn Queue>>;
}

/// Commands that run in order, while the host goes on. Its owner calls `drain` before dropping it.
pub(crate) trait Queue: Any + Send {
    /// # Safety
    /// As for [`Backend::run`], until a later marker is reached. That holds after an error too.
    unsafe fn submit(&mut self, command: Command<'_>) -> Result<()>;

    /// Whether the commands since the last marker hold memory that only a marker lets go.
    fn wants_marker(&self) -> bool;

    /// A wait for the marker of an event puts its thread to sleep. Others may spin, which ends sooner.
    fn mark(&mut self, is_event: bool) -> Result<Arc<dyn Marker>>;

    /// Holds later commands back until a marker of the same device is reached.
    fn wait_for(&mut self, marker: &Arc<dyn Marker>) -> Result<()>;

    /// Blocks until no command is running, whatever state the driver is in.
    fn drain(&mut self);
}

/// A point in a queue.
pub(crate) trait Marker: Any + Send + Sync {
    fn is_reached(&self) -> Result<bool>;

    fn wait(&self) -> Result<()>;

    /// The output and the first fault of the kernels since the marker before. Call it once, after `wait`.
    fn take_report(&self) -> Result<Report>;

    /// The time on the device's clock between two markers of one device that have both been reached.
    fn since(&self, earlier: &dyn Marker) -> Result<Duration>;
}

/// Hand-written code.
#[derive(Clone, Copy)]
pub(crate) enum Code<'a> {
    Text { language: Language, text: &'a str, options: &'a [&'a str] },
    Binary(&'a [u8]),
}

pub(crate) trait RawModule: Send + Sync {
    fn function(self: Arc<Self>, name: &str) -> Result<RawFunction>;
}

/// An entry point of hand-written code, which keeps its module loaded.
#[derive(Clone)]
pub(crate) struct RawFunction {
    pub handle: Arc<dyn Any + Send + Sync>,
    pub name: Arc<str>,
    pub max_threads: usize,
}

/// Recovers a back end's own type from one of the traits above.
pub(crate) fn own<T: Any>(object: &dyn Any) -> Result<&T> {
    object.downcast_ref().ok_or_else(|| crate::Error::WrongDevice("it belongs to another device".into()))
}

/// Adds the report of later work to `report`, where the first fault wins.
pub(crate) fn append_report(report: &mut Report, later: Report) {
    report.output += &later.output;
    report.fault = report.fault.take().or(later.fault);
}
