//! What only the CUDA test double can tell a test.

use std::{
    env,
    ffi::{CStr, c_char},
};

use libloading::Library;

/// Names the double's library, when it stands in for the driver.
const LIBRARY: &str = "CUDA_DOUBLE_LIBRARY";

/// Whether CUDA devices are the test double's.
pub fn is_in_use() -> bool {
    env::var_os(LIBRARY).is_some()
}

/// How many allocations, streams, events and modules this process holds, or `None` without the double.
///
/// Tests that run beside the caller count too, so compare counts in a process of their own.
pub fn live_handles() -> Option<usize> {
    count("cuda_double_live_handles")
}

/// How many calls this thread has made to the driver, or `None` without the double.
pub fn calls() -> Option<usize> {
    count("cuda_double_calls")
}

/// How many of those blocked for a stream or an event.
pub fn waits() -> Option<usize> {
    count("cuda_double_waits")
}

/// Makes this thread's next calls of a function fail with `code`, so many `times`. Returns `false` without the double.
pub fn fail(function: &'static CStr, code: u32, times: u32) -> bool {
    // SAFETY: that is its signature, and the name lasts for good.
    unsafe {
        let plant = symbol::<unsafe extern "C" fn(*const c_char, u32, u32)>("cuda_double_fail");
        plant.map(|plant| plant(function.as_ptr(), code, times)).is_some()
    }
}

fn count(name: &str) -> Option<usize> {
    // SAFETY: all counts have this signature.
    unsafe { symbol::<extern "C" fn() -> usize>(name) }.map(|count| count())
}

/// # Safety
///
/// `F` is the signature of the double's function.
unsafe fn symbol<F: Copy>(name: &str) -> Option<F> {
    let path = env::var_os(LIBRARY)?;
    // SAFETY: the variable names the double, which has no initialisers and is never unloaded.
    unsafe {
        let library = std::mem::ManuallyDrop::new(Library::new(&path).expect("the double loads"));
        Some(*library.get::<F>(name).expect("the double has this function"))
    }
}
