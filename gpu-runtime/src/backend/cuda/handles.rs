//! The driver's objects, in types that never panic.

use std::{any::Any, marker::PhantomData, ptr::null_mut};

use cudarc::driver::sys;

use super::library::{allocating, call};
use crate::Result;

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
        let mut raw = null_mut();
        // SAFETY: the call only writes its result.
        unsafe { call!(cuDevicePrimaryCtxRetain(&mut raw, device)) }.map_err(allocating)?;
        Ok(Self { raw })
    }

    pub(super) fn enter(self) -> Result<Entered> {
        // SAFETY: the context is never released.
        unsafe { call!(cuCtxPushCurrent_v2(self.raw)) }.map(|()| Entered(self, PhantomData))
    }
}

/// Keeps a context current on this thread. On drop, whatever another library had made current is so again.
#[must_use]
pub(crate) struct Entered(Context, PhantomData<*const ()>);

impl Entered {
    /// Takes over an object of this context, which `destroy` is called with on drop.
    ///
    /// # Safety
    /// `destroy` must be sound to call once with `raw`, whenever the handle is dropped.
    pub unsafe fn own<T>(&self, raw: *mut T, destroy: unsafe fn(*mut T) -> Result<()>) -> Handle<T> {
        Handle { raw, destroy, context: self.0 }
    }
}

impl Drop for Entered {
    fn drop(&mut self) {
        // SAFETY: the call only writes its result.
        if let Err(error) = unsafe { call!(cuCtxPopCurrent_v2(&mut null_mut())) } {
            log::debug!("{error}");
        }
    }
}

pub(crate) struct Handle<T> {
    pub raw: *mut T,
    destroy: unsafe fn(*mut T) -> Result<()>,
    context: Context,
}

// SAFETY: the driver takes its handles from any thread.
unsafe impl<T> Send for Handle<T> {}
// SAFETY: as above.
unsafe impl<T> Sync for Handle<T> {}

impl<T> Drop for Handle<T> {
    fn drop(&mut self) {
        // SAFETY: `Entered::own`'s caller vouched for this call.
        if let Err(error) = self.context.enter().and_then(|_entered| unsafe { (self.destroy)(self.raw) }) {
            log::debug!("{error}");
        }
    }
}

/// A stream of ours or of another library's.
pub(crate) struct Stream {
    pub raw: sys::CUstream,
    /// Whether it is timed, as those of queues are.
    pub is_for_queue: bool,
    pub _owner: Box<dyn Any + Send>,
}

// SAFETY: the driver takes its handles from any thread.
unsafe impl Send for Stream {}
