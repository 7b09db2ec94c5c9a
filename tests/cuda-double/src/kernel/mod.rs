//! A CUDA kernel as host code.

mod block;
mod compile;

use std::{
    collections::HashMap,
    path::PathBuf,
    slice,
    sync::{LazyLock, Mutex},
};

use libloading::Library;

use crate::{fatal, image::Note};

/// The threads of a launch, and the bytes of its `extern __shared__` memory.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Shape {
    pub grid: [u32; 3],
    pub block: [u32; 3],
    pub dynamic_shared: u32,
}

impl Shape {
    pub fn block_threads(&self) -> u32 {
        self.block.iter().product()
    }
}

/// `__double::Parameter` in `cuda.h`.
#[repr(C)]
struct Parameter {
    size: u32,
    is_pointer: bool,
}

/// `__double::Kernel` in `cuda.h`.
#[repr(C)]
pub struct Kernel {
    parameters: *const Parameter,
    parameter_count: usize,
    /// Starts a launch. The kernel calls back through the hooks until it is over.
    begin: unsafe extern "C" fn(&Shape, &block::Hooks),
    /// Sets `blockIdx` and `threadIdx`.
    enter: unsafe extern "C" fn(&[u32; 3], &[u32; 3]),
    /// Runs the thread that was entered.
    thread: unsafe extern "C" fn(*const *const u8),
}

// SAFETY: it points only to constants.
unsafe impl Sync for Kernel {}

/// A thread called `__trap`.
pub struct Trap;

impl Kernel {
    /// Compiles the entry point, unless that was done before. Its library stays loaded.
    pub fn load(note: &Note, entry: &str) -> &'static Self {
        static LOADED: LazyLock<Mutex<HashMap<PathBuf, Library>>> = LazyLock::new(Mutex::default);
        let path = compile::library(note, entry);
        let mut loaded = LOADED.lock().unwrap();
        let library = loaded.entry(path).or_insert_with_key(|path| {
            // SAFETY: its only initialisers are the sanitizers'.
            unsafe { Library::new(path) }.unwrap_or_else(|error| fatal(format!("{error:?}")))
        });
        // SAFETY: `cuda.h` defines the symbol as a constant of this layout.
        unsafe { &**library.get::<*const Self>("__double_kernel").unwrap() }
    }

    fn parameters(&self) -> &[Parameter] {
        // SAFETY: `cuda.h` lists that many.
        unsafe { slice::from_raw_parts(self.parameters, self.parameter_count) }
    }

    /// # Safety
    ///
    /// `arguments` points to a pointer to a value of each parameter.
    pub unsafe fn copy_arguments(&self, arguments: *const *const u8) -> Vec<Vec<u8>> {
        // SAFETY: the caller's promise.
        let copy = |(index, parameter): (usize, &Parameter)| unsafe {
            slice::from_raw_parts(*arguments.add(index), parameter.size as usize).to_vec()
        };
        self.parameters().iter().enumerate().map(copy).collect()
    }

    /// The arguments that are addresses.
    pub fn pointers(&self, arguments: &[Vec<u8>]) -> impl Iterator<Item = usize> {
        let pointers = self.parameters().iter().zip(arguments).filter(|(parameter, _)| parameter.is_pointer);
        pointers.map(|(_, bytes)| usize::from_ne_bytes(bytes[..].try_into().unwrap()))
    }

    /// Runs the blocks one after another. A kernel's `__shared__` variables are statics, so the caller
    /// holds the driver's lock.
    pub fn run(&'static self, shape: Shape, arguments: &[Vec<u8>]) -> Result<(), Trap> {
        let arguments: Vec<*const u8> = arguments.iter().map(|bytes| bytes.as_ptr()).collect();
        block::run_grid(self, shape, arguments.as_ptr())
    }
}
