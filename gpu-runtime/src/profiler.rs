//! Starts and finishes a profile, from code or for a whole program.

use std::{
    fmt,
    io::Write,
    path::Path,
    sync::{Mutex, Once},
};

use crate::{
    Result, lock,
    process::{Process, at_exit},
    profile::{self, Profile, Trace},
    setting,
    timeline::Timeline,
};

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
        Self { id: profile::begin(None) }
    }

    /// As [`start`](Self::start), and also writes each activity to a file in Chrome's trace format, which Perfetto opens.
    pub fn start_with_trace(path: impl AsRef<Path>) -> Result<Self> {
        Trace::create(path.as_ref()).map(|trace| Self { id: profile::begin(Some(trace)) })
    }

    /// Waits for the work on all streams, whose faults stay for their next wait, and stops.
    ///
    /// # Errors
    /// The trace could not be written.
    pub fn finish(self) -> Result<Profile> {
        Timeline::all().iter().for_each(|timeline| timeline.finish_work());
        profile::end(self.id)
    }
}

impl Drop for Profiler {
    fn drop(&mut self) {
        if let Err(error) = profile::end(self.id) {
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
