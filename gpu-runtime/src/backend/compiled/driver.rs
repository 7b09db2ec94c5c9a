//! The few calls in which CUDA and OpenCL differ.

use std::{sync::Arc, time::Duration};

use gpu_compiler::{Dialect, Facts, FloatMode, Target};

use crate::{
    Error, Result,
    backend::{Address, DeviceInfo, Language, Memory, Place},
};

/// A device's driver and compiler. Nothing that takes a stream blocks, except `finish`.
///
/// Of the methods that take a stream or an event, only `launch` returns anything but [`Error::Driver`], and then
/// it has queued nothing.
pub(crate) trait Driver: Sized + Send + Sync + 'static {
    const DIALECT: Dialect;
    /// Whether `graph` can succeed.
    const HAS_GRAPHS: bool = false;

    type Stream: Send + 'static;
    type Event: Send + Sync + 'static;
    type Module: Send + Sync + 'static;
    type Function: Send + Sync + 'static;

    fn info(&self) -> &DeviceInfo;

    fn limits(&self) -> Limits;

    /// As [`Backend::open`](crate::backend::Backend::open).
    fn open(&self) -> Result<()>;

    fn free_memory(&self) -> Result<Option<u64>>;

    /// A lack of memory shows here, and not at first use.
    fn allocate(&self, bytes: usize) -> Result<Memory>;

    fn pin(&self, bytes: usize) -> Result<Memory>;

    /// The compiler, the driver and the device: all that a binary depends on besides source and options.
    fn identity(&self) -> String;

    /// What generated code may assume of the device.
    fn target(&self) -> Target {
        Self::DIALECT.target()
    }

    fn options(&self, floats: FloatMode, facts: &Facts) -> Vec<String>;

    /// Compiles and loads source. The binary is for `load`, and is only worth producing if `keep` is set.
    fn compile(&self, unit: &Unit<'_>, keep: bool) -> Result<(Self::Module, Option<Vec<u8>>)>;

    /// # Safety
    /// The binary must be whole: drivers trust the sizes in it.
    unsafe fn load(&self, name: &str, binary: &[u8], options: &[String]) -> Result<Self::Module>;

    /// An entry point, and the most threads that its blocks may have.
    fn function(&self, module: Arc<Self::Module>, name: &str) -> Result<(Self::Function, usize)>;

    /// `timed` streams may be slower, and their events tell the time.
    fn stream(&self, timed: bool) -> Result<Self::Stream>;

    /// # Safety
    /// Both ranges must stay valid until the stream has done the copy, and one must be on the device.
    unsafe fn copy(&self, stream: &Self::Stream, from: Place, to: Place, bytes: usize) -> Result<()>;

    /// # Safety
    /// The range must stay valid until the stream has cleared it.
    unsafe fn zero(&self, stream: &Self::Stream, to: Address, bytes: usize) -> Result<()>;

    /// # Safety
    /// The arguments must match the function, and the memory stay valid until the kernel has ended.
    unsafe fn launch(&self, stream: &Self::Stream, function: &Self::Function, part: &Part<'_>) -> Result<()>;

    /// Makes sure that what was queued starts without a later call.
    fn flush(&self, stream: &Self::Stream) -> Result<()>;

    /// Waits for the stream, and returns the first failure of the commands since its last event.
    fn finish(&self, stream: &Self::Stream) -> Result<()>;

    /// If it `sleeps`, a wait for the event must not spin.
    fn record(&self, stream: &Self::Stream, sleeps: bool) -> Result<Self::Event>;

    fn order_after(&self, stream: &Self::Stream, event: &Self::Event) -> Result<()>;

    fn is_reached(&self, event: &Self::Event) -> Result<bool>;

    fn wait(&self, event: &Self::Event) -> Result<()>;

    /// The first failure of the commands between a reached event and the one before, unless `wait` tells all.
    fn outcome(&self, event: &Self::Event) -> Result<()>;

    fn elapsed(&self, start: &Self::Event, end: &Self::Event) -> Result<Duration>;

    /// A graph with no nodes.
    fn graph(&self) -> Result<Box<dyn DriverGraph<Self>>> {
        Err(Error::Unsupported("the driver has no graphs".into()))
    }
}

/// A chain of commands that a driver queues with one call.
pub(crate) trait DriverGraph<D: Driver>: Send {
    /// Adds a node after the last.
    ///
    /// # Safety
    /// A launch's arguments must match its function, and ranges must be within their allocations.
    unsafe fn push(&mut self, driver: &D, node: Node<'_, D>) -> Result<()>;

    /// Ends the adding of nodes.
    fn instantiate(&mut self, driver: &D) -> Result<()>;

    /// Changes a node for the launches that are not yet queued. A kernel must keep its function.
    ///
    /// # Safety
    /// As for `push`.
    unsafe fn update(&mut self, driver: &D, index: usize, node: Node<'_, D>) -> Result<()>;

    /// # Safety
    /// The nodes' memory must stay valid until the stream has done them.
    unsafe fn launch(&mut self, driver: &D, stream: &D::Stream) -> Result<()>;
}

/// A command on device memory, in a graph.
#[cfg_attr(not(feature = "cuda"), expect(dead_code))]
pub(crate) enum Node<'a, D: Driver> {
    Launch(&'a D::Function, &'a Part<'a>),
    Copy {
        from: Address,
        to: Address,
        bytes: usize,
    },
    /// The element has 1, 2 or 4 bytes, and `to` is aligned to as many.
    Fill {
        element: *const [u8],
        to: Address,
        bytes: usize,
    },
}

/// The error for a launch that the driver turned down as too large, with the driver's own as the `cause`.
pub(crate) fn past_limits(device: &DeviceInfo, cause: &Error) -> Error {
    Error::InvalidLaunch(format!(
        "the launch is past a limit of {}, such as its registers or its memory: {cause}",
        device.id
    ))
}

/// The limits that users need not know.
#[derive(Clone, Copy)]
pub(crate) struct Limits {
    /// The most blocks along each axis in one launch. Larger grids are split.
    pub blocks: [usize; 3],
    pub parameter_bytes: usize,
    /// The shared memory that a kernel may declare, as opposed to ask for at the launch.
    pub static_shared_bytes: usize,
    /// As [`Backend::block_stack_bytes`](crate::backend::Backend::block_stack_bytes).
    pub block_stack_bytes: Option<usize>,
    /// As [`Backend::maps_pinned_memory`](crate::backend::Backend::maps_pinned_memory).
    pub maps_pinned_memory: bool,
}

/// Source to compile.
pub(crate) struct Unit<'a> {
    pub name: &'a str,
    pub language: Language,
    pub text: &'a str,
    pub options: &'a [String],
}

/// One launch within the driver's limits.
pub(crate) struct Part<'a> {
    pub blocks: [usize; 3],
    pub block: [usize; 3],
    pub arguments: &'a [Argument],
    /// The total of the slices in shared memory.
    #[cfg_attr(not(feature = "cuda"), expect(dead_code))]
    pub shared_bytes: usize,
}

/// One parameter of a C entry point.
#[derive(Clone, Copy)]
pub(crate) enum Argument {
    Bytes(*const [u8]),
    Word(u64),
    /// A pointer, which is null for `None`.
    Memory(Option<Address>),
    /// An OpenCL `__local` pointer to so many bytes.
    #[cfg_attr(not(feature = "opencl"), expect(dead_code))]
    Local(usize),
}
