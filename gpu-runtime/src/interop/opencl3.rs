//! Sharing with opencl3, without a copy.
//!
//! Memory can only be shared within one context: take ours with [`context`], or make a [`device`] of
//! theirs. Memory is lent to a closure. Work that opencl3 has queued on it must be done by then.
//!
//! ```no_run
//! use gpu_runtime::{Device, interop::opencl3};
//!
//! let device = Device::opencl(0)?;
//! let queue = opencl3::queue(&device.stream()?)?;
//! let mut buffer = device.zeros::<f32>(3)?;
//! // SAFETY: the buffer has room for 12 bytes.
//! opencl3::lend_mut(&mut buffer, &queue, |theirs| unsafe {
//!     queue.enqueue_fill_buffer(theirs, &[1.0], 0, 12, &[])
//! })??;
//! assert_eq!(buffer.to_vec()?, [1.0; 3]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

use std::sync::Mutex;

use ::opencl3::{
    command_queue::{self, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, CommandQueue},
    context::{Context, context as raw_context},
    device::Device as ClDevice,
    error_codes::ClError,
    memory::{self, Buffer as ClBuffer, CL_MEM_READ_ONLY, ClMem},
    types::{cl_context, cl_device_id},
};
use gpu_intrinsics::DeviceCopy;

use super::foreign;
use crate::{
    Buffer, BufferView, BufferViewMut, Device, Error, Result, Stream,
    backend::{
        Address,
        compiled::Compiled,
        opencl::{
            OpenCl,
            handles::{self, Handle},
            queue::Queue,
        },
    },
    lock,
};

pub(super) fn check<T>(call: &'static str, result: Result<T, ClError>) -> Result<T> {
    result.map_err(|ClError(code)| handles::error(call, code))
}

/// One device of a context, which is then kept until the process ends. Asking again gives an equal handle.
pub fn device(context: &Context, device: ClDevice) -> Result<Device> {
    if !context.devices().contains(&device.id()) {
        return Err(Error::WrongDevice("the context does not hold this device".into()));
    }
    device_in(context.get(), device.id())
}

fn device_in(context: cl_context, id: cl_device_id) -> Result<Device> {
    static FOREIGN: Mutex<Vec<Device>> = Mutex::new(Vec::new());
    let mut foreign = lock(&FOREIGN);
    let matches = |device: &Device| {
        foreign::backend::<OpenCl>(device)
            .is_ok_and(|backend| backend.driver.device.id() == id && backend.driver.has_context(context))
    };
    if let Some(known) = Device::all().into_iter().chain(foreign.iter().cloned()).find(matches) {
        return Ok(known);
    }
    // SAFETY: the context is alive, and the handle releases the reference that is taken here.
    let context = unsafe {
        handles::check("clRetainContext", raw_context::retain_context(context))?;
        Handle::new(context, raw_context::release_context)
    };
    let driver = OpenCl::new(format!("opencl:context{}", foreign.len()), ClDevice::new(id), Some(context))?;
    Ok(foreign.push_mut(Device::new(Compiled::new(driver))).clone())
}

/// The context of an OpenCL device.
pub fn context(device: &Device) -> Result<Context> {
    let driver = &foreign::backend::<OpenCl>(device)?.driver;
    let context = driver.context()?;
    // SAFETY: the context is alive, and the result releases the reference that is taken here.
    handles::check("clRetainContext", unsafe { raw_context::retain_context(context) })?;
    Ok(Context::wrap_cl_context(context, &driver.device))
}

/// A stream that queues its work on an in-order queue, among what opencl3 queues there.
/// Its events tell the time only if the queue has profiling enabled.
pub fn stream(theirs: &CommandQueue) -> Result<Stream> {
    const QUERY: &str = "clGetCommandQueueInfo";
    if check(QUERY, theirs.properties())? & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE != 0 {
        return Err(Error::Unsupported("an out-of-order queue cannot be a stream".into()));
    }
    let device = device_in(check(QUERY, theirs.context())?, check(QUERY, theirs.device())?)?;
    // SAFETY: the queue is alive, and the handle releases the reference that is taken here.
    let queue = unsafe {
        handles::check("clRetainCommandQueue", command_queue::retain_command_queue(theirs.get()))?;
        Handle::new(theirs.get(), command_queue::release_command_queue)
    };
    foreign::adopt_stream::<OpenCl>(device, Queue::new(queue))
}

