//! How work is divided among blocks and threads.
//!
//! A block takes a *span* of neighbouring elements. Spans whose results can round depend on nothing but the
//! length and the strategy, which is what makes float sums repeat.

use std::{cell::Cell, ops::Range};

use gpu_intrinsics::in_kernels::in_memory;

use crate::{DeviceKind, prelude::*};

/// The threads of a block that works on tiles.
pub(super) const THREADS: usize = 256;
pub(super) const WARP: usize = 32;
/// The span of a serial block. It is long enough to hide the block's cost, and fits the second-level cache.
pub(super) const SERIAL_SPAN: usize = 1 << 14;
/// What OpenCL promises, and what the tiled kernels keep within.
const SHARED_BYTES: usize = 32 << 10;
/// The most that a thread has of a tile.
const RUN_BYTES: usize = 72;

/// The two families of kernels.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Strategy {
    /// For CPUs: a block is one thread, or one warp, in a long loop.
    Serial,
    /// For GPUs: the threads of a block take neighbouring elements, and work together in shared memory.
    Tiled,
}

thread_local!(static CHOSEN: Cell<Option<Strategy>> = const { Cell::new(None) });

impl Strategy {
    /// Makes this thread's algorithms take a strategy on any device, so that tests reach both everywhere.
    pub fn choose(strategy: Option<Self>) {
        CHOSEN.set(strategy);
    }

    pub(super) fn of(device: &Device) -> Self {
        let info = device.info();
        let has_room = info.max_block.threads >= THREADS && info.shared_memory >= SHARED_BYTES;
        let usual = if info.kind != DeviceKind::Cpu && has_room { Self::Tiled } else { Self::Serial };
        CHOSEN.get().unwrap_or(usual)
    }

    /// The strategy for kernels that keep a tile of `T` in shared memory.
    pub(super) fn holding<T: DeviceCopy>(device: &Device) -> Self {
        if in_memory::<T>().size <= RUN_BYTES { Self::of(device) } else { Self::Serial }
    }

    pub(super) fn threads(self) -> usize {
        match self {
            Self::Serial => 1,
            Self::Tiled => THREADS,
        }
    }

    /// The shortest span that is worth a block.
    pub(super) fn span<T: DeviceCopy>(self) -> usize {
        match self {
            Self::Serial => SERIAL_SPAN,
            Self::Tiled => THREADS * items::<T>(),
        }
    }
}

/// The elements that each thread has in a tile. They are enough to keep memory busy, and an odd number, so that
/// runs of them start in different banks of shared memory.
pub(super) const fn items<T: DeviceCopy>() -> usize {
    let size = in_memory::<T>().size;
    let fitting = RUN_BYTES / if size > 4 { size } else { 4 };
    fitting.saturating_sub(1) | 1
}

/// The blocks that `len` elements take. No elements still take one, which writes the result.
pub(super) fn spans(len: usize, span: usize) -> usize {
    len.div_ceil(span).max(1)
}

/// A multiple of `least` that gives each compute unit about so many blocks. It stays within a `u32`.
pub(super) fn long_span(device: &Device, len: usize, least: usize, blocks_per_unit: usize) -> usize {
    let blocks = blocks_per_unit * device.info().compute_units.max(1);
    least * spans(len, least * blocks).min(u32::MAX as usize / least)
}

/// The thread's index in a tiled block. The remainder shows compilers that indices into a tile are in range.
#[device]
pub(super) fn tile_thread() -> usize {
    thread_idx().x % THREADS
}

/// This block's part of `len` elements.
#[device]
pub(super) fn own_span(len: usize, span: usize) -> Range<usize> {
    let start = block_idx().x * span;
    start..len.min(start + span)
}

/// This thread's part of `len` elements, if each takes `run` in a row.
#[device]
pub(super) fn own_run(len: usize, run: usize) -> Range<usize> {
    let start = global_id().x * run;
    len.min(start)..len.min(start + run)
}
