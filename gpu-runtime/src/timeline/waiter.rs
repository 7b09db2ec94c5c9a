//! A thread that blocks on a timeline in place of those who must not: futures, and the drop of a stream.
//!
//! It starts at the first need, waits for the timeline's events in order, and ends once it has been idle for a while.
//! It leaves faults where they are, so a future that is dropped loses none.

use std::{
    cell::RefCell,
    collections::BTreeMap,
    sync::{Arc, Condvar, Mutex, MutexGuard, Once, PoisonError, Weak, atomic::Ordering},
    task::{Poll, Waker},
    time::Duration,
};

use super::{Point, Timeline};
use crate::{
    Result, lock,
    process::{Process, at_exit},
};

/// How long the thread stays with nothing to wait for, so that a loop of awaits starts only one.
const IDLE: Duration = Duration::from_millis(200);

#[derive(Default)]
pub(super) struct Waiter {
    requests: Mutex<Requests>,
    changed: Condvar,
}

#[derive(Default)]
struct Requests {
    /// By the ticket of an event, and the number of one of its futures.
    wakers: BTreeMap<(u64, u64), Waker>,
    futures: u64,
    stage: Stage,
    /// The process that the thread runs in, if it does.
    thread: Option<Process>,
}

#[derive(Default)]
enum Stage {
    #[default]
    Open,
    /// The stream is dropped, and this is to be called once the timeline is closed.
    Dropped(Box<dyn FnOnce() + Send>),
    Closing,
    Closed,
}

impl Point {
    /// [`wait`](Self::wait) for the point of an event, as a future. `number` starts as `None`, and tells it from others.
    pub fn poll(&self, number: &mut Option<u64>, waker: &Waker) -> Poll<Result<()>> {
        let (timeline, waker) = (&self.timeline, waker.clone());
        let mut requests = lock(&timeline.waiter.requests);
        // Under the lock, so that the thread either sees the waker or has published the point before.
        if timeline.retired.load(Ordering::Acquire) < self.ticket && timeline.summon(&mut requests) {
            let number = *number.get_or_insert_with(|| {
                requests.futures += 1;
                requests.futures
            });
            let replaced = requests.wakers.insert((self.ticket, number), waker);
            drop((requests, replaced));
            return Poll::Pending;
        }
        drop(requests);
        Poll::Ready(self.wait())
    }

    /// Lets go of a future's waker. Dropping that may drop a task, so it happens outside the lock.
    pub fn cancel(&self, number: u64) {
        let waker = lock(&self.timeline.waiter.requests).wakers.remove(&(self.ticket, number));
        drop(waker);
    }
}

impl Timeline {
    /// Closes the timeline once its work is done, and then calls `then`. It blocks only if no thread can start.
    pub fn close_later(self: &Arc<Self>, then: impl FnOnce() + Send + 'static) {
        let is_busy = self.process.is_current() && !self.is_done();
        let mut requests = lock(&self.waiter.requests);
        if is_busy && self.summon(&mut requests) {
            requests.stage = Stage::Dropped(Box::new(then));
            drop(requests);
            return finish_before_exit(self);
        }
        requests.stage = Stage::Closed;
        self.waiter.changed.notify_all();
        drop(requests);
        self.close();
        then();
    }

    /// Has the thread look at the requests once they are unlocked. Returns whether there is a thread.
    fn summon(self: &Arc<Self>, requests: &mut Requests) -> bool {
        if !requests.thread.is_some_and(Process::is_current) {
            let (timeline, thread) = (self.clone(), std::thread::Builder::new().name("gpu-waiter".into()));
            requests.thread = thread.spawn(move || timeline.serve()).ok().map(|_| Process::current());
        }
        self.waiter.changed.notify_all();
        requests.thread.is_some()
    }

    fn serve(self: &Arc<Self>) {
        while self.waiter.has_work() {
            let (retired, next) = self.next_event();
            let mut requests = lock(&self.waiter.requests);
            let later = requests.wakers.split_off(&(retired + 1, 0));
            let due = std::mem::replace(&mut requests.wakers, later);
            let is_dropped = matches!(requests.stage, Stage::Dropped(_));
            let is_wanted = is_dropped || !requests.wakers.is_empty();
            drop(requests);
            due.into_values().for_each(Waker::wake);
            match next {
                // A failure stays in the timeline, for the future's own wait.
                Some(event) if is_wanted => _ = event.reach(),
                // The stream may have recorded more events between the first look and its drop.
                None if is_dropped && self.next_event().1.is_none() && self.waiter.has_no_wakers() => {
                    let stage = self.waiter.advance(Stage::Closing);
                    self.close();
                    if let Stage::Dropped(then) = stage {
                        then();
                    }
                    self.waiter.advance(Stage::Closed);
                }
                _ => {}
            }
        }
    }

    fn wait_if_closing(&self) {
        let is_closing =
            |requests: &mut Requests| matches!(requests.stage, Stage::Dropped(_) | Stage::Closing);
        if self.process.is_current() {
            drop(self.waiter.changed.wait_while(lock(&self.waiter.requests), is_closing));
        }
    }
}

impl Waiter {
    /// Waits a while for a request. Without one, the calling thread counts as ended.
    fn has_work(&self) -> bool {
        let is_idle =
            |requests: &mut Requests| requests.wakers.is_empty() && matches!(requests.stage, Stage::Open);
        let waited = self.changed.wait_timeout_while(lock(&self.requests), IDLE, is_idle);
        let mut requests: MutexGuard<'_, _> = waited.unwrap_or_else(PoisonError::into_inner).0;
        let has_work = !requests.wakers.is_empty() || matches!(requests.stage, Stage::Dropped(_));
        requests.thread.take_if(|_| !has_work);
        has_work
    }

    fn has_no_wakers(&self) -> bool {
        lock(&self.requests).wakers.is_empty()
    }

    fn advance(&self, stage: Stage) -> Stage {
        let earlier = std::mem::replace(&mut lock(&self.requests).stage, stage);
        self.changed.notify_all();
        earlier
    }
}

/// Keeps the process from ending before a dropped stream's work, which would lose its output and may crash a driver.
fn finish_before_exit(timeline: &Arc<Timeline>) {
    struct Dropped(Vec<Weak<Timeline>>);

    impl Drop for Dropped {
        fn drop(&mut self) {
            self.0.iter().filter_map(Weak::upgrade).for_each(|timeline| timeline.wait_if_closing());
        }
    }

    extern "C" fn finish_all() {
        Timeline::all().iter().for_each(|timeline| timeline.wait_if_closing());
    }

    static HOOK: Once = Once::new();
    HOOK.call_once(|| at_exit(finish_all));
    // A driver may add exit handlers at any time, which then run before ours. A thread's destructors precede them all.
    // On Windows those hold a lock that the waiting thread needs to start.
    if cfg!(unix) {
        thread_local!(static DROPPED: RefCell<Dropped> = const { RefCell::new(Dropped(Vec::new())) });
        _ = DROPPED.try_with(|dropped| {
            let dropped = &mut dropped.borrow_mut().0;
            dropped.retain(|earlier| earlier.strong_count() > 0);
            dropped.push(Arc::downgrade(timeline));
        });
    }
}