/// The queue under one of our streams. It may outlive the stream.
pub fn queue(ours: &Stream) -> Result<CommandQueue> {
    foreign::with_stream::<OpenCl, _>(ours, |queue| {
        // SAFETY: the queue is alive, and the result releases the reference that is taken here.
        handles::check("clRetainCommandQueue", unsafe {
            command_queue::retain_command_queue(queue.handle.raw)
        })?;
        Ok(CommandQueue::new(queue.handle.raw, 3))
    })
}

/// Shows a buffer of `device`'s context to `work` as a view, for launches and copies.
pub fn borrow<T: DeviceCopy, R>(
    device: &Device,
    theirs: &ClBuffer<T>,
    work: impl FnOnce(BufferView<'_, T>) -> Result<R>,
) -> Result<R> {
    let (start, len) = locate(device, theirs)?;
    // SAFETY: the buffer is borrowed, and `work` can only read it.
    unsafe { foreign::borrow(device.clone(), start, len, |view| work(view.into_view())) }
}

/// As [`borrow`], for writing. `T` must hold no `bool` or enum.
pub fn borrow_mut<T: DeviceCopy, R>(
    device: &Device,
    theirs: &mut ClBuffer<T>,
    work: impl FnOnce(BufferViewMut<'_, T>) -> Result<R>,
) -> Result<R> {
    foreign::check_plain::<T>()?;
    if check("clGetMemObjectInfo", theirs.flags())? & CL_MEM_READ_ONLY != 0 {
        return Err(Error::InvalidInput("the buffer was created read-only".into()));
    }
    let (start, len) = locate(device, theirs)?;
    // SAFETY: the buffer is borrowed mutably.
    unsafe { foreign::borrow(device.clone(), start, len, work) }
}

fn locate<T>(device: &Device, theirs: &ClBuffer<T>) -> Result<(Address, usize)> {
    const QUERY: &str = "clGetMemObjectInfo";
    check_context(device, check(QUERY, theirs.context())?, "the buffer")?;
    Ok((Address::new(theirs.get().cast()), check(QUERY, theirs.size())? / size_of::<T>().max(1)))
}

fn check_context(device: &Device, context: cl_context, what: &str) -> Result<()> {
    if foreign::backend::<OpenCl>(device)?.driver.has_context(context) {
        return Ok(());
    }
    Err(Error::WrongDevice(format!("{what} belongs to another context than that of {device}")))
}

/// Shows a buffer to `work` as opencl3's, and then waits for `queue`, which is the one that `work` may use.
/// The buffer must not be empty, and `T` must hold no `bool` or enum.
pub fn lend<T: DeviceCopy, const N: usize, R>(
    ours: &Buffer<T, N>,
    queue: &CommandQueue,
    work: impl FnOnce(&ClBuffer<T>) -> R,
) -> Result<R> {
    lend_whole(ours, false, queue, |buffer| work(buffer))
}

/// As [`lend`], for writing.
pub fn lend_mut<T: DeviceCopy, const N: usize, R>(
    ours: &mut Buffer<T, N>,
    queue: &CommandQueue,
    work: impl FnOnce(&mut ClBuffer<T>) -> R,
) -> Result<R> {
    lend_whole(ours, true, queue, work)
}

fn lend_whole<T: DeviceCopy, const N: usize, R>(
    ours: &Buffer<T, N>,
    writes: bool,
    queue: &CommandQueue,
    work: impl FnOnce(&mut ClBuffer<T>) -> R,
) -> Result<R> {
    check_context(ours.device(), check("clGetCommandQueueInfo", queue.context())?, "the queue")?;
    if ours.len() * size_of::<T>() == 0 {
        return Err(Error::InvalidInput("OpenCL has no empty buffers".into()));
    }
    let raw = foreign::lend(ours.as_view(), writes)?.handle.cast();
    // SAFETY: the buffer is alive, and opencl3's releases the reference that is taken here.
    handles::check("clRetainMemObject", unsafe { memory::retain_mem_object(raw) })?;
    let mut theirs = ClBuffer::new(raw);
    foreign::finishing(|| work(&mut theirs), || check("clFinish", queue.finish()))
}
