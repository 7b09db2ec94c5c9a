//! A back end for any driver that compiles C: all that CUDA and OpenCL have in common.

mod batch;
mod build;
pub(crate) mod disk_cache;
mod driver;
mod graph;
mod laps;
mod marshal;
mod pool;
mod queue;
mod reporter;
mod stand_in;
mod variants;

use std::{
    any::TypeId,
    collections::BTreeMap,
    sync::{Arc, Mutex, RwLock},
};

use batch::Batch;
pub(crate) use driver::{Argument, Driver, DriverGraph, Limits, Node, Part, Unit, past_limits};
use gpu_compiler::{Geometry, Report};
use pool::Pool;
pub(crate) use queue::DriverQueue;
use reporter::ReportSlot;

use super::{
    Backend, Call, Code, Command, DeviceInfo, Memory, Operand, Prepared, Queue, RawModule, Transfer,
};
use crate::{
    Error, Result,
    kernel::Program,
    lock,
    process::Process,
    profile::{self, Lane},
};

/// The most pinned memory that is kept for reuse.
const KEPT_PINNED_BYTES: u64 = 256 << 20;

pub(crate) struct Compiled<D: Driver> {
    kernels: RwLock<BTreeMap<TypeId, Arc<variants::Variants>>>,
    /// The large tables of those kernels, by a hash of their contents.
    tables: Mutex<BTreeMap<u128, Arc<Memory>>>,
    pool: Arc<Pool>,
    pinned_pool: Arc<Pool>,
    /// Streams for blocking calls. Each call takes one, so that host threads never wait for each other. The
    /// second list has the timed ones.
    idle_streams: [Mutex<Vec<D::Stream>>; 2],
    anchor: Mutex<Option<Arc<laps::Anchor<D>>>>,
    /// Report allocations that are known to hold zeros.
    clean_reports: Mutex<Vec<ReportSlot>>,
    process: Process,
    pub driver: Arc<D>,
}

impl<D: Driver> Compiled<D> {
    pub fn new(driver: D) -> Arc<Self> {
        Arc::new(Self {
            kernels: RwLock::default(),
            tables: Mutex::default(),
            pool: Pool::new(driver.info().total_memory.map_or(u64::MAX, |total| total / 8)),
            pinned_pool: Pool::new(KEPT_PINNED_BYTES),
            idle_streams: Default::default(),
            anchor: Mutex::default(),
            clean_reports: Mutex::default(),
            process: Process::current(),
            driver: Arc::new(driver),
        })
    }

    /// Lends a stream to `queue_work`, and waits for what it queued, even if it fails.
    pub fn blocking<R>(&self, queue_work: impl FnOnce(&D::Stream) -> Result<R>) -> Result<R> {
        self.blocking_on(false, queue_work)
    }

    fn blocking_on<R>(&self, timed: bool, queue_work: impl FnOnce(&D::Stream) -> Result<R>) -> Result<R> {
        let idle_streams = &self.idle_streams[usize::from(timed)];
        let idle = lock(idle_streams).pop();
        let stream = idle.map_or_else(|| self.driver.stream(timed), Ok)?;
        let queued = queue_work(&stream);
        let finished = self.driver.finish(&stream);
        if finished.is_ok() {
            lock(idle_streams).push(stream);
        }
        queued.and_then(|value| finished.map(|()| value))
    }

    /// Allocates `bytes` of unspecified contents.
    fn reserve(&self, bytes: usize) -> Result<Memory> {
        let DeviceInfo { id, max_buffer_bytes, .. } = self.info();
        if bytes as u64 > *max_buffer_bytes {
            let text = format!("{bytes} bytes do not fit {id}, whose largest buffer has {max_buffer_bytes}");
            return Err(Error::OutOfMemory(text));
        }
        // An atomic on 16 bits works on the whole word.
        let padded = bytes.next_multiple_of(4);
        self.pool.take(padded, || self.driver.allocate(padded)).map_err(|error| match error {
            Error::OutOfMemory(cause) => Error::OutOfMemory(format!("{bytes} bytes on {id}: {cause}")),
            error => error,
        })
    }
}

impl<D: Driver> Backend for Compiled<D> {
    fn info(&self) -> &DeviceInfo {
        self.driver.info()
    }

    fn open(&self) -> Result<()> {
        self.process.check_driver()?;
        self.driver.open()
    }

    fn block_stack_bytes(&self) -> Option<usize> {
        self.driver.limits().block_stack_bytes
    }

    fn matrix_inputs(&self) -> &'static [gpu_compiler::ir::MatrixInput] {
        self.driver.target().capabilities.matrix_inputs
    }

    fn free_memory(&self) -> Result<Option<u64>> {
        self.driver.free_memory()
    }

    /// Generated code accesses scalars and cannot see an address, so the driver's alignment serves every type.
    fn allocate(&self, bytes: usize, _align: usize, zeroed: bool) -> Result<Memory> {
        let memory = self.reserve(bytes)?;
        if zeroed {
            // SAFETY: the memory is new, and `bytes` long.
            unsafe { self.run(Command::Transfer(Transfer::Zero { to: memory.start, bytes })) }?;
        }
        Ok(memory)
    }

    fn pin(&self, bytes: usize, is_brief: bool) -> Result<Memory> {
        let pin = || self.pool.making_room(|| self.driver.pin(bytes));
        if is_brief { self.pinned_pool.take(bytes, pin) } else { pin() }
    }

    fn maps_pinned_memory(&self) -> bool {
        self.driver.limits().maps_pinned_memory
    }

    fn release_cached_memory(&self) {
        self.pool.clear();
        self.pinned_pool.clear();
        lock(&self.clean_reports).clear();
    }

    fn prepare(
        &self,
        program: &'static Program,
        geometry: Geometry,
        operands: &[Operand],
    ) -> Result<Prepared> {
        self.process.check_driver().map_err(|cause| Error::Unsupported(cause.to_string()))?;
        self.kernel(program, geometry, operands)
    }

    unsafe fn load(&self, name: &str, code: Code<'_>) -> Result<Arc<dyn RawModule>> {
        // SAFETY: the caller vouches for a binary.
        unsafe { self.raw_module(name, code) }
    }

    unsafe fn run(&self, command: Command<'_>) -> Result<Report> {
        if let Command::Launch(call @ Call { stand_in: Some(cpu), .. }) = command
            && !call.operands.iter().any(Operand::is_on_device)
        {
            // SAFETY: the caller vouches for the call, whose memory is all the host's.
            return unsafe { cpu.run(command) };
        }
        let mut batch = Batch::default();
        batch.lane = profile::is_on().then(Lane::of_thread);
        self.blocking_on(batch.lane.is_some(), |stream| {
            // SAFETY: the caller vouches for the command, and `blocking` waits for it.
            unsafe { batch.submit(self, stream, command) }?;
            batch.close(self, stream)
        })?;
        batch.into_report(self)
    }

    fn queue(self: Arc<Self>) -> Result<Box<dyn Queue>> {
        let stream = self.driver.stream(true)?;
        Ok(Box::new(DriverQueue::new(self, stream)))
    }
}
