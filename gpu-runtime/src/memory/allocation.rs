//! Device memory that knows which queued work uses it.
//!
//! A borrow of a buffer ends when its work is queued, not when that is done. So each use is noted here,
//! and whatever conflicts with it later, on another stream or on the host, waits for it first.

use std::{
    ops::Range,
    sync::{
        Arc, Mutex,
        atomic::{AtomicBool, Ordering},
    },
};

use smallvec::SmallVec;

use crate::{
    Device, Error, Result,
    backend::{Address, Memory},
    lock,
    timeline::Point,
};

pub(crate) struct Allocation {
    pub device: Device,
    pub start: Address,
    /// With its size. `None` if it is another library's, and only valid until this is dropped.
    memory: Option<(Memory, usize)>,
    /// At most one for reading and one for writing for each stream.
    uses: Mutex<Vec<Use>>,
    /// Whether there are any, so that programs without streams take no lock.
    in_use: AtomicBool,
}

struct Use {
    until: Point,
    bytes: Range<usize>,
    writes: bool,
}

impl Allocation {
    /// Unless `zeroed`, the contents are unspecified.
    pub fn new(device: &Device, bytes: usize, align: usize, zeroed: bool) -> Result<Self> {
        let allocate = || device.backend().allocate(bytes, align, zeroed);
        let memory = match if bytes == 0 { Ok(Memory::empty(align)) } else { allocate() } {
            Err(Error::OutOfMemory(_)) if bytes as u64 <= device.info().max_buffer_bytes => {
                device.reclaim_dropped_buffers();
                allocate()
            }
            outcome => outcome,
        }?;
        let mut allocation = Self::borrowed(device.clone(), memory.start);
        allocation.memory = Some((memory, bytes));
        Ok(allocation)
    }

    /// Memory that is owned elsewhere. Dropping this waits until no queued work uses it.
    pub fn borrowed(device: Device, start: Address) -> Self {
        Self { device, start, memory: None, uses: Mutex::default(), in_use: AtomicBool::new(false) }
    }
}

impl Drop for Allocation {
    fn drop(&mut self) {
        let uses = std::mem::take(&mut *lock(&self.uses));
        let mut running = uses.iter().map(|used| &used.until).filter(|point| !point.is_settled()).peekable();
        if running.peek().is_none() {
            return;
        }
        match self.memory.take().map(|(memory, bytes)| (Arc::new(memory), bytes)) {
            Some((memory, bytes)) => running.for_each(|point| point.retain(memory.clone(), bytes)),
            None => running.for_each(|point| _ = point.reach()),
        }
    }
}

/// What one command does with one allocation.
pub(crate) struct Access<'a> {
    pub allocation: &'a Allocation,
    pub bytes: Range<usize>,
    pub writes: bool,
}

impl Access<'_> {
    /// The queued work that must be done first.
    pub fn conflicts(&self) -> SmallVec<[Point; 2]> {
        if !self.allocation.in_use.load(Ordering::Acquire) {
            return SmallVec::new();
        }
        let mut uses = lock(&self.allocation.uses);
        uses.retain(|used| !used.until.is_settled());
        self.allocation.in_use.store(!uses.is_empty(), Ordering::Release);
        let overlaps = |used: &Use| used.bytes.start < self.bytes.end && self.bytes.start < used.bytes.end;
        let conflicting = uses.iter().filter(|used| (used.writes || self.writes) && overlaps(used));
        conflicting.map(|used| used.until.clone()).collect()
    }

    /// Blocks until the host may make this access. Whatever it returns, the conflicting work has stopped.
    pub fn wait(&self) -> Result<()> {
        self.conflicts().iter().map(Point::wait).fold(Ok(()), Result::and)
    }

    /// Notes that queued work makes this access until a point.
    pub fn note(&self, until: &Point) {
        let mut uses = lock(&self.allocation.uses);
        match uses.iter_mut().find(|used| used.writes == self.writes && used.until.shares_timeline(until)) {
            Some(used) => {
                used.until.ticket = used.until.ticket.max(until.ticket);
                used.bytes = used.bytes.start.min(self.bytes.start)..used.bytes.end.max(self.bytes.end);
            }
            None => uses.push(Use { until: until.clone(), bytes: self.bytes.clone(), writes: self.writes }),
        }
        self.allocation.in_use.store(true, Ordering::Release);
    }
}
