//! Reductions, scans, sorts and other parallel algorithms on buffers.
//!
//! The functions here run on the device that holds their buffers, and wait. Those in [`enqueue`] do the same
//! on a stream. An argument is `&buffer`, `&mut buffer` or a view.
//!
//! ```
//! use gpu_runtime::{algorithms, prelude::*};
//!
//! let mut values = Device::best()?.upload(&[3, 1, 4, 1, 5])?;
//! assert_eq!(algorithms::sum(&values)?, 14);
//! algorithms::sort(&mut values)?;
//! algorithms::inclusive_sum(values.view_mut(2..)?)?;
//! assert_eq!(values.to_vec()?, [1, 1, 3, 7, 12]);
//! # Ok::<(), gpu_runtime::Error>(())
//! ```
//!
//! # Errors
//! Lengths or shapes that do not match are an [`Error::InvalidInput`], and buffers of different devices an
//! [`Error::WrongDevice`]. Both change nothing. A panic in an operation of your own is an [`Error::Fault`].

// Every kernel is generic, so that it is only compiled where it is used. Their loops count to constants, which
// drivers' compilers unroll so that arrays stay in registers.
#![allow(clippy::needless_range_loop)]

/// Evaluates the body with each argument as a view. The device is that of the first buffer, or with none the CPU.
macro_rules! with_views {
    (|$device:ident, $($argument:ident),+| $body:expr) => {{
        $(let mut $argument = $crate::launch::Resident::new($argument);)+
        let $device = &None$(.or($argument.device()))+.map_or_else($crate::Device::cpu, $crate::Device::clone);
        let result = {
            $(let $argument = $argument.view($device)?;)+
            $body
        }?;
        $($argument.finish()?;)+
        Ok(result)
    }};
}

/// The same on a stream, whose executor is `$on`. Host memory is an error.
macro_rules! on_stream {
    (|$on:ident = $stream:ident, $($argument:ident),+| $body:expr) => {{
        $(let mut $argument = $crate::launch::Resident::new($argument);)+
        {
            let $on = $crate::algorithms::executor::Executor::Stream($stream);
            $(let $argument = $argument.view_on($stream, stringify!($argument))?;)+
            $body
        }?;
        $($argument.finish_on($stream)?;)+
        Ok(())
    }};
}

mod axis;
mod blocking;
mod elementwise;
pub mod enqueue;
pub(crate) mod executor;
pub(crate) mod fused;
mod histogram;
mod matmul;
pub(crate) mod merge;
mod operation;
mod reduce;
mod scan;
pub(crate) mod select;
pub(crate) mod sort;
pub(crate) mod strategy;
mod transpose;

pub use blocking::*;
pub use matmul::{Epilogue, gemm};
pub use operation::{Combine, Map, Max, Min, Sum};

use crate::{Error, Result};

/// An error unless two arguments, each given with its name, are equally long.
fn check_lengths((first, expected): (&str, usize), (second, len): (&str, usize)) -> Result<()> {
    if len == expected {
        return Ok(());
    }
    Err(Error::InvalidInput(format!("`{first}` has {expected} elements, but `{second}` has {len}")))
}
