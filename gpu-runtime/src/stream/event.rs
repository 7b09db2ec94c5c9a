//! Points in a stream.

use std::{
    fmt,
    pin::Pin,
    sync::Arc,
    task::{Context, Poll},
    time::Duration,
};

use crate::{Device, Result, backend::Marker, timeline::Point};

/// A point in a [`Stream`](crate::Stream), from [`Stream::record`](crate::Stream::record).
///
/// It is a future for any executor, whose output is that of [`wait`](Self::wait). Dropping it cancels nothing, and leaves a
/// fault for the next wait.
pub struct Event {
    pub(super) device: Device,
    pub(super) point: Point,
    pub(super) marker: Arc<dyn Marker>,
    /// What the stream knows its waker by, once it has been polled.
    pub(super) future: Option<u64>,
}

impl Event {
    /// Whether the work before it is done. This neither blocks nor returns a kernel's fault.
    pub fn is_complete(&self) -> Result<bool> {
        self.marker.is_reached()
    }

    /// Waits for the work before it, and returns its first fault that no wait has returned yet.
    pub fn wait(&self) -> Result<()> {
        self.point.wait()
    }

    /// Waits for both events, and returns the time from `earlier` to this one by the device's clock, or zero
    /// if it came later. They may be of different streams of one device.
    pub fn elapsed_since(&self, earlier: &Self) -> Result<Duration> {
        self.device.check_owner(&earlier.device, "the earlier event")?;
        earlier.wait().and(self.wait())?;
        self.marker.since(&*earlier.marker)
    }
}

impl Future for Event {
    type Output = Result<()>;

    fn poll(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Result<()>> {
        let Self { point, future, .. } = self.get_mut();
        point.poll(future, context.waker())
    }
}

impl Clone for Event {
    fn clone(&self) -> Self {
        Self {
            device: self.device.clone(),
            point: self.point.clone(),
            marker: self.marker.clone(),
            future: None,
        }
    }
}

impl Drop for Event {
    fn drop(&mut self) {
        if let Some(future) = self.future {
            self.point.cancel(future);
        }
    }
}

impl fmt::Debug for Event {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Event").field("device", &self.device).finish_non_exhaustive()
    }
}
