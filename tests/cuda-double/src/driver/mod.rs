//! The driver's interface: two devices with an H100's limits, but less memory.
//!
//! One lock guards everything, and kernels run under it.

/// Exports driver functions whose bodies return a [`Result`], and checks each signature against cudarc's, if it has one.
macro_rules! exports {
    ($(fn $name:ident($($argument:ident: $type:ty),* $(,)?) $body:block)*) => {
        $(const _: unsafe fn($($type),*) -> CUresult = cudarc::driver::sys::$name;)*
        exports! { unchecked $(fn $name($($argument: $type),*) $body)* }
    };
    (unchecked $(fn $name:ident($($argument:ident: $type:ty),* $(,)?) $body:block)*) => {$(
        #[unsafe(no_mangle)]
        #[allow(unsafe_op_in_unsafe_fn, clippy::redundant_closure_call)]
        unsafe extern "C" fn $name($($argument: $type),*) -> u32 {
            $crate::driver::CALLS.set($crate::driver::CALLS.get() + 1);
            $crate::driver::planted_failure(stringify!($name))
                .unwrap_or_else(|| (|| -> Result<()> { $body })().err().map_or(0, |error| error as u32))
        }
    )*};
}

mod context;
mod device;
mod graph;
mod graphics;
mod memory;
mod module;
mod queue;
mod stream;

use std::{
    cell::Cell,
    collections::HashMap,
    ffi::{CStr, c_char},
    sync::{
        LazyLock, Mutex, MutexGuard,
        atomic::{AtomicUsize, Ordering},
    },
};

use cudarc::driver::sys::CUresult;

use crate::fatal;

type Result<T> = std::result::Result<T, CUresult>;

thread_local! {
    /// This thread's calls, and those of them that blocked for a stream or an event.
    static CALLS: Cell<usize> = const { Cell::new(0) };
    static WAITS: Cell<usize> = const { Cell::new(0) };
    /// A function that is to fail, its code, and how many more times.
    static FAILURE: Cell<(&'static CStr, u32, u32)> = const { Cell::new((c"", 0, 0)) };
}

fn planted_failure(called: &str) -> Option<u32> {
    let (function, code, times) = FAILURE.get();
    (times > 0 && function.to_bytes() == called.as_bytes()).then(|| {
        FAILURE.set((function, code, times - 1));
        code
    })
}

#[derive(Default)]
struct Driver {
    contexts: [context::Context; device::COUNT],
    memory: memory::Memory,
    queue: queue::Queue,
    default_streams: [Option<stream::Stream>; device::COUNT],
    streams: Handles<stream::Stream>,
    events: Handles<stream::Event>,
    modules: Handles<module::Module>,
    functions: Handles<module::Function>,
    graphs: Handles<graph::Graph>,
    executables: Handles<graph::Executable>,
    resources: Handles<graphics::Resource>,
}

fn driver() -> MutexGuard<'static, Driver> {
    static DRIVER: LazyLock<Mutex<Driver>> = LazyLock::new(Mutex::default);
    DRIVER.lock().unwrap()
}

fn require(condition: bool, otherwise: CUresult) -> Result<()> {
    if condition { Ok(()) } else { Err(otherwise) }
}

/// Objects by handle. No handle is used twice, and a stale one ends the process: on the real driver
/// it is undefined behaviour, and callers drop the errors of clean-up calls.
struct Handles<T>(HashMap<usize, T>);

impl<T> Default for Handles<T> {
    fn default() -> Self {
        Self(HashMap::new())
    }
}

impl<T> Handles<T> {
    fn insert<H>(&mut self, object: T) -> *mut H {
        static NEXT: AtomicUsize = AtomicUsize::new(0x1000);
        let handle = NEXT.fetch_add(16, Ordering::Relaxed);
        self.0.insert(handle, object);
        handle as *mut H
    }

    fn get<H>(&mut self, handle: *mut H) -> &mut T {
        self.0.get_mut(&handle.addr()).unwrap_or_else(|| Self::stale())
    }

    fn remove<H>(&mut self, handle: *mut H) -> T {
        self.0.remove(&handle.addr()).unwrap_or_else(|| Self::stale())
    }

    fn stale() -> ! {
        fatal(format!("use of a {} that does not exist", std::any::type_name::<T>()))
    }
}

#[unsafe(no_mangle)]
extern "C" fn cuda_double_live_handles() -> usize {
    let driver = driver();
    let graphs = driver.graphs.0.len() + driver.executables.0.len();
    graphs
        + driver.memory.allocation_count()
        + driver.streams.0.len()
        + driver.events.0.len()
        + driver.modules.0.len()
}

#[unsafe(no_mangle)]
extern "C" fn cuda_double_calls() -> usize {
    CALLS.get()
}

#[unsafe(no_mangle)]
extern "C" fn cuda_double_waits() -> usize {
    WAITS.get()
}

#[unsafe(no_mangle)]
unsafe extern "C" fn cuda_double_fail(function: *const c_char, code: u32, times: u32) {
    // SAFETY: the caller passes a string that lasts for good.
    FAILURE.set((unsafe { CStr::from_ptr(function) }, code, times));
}
