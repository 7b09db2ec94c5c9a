//! What sharing with cudarc and with opencl3 has in common.

use std::{any::Any, sync::Arc};

use gpu_intrinsics::DeviceCopy;

use crate::{
    BufferView, BufferViewMut, Device, Error, Result, Stream,
    backend::{
        Address,
        compiled::{Compiled, Driver, DriverQueue},
        own,
    },
    memory::Allocation,
};

/// The back end behind a device, if it is `D`'s.
pub(super) fn backend<D: Driver>(device: &Device) -> Result<Arc<Compiled<D>>> {
    let backend: Arc<dyn Any + Send + Sync> = device.backend().clone();
    backend.downcast().map_err(|_| Error::WrongDevice(format!("{device} is not driven by {:?}", D::DIALECT)))
}

/// A stream of ours on top of the driver's.
pub(super) fn adopt_stream<D: Driver>(device: Device, stream: D::Stream) -> Result<Stream> {
    let queue = DriverQueue::<D>::new(backend(&device)?, stream);
    Ok(Stream::new(device, Box::new(queue)))
}

/// Shows the driver's stream under one of ours to `inspect`.
pub(super) fn with_stream<D: Driver, R>(
    stream: &Stream,
    inspect: impl FnOnce(&D::Stream) -> Result<R>,
) -> Result<R> {
    backend::<D>(stream.device())?;
    stream.timeline()?.with_queue(|queue| inspect(&own::<DriverQueue<D>>(queue as &dyn Any)?.stream))
}

/// Other libraries hand elements to Rust as they are, so they must never get any that need a repair.
pub(super) fn check_plain<T: DeviceCopy>() -> Result<()> {
    if !T::NEEDS_REPAIR {
        return Ok(());
    }
    let name = std::any::type_name::<T>();
    Err(Error::Unsupported(format!("a kernel can leave an invalid `{name}`, so share integers in its place")))
}

/// Lends foreign memory to `work`, and waits for whatever that has queued on it, even if it unwinds.
///
/// # Safety
/// `start` must be `len` elements on `device`. Until this returns, nothing else may write them, or read
/// them if `work` writes.
pub(super) unsafe fn borrow<T: DeviceCopy, R>(
    device: Device,
    start: Address,
    len: usize,
    work: impl FnOnce(BufferViewMut<'_, T>) -> Result<R>,
) -> Result<R> {
    let allocation = Allocation::borrowed(device, start);
    // SAFETY: the caller vouches for the elements, and the allocation's drop waits for queued work.
    let view = unsafe { BufferView::whole(&allocation, [len]) };
    // SAFETY: as above.
    let value = work(unsafe { BufferViewMut::new(view) })?;
    view.access(true).wait().map(|()| value)
}

/// Waits until another library may use a view's elements, and returns where they start.
pub(super) fn lend<T: DeviceCopy, const N: usize>(
    view: BufferView<'_, T, N>,
    writes: bool,
) -> Result<Address> {
    check_plain::<T>()?;
    let access = view.access(writes);
    access.wait().map(|()| access.allocation.start.plus(access.bytes.start))
}

/// Calls `work` and then `finish`, even if `work` unwinds.
pub(super) fn finishing<R>(work: impl FnOnce() -> R, finish: impl FnOnce() -> Result<()>) -> Result<R> {
    let outcome = std::panic::catch_unwind(std::panic::AssertUnwindSafe(work));
    let finished = finish();
    let value = outcome.unwrap_or_else(|panic| std::panic::resume_unwind(panic));
    finished.map(|()| value)
}
