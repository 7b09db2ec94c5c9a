//! A stream on the CPU: a thread that works through a channel of tasks.

use std::{
    any::Any,
    panic::{AssertUnwindSafe, catch_unwind},
    sync::{
        Arc, LazyLock, Mutex, OnceLock,
        mpsc::{Receiver, SyncSender, sync_channel},
    },
    thread::JoinHandle,
    time::{Duration, Instant},
};

use gpu_compiler::{Geometry, Report};
use gpu_cpu::Engine;
use rayon::{ThreadPool, ThreadPoolBuildError, ThreadPoolBuilder};

use super::{Cpu, launch, transfer};
use crate::{
    Error, Result,
    backend::{Command, Marker, Operand, Queue, Transfer, append_report, own},
    kernel::Program,
    lock,
};

/// How far the caller may run ahead, as with a GPU's driver.
const DEPTH: usize = 1024;

/// Streams have a pool of their own: the threads of the caller's pool may all be waiting for streams.
static POOL: LazyLock<Result<ThreadPool, ThreadPoolBuildError>> =
    LazyLock::new(|| ThreadPoolBuilder::new().thread_name(|index| format!("gpu-streams-{index}")).build());

enum Task {
    Transfer(Transfer),
    Launch(&'static Program, Engine, Geometry, Vec<Operand>),
    Reach(Arc<Point>),
    WaitFor(Arc<dyn Marker>),
}

pub(super) struct Worker {
    cpu: Arc<Cpu>,
    tasks: SyncSender<Task>,
    /// Dropped after `tasks`, whose end is what stops the thread.
    _thread: Joined,
}

/// A thread that its owner waits for, so that no thread and no channel outlives a dropped stream.
struct Joined(Option<JoinHandle<()>>);

impl Drop for Joined {
    fn drop(&mut self) {
        _ = self.0.take().map(JoinHandle::join);
    }
}

impl Worker {
    pub fn start(cpu: Arc<Cpu>) -> Result<Self> {
        let pool = POOL.as_ref().map_err(|cause| Error::system("starting a thread pool", cause))?;
        let (tasks, inbox) = sync_channel(DEPTH);
        let thread = std::thread::Builder::new()
            .name("gpu-stream".into())
            .spawn(move || work(&inbox, pool))
            .map_err(|cause| Error::system("starting a thread", cause))?;
        Ok(Self { cpu, tasks, _thread: Joined(Some(thread)) })
    }

    fn send(&self, task: Task) -> Result<()> {
        self.tasks.send(task).map_err(|cause| Error::system("queueing work", cause))
    }
}

fn work(inbox: &Receiver<Task>, pool: &ThreadPool) {
    let mut outcome = Ok(Report::default());
    for task in inbox {
        match task {
            // SAFETY: `submit`'s caller keeps the memory valid until a later marker is reached.
            Task::Transfer(work) => unsafe { transfer(&work) },
            Task::Launch(program, engine, geometry, operands) => {
                // SAFETY: as above.
                let run = || pool.install(|| unsafe { launch(program, engine, geometry, &operands) });
                // Were this thread to die, every wait on the stream would hang.
                match (catch_unwind(AssertUnwindSafe(run)), &mut outcome) {
                    (Ok(later), Ok(report)) => append_report(report, later),
                    (Ok(_), Err(_)) => {}
                    (Err(_), _) => outcome = Err(Error::system("a queued launch", "its thread panicked")),
                }
            }
            Task::Reach(point) => {
                std::mem::swap(&mut *lock(&point.outcome), &mut outcome);
                point.reached.get_or_init(Instant::now);
            }
            Task::WaitFor(marker) => _ = marker.wait(),
        }
    }
}

impl Queue for Worker {
    unsafe fn submit(&mut self, command: Command<'_>) -> Result<()> {
        self.send(match command {
            Command::Transfer(work) => Task::Transfer(work),
            Command::Launch(call) => {
                let (program, engine) = self.cpu.program(call.entry)?;
                Task::Launch(program, engine, call.geometry, call.operands.to_vec())
            }
        })
    }

    fn wants_marker(&self) -> bool {
        false
    }

    fn mark(&mut self) -> Result<Arc<dyn Marker>> {
        let point = Arc::new(Point { reached: OnceLock::new(), outcome: Mutex::new(Ok(Report::default())) });
        self.send(Task::Reach(point.clone()))?;
        Ok(point)
    }

    fn wait_for(&mut self, marker: &Arc<dyn Marker>) -> Result<()> {
        self.send(Task::WaitFor(marker.clone()))
    }

    fn drain(&mut self) {
        _ = self.mark().and_then(|marker| marker.wait());
    }
}

struct Point {
    reached: OnceLock<Instant>,
    outcome: Mutex<Result<Report>>,
}

impl Marker for Point {
    fn is_reached(&self) -> Result<bool> {
        Ok(self.reached.get().is_some())
    }

    fn wait(&self) -> Result<()> {
        self.reached.wait();
        Ok(())
    }

    fn take_report(&self) -> Result<Report> {
        std::mem::replace(&mut *lock(&self.outcome), Ok(Report::default()))
    }

    fn since(&self, earlier: &dyn Marker) -> Result<Duration> {
        let earlier: &Self = own(earlier as &dyn Any)?;
        Ok(self.reached.wait().saturating_duration_since(*earlier.reached.wait()))
    }
}
