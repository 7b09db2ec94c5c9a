//! The back ends, which turn the IR into what a device runs.

pub mod c;
#[allow(missing_docs)]
pub mod cpu;
