//! Where the time goes. Back ends report what they did here, and each running profiler takes it in.
//!
//! With none running, all that a command pays is one load of [`is_on`].

mod activity;
mod summary;
mod trace;

use std::{
    fmt,
    sync::{
        Mutex,
        atomic::{AtomicBool, AtomicU64, Ordering::Relaxed},
    },
    time::{Duration, Instant},
};

pub use activity::ActivityKind;
pub(crate) use activity::{Activity, Lane};
pub use summary::{Profile, ProfileRow};
pub(crate) use trace::Trace;

use crate::{Result, lock, process::Process};

static IS_ON: AtomicBool = AtomicBool::new(false);
static SPANS: Mutex<Vec<Span>> = Mutex::new(Vec::new());

/// What a running profiler has taken in.
struct Span {
    id: u64,
    start: Instant,
    /// A forked child must not write its parent's file.
    process: Process,
    profile: Profile,
    trace: Option<Trace>,
}

/// Opens a span, and gives its id.
pub(crate) fn begin(trace: Option<Trace>) -> u64 {
    static NEXT_ID: AtomicU64 = AtomicU64::new(0);
    let (id, mut spans) = (NEXT_ID.fetch_add(1, Relaxed), lock(&SPANS));
    spans.push(Span {
        id,
        start: Instant::now(),
        process: Process::current(),
        profile: Profile::new(),
        trace,
    });
    IS_ON.store(true, Relaxed);
    id
}

pub(crate) fn end(id: u64) -> Result<Profile> {
    let mut spans = lock(&SPANS);
    let span = spans.extract_if(.., |span| span.id == id).next();
    IS_ON.store(!spans.is_empty(), Relaxed);
    drop(spans);
    let Some(Span { process, profile, trace, .. }) = span else { return Ok(Profile::new()) };
    match trace {
        Some(trace) if process.is_current() => trace.close()?,
        inherited => std::mem::forget(inherited),
    }
    Ok(profile)
}

#[inline]
pub(crate) fn is_on() -> bool {
    IS_ON.load(Relaxed)
}

/// Does `work`, and if a profiler runs, times it by the host's clock. Without a `lane`, it is the calling thread's.
#[inline]
pub(crate) fn timed<R>(
    device: &str,
    lane: Option<Lane>,
    activity: impl FnOnce() -> Activity,
    work: impl FnOnce() -> R,
) -> R {
    let start = is_on().then(Instant::now);
    let value = work();
    if let Some(start) = start {
        let time = start.elapsed();
        record(device, lane.unwrap_or_else(Lane::of_thread), &activity(), start, time);
    }
    value
}

/// Times the compilation of a kernel or a module for a device.
pub(crate) fn compiling<R>(device: &str, name: &str, work: impl FnOnce() -> R) -> R {
    let activity = || Activity::new(ActivityKind::Compile, name.to_owned(), 0);
    timed(device, Some(Lane::of_compiler()), activity, work)
}

pub(crate) fn record(device: &str, lane: Lane, activity: &Activity, start: Instant, time: Duration) {
    for span in lock(&SPANS).iter_mut().filter(|span| span.process.is_current() && start + time >= span.start)
    {
        span.profile.add(device, activity, time);
        if let Some(trace) = &mut span.trace {
            trace.add(device, lane, activity, start.saturating_duration_since(span.start), time);
        }
    }
}

/// Notes why the CPU runs a kernel in a device's place.
pub(crate) fn note_fallback(kernel: &'static str, reason: &dyn fmt::Display) {
    if is_on() {
        lock(&SPANS).iter_mut().for_each(|span| span.profile.explain_fallback(kernel, reason));
    }
}
