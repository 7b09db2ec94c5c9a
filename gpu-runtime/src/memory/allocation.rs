//! Device memory that knows which queued work uses it.
//!
//! A borrow of a buffer ends when its work is queued, not when that is done. So each use is noted here,
//! and whatever conflicts with it later, on another stream or on the host, waits for it first.

use std::{
    ops::{Deref, Range},
    sync::{
        Arc, Mutex, PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard,
        atomic::{AtomicBool, Ordering, fence},
    },
};

use smallvec::SmallVec;

use crate::{
    Device, Error, Result,
    backend::{Address, Memory},
    lock,
    timeline::{Point, Timeline},
};

/// Only graphs hold clones.
#[derive(Clone)]
pub(crate) struct Allocation(Arc<Storage>);

pub(crate) struct Storage {
    pub device: Device,
    pub start: Address,
    /// With its size. `None` if it is another library's, and only valid until this is dropped.
    memory: Option<(Memory, usize)>,
    /// At most one for reading and one for writing for each stream.
    uses: Mutex<Vec<Use>>,
    /// Whether there are any, so that programs without streams take no lock.
    in_use: AtomicBool,
    /// A graph replays without a borrow, so for memory that is in one, this lock stands for the borrow.
    borrow: RwLock<()>,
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
        Ok(Self::of(device.clone(), memory.start, Some((memory, bytes))))
    }

    /// No memory. It only puts in order the commands that claim to use it.
    pub fn empty(device: &Device) -> Self {
        let memory = Memory::empty(1);
        Self::of(device.clone(), memory.start, Some((memory, 0)))
    }

    /// Memory that is owned elsewhere. Dropping this waits until no queued work uses it, so it must not be cloned.
    pub fn borrowed(device: Device, start: Address) -> Self {
        Self::of(device, start, None)
    }

    fn of(device: Device, start: Address, memory: Option<(Memory, usize)>) -> Self {
        let (uses, in_use, borrow) = Default::default();
        Self(Arc::new(Storage { device, start, memory, uses, in_use, borrow }))
    }

    pub fn is_borrowed(&self) -> bool {
        self.memory.is_none()
    }

    /// The same for its clones, and for nothing else that is alive.
    pub fn id(&self) -> usize {
        Arc::as_ptr(&self.0).addr()
    }

    pub fn is_in_graph(&self) -> bool {
        let is_shared = Arc::strong_count(&self.0) > 1;
        // Shows the uses that a graph noted before another thread dropped it.
        fence(Ordering::Acquire);
        is_shared
    }
}

impl PartialEq for Allocation {
    fn eq(&self, other: &Self) -> bool {
        self.id() == other.id()
    }
}

impl Deref for Allocation {
    type Target = Storage;

    #[inline]
    fn deref(&self) -> &Storage {
        &self.0
    }
}

impl Drop for Storage {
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

/// Keeps conflicting commands from starting on an allocation.
#[expect(dead_code, reason = "the guards are only held")]
pub(crate) enum Claim<'a> {
    Read(RwLockReadGuard<'a, ()>),
    Write(RwLockWriteGuard<'a, ()>),
}

impl<'a> Access<'a> {
    pub fn claim(&self) -> Claim<'a> {
        let borrow = &self.allocation.borrow;
        match self.writes {
            true => Claim::Write(borrow.write().unwrap_or_else(PoisonError::into_inner)),
            false => Claim::Read(borrow.read().unwrap_or_else(PoisonError::into_inner)),
        }
    }

    /// The queued work that must be done first, but for that of `own`.
    pub fn conflicts(&self, own: Option<&Arc<Timeline>>) -> SmallVec<[Point; 2]> {
        if !self.allocation.in_use.load(Ordering::Acquire) {
            return SmallVec::new();
        }
        let mut uses = lock(&self.allocation.uses);
        uses.retain(|used| !used.until.is_settled());
        self.allocation.in_use.store(!uses.is_empty(), Ordering::Release);
        let overlaps = |used: &Use| used.bytes.start < self.bytes.end && self.bytes.start < used.bytes.end;
        let is_own = |used: &Use| own.is_some_and(|own| Arc::ptr_eq(own, &used.until.timeline));
        let conflicting =
            uses.iter().filter(|used| (used.writes || self.writes) && overlaps(used) && !is_own(used));
        conflicting.map(|used| used.until.clone()).collect()
    }

    /// Blocks until the host may make this access. Whatever it returns, the conflicting work has stopped.
    pub fn wait(&self) -> Result<()> {
        self.conflicts(None).iter().map(Point::wait).fold(Ok(()), Result::and)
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
