//! The bookkeeping behind a stream: how far it has got, what it failed at, and what it keeps alive.
//!
//! Each command gets a ticket, counting from 1. Markers are only placed when somebody needs to wait, so
//! queueing a launch on buffers costs one call to the driver.
//!
//! No thread holds the locks of two timelines at once, and a queue's worker takes none.

mod waiter;

use std::{
    collections::VecDeque,
    sync::{
        Arc, Mutex, MutexGuard, Weak,
        atomic::{AtomicU64, Ordering},
    },
};

use gpu_compiler::Report;

use crate::{
    Error, Result,
    backend::{Command, Marker, Memory, Queue},
    lock,
    process::Process,
};

/// The most checkpoints that hold memory, and the most faults, that a stream collects between waits.
const BACKLOG: usize = 64;
/// The most memory of dropped buffers that a stream holds, besides that of its last checkpoint.
const RETAINED_BYTES: usize = 256 << 20;

static ALL: Mutex<Vec<Weak<Timeline>>> = Mutex::new(Vec::new());

pub(crate) struct Timeline {
    state: Mutex<State>,
    /// Up to this ticket, work is done and its faults have been returned.
    settled: AtomicU64,
    /// A copy of the state's, for futures, as a thread may block while it holds that.
    retired: AtomicU64,
    process: Process,
    waiter: waiter::Waiter,
}

/// The moment when a command is done.
#[derive(Clone)]
pub(crate) struct Point {
    pub timeline: Arc<Timeline>,
    pub ticket: u64,
}

struct State {
    /// `None` once the stream is dropped and all its work is done.
    queue: Option<Box<dyn Queue>>,
    issued: u64,
    /// Up to this ticket, work is done and its reports have been read.
    retired: u64,
    pending: VecDeque<Checkpoint>,
    /// What no wait has returned yet, each with the first ticket that may be to blame.
    failures: VecDeque<(u64, Error)>,
    /// The latest point of each other timeline that this one waits for, and the ticket of that wait.
    follows: Vec<(Point, u64)>,
    /// Whether it has taken on memory since the last command, which then blocks if it holds too much. A drop never does.
    has_grown: bool,
}

struct Checkpoint {
    ticket: u64,
    marker: Arc<dyn Marker>,
    /// Whether it is an `Event`'s, which a future may wait for.
    is_event: bool,
    /// The memory of buffers that were dropped while earlier commands still used it.
    retained: Vec<Arc<Memory>>,
    retained_bytes: usize,
}

/// Prints what kernels printed, and turns their fault into an error.
pub(crate) fn deliver(report: Report) -> Result<()> {
    if !report.output.is_empty() {
        print!("{}", report.output);
    }
    report.fault.map_or(Ok(()), |fault| Err(fault.into()))
}

impl Timeline {
    pub fn new(queue: Box<dyn Queue>) -> Arc<Self> {
        let (pending, failures, follows) = Default::default();
        let state =
            State { queue: Some(queue), issued: 0, retired: 0, pending, failures, follows, has_grown: false };
        let (settled, retired, waiter) = Default::default();
        let timeline = Arc::new(Self {
            state: Mutex::new(state),
            settled,
            retired,
            process: Process::current(),
            waiter,
        });
        let mut all = lock(&ALL);
        all.retain(|other| other.strong_count() > 0);
        all.push(Arc::downgrade(&timeline));
        timeline
    }

    /// Those of all devices.
    pub fn all() -> Vec<Arc<Self>> {
        lock(&ALL).iter().filter_map(Weak::upgrade).collect()
    }

    fn point(self: &Arc<Self>, ticket: u64) -> Point {
        Point { timeline: self.clone(), ticket }
    }

    /// A point after all that has been queued, by other libraries too.
    pub fn end(self: &Arc<Self>) -> Point {
        let mut state = lock(&self.state);
        state.issued += u64::from(state.queue.is_some());
        self.point(state.issued)
    }

    /// Queues a command. Even if that fails, a part of it may run until the point.
    ///
    /// # Safety
    /// As for [`Queue::submit`].
    pub unsafe fn submit(self: &Arc<Self>, command: Command<'_>) -> (Point, Result<()>) {
        let mut state = lock(&self.state);
        state.issued += 1;
        let ticket = state.issued;
        let submitted = state.queue().and_then(|queue| {
            // SAFETY: the caller vouches for the command.
            unsafe { queue.submit(command) }.map(|()| queue.wants_marker())
        });
        if submitted == Ok(true) {
            state.hold(ticket, None);
        }
        if std::mem::take(&mut state.has_grown) {
            state.make_room();
            self.publish(state);
        }
        (self.point(ticket), submitted.map(drop))
    }

