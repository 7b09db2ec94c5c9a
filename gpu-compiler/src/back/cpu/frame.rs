//! The memory that generated code works in, and through which it talks to the host.
//!
//! The code gets the frame's address. Shared memory and the threads' arrays lie below it, and the fields of this
//! module above, followed by the spilled registers. None of it is on the stack, so no size needs a probe.

use crate::signature::{Parameter, Passing};

/// The most threads that run together.
pub const MAX_GANG: usize = 64;

/// The address of the host's `extern "C" fn(frame)`, which serves [`REQUEST`].
pub const CALLBACK: i32 = 0;
/// For the host's own use.
pub const CONTEXT: i32 = 8;
/// The number of what a call asks for, or of the fault that a return reports.
pub const REQUEST: i32 = 16;
/// The [`REQUEST`] of a return without a fault.
pub const DONE: u64 = i32::MAX as u64;
/// The address of the kernel's tables.
pub const TABLES: i32 = 24;

/// The work of one call is `X_START..X_END` in each row from `Y` up to `Y_END`, at `Z`. Neither range is empty.
pub const X_START: i32 = 32;
pub const X_END: i32 = 40;
pub const Y: i32 = 48;
pub const Y_END: i32 = 56;
pub const Z: i32 = 64;
/// How far along the row the code has got.
pub const X: i32 = 72;
/// Where the fast version of a kernel last ran.
pub const X_FAST: i32 = 80;
/// `global_size()`, in three words.
pub const THREADS: i32 = 88;
/// `grid_dim()`, in three words.
pub const BLOCKS: i32 = 112;

/// Holds one register for a moment, as while others trade places.
pub const SWAP: i32 = 192;
/// Slots with a word for each thread of a gang, by which lanes get to scalar code or to the host.
pub const EXCHANGE: i32 = 256;
pub const EXCHANGE_SLOT: i32 = 8 * MAX_GANG as i32;
pub const EXCHANGE_SLOTS: usize = 1 + crate::Message::MAX_WORDS;
/// Where all registers wait during a call.
pub const SAVED: i32 = EXCHANGE + EXCHANGE_SLOT * EXCHANGE_SLOTS as i32;
const ARGUMENTS: i32 = SAVED + 2304;

/// How far an access with inactive lanes may reach past shared memory or an array.
pub const MARGIN: usize = 4096;

/// Where an argument's address is. Its three extents follow.
pub const fn argument(parameter: usize) -> i32 {
    ARGUMENTS + 32 * parameter as i32
}

pub const fn exchange(slot: usize) -> i32 {
    EXCHANGE + EXCHANGE_SLOT * slot as i32
}

/// The size of a shared slice or of an argument in global memory, from its extents.
#[inline]
pub fn bytes(parameter: &Parameter, extent: impl Fn(usize) -> usize) -> usize {
    let rank = if let Passing::Global { rank, .. } = parameter.passing { rank.into() } else { 1 };
    (0..rank).map(extent).product::<usize>() * parameter.element.size
}
