//! OpenCL's errors and objects, in types that never panic.

use std::{ffi::c_void, sync::LazyLock};

use opencl3::error_codes::{
    CL_INVALID_BUFFER_SIZE, CL_MEM_OBJECT_ALLOCATION_FAILURE, CL_OUT_OF_HOST_MEMORY, CL_OUT_OF_RESOURCES,
    error_text,
};

use crate::{Error, Result, process::Process};

/// An error in a child that was forked after the first call, where a driver would wait for threads that are gone.
pub(super) fn check_process() -> Result<()> {
    static LOADED_IN: LazyLock<Process> = LazyLock::new(Process::current);
    LOADED_IN.check_driver()
}

/// A failed call as an [`Error::Driver`].
pub(crate) fn error(call: &'static str, code: i32) -> Error {
    Error::Driver { call, code, message: error_text(code).into() }
}

/// Tells a lack of memory from other failures, for a call that does nothing if it fails.
pub(super) fn allocating(error: Error) -> Error {
    match error {
        Error::Driver {
            call,
            code:
                code @ (CL_MEM_OBJECT_ALLOCATION_FAILURE
                | CL_OUT_OF_HOST_MEMORY
                | CL_OUT_OF_RESOURCES
                | CL_INVALID_BUFFER_SIZE),
            ..
        } => Error::OutOfMemory(format!("{call} gave {}", error_text(code))),
        error => error,
    }
}

pub(crate) fn check<T>(call: &'static str, result: Result<T, i32>) -> Result<T> {
    result.map_err(|code| error(call, code))
}

type Release = unsafe fn(*mut c_void) -> Result<(), i32>;

/// One reference to an OpenCL object.
pub(crate) struct Handle {
    pub raw: *mut c_void,
    release: Release,
}

// SAFETY: all of OpenCL is thread-safe but for setting a kernel's arguments, which is done under a lock.
unsafe impl Send for Handle {}
// SAFETY: as above.
unsafe impl Sync for Handle {}

impl Handle {
    /// # Safety
    /// The caller must own a reference to `raw`, of the kind that `release` gives up.
    pub unsafe fn new(raw: *mut c_void, release: Release) -> Self {
        Self { raw, release }
    }
}

impl Drop for Handle {
    fn drop(&mut self) {
        // SAFETY: the handle owns one reference.
        let release = |()| check("releasing an object", unsafe { (self.release)(self.raw) });
        if let Err(error) = check_process().and_then(release) {
            log::debug!("{error}");
        }
    }
}
