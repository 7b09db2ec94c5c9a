//! Stands in for a second host thread, at the moment when that matters most: just before a write.
//!
//! The pages are made read-only, and the rival runs in the handler of the first fault. So it comes between a
//! compare-exchange and the load before it each time, which a real thread would hardly ever do.

use std::{cell::Cell, ffi::c_int, sync::Once};

use crate::pages::Pages;

thread_local!(static PENDING: Cell<Option<*const (dyn Fn() + 'static)>> = const { Cell::new(None) });

/// Runs `first`, and `rival` when that first writes to the pages or else after it.
pub fn interleave(pages: &Pages, first: impl FnOnce(), rival: impl Fn()) {
    static HANDLER: Once = Once::new();
    // SAFETY: the faults come from running kernels, which hold no lock while they write to an argument.
    HANDLER.call_once(|| unsafe {
        for signal in [libc::SIGSEGV, libc::SIGBUS] {
            libc::signal(signal, on_fault as extern "C" fn(c_int) as libc::sighandler_t);
        }
    });
    let rival: &dyn Fn() = &|| {
        pages.allow_writes(true);
        rival();
    };
    // SAFETY: it is taken out again before this function returns.
    PENDING.set(Some(unsafe { std::mem::transmute::<&dyn Fn(), *const (dyn Fn() + 'static)>(rival) }));
    pages.allow_writes(false);
    first();
    if PENDING.take().is_some() {
        rival();
    }
}

/// The access is made again afterwards. If the fault had another cause, it then ends the process.
extern "C" fn on_fault(signal: c_int) {
    // SAFETY: `interleave` is running on this thread if there is a rival.
    unsafe {
        match PENDING.take() {
            Some(rival) => (*rival)(),
            None => _ = libc::signal(signal, libc::SIG_DFL),
        }
    }
}
