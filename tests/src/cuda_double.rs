//! What only the CUDA test double can tell a test.

use std::env;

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
    let path = env::var_os(LIBRARY)?;
    // SAFETY: the variable names the double, which has no initialisers and exports this signature.
    unsafe {
        let library = Library::new(&path).expect("the double loads");
        let count = library.get::<extern "C" fn() -> usize>(b"cuda_double_live_handles");
        Some(count.expect("the double counts handles")())
    }
}
