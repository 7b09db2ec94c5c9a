//! A copy of a buffer on its way to the host.

use std::{
    fmt,
    marker::PhantomData,
    pin::Pin,
    sync::Arc,
    task::{Context, Poll},
};

use gpu_intrinsics::{
    DeviceCopy,
    in_kernels::{in_memory, read_elements},
};

use super::{Event, Stream};
use crate::{
    Elements, Error, Result,
    backend::{Address, Memory, Place, Transfer},
    memory::{Bindings, room_for},
};

/// The elements of a buffer, once a stream has copied them to the host. [`Stream::read`] makes one.
///
/// It is a future, and borrows nothing. Dropping it does not block.
#[must_use = "the elements come from `.await` or `.wait()`"]
pub struct Readback<T> {
    event: Event,
    /// The stream keeps it too, until the copy is done.
    _memory: Arc<Memory>,
    start: Address,
    len: usize,
    element: PhantomData<fn() -> T>,
}

impl Stream {
    /// Queues a copy of a buffer or view to the host. Later work does not show in it.
    ///
    /// ```
    /// use gpu_runtime::prelude::*;
    ///
    /// async fn sevens(device: &Device) -> gpu_runtime::Result<Vec<u32>> {
    ///     let (stream, mut values) = (device.stream()?, device.zeros(3)?);
    ///     stream.fill(&mut values, 7)?;
    ///     stream.read(&values)?.await
    /// }
    /// ```
    pub fn read<T: DeviceCopy, const N: usize>(
        &self,
        source: &(impl Elements<T, N> + ?Sized),
    ) -> Result<Readback<T>> {
        let (timeline, source, align) = (self.timeline()?, source.__bind(), in_memory::<T>().align);
        if source.is_on_host() {
            return Err(Error::InvalidInput("`read` takes a buffer or a view, not host memory".into()));
        }
        let ((from, bytes, extents), mut bindings) = (source.span(), Bindings::default());
        bindings.push(source);
        let memory = Arc::new(self.device.backend().pin(bytes + align, true)?);
        let start = Address::new(memory.start.handle.map_addr(|address| address.next_multiple_of(align)));
        let copy = (bytes > 0).then_some(Transfer::Copy { from, to: Place::Host(start), bytes });
        // SAFETY: the target has room, and below either the stream keeps it or this waits for the stream.
        let queued = unsafe { self.transfer(&bindings, copy, |_| "the source") };
        let event = queued.and_then(|()| self.record()).inspect_err(|error| {
            if !matches!(error, Error::WrongDevice(_)) {
                _ = timeline.end().reach();
            }
        })?;
        // It counts for no bytes, as the caller decides how many reads are under way.
        event.point.retain(memory.clone(), 0);
        Ok(Readback { event, _memory: memory, start, len: extents.iter().product(), element: PhantomData })
    }
}

impl<T: DeviceCopy> Readback<T> {
    /// Blocks until the copy is done. As with [`Event::wait`], a fault of the work before it is an error.
    pub fn wait(self) -> Result<Vec<T>> {
        self.event.wait()?;
        // SAFETY: the wait has succeeded.
        unsafe { self.elements() }
    }

    /// # Safety
    /// A wait for the event must have succeeded.
    unsafe fn elements(&self) -> Result<Vec<T>> {
        // Another wait may have taken the driver's error, and the memory then holds nothing.
        self.event.is_complete()?;
        let mut elements = room_for::<T>(self.len)?;
        // SAFETY: the copy has left so many elements as a device has them, and there is room for all.
        unsafe {
            read_elements(self.start.handle, elements.as_mut_ptr(), self.len);
            elements.set_len(self.len);
        }
        Ok(elements)
    }
}

impl<T: DeviceCopy> Future for Readback<T> {
    type Output = Result<Vec<T>>;

    fn poll(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Self::Output> {
        // SAFETY: the wait has succeeded.
        Pin::new(&mut self.event).poll(context).map(|waited| waited.and_then(|()| unsafe { self.elements() }))
    }
}

impl<T> fmt::Debug for Readback<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Readback").field("len", &self.len).finish_non_exhaustive()
    }
}
