//! Where the time goes. Back ends report what they did here, and each running profiler takes it in.
//!
//! With none running, all that a command pays is one load of [`is_on`].

mod activity;
mod summary;
mod trace;

use std::{
    fmt,
    io::Write,
    path::Path,
    sync::{
        Mutex, Once,
        atomic::{AtomicBool, AtomicU64, Ordering::Relaxed},
    },
    time::{Duration, Instant},
};

pub use activity::ActivityKind;
pub(crate) use activity::{Activity, Lane};
pub use summary::{Profile, ProfileRow};
use trace::Trace;

use crate::{
    Result,
    backend::process::{Process, at_exit},
    lock, setting,
    timeline::Timeline,
};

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

/// Records every launch, copy, fill and compilation of the process, on all devices and threads, until it is finished.
///
/// `GPU_PROFILE=summary` and `GPU_PROFILE=trace.json` do the same for a whole program. Several may run at once.
///
/// ```
/// use gpu_runtime::{Device, Profiler, algorithms};
///
/// let mut values = Device::best()?.upload(&[3, 1, 2])?;
/// let profiler = Profiler::start();
/// algorithms::sort(&mut values)?;
/// println!("{}", profiler.finish()?);
/// # Ok::<(), gpu_runtime::Error>(())
/// ```
#[must_use = "a profiler stops when it is dropped"]
pub struct Profiler {
    id: u64,
}

impl Profiler {
    /// Starts to sum up what devices do.
    pub fn start() -> Self {
        Self::with(None)
    }

    /// As [`start`](Self::start), and also writes each activity to a file in Chrome's trace format, which Perfetto opens.
    pub fn start_with_trace(path: impl AsRef<Path>) -> Result<Self> {
        Trace::create(path.as_ref()).map(|trace| Self::with(Some(trace)))
    }

    /// Waits for the work on all streams, whose faults stay for their next wait, and stops.
    ///
    /// # Errors
    /// The trace could not be written.
    pub fn finish(self) -> Result<Profile> {
        Timeline::all().iter().for_each(|timeline| timeline.finish_work());
        self.stop()
    }

    fn with(trace: Option<Trace>) -> Self {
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
        Self { id }
    }

    fn stop(&self) -> Result<Profile> {
        let mut spans = lock(&SPANS);
        let span = spans.extract_if(.., |span| span.id == self.id).next();
        IS_ON.store(!spans.is_empty(), Relaxed);
        drop(spans);
        let Some(Span { process, profile, trace, .. }) = span else { return Ok(Profile::new()) };
        match trace {
            Some(trace) if process.is_current() => trace.close()?,
            inherited => std::mem::forget(inherited),
        }
        Ok(profile)
    }
}

impl Drop for Profiler {
    fn drop(&mut self) {
        if let Err(error) = self.stop() {
            log::warn!("{error}");
        }
    }
}

impl fmt::Debug for Profiler {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Profiler").finish_non_exhaustive()
    }
}

/// Starts the profiler that `GPU_PROFILE` asks for. It is called for each new device, so that the profiler finishes
/// before the exit handlers of that device's driver run.
pub(crate) fn start_from_environment() {
    /// With whether its summary is wanted.
    static RUNNING: Mutex<Option<(Profiler, Process, bool)>> = Mutex::new(None);

    // The user asked for this on the command line, and may have no logger.
    fn tell(text: fmt::Arguments<'_>) {
        _ = writeln!(std::io::stderr(), "{text}");
    }

    extern "C" fn finish() {
        let running = lock(&RUNNING).take_if(|(_, process, _)| process.is_current());
        match running.map(|(profiler, _, wants_summary)| (profiler.finish(), wants_summary)) {
            Some((Ok(profile), true)) => tell(format_args!("{profile}")),
            Some((Err(error), _)) => tell(format_args!("GPU_PROFILE: {error}")),
            _ => {}
        }
    }

    static START: Once = Once::new();
    START.call_once(|| {
        let Some(value) = setting("GPU_PROFILE") else { return };
        let wants_summary = value == "summary";
        let started = match Path::new(&value).extension() {
            _ if wants_summary => Ok(Profiler::start()),
            Some(extension) if extension.eq_ignore_ascii_case("json") => Profiler::start_with_trace(&value),
            _ => {
                return tell(format_args!(
                    "GPU_PROFILE is {value:?}, not `summary` or a path that ends in .json"
                ));
            }
        };
        match started {
            Ok(profiler) => *lock(&RUNNING) = Some((profiler, Process::current(), wants_summary)),
            Err(error) => tell(format_args!("GPU_PROFILE: {error}")),
        }
    });
    if lock(&RUNNING).is_some() {
        at_exit(finish);
    }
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
