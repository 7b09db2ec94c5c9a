//! What goes into a launch on the host and what comes out, whichever machine runs it.

use std::sync::{
    Mutex, PoisonError,
    atomic::{AtomicBool, Ordering::Relaxed},
};

use gpu_compiler::{Fault, FaultKind, Geometry, Program, Report, Site};

/// The most threads in a block.
pub const MAX_BLOCK_THREADS: usize = 1024;
/// The most shared memory that a block can have.
pub const MAX_SHARED_BYTES: usize = 256 << 10;

/// A launch of native code.
pub struct Launch<'a> {
    pub program: &'static Program,
    pub geometry: Geometry,
    pub arguments: &'a [HostArgument],
    pub outcome: Outcome,
}

/// An argument in host memory.
#[derive(Clone, Copy, Debug)]
pub struct HostArgument {
    /// The value or the first element, aligned for its type. Unused for a shared slice.
    pub address: *mut u8,
    /// As many extents as the parameter has; the rest are ignored.
    pub extents: [usize; 3],
}

/// As aligned as any vector, and as any type that a kernel can sensibly use.
#[derive(Clone, Copy)]
#[repr(align(64))]
pub struct Line(#[expect(dead_code, reason = "only its size matters")] pub [u8; 64]);

/// The first fault of a launch and what it has printed, from any number of host threads.
pub struct Outcome {
    kernel: &'static str,
    stopped: AtomicBool,
    report: Mutex<Report>,
}

impl Outcome {
    pub fn new(kernel: &'static str) -> Self {
        Self { kernel, stopped: AtomicBool::new(false), report: Mutex::default() }
    }

    #[inline]
    pub fn is_stopped(&self) -> bool {
        self.stopped.load(Relaxed)
    }

    pub fn fail(&self, site: Site, kind: FaultKind, message: String) {
        let fault = Fault::new(self.kernel, site, kind, message);
        self.report.lock().unwrap_or_else(PoisonError::into_inner).fault.get_or_insert(fault);
        self.stopped.store(true, Relaxed);
    }

    pub fn print(&self, text: &str) {
        self.report.lock().unwrap_or_else(PoisonError::into_inner).output.push_str(text);
    }

    pub fn finish(self) -> Report {
        self.report.into_inner().unwrap_or_else(PoisonError::into_inner)
    }
}
