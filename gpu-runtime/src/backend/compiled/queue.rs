//! A driver's stream as a queue, and its events as markers.

use std::{
    any::Any,
    mem::take,
    sync::{Arc, Mutex},
    time::Duration,
};

use gpu_compiler::Report;

use super::{Batch, Compiled, Driver};
use crate::{
    Result,
    backend::{Command, Marker, Queue, own},
    lock,
    profile::{self, Lane},
};

pub(crate) struct DriverQueue<D: Driver> {
    pub stream: D::Stream,
    batch: Batch<D>,
    lane: Lane,
    device: Arc<Compiled<D>>,
}

impl<D: Driver> DriverQueue<D> {
    pub fn new(device: Arc<Compiled<D>>, stream: D::Stream) -> Self {
        Self { stream, batch: Batch::default(), lane: Lane::for_new_stream(), device }
    }
}

impl<D: Driver> Queue for DriverQueue<D> {
    unsafe fn submit(&mut self, command: Command<'_>) -> Result<()> {
        self.batch.lane = profile::is_on().then_some(self.lane);
        // SAFETY: the caller vouches for the command, and the batch passes to the next marker.
        unsafe { self.batch.submit(&self.device, &self.stream, command) }?;
        self.device.driver.flush(&self.stream)
    }

    fn wants_marker(&self) -> bool {
        self.batch.holds_memory()
    }

    fn mark(&mut self, is_event: bool) -> Result<Arc<dyn Marker>> {
        self.batch.close(&self.device, &self.stream)?;
        let event = self.device.driver.record(&self.stream, is_event)?;
        self.device.driver.flush(&self.stream)?;
        Ok(Arc::new(Point { event, batch: Mutex::new(take(&mut self.batch)), device: self.device.clone() }))
    }

    fn wait_for(&mut self, marker: &Arc<dyn Marker>) -> Result<()> {
        let point: &Point<D> = own(&**marker as &dyn Any)?;
        self.device.driver.order_after(&self.stream, &point.event)
    }

    fn drain(&mut self) {
        // A stream that cannot be waited for has lost its context, and runs nothing more.
        _ = self.device.driver.finish(&self.stream);
    }
}

struct Point<D: Driver> {
    event: D::Event,
    batch: Mutex<Batch<D>>,
    device: Arc<Compiled<D>>,
}

impl<D: Driver> Marker for Point<D> {
    fn is_reached(&self) -> Result<bool> {
        self.device.driver.is_reached(&self.event)
    }

    fn wait(&self) -> Result<()> {
        self.device.driver.wait(&self.event)
    }

    fn take_report(&self) -> Result<Report> {
        let batch = take(&mut *lock(&self.batch));
        self.device.driver.outcome(&self.event)?;
        batch.into_report(&self.device)
    }

    fn since(&self, earlier: &dyn Marker) -> Result<Duration> {
        let earlier: &Self = own(earlier as &dyn Any)?;
        self.device.driver.elapsed(&earlier.event, &self.event)
    }
}
