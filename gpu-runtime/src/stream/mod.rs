//! Work that runs while the host goes on.

mod event;
mod scope;

use std::{fmt, sync::Arc, time::Duration};

pub use event::Event;
use gpu_intrinsics::DeviceCopy;
pub use scope::Scope;

use crate::{
    Device, Elements, ElementsMut, Result,
    backend::{Command, Queue, Transfer},
    device::Kept,
    lock,
    memory::{Bindings, Copying, filling},
    timeline::Timeline,
};

/// A queue of launches and copies, which a device runs in order while the host goes on.
///
/// Buffers need no care: work on another stream, and any use on the host, waits for the queued work that
/// it would race with. A fault comes back once, from the first wait that covers its kernel, and later work
/// still runs. Dropping a stream waits for it.
///
/// ```
/// use gpu_runtime::prelude::*;
///
/// let device = Device::best()?;
/// let stream = device.stream()?;
/// let (mut first, mut second) = (device.zeros::<u32>(3)?, device.zeros::<u32>(3)?);
/// stream.fill(&mut first, 7)?;
/// stream.copy(&first, &mut second)?;
/// stream.synchronize()?;
/// assert_eq!(second.to_vec()?, [7, 7, 7]);
/// # Ok::<(), gpu_runtime::Error>(())
/// ```
pub struct Stream {
    device: Device,
    timeline: Arc<Timeline>,
    /// Whether the timeline is one of the device's spares.
    is_spare: bool,
    /// The temporary buffers of its algorithms.
    pub(crate) kept: Kept,
}

impl Device {
    /// A new stream on this device.
    pub fn stream(&self) -> Result<Stream> {
        Ok(Stream::new(self.clone(), self.backend().clone().queue()?))
    }
}

impl Stream {
    pub(crate) fn new(device: Device, queue: Box<dyn Queue>) -> Self {
        let timeline = Timeline::new(queue);
        device.add_timeline(timeline.clone());
        Self { device, timeline, is_spare: false, kept: Kept::default() }
    }

    /// A stream for one blocking call, which must wait for it. Its queue is reused, and `Device::synchronize`
    /// does not know of it, so its faults go to that call alone.
    pub(crate) fn spare(device: &Device) -> Result<Self> {
        let spare = lock(device.spare_timelines()).pop();
        let timeline = spare.map_or_else(|| device.backend().clone().queue().map(Timeline::new), Ok)?;
        Ok(Self { device: device.clone(), timeline, is_spare: true, kept: Kept::default() })
    }

    pub(crate) fn timeline(&self) -> &Arc<Timeline> {
        &self.timeline
    }

    /// The device that runs the stream.
    pub fn device(&self) -> &Device {
        &self.device
    }

    /// Queues a copy between two buffers or views of this device, whose shapes match as for
    /// [`Buffer::copy_from`](crate::Buffer::copy_from).
    pub fn copy<T: DeviceCopy, const M: usize, const N: usize>(
        &self,
        source: &(impl Elements<T, M> + ?Sized),
        target: &mut (impl ElementsMut<T, N> + ?Sized),
    ) -> Result<()> {
        let copy = Copying::new([source.__bind(), target.__bind_mut()], [M, N])?;
        copy.bindings.check_queueable(end_of_copy)?;
        // SAFETY: the transfer is that of the bindings, and none is host memory.
        unsafe { self.transfer(&copy.bindings, copy.transfer(), end_of_copy) }
    }

    /// Queues setting every element of a buffer or view to `value`.
    pub fn fill<T: DeviceCopy, const N: usize>(
        &self,
        target: &mut (impl ElementsMut<T, N> + ?Sized),
        value: T,
    ) -> Result<()> {
        self.set(filling(target.__bind_mut(), Some(value)))
    }

    /// Queues setting every byte of a buffer or view to zero.
    pub fn zero<T: DeviceCopy, const N: usize>(
        &self,
        target: &mut (impl ElementsMut<T, N> + ?Sized),
    ) -> Result<()> {
        self.set(filling::<T>(target.__bind_mut(), None))
    }

    /// An event that is complete once all that is queued now is done.
    pub fn record(&self) -> Result<Event> {
        let (point, marker) = self.timeline.record()?;
        Ok(Event { device: self.device.clone(), point, marker })
    }

    /// Holds what is queued from now on back until `event` is complete.
    ///
    /// It returns at once, unless the event is another device's: for that, the host has to wait.
    pub fn wait_for(&self, event: &Event) -> Result<()> {
        if event.device == self.device { self.timeline.follow(&event.point) } else { event.wait() }
    }

    /// Waits for all that is queued, and returns its first fault that no wait has returned yet.
    pub fn synchronize(&self) -> Result<()> {
        self.timeline.end().wait()
    }

    /// The time that the work which `queue_work` puts on this stream takes, by the device's clock.
    ///
    /// It waits for that work. Time that the device spends idle in between counts too, so compile first.
    pub fn time(&self, queue_work: impl FnOnce() -> Result<()>) -> Result<Duration> {
        let start = self.record()?;
        queue_work()?;
        self.record()?.elapsed_since(&start)
    }

    fn set(&self, (bindings, transfer): (Bindings<'_>, Option<Transfer>)) -> Result<()> {
        bindings.check_queueable(|_| "the target")?;
        // SAFETY: the transfer is that of the bindings, and none is host memory.
        unsafe { self.transfer(&bindings, transfer, |_| "the target") }
    }

    /// # Safety
    /// As for [`Bindings::enqueue`], but that the device is checked here.
    unsafe fn transfer(
        &self,
        bindings: &Bindings<'_>,
        transfer: Option<Transfer>,
        name: fn(usize) -> &'static str,
    ) -> Result<()> {
        bindings.check_device(&self.device, name)?;
        // SAFETY: the caller vouches for the rest.
        transfer.map_or(Ok(()), |transfer| unsafe {
            bindings.enqueue(&self.timeline, Command::Transfer(transfer))
        })
    }
}

fn end_of_copy(index: usize) -> &'static str {
    ["the source", "the target"][index]
}

impl Drop for Stream {
    fn drop(&mut self) {
        if self.is_spare && self.timeline.is_idle() {
            return lock(self.device.spare_timelines()).push(self.timeline.clone());
        }
        self.timeline.close();
        if !self.is_spare {
            self.device.remove_timeline(&self.timeline);
        }
    }
}

impl fmt::Debug for Stream {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Stream").field("device", &self.device).finish_non_exhaustive()
    }
}
