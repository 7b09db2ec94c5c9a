//! Brings the threads of a rayon pool in to help with a launch.
//!
//! rayon's own `join` runs other tasks while it waits, and one of those may want a lock that the launch's caller
//! holds. So the caller works too, and then waits only for the helpers that have started. A launch therefore
//! ends even if no helper ever comes, because all are blocked or none could be started.

use std::{
    any::Any,
    cell::Cell,
    error::Error,
    panic::{AssertUnwindSafe, catch_unwind, resume_unwind},
    sync::{Arc, Condvar, LazyLock, Mutex, MutexGuard, PoisonError},
    thread,
    time::{Duration, Instant},
};

use rayon::{ThreadPool, ThreadPoolBuildError, ThreadPoolBuilder};

use crate::{
    lock,
    process::{Process, can_start},
};

/// How long a thread looks for news before it sleeps. Waking it takes about as long, and costs the waker too.
const LINGER: Duration = Duration::from_micros(50);

/// Where a launch's helpers come from. A thread uses the same one for all its launches.
#[derive(Clone, Copy)]
pub(super) enum Pool {
    /// The pool that the thread is in, or else the global one.
    Current,
    Own(&'static ThreadPool),
    /// No threads could be started.
    Absent,
}

impl Pool {
    /// The pool for a blocking launch on this thread.
    pub fn of_caller() -> Self {
        static HAS_GLOBAL: LazyLock<bool> = LazyLock::new(start_global_pool);
        match () {
            () if Process::current().is_forked() => Self::own(),
            () if rayon::current_thread_index().is_some() || *HAS_GLOBAL => Self::Current,
            () => Self::Absent,
        }
    }

    /// The pool that streams share, as the threads of their callers' may all be waiting for them.
    pub fn own() -> Self {
        static OWN: Mutex<Option<(Process, Pool)>> = Mutex::new(None);
        let mut own = lock(&OWN);
        own.take_if(|(process, _)| !process.is_current());
        let start = || ThreadPoolBuilder::new().thread_name(|index| format!("gpu-pool-{index}")).build();
        let pool = || {
            start()
                .inspect_err(warn_of_no_threads)
                .map_or(Self::Absent, |pool| Self::Own(Box::leak(Box::new(pool))))
        };
        own.get_or_insert_with(|| (Process::current(), pool())).1
    }

    /// The most threads that work on a launch, with its caller.
    pub fn threads(self) -> usize {
        match self {
            Self::Current => rayon::current_num_threads(),
            Self::Own(pool) => pool.current_num_threads(),
            Self::Absent => 1,
        }
    }