    /// Places the marker of an event after all that has been queued.
    pub fn record(self: &Arc<Self>) -> Result<(Point, Arc<dyn Marker>)> {
        let mut state = lock(&self.state);
        state.retire_reached();
        state.issued += 1;
        let (ticket, marker) =
            state.mark(true).map(|checkpoint| (checkpoint.ticket, checkpoint.marker.clone()))?;
        self.publish(state);
        Ok((self.point(ticket), marker))
    }

    /// Holds later commands back until a point of the same device.
    pub fn follow(self: &Arc<Self>, point: &Point) -> Result<()> {
        let is_covered =
            |(known, _): &(Point, u64)| known.shares_timeline(point) && known.ticket >= point.ticket;
        if Arc::ptr_eq(self, &point.timeline) || lock(&self.state).follows.iter().any(is_covered) {
            return Ok(());
        }
        let marker = point.marker()?;
        let mut state = lock(&self.state);
        if let Some((_, marker)) = marker {
            state.queue()?.wait_for(&marker)?;
        }
        state.issued += 1;
        let ticket = state.issued;
        state.follows.retain(|(known, _)| !known.shares_timeline(point) && !known.is_settled());
        state.follows.push((point.clone(), ticket));
        Ok(())
    }

    /// Waits for all work, and leaves faults where they are.
    pub fn finish_work(self: &Arc<Self>) {
        if self.process.is_current() && !self.is_done() {
            _ = self.end().reach();
        }
    }

    /// Waits for all work and lets the queue go. Faults stay for whoever waits next.
    fn close(self: &Arc<Self>) {
        // In a forked child, the marker also rids the queue of what only the parent can end.
        let reached = match self.process.is_current() && self.is_done() {
            true => Ok(()),
            false => self.record().map_or_else(|_| self.end(), |(point, _)| point).reach(),
        };
        let mut state = lock(&self.state);
        state.follows.clear();
        let queue = state.queue.take();
        if let Some(error) = reached.err().as_ref().or(state.failures.front().map(|(_, error)| error)) {
            log::warn!("a stream was dropped before this was seen: {error}");
        }
        drop((state, queue));
    }

    /// Whether all work is known to be done. It does not wait for a thread that is blocked in the timeline.
    fn is_done(&self) -> bool {
        self.state.try_lock().is_ok_and(|state| state.retired == state.issued)
    }

    /// The last retired ticket, and the first event after it.
    fn next_event(self: &Arc<Self>) -> (u64, Option<Point>) {
        let state = lock(&self.state);
        let event = state.pending.iter().find(|checkpoint| checkpoint.is_event);
        let found = (state.retired, event.map(|event| self.point(event.ticket)));
        self.publish(state);
        found
    }

    /// The point at which the last dropped buffer that is still in use is freed.
    pub fn last_retaining(self: &Arc<Self>) -> Option<Point> {
        let state = lock(&self.state);
        let last = state.pending.iter().rfind(|checkpoint| !checkpoint.retained.is_empty())?;
        Some(self.point(last.ticket))
    }

    pub fn is_closed(&self) -> bool {
        lock(&self.state).queue.is_none()
    }

    /// Whether all work is done, and all faults have been returned.
    pub fn is_idle(&self) -> bool {
        let state = lock(&self.state);
        state.retired == state.issued && state.failures.is_empty() && state.follows.is_empty()
    }

    pub fn has_failures(&self) -> bool {
        !lock(&self.state).failures.is_empty()
    }

    /// Shows the queue to `inspect`, unless it is closed.
    #[cfg(any(feature = "cuda", feature = "opencl"))]
    pub fn with_queue<R>(&self, inspect: impl FnOnce(&dyn Queue) -> Result<R>) -> Result<R> {
        inspect(lock(&self.state).queue()?)
    }

    fn publish(&self, state: MutexGuard<'_, State>) {
        let settled = state.failures.front().map_or(state.retired, |(first, _)| first - 1);
        self.settled.store(settled, Ordering::Release);
        self.retired.store(state.retired, Ordering::Release);
    }
}

