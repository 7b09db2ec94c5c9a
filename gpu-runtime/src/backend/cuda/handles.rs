//! The driver's errors and objects, in types that never panic.

use std::{
    any::Any,
    ffi::{CStr, c_void},
    ptr::{null, null_mut},
};

use cudarc::driver::sys::{self, CUresult};

use crate::{Error, Result};

/// Calls a function of the driver, and names it in the error.
macro_rules! call {
    ($function:ident($($argument:expr),* $(,)?)) => {
        $crate::backend::cuda::handles::check(
            stringify!($function),
            ::cudarc::driver::sys::$function($($argument),*),
        )
    };
}
pub(crate) use call;

pub(crate) fn check(call: &'static str, result: CUresult) -> Result<()> {
    if result == CUresult::CUDA_SUCCESS { Ok(()) } else { Err(error(call, result)) }
}

pub(crate) fn error(call: &'static str, result: CUresult) -> Error {
    let mut text = null();
    // SAFETY: the driver gives a static string, or null for a code that it does not know.
    let message = unsafe {
        sys::cuGetErrorString(result, &mut text);
        if text.is_null() { "unknown error".into() } else { CStr::from_ptr(text).to_string_lossy().into() }
    };
    match result {
        CUresult::CUDA_ERROR_OUT_OF_MEMORY => Error::OutOfMemory(format!("{call} found no room")),
        _ => Error::Driver { call, code: result as i32, message },
    }
}

/// A primary context, which is kept until the process ends.
#[derive(Clone, Copy)]
pub(crate) struct Context {
    pub raw: sys::CUcontext,
}

// SAFETY: the driver takes its handles from any thread.
unsafe impl Send for Context {}
// SAFETY: as above.
unsafe impl Sync for Context {}

impl Context {
    pub(super) fn primary(device: sys::CUdevice) -> Result<Self> {
        let mut context = null_mut();
        // SAFETY: the call only writes its result.
        unsafe { call!(cuDevicePrimaryCtxRetain(&mut context, device)) }.map(|()| Self { raw: context })
    }

    pub(super) fn enter(self) -> Result<()> {
        // SAFETY: the context is never released.
        unsafe { call!(cuCtxSetCurrent(self.raw)) }
    }

    /// Takes over an object of this context, which `destroy` is called with on drop.
    ///
    /// # Safety
    /// `destroy` must be sound to call once with `raw`, whenever the handle is dropped.
    pub unsafe fn own<T>(self, raw: *mut T, destroy: unsafe fn(*mut T) -> CUresult) -> Handle<T> {
        Handle { raw, destroy, context: self }
    }
}

pub(crate) struct Handle<T> {
    pub raw: *mut T,
    destroy: unsafe fn(*mut T) -> CUresult,
    context: Context,
}

// SAFETY: the driver takes its handles from any thread.
unsafe impl<T> Send for Handle<T> {}
// SAFETY: as above.
unsafe impl<T> Sync for Handle<T> {}

impl<T> Drop for Handle<T> {
    fn drop(&mut self) {
        // SAFETY: `Context::own`'s caller vouched for this call.
        let destroyed =
            self.context.enter().and_then(|()| check("freeing", unsafe { (self.destroy)(self.raw) }));
        if let Err(error) = destroyed {
            log::debug!("{error}");
        }
    }
}

/// `cuMemFree`, for a device pointer that is kept as a pointer.
pub(super) unsafe fn free(pointer: *mut c_void) -> CUresult {
    // SAFETY: the caller owns the allocation.
    unsafe { sys::cuMemFree_v2(pointer.addr() as sys::CUdeviceptr) }
}

/// A stream of ours or of another library's.
pub(crate) struct Stream {
    pub raw: sys::CUstream,
    pub _owner: Box<dyn Any + Send>,
}

// SAFETY: the driver takes its handles from any thread.
unsafe impl Send for Stream {}