    /// Calls `work` on this thread, and on up to `helpers` of the pool's that come before any call returns.
    pub fn share(self, helpers: usize, work: &(dyn Fn() + Sync)) {
        thread_local!(static KEPT: Cell<Option<(Process, Arc<Team>)>> = const { Cell::new(None) });
        let kept = KEPT.try_with(Cell::take).ok().flatten().filter(|(process, _)| process.is_current());
        let (process, team) = kept.unwrap_or_else(|| (Process::current(), Arc::default()));

        let mut state = lock(&team.state);
        // SAFETY: helpers call it only while they count as working, and this function does not return or
        // unwind until it has withdrawn the work and none does.
        state.work = Some(unsafe { std::mem::transmute::<&(dyn Fn() + Sync), Work>(work) });
        state.wanted = helpers;
        drop(team.take_part(self, state, work));
        linger(|| (lock(&team.state).working == 0).then_some(()));
        let all_left = team.left.wait_while(lock(&team.state), |state| state.working > 0);
        let panic = all_left.unwrap_or_else(PoisonError::into_inner).panic.take();

        _ = KEPT.try_with(|kept| kept.set(Some((process, team))));
        if let Some(panic) = panic {
            resume_unwind(panic);
        }
    }
}

type Work = &'static (dyn Fn() + Sync);

/// The helpers of one thread's launches. One that comes too late for its launch helps the next, so that
/// invitations do not pile up in a busy pool.
#[derive(Default)]
struct Team {
    state: Mutex<State>,
    left: Condvar,
}

#[derive(Default)]
struct State {
    work: Option<Work>,
    wanted: usize,
    /// The helpers that are queued in the pool.
    invited: usize,
    working: usize,
    panic: Option<Box<dyn Any + Send>>,
}

impl Team {
    /// Invites two more helpers, so that no thread has to wake a whole pool, and works until nothing is left.
    fn take_part<'a>(
        self: &'a Arc<Self>,
        pool: Pool,
        mut state: MutexGuard<'a, State>,
        work: &(dyn Fn() + Sync),
    ) -> MutexGuard<'a, State> {
        let invitations = state.wanted.saturating_sub(state.invited + state.working).min(2);
        state.invited += invitations;
        drop(state);
        let outcome = catch_unwind(AssertUnwindSafe(|| {
            for team in std::iter::repeat_n(self, invitations).cloned() {
                match pool {
                    Pool::Current => rayon::spawn(move || team.help(pool)),
                    Pool::Own(own) => own.spawn(move || team.help(pool)),
                    Pool::Absent => {}
                }
            }
            work();
        }));
        let mut state = lock(&self.state);
        state.work = None;
        state.panic = state.panic.take().or(outcome.err());
        state
    }

    fn help(self: Arc<Self>, pool: Pool) {
        let mut state = lock(&self.state);
        state.invited -= 1;
        if let Some(work) = state.work {
            state.working += 1;
            self.take_part(pool, state, work).working -= 1;
            self.left.notify_one();
        }
    }
}

/// Polls for a short while, for what is likely to come before a sleeping thread could be woken.
pub(super) fn linger<T>(mut poll: impl FnMut() -> Option<T>) -> Option<T> {
    poll().or_else(|| {
        let start = Instant::now();
        std::iter::repeat_with(thread::yield_now)
            .take_while(|()| start.elapsed() < LINGER)
            .find_map(|()| poll())
    })
}

/// Starts rayon's global pool as its first use would, but without the panic if that fails.
fn start_global_pool() -> bool {
    match ThreadPoolBuilder::new().build_global() {
        Ok(()) => true,
        Err(error) if error.source().is_some() => {
            warn_of_no_threads(&error);
            false
        }
        // Somebody has tried before, and only a panic tells that they failed.
        Err(_) => {
            (cfg!(panic = "unwind") || can_start(thread::Builder::new()))
                && catch_unwind(rayon::current_num_threads).is_ok()
        }
    }
}

fn warn_of_no_threads(cause: &ThreadPoolBuildError) {
    log::warn!("kernels on the CPU run on one thread, as no more could start: {cause}");
}

#[cfg(test)]
mod tests {
    use std::sync::Barrier;

    use super::*;

    fn pool(threads: usize) -> &'static ThreadPool {
        Box::leak(Box::new(ThreadPoolBuilder::new().num_threads(threads).build().unwrap()))
    }

    #[test]
    fn all_helpers_come_and_a_panic_of_theirs_reaches_the_caller() {
        let (pool, all) = (Pool::Own(pool(7)), Barrier::new(8));
        let outcome = catch_unwind(AssertUnwindSafe(|| {
            pool.share(7, &|| {
                all.wait();
                if rayon::current_thread_index() == Some(0) {
                    resume_unwind(Box::new(5));
                }
            })
        }));
        assert_eq!(outcome.unwrap_err().downcast_ref(), Some(&5));
    }

    #[test]
    fn a_blocked_pool_holds_nothing_up_and_helps_once_it_is_free() {
        let (pool, both) = (pool(1), Arc::new(Barrier::new(2)));
        let blocker = both.clone();
        pool.spawn(move || _ = [blocker.wait(), blocker.wait()]);
        both.wait();
        let caller = thread::current().id();
        (0..100).for_each(|_| Pool::Own(pool).share(1, &|| assert_eq!(thread::current().id(), caller)));
        both.wait();
        Pool::Own(pool).share(1, &|| _ = both.wait());
    }
}
