//! The one error type of the crate.

use std::fmt;

use gpu_compiler::{Fault, Refusal};

/// The result of anything that touches a device.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Explains a driver's timeout.
#[cfg(any(feature = "cuda", feature = "opencl"))]
pub(crate) const WATCHDOG: &str = "A GPU that drives a display has a watchdog, which stops any kernel that runs for \
    more than a few seconds; split the work into shorter launches";

/// What went wrong. Except after [`Error::Driver`], the device keeps working.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Error {
    /// The device that was asked for is not there, or lacks a driver.
    NoDevice(String),
    /// A length, range, shape, name or setting that cannot be right. Nothing was changed.
    InvalidInput(String),
    /// A grid or block that this kernel cannot run with on this device. Nothing ran.
    InvalidLaunch(String),
    /// Memory, a stream or an event that belongs to another device. Nothing ran.
    WrongDevice(String),
    /// Something that the device, or the translation of a kernel, does not offer.
    Unsupported(String),
    /// The device or the host has no room for an allocation.
    OutOfMemory(String),
    /// A kernel panicked.
    Fault(Fault),
    /// A driver's compiler rejected a kernel or a module.
    #[non_exhaustive]
    Compile {
        /// The kernel or module.
        name: String,
        /// All that the compiler printed.
        log: String,
    },
    /// A call to a driver or to the operating system failed.
    #[non_exhaustive]
    Driver {
        /// The function that failed.
        call: &'static str,
        /// Its error code, or 0 if it has none.
        code: i32,
        /// The driver's words for the code.
        message: String,
    },
}

impl Error {
    /// Whether a launch that failed so was turned down before any of it ran. Once work has started, back ends
    /// return only [`Error::Fault`] and [`Error::Driver`].
    pub(crate) fn is_refusal(&self) -> bool {
        matches!(
            self,
            Self::InvalidLaunch(_) | Self::Unsupported(_) | Self::OutOfMemory(_) | Self::Compile { .. }
        )
    }

    /// The error of a failed call outside any driver.
    pub(crate) fn system(call: &'static str, cause: impl fmt::Display) -> Self {
        Self::Driver { call, code: 0, message: cause.to_string() }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NoDevice(text)
            | Self::InvalidInput(text)
            | Self::InvalidLaunch(text)
            | Self::WrongDevice(text)
            | Self::Unsupported(text) => f.write_str(text),
            Self::OutOfMemory(text) => write!(f, "out of memory: {text}"),
            Self::Fault(fault) => fault.fmt(f),
            Self::Compile { name, log } => write!(f, "`{name}` did not compile:\n{log}"),
            Self::Driver { call, code: 0, message } => write!(f, "{call} failed: {message}"),
            Self::Driver { call, code, message } => write!(f, "{call} failed: {message} ({code})"),
        }
    }
}

impl std::error::Error for Error {}

impl From<Fault> for Error {
    fn from(fault: Fault) -> Self {
        Self::Fault(fault)
    }
}

#[doc(hidden)]
impl From<Refusal> for Error {
    fn from(refusal: Refusal) -> Self {
        Self::Unsupported(refusal.to_string())
    }
}
