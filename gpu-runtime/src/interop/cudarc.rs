//! Sharing with cudarc, and so with cuBLAS and the rest, without a copy.
//!
//! Both libraries work in a GPU's primary context. Memory is lent to a closure, and each side's queued work
//! on it is done before the other side starts.
//!
//! ```no_run
//! use gpu_runtime::{Device, interop::cudarc};
//!
//! let device = Device::cuda(0)?;
//! let stream = cudarc::context(&device)?.default_stream();
//! let mut buffer = device.zeros::<f32>(3)?;
//! cudarc::lend_mut(buffer.as_view_mut(), &stream, |mut theirs| stream.memcpy_htod(&[1.0; 3], &mut theirs))??;
//! assert_eq!(buffer.to_vec()?, [1.0; 3]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

use std::{mem::ManuallyDrop, ptr::without_provenance_mut, sync::Arc};

use ::cudarc::driver::{
    CudaContext, CudaSlice, CudaStream, CudaView, CudaViewMut, DevicePtr, DevicePtrMut, DeviceSlice,
    DriverError,
};
use gpu_intrinsics::DeviceCopy;

use super::foreign;
use crate::{
    BufferView, BufferViewMut, Device, Error, Result, Stream,
    backend::{
        Address,
        cuda::{
            Cuda, handles,
            library::{self, call},
        },
    },
};

/// The handle that stands for another stream on each thread.
const PER_THREAD_STREAM: usize = 2;

/// The device of a primary context.
pub fn device(context: &CudaContext) -> Result<Device> {
    let device = Device::cuda(context.ordinal())?;
    if foreign::backend::<Cuda>(&device)?.driver.context()?.raw != context.cu_ctx() {
        return Err(Error::Unsupported(
            "only a primary context, as from `CudaContext::new`, can be shared".into(),
        ));
    }
    Ok(device)
}

/// The context of a CUDA device.
pub fn context(device: &Device) -> Result<Arc<CudaContext>> {
    let backend = foreign::backend::<Cuda>(device)?;
    // Our own reference keeps the context alive when cudarc lets go of it.
    let _entered = backend.driver.enter()?;
    CudaContext::new(backend.driver.ordinal)
        .map_err(|DriverError(code)| library::error("CudaContext::new", code as _))
}

/// A stream that queues its work on cudarc's, in order with what cudarc queues there.
pub fn stream(theirs: Arc<CudaStream>) -> Result<Stream> {
    if theirs.cu_stream().addr() == PER_THREAD_STREAM {
        return Err(Error::Unsupported(
            "the per-thread stream cannot be shared, as a `Stream` may change threads".into(),
        ));
    }
    foreign::adopt_stream::<Cuda>(
        device(theirs.context())?,
        handles::Stream { raw: theirs.cu_stream(), is_for_queue: true, _owner: Box::new(theirs) },
    )
}

/// One of our streams as cudarc's. A stream that starts as cudarc's is shared safely by [`stream`].
///
/// # Safety
/// The result, and whatever is made from it, must not be used after `ours` is dropped. cudarc does not
/// know that it is a second stream, so it will not order it against its others.
pub unsafe fn lend_stream(ours: &Stream) -> Result<Arc<CudaStream>> {
    let context = context(ours.device())?;
    // SAFETY: the stream is of this context, and the caller vouches for its lifetime.
    foreign::with_stream::<Cuda, _>(ours, |stream| Ok(unsafe { context.wrap_borrowed_stream(stream.raw) }))
}

/// Shows cudarc's memory to `work` as a view, for launches and copies.
pub fn borrow<T: DeviceCopy, R>(
    theirs: CudaView<'_, T>,
    work: impl FnOnce(BufferView<'_, T>) -> Result<R>,
) -> Result<R> {
    let (stream, len) = (theirs.stream().clone(), theirs.len());
    let (pointer, _reading) = theirs.device_ptr(&stream);
    // SAFETY: the view is borrowed, and `work` can only read it.
    unsafe { borrow_raw(&stream, pointer, len, |view| work(view.into_view())) }
}

/// Shows cudarc's memory to `work` as a mutable view. `T` must hold no `bool` or enum.
pub fn borrow_mut<T: DeviceCopy, R>(
    mut theirs: CudaViewMut<'_, T>,
    work: impl FnOnce(BufferViewMut<'_, T>) -> Result<R>,
) -> Result<R> {
    foreign::check_plain::<T>()?;
    let (stream, len) = (theirs.stream().clone(), theirs.len());
    let (pointer, _writing) = theirs.device_ptr_mut(&stream);
    // SAFETY: the view is borrowed mutably.
    unsafe { borrow_raw(&stream, pointer, len, work) }
}

/// # Safety
/// As for [`foreign::borrow`], once `stream` is idle.
unsafe fn borrow_raw<T: DeviceCopy, R>(
    stream: &CudaStream,
    pointer: u64,
    len: usize,
    work: impl FnOnce(BufferViewMut<'_, T>) -> Result<R>,
) -> Result<R> {
    let device = device(stream.context())?;
    let entered = foreign::backend::<Cuda>(&device)?.driver.enter()?;
    // SAFETY: the stream is alive.
    unsafe { call!(cuStreamSynchronize(stream.cu_stream())) }?;
    drop(entered);
    // SAFETY: the caller vouches for the memory.
    unsafe { foreign::borrow(device, Address::new(without_provenance_mut(pointer as usize)), len, work) }
}

/// Shows a view to `work` as cudarc's, on `stream`, and then waits for the whole context.
/// `T` must hold no `bool` or enum.
pub fn lend<T: DeviceCopy, const N: usize, R>(
    ours: BufferView<'_, T, N>,
    stream: &Arc<CudaStream>,
    work: impl FnOnce(CudaView<'_, T>) -> R,
) -> Result<R> {
    lend_slice(ours, false, stream, |slice| work(slice.as_view()))
}

/// As [`lend`], for writing.
pub fn lend_mut<T: DeviceCopy, const N: usize, R>(
    ours: BufferViewMut<'_, T, N>,
    stream: &Arc<CudaStream>,
    work: impl FnOnce(CudaViewMut<'_, T>) -> R,
) -> Result<R> {
    lend_slice(ours.into_view(), true, stream, |slice| work(slice.as_view_mut()))
}

fn lend_slice<T: DeviceCopy, const N: usize, R>(
    view: BufferView<'_, T, N>,
    writes: bool,
    stream: &Arc<CudaStream>,
    work: impl FnOnce(&mut CudaSlice<T>) -> R,
) -> Result<R> {
    let driver = &foreign::backend::<Cuda>(view.device())?.driver;
    view.device().check_owner(&device(stream.context())?, "the stream")?;
    let pointer = foreign::lend(view, writes)?.pointer().addr() as u64;
    // SAFETY: the view has that many elements. The slice is never dropped, which would free them.
    let mut slice = ManuallyDrop::new(unsafe { stream.upgrade_device_ptr::<T>(pointer, view.len()) });
    // The closure may have used any stream. cudarc's own wait would be skipped after an earlier error.
    // SAFETY: the call takes no arguments.
    let finish = || driver.enter().and_then(|_entered| unsafe { call!(cuCtxSynchronize()) });
    let value = foreign::finishing(|| work(&mut slice), finish);
    ManuallyDrop::into_inner(slice).leak();
    value
}
