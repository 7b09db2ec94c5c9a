//! Times commands by the device's clock for the profiler, and places them on the host's.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use super::{Compiled, Driver};
use crate::{
    Result, lock,
    profile::{self, Activity, Lane},
};

/// The clocks drift apart, and CUDA gives the time between two events in only 24 bits.
const ANCHOR_LIFE: Duration = Duration::from_secs(1);

/// An event, and when the host saw it.
pub(super) struct Anchor<D: Driver>(D::Event, Instant);

/// The events around one command.
pub(super) struct Lap<D: Driver> {
    /// `None` if the command was refused.
    pub activity: Option<Activity>,
    pub lane: Lane,
    pub anchor: Arc<Anchor<D>>,
    pub events: [D::Event; 2],
}

impl<D: Driver> Compiled<D> {
    pub(super) fn anchor(&self) -> Result<Arc<Anchor<D>>> {
        let recent = lock(&self.anchor).clone().filter(|anchor| anchor.1.elapsed() < ANCHOR_LIFE);
        if let Some(anchor) = recent {
            return Ok(anchor);
        }
        let event = self.blocking_on(true, |stream| self.driver.record(stream, false))?;
        let anchor = Arc::new(Anchor(event, Instant::now()));
        Ok(lock(&self.anchor).insert(anchor).clone())
    }
}

impl<D: Driver> Lap<D> {
    /// Tells the profiler, once both events are reached. Returns what the driver says of the commands before them.
    pub fn finish(self, driver: &D) -> Result<()> {
        let ([start, end], Anchor(anchor, seen)) = (&self.events, &*self.anchor);
        driver.outcome(start).and(driver.outcome(end))?;
        if let Some(activity) = self.activity {
            // Another library's OpenCL queue may keep no times.
            let began = driver.elapsed(anchor, start).map_or_else(|_| Instant::now(), |since| *seen + since);
            let time = driver.elapsed(start, end).unwrap_or_default();
            profile::record(&driver.info().id, self.lane, &activity, began, time);
        }
        Ok(())
    }
}
