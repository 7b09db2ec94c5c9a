//! What a device did, and on whose behalf.

use std::{
    borrow::Cow,
    cell::Cell,
    fmt,
    sync::atomic::{AtomicU64, Ordering::Relaxed},
};

/// What sort of work a [`ProfileRow`](crate::ProfileRow) sums up.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum ActivityKind {
    /// A kernel.
    Launch,
    /// A kernel that the CPU ran because its own device could not.
    Fallback,
    /// A copy from the host to a device.
    Upload,
    /// A copy from a device to the host.
    Download,
    /// A copy within one memory.
    Copy,
    /// Setting elements to one value.
    Fill,
    /// Generating a kernel's code, or loading it from the cache.
    Compile,
}

impl fmt::Display for ActivityKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Launch => "launch",
            Self::Fallback => "fallback",
            Self::Upload => "upload",
            Self::Download => "download",
            Self::Copy => "copy",
            Self::Fill => "fill",
            Self::Compile => "compile",
        })
    }
}

pub(crate) struct Activity {
    pub kind: ActivityKind,
    /// It is empty for a transfer that serves no launch.
    pub name: Cow<'static, str>,
    pub bytes: usize,
    /// The address of the user's memory that an upload reads.
    pub source: Option<usize>,
}

impl Activity {
    pub fn new(kind: ActivityKind, name: impl Into<Cow<'static, str>>, bytes: usize) -> Self {
        Self { kind, name: name.into(), bytes, source: None }
    }
}

/// A row of a device in a trace. What happens in one does not overlap.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Lane {
    Stream(u64),
    /// The blocking calls of a thread.
    Thread(u64),
    Compiler(u64),
}

impl Lane {
    pub fn for_new_stream() -> Self {
        static STREAMS: AtomicU64 = AtomicU64::new(1);
        Self::Stream(STREAMS.fetch_add(1, Relaxed))
    }

    pub fn of_thread() -> Self {
        Self::Thread(thread_number())
    }

    pub fn of_compiler() -> Self {
        Self::Compiler(thread_number())
    }

    /// A number that no other lane has.
    pub fn id(self) -> u64 {
        match self {
            Self::Compiler(number) => 3 * number,
            Self::Thread(number) => 3 * number + 1,
            Self::Stream(number) => 3 * number + 2,
        }
    }
}

impl fmt::Display for Lane {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Stream(number) => write!(f, "stream {number}"),
            Self::Thread(number) => write!(f, "thread {number}"),
            Self::Compiler(number) => write!(f, "compiler on thread {number}"),
        }
    }
}

fn thread_number() -> u64 {
    static THREADS: AtomicU64 = AtomicU64::new(1);
    thread_local!(static NUMBER: Cell<u64> = const { Cell::new(0) });
    if NUMBER.get() == 0 {
        NUMBER.set(THREADS.fetch_add(1, Relaxed));
    }
    NUMBER.get()
}
