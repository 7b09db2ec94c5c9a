//! One launch of generated code: divides the grid, fills in frames, and serves the code's requests.

use std::{
    cell::Cell,
    ops::Range,
    sync::atomic::{AtomicU32, AtomicU64, Ordering::Relaxed},
};

use gpu_compiler::{
    FaultKind, Geometry, Passing, Report,
    back::cpu::{Response, Walk, frame},
};

use super::{MARGIN_LINES, MachineCode};
use crate::launch::{HostArgument, Line, Outcome};

/// The most threads along x in one call. Between two, a job looks whether another host thread has faulted.
const STRIP: usize = 1 << 16;
/// The most that a host thread keeps for its next launch.
const KEPT_LINES: usize = (4 << 20) / size_of::<Line>();

/// One launch of generated code. Making one allocates nothing, and running it only on a thread's first use.
pub struct CompiledJob<'a> {
    code: &'a MachineCode,
    geometry: Geometry,
    arguments: &'a [HostArgument],
    /// What the code's positions count up to, and how many of them make a unit.
    extent: [usize; 3],
    unit: [usize; 3],
    outcome: Outcome,
    /// It is 0 if there is no shared memory, and otherwise no other job has it.
    number: u64,
}

// SAFETY: only the generated code touches the arguments' memory, by accesses that may race.
unsafe impl Sync for CompiledJob<'_> {}

/// The address of a frame, with all the memory around it that the code needs.
#[derive(Clone, Copy)]
struct Frame(*mut u8);

impl Frame {
    #[inline(always)]
    fn set(self, field: i32, word: usize) {
        // SAFETY: the fields are aligned words of the frame.
        unsafe { *self.0.offset(field as isize).cast::<usize>() = word }
    }

    #[inline(always)]
    fn get(self, field: i32) -> usize {
        // SAFETY: as above.
        unsafe { *self.0.offset(field as isize).cast::<usize>() }
    }
}

impl<'a> CompiledJob<'a> {
    /// # Safety
    /// `arguments` match the kernel's parameters and stay valid, the code's variant and proof hold for this launch, and
    /// the CPU has its instruction set.
    pub unsafe fn new(code: &'a MachineCode, geometry: Geometry, arguments: &'a [HostArgument]) -> Self {
        let [x, y, z] = geometry.block;
        let (extent, unit) = match code.variant.walk {
            Walk::Rows => {
                (geometry.threads, [x.next_multiple_of(code.variant.isa.description().lanes()), y, z])
            }
            Walk::Blocks => (geometry.blocks, [1; 3]),
        };
        static JOBS: AtomicU64 = AtomicU64::new(1);
        let has_shared = code.code.shared_bytes > 0
            || code.signature.parameters.iter().any(|parameter| parameter.passing == Passing::Shared);
        let number = if has_shared { JOBS.fetch_add(1, Relaxed) } else { 0 };
        Self { code, geometry, arguments, extent, unit, outcome: Outcome::new(code.signature.name), number }
    }

    #[inline(always)]
    fn count(&self, axis: usize) -> usize {
        self.extent[axis].div_ceil(self.unit[axis])
    }

    /// The number of independent pieces of work, of about a block each.
    pub fn units(&self) -> usize {
        self.count(0) * self.count(1) * self.count(2)
    }

    /// Runs some units on the calling thread; any number of threads may run disjoint ranges at once. Returns early once
    /// any unit has faulted.
    pub fn run(&self, units: Range<usize>) {
        // The memory, with the number of the job that had it last.
        thread_local!(static KEPT: Cell<(Vec<Line>, u64)> = const { Cell::new((Vec::new(), 0)) });

        let (mut memory, last_job) = KEPT.try_with(Cell::take).unwrap_or_default();
        match self.frame(&mut memory, last_job == self.number) {
            Some(frame) => {
                self.walk(frame, units);
                self.add_copies(frame);
            }
            None => self.outcome.fail(
                self.code.signature.site,
                FaultKind::Panic,
                "no memory for its threads' arrays".into(),
            ),
        }
        if memory.len() <= KEPT_LINES {
            _ = KEPT.try_with(|kept| kept.set((memory, self.number)));
        }
    }

    /// The fault and the printed text.
    pub fn finish(self) -> Report {
        self.outcome.finish()
    }

