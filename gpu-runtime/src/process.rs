//! What the process offers to code that needs threads: whether any can start, and whether it has forked.
//!
//! A forked child has its parent's memory, but only the thread that forked. Pools and drivers that the parent
//! started would leave it waiting for ever, so each remembers the process that it belongs to.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

static FORKS: AtomicUsize = AtomicUsize::new(0);

/// Tells a process from those that it was forked from. Unlike its id, asking takes no system call.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Process(usize);

impl Process {
    /// The running process. Forks are noticed from the first call on.
    pub fn current() -> Self {
        #[cfg(unix)]
        {
            extern "C" fn count_fork() {
                FORKS.fetch_add(1, Relaxed);
            }
            static WATCH: std::sync::Once = std::sync::Once::new();
            // SAFETY: the handler only adds to an atomic, which a forked child may do.
            WATCH.call_once(|| _ = unsafe { libc::pthread_atfork(None, None, Some(count_fork)) });
        }
        Self(FORKS.load(Relaxed))
    }

    pub fn is_current(self) -> bool {
        self.0 == FORKS.load(Relaxed)
    }

    pub fn is_forked(self) -> bool {
        self.0 > 0
    }

    /// An error unless a driver that this process loaded can be called now.
    #[cfg(any(feature = "cuda", feature = "opencl"))]
    pub fn check_driver(self) -> crate::Result<()> {
        let cause = "it was loaded before this process was forked, and works only in the parent";
        if self.is_current() { Ok(()) } else { Err(crate::Error::system("calling the driver", cause)) }
    }
}

/// The stack of a thread that a C library starts without choosing a size.
#[cfg(feature = "opencl")]
pub(crate) fn default_stack_bytes() -> usize {
    // This is the default on Windows.
    #[cfg_attr(not(unix), expect(unused_mut))]
    let mut bytes = 1 << 20;
    #[cfg(unix)]
    // SAFETY: the attributes are only used between their creation and their end.
    unsafe {
        let mut attributes = std::mem::MaybeUninit::uninit();
        if libc::pthread_attr_init(attributes.as_mut_ptr()) == 0 {
            libc::pthread_attr_getstacksize(attributes.as_ptr(), &mut bytes);
            libc::pthread_attr_destroy(attributes.as_mut_ptr());
        }
    }
    bytes
}

/// Has `hook` called when `main` returns or `exit` is called, before the hooks that were added earlier.
pub(crate) fn at_exit(hook: extern "C" fn()) {
    // SAFETY: every C library has this function, which only keeps the pointer.
    unsafe extern "C" {
        safe fn atexit(hook: extern "C" fn()) -> std::ffi::c_int;
    }
    atexit(hook);
}

/// Whether a thread of this kind can start, for libraries that end the process if theirs cannot.
pub(crate) fn can_start(thread: std::thread::Builder) -> bool {
    thread.spawn(|| ()).is_ok_and(|thread| thread.join().is_ok())
}
