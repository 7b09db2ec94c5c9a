//! Primary contexts, and each thread's stack of current ones. A context is known by its device's index.

use std::cell::Cell;

use cudarc::driver::sys::{CUresult::*, *};

use super::{Driver, Result, device, driver, require};
use crate::fatal;

#[derive(Default)]
pub struct Context {
    references: usize,
    /// As on a GPU, a kernel that crashes fails every later call.
    pub crash: Option<CUresult>,
}

thread_local! {
    /// The stack, four bits a context with the current one lowest. Callers use it from the destructors
    /// of their own thread-locals, so it must have none.
    static STACK: Cell<u64> = const { Cell::new(0) };
}

fn handle(context: usize) -> CUcontext {
    (context + 1) as CUcontext
}

fn top() -> CUcontext {
    (STACK.get() & 0xf) as CUcontext
}

fn push(context: CUcontext) {
    STACK.set(STACK.get() << 4 | context.addr() as u64);
}

fn pop() {
    STACK.set(STACK.get() >> 4);
}

impl Driver {
    pub fn context(&self, handle: CUcontext) -> Result<usize> {
        device::initialised()?;
        let index = handle.addr().wrapping_sub(1);
        let is_live = self.contexts.get(index).is_some_and(|context| context.references > 0);
        require(is_live, CUDA_ERROR_INVALID_CONTEXT).map(|()| index)
    }

    pub fn current_context(&self) -> Result<usize> {
        let context = self.context(top())?;
        self.health(context).map(|()| context)
    }

    /// Callers drop the errors of clean-up calls, so a leak for want of a context would go unseen.
    pub fn context_to_free_in(&self) -> usize {
        self.context(top()).unwrap_or_else(|_| fatal("a free on a thread with no current context"))
    }

    pub fn health(&self, context: usize) -> Result<()> {
        self.contexts[context].crash.map_or(Ok(()), Err)
    }
}

exports! {
    fn cuDevicePrimaryCtxRetain(context: *mut CUcontext, device: CUdevice) {
        let index = device::index(device)?;
        driver().contexts[index].references += 1;
        *context = handle(index);
        Ok(())
    }

    fn cuDevicePrimaryCtxRelease_v2(device: CUdevice) {
        let mut driver = driver();
        let index = driver.context(handle(device::index(device)?))?;
        driver.contexts[index].references -= 1;
        Ok(())
    }

    fn cuCtxGetCurrent(context: *mut CUcontext) {
        *context = top();
        device::initialised()
    }

    fn cuCtxSetCurrent(context: CUcontext) {
        pop();
        if !context.is_null() {
            driver().context(context)?;
            push(context);
        }
        Ok(())
    }

    fn cuCtxPushCurrent_v2(context: CUcontext) {
        driver().context(context)?;
        push(context);
        Ok(())
    }

    fn cuCtxPopCurrent_v2(context: *mut CUcontext) {
        require(!top().is_null(), CUDA_ERROR_INVALID_CONTEXT)?;
        if !context.is_null() {
            *context = top();
        }
        pop();
        Ok(())
    }

    fn cuCtxGetDevice(device: *mut CUdevice) {
        *device = driver().context(top())? as CUdevice;
        Ok(())
    }

    fn cuCtxSynchronize() {
        let mut driver = driver();
        let context = driver.current_context()?;
        driver.finish_context(context)
    }
}