    /// Lays out the code's own data, the frame, and the launch's shared slices and copies, between two margins.
    fn frame(&self, memory: &mut Vec<Line>, is_same_job: bool) -> Option<Frame> {
        let (code, parameters) = (&self.code.code, self.code.signature.parameters);
        let is_own = |index: usize| {
            parameters[index].passing == Passing::Shared || self.code.variant.has_copy_of(index)
        };
        let slice_bytes = |index: usize| {
            if is_own(index) { self.bytes(index).next_multiple_of(size_of::<Line>()) } else { 0 }
        };
        let (own, slices) = (
            code.frame_bytes.next_multiple_of(size_of::<Line>()),
            (0..parameters.len()).map(slice_bytes).sum::<usize>(),
        );
        let lines = (code.data_bytes + own + slices) / size_of::<Line>() + 2 * MARGIN_LINES;
        if memory.len() < lines {
            memory.try_reserve_exact(lines - memory.len()).ok()?;
            memory.resize(lines, Line([0; 64]));
        }
        let frame = Frame(memory.as_mut_ptr().cast::<u8>().wrapping_add(frame::MARGIN + code.data_bytes));
        let mut slice = frame.0.wrapping_add(own);
        // Zeroing keeps what one launch left, padding included, from the next. Copies must start as zeros each time.
        if !is_same_job || self.code.variant.copies != 0 {
            // SAFETY: both are inside `memory`.
            unsafe {
                frame.0.sub(code.shared_bytes).write_bytes(0, code.shared_bytes);
                slice.write_bytes(0, slices);
            }
        }
        for (index, &HostArgument { address, extents }) in self.arguments.iter().enumerate() {
            let field = frame::argument(index);
            frame.set(field, if is_own(index) { slice } else { address }.expose_provenance());
            frame.set(field + 8, extents[0]);
            frame.set(field + 16, extents[1]);
            frame.set(field + 24, extents[2]);
            slice = slice.wrapping_add(slice_bytes(index));
        }
        for axis in 0..3 {
            frame.set(frame::THREADS + 8 * axis as i32, self.geometry.threads[axis]);
            frame.set(frame::BLOCKS + 8 * axis as i32, self.geometry.blocks[axis]);
        }
        frame.set(frame::CALLBACK, serve as super::Entry as usize);
        frame.set(frame::CONTEXT, std::ptr::from_ref(self).expose_provenance());
        frame.set(frame::TABLES, self.code.tables.as_ptr().wrapping_add(MARGIN_LINES).expose_provenance());
        Some(frame)
    }

    fn bytes(&self, index: usize) -> usize {
        frame::bytes(&self.code.signature.parameters[index], |axis| self.arguments[index].extents[axis])
    }

    /// Adds the sums in the frame's copies to their arguments.
    fn add_copies(&self, frame: Frame) {
        for &(index, size) in &self.code.code.copies {
            let copy = std::ptr::with_exposed_provenance::<u8>(frame.get(frame::argument(index)));
            for start in (0..self.bytes(index)).step_by(size_of::<Line>()) {
                // SAFETY: the copy is as long as the argument, and then has zeros to the end of a line. The argument is
                // aligned for its integers, and all who access it during the launch do so atomically.
                unsafe {
                    let (line, sums) = (copy.add(start), self.arguments[index].address.add(start));
                    if *line.cast::<[u8; 64]>() == [0; 64] {
                        continue;
                    }
                    for at in (0..size_of::<Line>()).step_by(size) {
                        match size {
                            4 if let term @ 1.. = *line.add(at).cast::<u32>() => {
                                _ = AtomicU32::from_ptr(sums.add(at).cast()).fetch_add(term, Relaxed)
                            }
                            8 if let term @ 1.. = *line.add(at).cast::<u64>() => {
                                _ = AtomicU64::from_ptr(sums.add(at).cast()).fetch_add(term, Relaxed)
                            }
                            _ => {}
                        }
                    }
                }
            }
        }
    }

    /// Calls the code for each strip of units that are neighbours along x.
    fn walk(&self, frame: Frame, mut units: Range<usize>) {
        let (columns, rows) = (self.count(0), self.count(1));
        let strip =
            if self.unit[1] * self.unit[2] > 1 { self.code.code.tile_width.min(STRIP) } else { STRIP };
        let span = |axis: usize, first: usize, count: usize| {
            first * self.unit[axis]..self.extent[axis].min((first + count) * self.unit[axis])
        };
        while !units.is_empty() && !self.outcome.is_stopped() {
            let (column, row) = (units.start % columns, units.start / columns);
            let count = units.len().min(columns - column).min(strip.div_ceil(self.geometry.block[0]));
            let (x, y) = (span(0, column, count), span(1, row % rows, 1));
            units.start += count;
            for z in span(2, row / rows, 1) {
                frame.set(frame::X_START, x.start);
                frame.set(frame::X_END, x.end);
                frame.set(frame::Y, y.start);
                frame.set(frame::Y_END, y.end);
                frame.set(frame::Z, z);
                // SAFETY: the frame is complete, and `new`'s caller vouches for the rest.
                unsafe { self.code.entry()(frame.0) };
                if frame.get(frame::REQUEST) != frame::DONE as usize {
                    return self.serve(frame);
                }
            }
        }
    }

    fn serve(&self, frame: Frame) {
        let len = frame::EXCHANGE_SLOTS * frame::EXCHANGE_SLOT as usize;
        // SAFETY: the slots are part of the frame, which the code leaves alone meanwhile.
        let exchange =
            unsafe { std::slice::from_raw_parts_mut(frame.0.offset(frame::EXCHANGE as isize), len) };
        match self.code.code.requests[frame.get(frame::REQUEST)].serve(exchange) {
            Response::Fault(site, message, text) => self.outcome.fail(site, message.kind, text),
            Response::Print(text) => self.outcome.print(&text),
            Response::Nothing => {}
        }
    }
}

macro_rules! callback {
    ($abi:literal) => {
        /// # Safety
        /// The frame is that of a job which is running on this thread.
        unsafe extern $abi fn serve(frame: *mut u8) {
            let job = std::ptr::with_exposed_provenance::<CompiledJob<'_>>(Frame(frame).get(frame::CONTEXT));
            // SAFETY: the caller's.
            unsafe { &*job }.serve(Frame(frame));
        }
    };
}

#[cfg(target_arch = "x86_64")]
callback!("sysv64");
#[cfg(not(target_arch = "x86_64"))]
callback!("C");
