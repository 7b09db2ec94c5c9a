//! Work that runs while the host goes on.

mod event;
mod readback;
mod recording;
mod scope;

use std::{
    fmt,
    sync::{Arc, Mutex},
    time::Duration,
};

pub use event::Event;
use gpu_intrinsics::DeviceCopy;
pub use readback::Readback;
pub(crate) use recording::{Recording, Use};
pub use scope::Scope;

use crate::{
    Device, Elements, ElementsMut, Error, Result,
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
/// still runs. Dropping a stream does not block, and its work is still done.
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
    target: Target,
    /// The temporary buffers of its algorithms.
    pub(crate) kept: Kept,
}

/// Where a stream's commands go.
enum Target {
    Own(Arc<Timeline>),
    /// One of the device's spare timelines.
    Spare(Arc<Timeline>),
    Graph(Mutex<Recording>),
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
        Self { device, target: Target::Own(timeline), kept: Kept::default() }
    }

    /// A stream for one blocking call, which must wait for it. Its queue is reused, and `Device::synchronize`
    /// does not know of it, so its faults go to that call alone.
    pub(crate) fn spare(device: &Device) -> Result<Self> {
        let spare = lock(device.spare_timelines()).pop();
        let timeline = spare.map_or_else(|| device.backend().clone().queue().map(Timeline::new), Ok)?;
        Ok(Self { device: device.clone(), target: Target::Spare(timeline), kept: Kept::default() })
    }

    /// What `queue_work` gives to a stream that runs nothing.
    pub(crate) fn recording(
        device: &Device,
        queue_work: impl FnOnce(&Self) -> Result<()>,
    ) -> Result<Recording> {
        let stream =
            Self { device: device.clone(), target: Target::Graph(Mutex::default()), kept: Kept::default() };
        queue_work(&stream)?;
        let Target::Graph(recording) = &stream.target else { unreachable!("a stream keeps its target") };
        Ok(std::mem::take(&mut *lock(recording)))
    }

    pub(crate) fn timeline(&self) -> Result<&Arc<Timeline>> {
        match &self.target {
            Target::Own(timeline) | Target::Spare(timeline) => Ok(timeline),
            Target::Graph(_) => Err(Error::InvalidInput(
                "a stream that records a graph runs nothing, so it takes only launches, algorithms, copies and fills on \
                 buffers"
                    .into(),
            )),
        }
    }

    /// # Safety
    /// As for [`Bindings::enqueue`].
    #[inline]
    pub(crate) unsafe fn submit(&self, bindings: &Bindings<'_>, command: Command<'_>) -> Result<()> {
        match &self.target {
            // SAFETY: the caller's.
            Target::Own(timeline) | Target::Spare(timeline) => unsafe { bindings.enqueue(timeline, command) },
            Target::Graph(recording) => lock(recording).add(bindings, command),
        }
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

    /// An event that is complete once all that is queued now is done. It can be awaited.
    pub fn record(&self) -> Result<Event> {
        let (point, marker) = self.timeline()?.record()?;
        Ok(Event { device: self.device.clone(), point, marker, future: None })
    }

    /// Holds what is queued from now on back until `event` is complete.
    ///
    /// It returns at once, unless the event is another device's: for that, the host has to wait.
    pub fn wait_for(&self, event: &Event) -> Result<()> {
        let timeline = self.timeline()?;
        if event.device == self.device { timeline.follow(&event.point) } else { event.wait() }
    }

    /// Waits for all that is queued, and returns its first fault that no wait has returned yet.
    pub fn synchronize(&self) -> Result<()> {
        self.timeline()?.end().wait()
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
        transfer.map_or(Ok(()), |transfer| unsafe { self.submit(bindings, Command::Transfer(transfer)) })
    }
}

fn end_of_copy(index: usize) -> &'static str {
    ["the source", "the target"][index]
}

impl Drop for Stream {
    fn drop(&mut self) {
        match &self.target {
            Target::Graph(_) => {}
            Target::Spare(timeline) if timeline.is_idle() => {
                lock(self.device.spare_timelines()).push(timeline.clone())
            }
            Target::Spare(timeline) => timeline.close_later(|| ()),
            Target::Own(timeline) => {
                let (device, closed, kept) =
                    (self.device.clone(), timeline.clone(), std::mem::take(&mut self.kept));
                timeline.close_later(move || {
                    drop(kept);
                    device.remove_timeline(&closed);
                });
            }
        }
    }
}

impl fmt::Debug for Stream {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Stream").field("device", &self.device).finish_non_exhaustive()
    }
}