impl Point {
    pub fn shares_timeline(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.timeline, &other.timeline)
    }

    /// Whether waiting is known to have nothing left to do or to tell.
    pub fn is_settled(&self) -> bool {
        self.timeline.settled.load(Ordering::Acquire) >= self.ticket
    }

    /// Blocks until the point, and returns the first fault of the work before it, on any stream that this
    /// one has waited for too. Whatever it returns, that work has stopped.
    pub fn wait(&self) -> Result<()> {
        let reached = self.reach();
        let mut state = lock(&self.timeline.state);
        let due = state.failures.partition_point(|&(first, _)| first <= self.ticket);
        let own = state.failures.drain(..due).next().map_or(reached, |(_, error)| Err(error));
        let upstream: Vec<_> = state.follows.extract_if(.., |(_, since)| *since <= self.ticket).collect();
        self.timeline.publish(state);
        upstream.iter().map(|(point, _)| point.wait()).fold(Ok(()), Result::and).and(own)
    }

    /// Blocks until the point, and leaves faults where they are. Whatever it returns, the work has stopped.
    pub fn reach(&self) -> Result<()> {
        let reached = self.marker().and_then(|next| match next {
            Some((ticket, marker)) => marker.wait().map(|()| ticket),
            None => Ok(0),
        });
        let mut state = lock(&self.timeline.state);
        match &reached {
            Ok(ticket) => state.retire_while(|checkpoint| checkpoint.ticket <= *ticket),
            Err(error) => state.abandon(error.clone()),
        }
        self.timeline.publish(state);
        reached.map(drop)
    }

    /// Keeps memory alive until the point.
    pub fn retain(&self, memory: Arc<Memory>, bytes: usize) {
        let mut state = lock(&self.timeline.state);
        state.hold(self.ticket, Some((memory, bytes)));
        self.timeline.publish(state);
    }

    /// The first marker at or after the point, with its ticket, unless the point is known to be past.
    fn marker(&self) -> Result<Option<(u64, Arc<dyn Marker>)>> {
        let mut state = lock(&self.timeline.state);
        Ok(state.checkpoint(self.ticket)?.map(|checkpoint| (checkpoint.ticket, checkpoint.marker.clone())))
    }
}

impl State {
    fn queue(&mut self) -> Result<&mut dyn Queue> {
        self.queue.as_deref_mut().ok_or_else(|| Error::InvalidInput("the stream has been dropped".into()))
    }

    fn mark(&mut self, is_event: bool) -> Result<&mut Checkpoint> {
        let marker = self.queue()?.mark(is_event)?;
        Ok(self.pending.push_back_mut(Checkpoint {
            ticket: self.issued,
            marker,
            is_event,
            retained: Vec::new(),
            retained_bytes: 0,
        }))
    }

    fn checkpoint(&mut self, ticket: u64) -> Result<Option<&mut Checkpoint>> {
        if ticket <= self.retired || self.queue.is_none() {
            return Ok(None);
        }
        match self.pending.partition_point(|checkpoint| checkpoint.ticket < ticket) {
            index if index < self.pending.len() => Ok(self.pending.get_mut(index)),
            _ => self.mark(false).map(Some),
        }
    }

    /// Arranges for what `ticket` holds to be let go once it is done.
    fn hold(&mut self, ticket: u64, memory: Option<(Arc<Memory>, usize)>) {
        let held = self.checkpoint(ticket).map(|checkpoint| {
            if let Some((checkpoint, (memory, bytes))) = checkpoint.zip(memory.as_ref()) {
                checkpoint.retained.push(memory.clone());
                checkpoint.retained_bytes += bytes;
            }
        });
        self.has_grown = true;
        match held {
            Ok(()) => self.retire_reached(),
            Err(error) => self.abandon(error),
        }
    }

    /// Blocks while too much is held.
    fn make_room(&mut self) {
        let mut held = Ok(());
        while held.is_ok() && self.holds_too_much() {
            let oldest = self.pending[0].ticket;
            held = self.pending[0].marker.wait().map(|()| self.retire_while(|next| next.ticket == oldest));
        }
        if let Err(error) = held {
            self.abandon(error);
        }
    }

    fn holds_too_much(&self) -> bool {
        let retained = self.pending.iter().rev().skip(1).map(|checkpoint| checkpoint.retained_bytes);
        let own = self.pending.iter().filter(|checkpoint| !checkpoint.is_event);
        own.count() > BACKLOG || retained.sum::<usize>() > RETAINED_BYTES
    }

    fn retire_reached(&mut self) {
        self.retire_while(|checkpoint| checkpoint.marker.is_reached() == Ok(true));
    }

    fn retire_while(&mut self, is_done: impl Fn(&Checkpoint) -> bool) {
        while let Some(checkpoint) = self.pending.pop_front_if(|checkpoint| is_done(checkpoint)) {
            let first = std::mem::replace(&mut self.retired, checkpoint.ticket) + 1;
            if let Err(error) = checkpoint.marker.take_report().and_then(deliver) {
                self.fail(first, error);
            }
        }
    }

    fn fail(&mut self, first: u64, error: Error) {
        if self.failures.len() < BACKLOG {
            self.failures.push_back((first, error));
        }
    }

    /// Makes sure that nothing is running, after the driver has failed to place or to wait for a marker.
    fn abandon(&mut self, error: Error) {
        // Whoever gets the error now may only have been making room, so the next wait must get it too.
        self.fail(self.retired + 1, error);
        if let Some(queue) = &mut self.queue {
            queue.drain();
        }
        self.retire_while(|_| true);
        self.retired = self.issued;
    }
}
