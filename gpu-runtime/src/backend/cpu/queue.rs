//! A stream on the CPU: a thread that works through a channel of tasks.

use std::{
    any::Any,
    mem,
    panic::{AssertUnwindSafe, catch_unwind},
    sync::{
        Arc, Mutex, OnceLock,
        mpsc::{SyncSender, sync_channel},
    },
    thread::JoinHandle,
    time::{Duration, Instant},
};

use gpu_compiler::Report;

use super::{
    Cpu,
    pool::{Pool, linger},
};
use crate::{
    Error, Result,
    backend::{Command, Marker, Queue, Step, append_report, own},
    lock,
    process::Process,
    profile::Lane,
};

/// How far the caller may run ahead, as with a GPU's driver.
const DEPTH: usize = 1024;

enum Task {
    Step(Step),
    Replay(Arc<[Arc<Step>]>),
    Reach(Arc<Point>),
    WaitFor(Arc<dyn Marker>),
    Fail(Error),
}

pub(super) struct CpuQueue {
    cpu: Arc<Cpu>,
    runner: Runner,
    /// The process that the runner's thread is in.
    process: Process,
    last_marker: Option<Arc<Point>>,
    has_unmarked_work: bool,
}

enum Runner {
    /// The thread is dropped after `tasks`, whose end is what stops it.
    Thread { tasks: SyncSender<Task>, _thread: Joined },
    /// No thread could start, so each task is done as it is queued.
    Caller(Worker),
}

/// A thread that its owner waits for, so that no thread and no channel outlives a dropped stream.
struct Joined(Option<JoinHandle<()>>);

impl Drop for Joined {
    fn drop(&mut self) {
        _ = self.0.take().map(JoinHandle::join);
    }
}

impl Runner {
    fn start(cpu: &Arc<Cpu>) -> Self {
        let (pool, (tasks, inbox)) = (Pool::own(), sync_channel(DEPTH));
        let mut worker = Worker::new(cpu, pool);
        let work = move || {
            // While this thread is awake, queueing takes no system call.
            while let Ok(task) = linger(|| inbox.try_recv().ok()).map_or_else(|| inbox.recv(), Ok) {
                worker.perform(task);
            }
        };
        match std::thread::Builder::new().name("gpu-stream".into()).spawn(work) {
            Ok(thread) => Self::Thread { tasks, _thread: Joined(Some(thread)) },
            Err(_) => Self::Caller(Worker::new(cpu, Pool::Absent)),
        }
    }
}

struct Worker {
    cpu: Arc<Cpu>,
    lane: Lane,
    pool: Pool,
    /// Of the tasks since the last marker.
    outcome: Result<Report>,
}

impl Worker {
    fn new(cpu: &Arc<Cpu>, pool: Pool) -> Self {
        Self { cpu: cpu.clone(), lane: Lane::for_new_stream(), pool, outcome: Ok(Report::default()) }
    }

    fn run(&mut self, work: impl FnOnce(&Cpu, Option<Lane>, &dyn Fn() -> Pool) -> Result<Report>) {
        // Were this thread to die, every wait on the stream would hang.
        let done = catch_unwind(AssertUnwindSafe(|| work(&self.cpu, Some(self.lane), &|| self.pool)));
        match (done, &mut self.outcome) {
            (Ok(Ok(later)), Ok(report)) => append_report(report, later),
            (Ok(_), Err(_)) => {}
            (Ok(Err(error)), _) => self.outcome = Err(error),
            (Err(_), _) => self.outcome = Err(Error::system("a queued launch", "its thread panicked")),
        }
    }

