//! Where kernels leave their faults and output, and how those get back to the host.

use std::sync::Arc;

use gpu_compiler::Report;

use super::{Compiled, Driver, graph::Chain};
use crate::{
    Error, Result,
    backend::{Address, Memory, Place},
    kernel::Program,
    lock,
};

pub(super) const HEADER_BYTES: usize = Report::HEADER_WORDS * size_of::<u64>();

/// A report's header on the device, and pinned memory to read it into without blocking.
pub(super) struct ReportSlot {
    device: Memory,
    host: Memory,
}

/// The report of one launch that prints, or of any number in a row that do not, or of a graph's replays in a row.
pub(super) struct Reporter<D: Driver> {
    slot: ReportSlot,
    pub home: Home<D>,
    /// A launch's tag is its index here.
    pub programs: Vec<&'static Program>,
    /// Whether the copy of the header to the host is queued. No more launches may then report here.
    pub is_closed: bool,
}

/// Where a report is on the device.
pub(super) enum Home<D: Driver> {
    Slot,
    /// A whole report, with room for text.
    Printed(Memory),
    Graph(Arc<Chain<D>>),
}

impl<D: Driver> Reporter<D> {
    pub fn new(device: &Compiled<D>, home: Home<D>, programs: Vec<&'static Program>) -> Result<Self> {
        let clean = lock(&device.clean_reports).pop();
        Ok(Self {
            slot: clean.map_or_else(|| ReportSlot::new(device), Ok)?,
            home,
            programs,
            is_closed: false,
        })
    }

    pub fn address(&self) -> Address {
        match &self.home {
            Home::Printed(report) => report.start,
            Home::Graph(chain) if let Some(report) = &chain.report => report.start,
            _ => self.slot.device.start,
        }
    }

    /// Queues the read that `into_report` needs. This must be kept until the stream has done it.
    pub fn close(&mut self, driver: &D, stream: &D::Stream) -> Result<()> {
        if self.is_closed {
            return Ok(());
        }
        // SAFETY: this keeps both ends, and each has room for a header.
        unsafe {
            driver.copy(
                stream,
                Place::Device(self.address()),
                Place::Host(self.slot.host.start),
                HEADER_BYTES,
            )?;
            self.is_closed = true;
            if let Home::Graph(_) = self.home {
                driver.zero(stream, self.address(), HEADER_BYTES)
            } else {
                Ok(())
            }
        }
    }

    /// What the kernels reported. The stream must have passed `close`.
    pub fn into_report(self, device: &Compiled<D>) -> Result<Report> {
        // SAFETY: the driver has filled the header.
        let header =
            unsafe { self.slot.host.start.handle.cast::<[u64; Report::HEADER_WORDS]>().read_unaligned() };
        let (mut report, is_blank) = (Report::default(), header == [0; Report::HEADER_WORDS]);
        if !is_blank {
            let Some(program) = self.programs.get(Report::tag(&header).unwrap_or(0) as usize) else {
                return Err(Error::system("reading a kernel's report", "a stray write has damaged it"));
            };
            let mut words = header.to_vec();
            words.resize(Report::used_words(&header).min(program.report_words()), 0);
            if let Home::Printed(printed) = &self.home {
                let (from, to) = (Place::Device(printed.start), Place::host(words.as_mut_ptr()));
                let bytes = size_of_val(&*words);
                // SAFETY: both are `bytes` long, and outlive the wait.
                device.blocking(|stream| unsafe { device.driver.copy(stream, from, to, bytes) })?;
            }
            report = program.read_report(&words);
        }
        if is_blank || !matches!(self.home, Home::Slot) {
            lock(&device.clean_reports).push(self.slot);
        }
        Ok(report)
    }
}

impl ReportSlot {
    fn new<D: Driver>(device: &Compiled<D>) -> Result<Self> {
        let slot = Self { device: device.reserve(HEADER_BYTES)?, host: device.driver.pin(HEADER_BYTES)? };
        // SAFETY: the allocation outlives the wait.
        device.blocking(|stream| unsafe { device.driver.zero(stream, slot.device.start, HEADER_BYTES) })?;
        Ok(slot)
    }
}
