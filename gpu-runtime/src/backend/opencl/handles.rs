//! OpenCL's errors and objects, in types that never panic.

use std::ffi::c_void;

use opencl3::{
    error_codes::{
        CL_INVALID_BUFFER_SIZE, CL_MEM_OBJECT_ALLOCATION_FAILURE, CL_OUT_OF_HOST_MEMORY, error_text,
    },
    event::release_event,
    types::cl_event,
};

use crate::{Error, Result};

pub(crate) fn error(call: &'static str, code: i32) -> Error {
    match code {
        CL_MEM_OBJECT_ALLOCATION_FAILURE | CL_OUT_OF_HOST_MEMORY | CL_INVALID_BUFFER_SIZE => {
            Error::OutOfMemory(format!("{call} gave {}", error_text(code)))
        }
        _ => Error::Driver { call, code, message: error_text(code).into() },
    }
}

pub(crate) fn check<T>(call: &'static str, result: Result<T, i32>) -> Result<T> {
    result.map_err(|code| error(call, code))
}

/// Takes over the event that an `enqueue` function returned.
///
/// # Safety
/// The caller must own the event.
pub(crate) unsafe fn enqueued(call: &'static str, result: Result<cl_event, i32>) -> Result<Handle> {
    // SAFETY: the caller passes its reference on.
    check(call, result).map(|event| unsafe { Handle::new(event, release_event) })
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
        if let Err(code) = unsafe { (self.release)(self.raw) } {
            log::debug!("{}", error("releasing an object", code));
        }
    }
}