    fn perform(&mut self, task: Task) {
        match task {
            Task::Step(step) => {
                // SAFETY: `submit`'s caller keeps the memory valid until a later marker is reached.
                self.run(|cpu, lane, pool| unsafe { cpu.perform(step.command(), lane, pool) })
            }
            // SAFETY: as above.
            Task::Replay(steps) => self.run(|cpu, lane, pool| unsafe { cpu.replay(&steps, lane, pool) }),
            Task::Reach(point) => {
                mem::swap(&mut *lock(&point.outcome), &mut self.outcome);
                point.reached.get_or_init(Instant::now);
            }
            Task::WaitFor(marker) => _ = marker.wait(),
            Task::Fail(error) => self.outcome = Err(error),
        }
    }
}

impl CpuQueue {
    pub fn new(cpu: Arc<Cpu>) -> Self {
        let (runner, process) = (Runner::start(&cpu), Process::current());
        Self { cpu, runner, process, last_marker: None, has_unmarked_work: false }
    }

    fn send(&mut self, task: Task) -> Result<()> {
        if !self.process.is_current() {
            // The old runner's thread is not in this process, so it cannot be joined and may hold locks.
            let inherited = mem::ManuallyDrop::new(mem::replace(self, Self::new(self.cpu.clone())));
            let is_pending = |marker: &Arc<Point>| marker.reached.get().is_none();
            if inherited.has_unmarked_work || inherited.last_marker.as_ref().is_some_and(is_pending) {
                self.send(Task::Fail(lost_in_fork()))?;
            }
        }
        match &task {
            Task::Reach(point) => (self.last_marker, self.has_unmarked_work) = (Some(point.clone()), false),
            _ => self.has_unmarked_work = true,
        }
        match &mut self.runner {
            Runner::Thread { tasks, .. } => {
                tasks.send(task).map_err(|cause| Error::system("queueing work", cause))?
            }
            Runner::Caller(worker) => worker.perform(task),
        }
        Ok(())
    }
}

fn lost_in_fork() -> Error {
    Error::system(
        "queued work",
        "the process was forked before any wait for it, so only the parent has its results",
    )
}

impl Queue for CpuQueue {
    unsafe fn submit(&mut self, command: Command<'_>) -> Result<()> {
        self.send(match command {
            Command::Transfer(work) => Task::Step(Step::Transfer(work)),
            Command::Launch(call) => Task::Step(Step::of(call)),
            Command::Replay(script) => Task::Replay(script.steps.clone()),
        })
    }

    fn wants_marker(&self) -> bool {
        false
    }

    fn mark(&mut self, _: bool) -> Result<Arc<dyn Marker>> {
        let outcome = Mutex::new(Ok(Report::default()));
        let point = Arc::new(Point { process: Process::current(), reached: OnceLock::new(), outcome });
        self.send(Task::Reach(point.clone()))?;
        Ok(point)
    }

    fn wait_for(&mut self, marker: &Arc<dyn Marker>) -> Result<()> {
        self.send(Task::WaitFor(marker.clone()))
    }

    fn drain(&mut self) {
        _ = self.mark(false).and_then(|marker| marker.wait());
    }
}

struct Point {
    process: Process,
    reached: OnceLock<Instant>,
    outcome: Mutex<Result<Report>>,
}

impl Point {
    /// Waits for the point, and returns when it was reached.
    fn time(&self) -> Result<Instant> {
        self.is_reached()?;
        Ok(*linger(|| self.reached.get()).unwrap_or_else(|| self.reached.wait()))
    }
}

impl Marker for Point {
    fn is_reached(&self) -> Result<bool> {
        match self.reached.get() {
            None if !self.process.is_current() => Err(lost_in_fork()),
            time => Ok(time.is_some()),
        }
    }

    fn wait(&self) -> Result<()> {
        self.time().map(drop)
    }

    fn take_report(&self) -> Result<Report> {
        self.is_reached()?;
        mem::replace(&mut *lock(&self.outcome), Ok(Report::default()))
    }

    fn since(&self, earlier: &dyn Marker) -> Result<Duration> {
        let earlier: &Self = own(earlier as &dyn Any)?;
        Ok(self.time()?.saturating_duration_since(earlier.time()?))
    }
}
