//! The order in which a fiber takes the tiles of its blocks.
//!
//! A *tile* is the threads that run together. Kernel code gets them in runs along x, so that its own loop is
//! short and LLVM can take out of it whatever depends only on the row.

use gpu_compiler::{Geometry, ir::Coordinate};

use super::fiber::Fiber;

/// The most threads along x in a run, after which a fiber looks whether another has faulted.
const RUN_THREADS: usize = 4096;
/// The most threads along x that are taken row by row. That is long enough for the CPU to see a stream, and
/// short enough that a kernel which walks down columns finds their lines still in the cache on the next row.
const INTERLEAVED_THREADS: usize = 1024;

/// A group of threads that run together.
#[derive(Clone, Copy)]
pub struct Position {
    pub block: [usize; 3],
    /// The first thread's index in the block.
    pub thread: [usize; 3],
}

impl Position {
    /// The first thread's coordinate.
    #[inline(always)]
    pub fn coordinate(&self, geometry: &Geometry, coordinate: Coordinate, axis: usize) -> usize {
        match coordinate {
            Coordinate::ThreadIdx => self.thread[axis],
            Coordinate::BlockIdx => self.block[axis],
            Coordinate::BlockDim => geometry.block[axis],
            Coordinate::GridDim => geometry.blocks[axis],
            Coordinate::GlobalId => self.block[axis] * geometry.block[axis] + self.thread[axis],
            Coordinate::GlobalSize => geometry.threads[axis],
        }
    }
}

/// Tiles that differ only in their place along x.
pub struct Run {
    pub first: Position,
    count: usize,
}

/// The next position, x fastest.
#[inline(always)]
pub fn advance([x, y, z]: [usize; 3], step: [usize; 2], limit: [usize; 3]) -> [usize; 3] {
    match () {
        () if x + step[0] < limit[0] => [x + step[0], y, z],
        () if y + step[1] < limit[1] => [0, y + step[1], z],
        () => [0, 0, z + 1],
    }
}

/// A fiber's way through its blocks, a *strip* at a time: blocks of one size that are neighbours along x.
struct Tiles<'a> {
    fiber: &'a Fiber<'a>,
    /// The blocks after the strip.
    left: usize,
    /// The strip's first block, its number of blocks, and the threads of each.
    block: [usize; 3],
    strip: usize,
    limit: [usize; 3],
    /// The next tile in each of them.
    thread: Option<[usize; 3]>,
}

impl<'a> Tiles<'a> {
    #[inline(never)]
    fn new(fiber: &'a Fiber<'a>) -> Self {
        let (first, blocks) = (fiber.units.start, fiber.job.geometry.blocks);
        let block = [first % blocks[0], first / blocks[0] % blocks[1], first / blocks[0] / blocks[1]];
        Self { fiber, left: fiber.units.len(), block, strip: 0, limit: [0; 3], thread: None }
    }

    fn next_strip(&mut self) {
        let (job, only) = (self.fiber.job, self.fiber.only);
        let (Geometry { blocks, block: size, threads }, [columns, rows]) = (job.geometry, job.tile);
        self.block = advance(self.block, [self.strip, 1], blocks);
        let rest = |axis: usize, size: usize, threads: usize| threads - self.block[axis] * size;
        let along_x = rest(0, size[0], threads[0]);
        self.limit = [
            along_x.min(size[0]),
            rest(1, size[1], threads[1]).min(size[1]),
            rest(2, size[2], threads[2]).min(size[2]),
        ];
        let is_one_row = size[1] <= rows && size[2] == 1;
        let is_even = size[0] < columns || size[0] & (columns - 1) == 0;
        let most = match () {
            () if only.is_some() || is_even && is_one_row => RUN_THREADS,
            () if is_even && job.interleaves_blocks => INTERLEAVED_THREADS,
            () => 0,
        };
        self.strip = (along_x.min(most) / size[0]).clamp(1, self.left);
        self.left -= self.strip;
        self.thread = Some(only.unwrap_or_default());
    }
}

impl Iterator for Tiles<'_> {
    type Item = Run;

    #[inline(never)]
    fn next(&mut self) -> Option<Run> {
        let (fiber, [columns, rows]) = (self.fiber, self.fiber.job.tile);
        loop {
            let Some(thread) = self.thread.take() else {
                if self.left == 0 || fiber.job.is_stopped() {
                    return None;
                }
                self.next_strip();
                continue;
            };
            let [x, y, z] = self.limit;
            if thread[0] >= x || thread[1] >= y || thread[2] >= z {
                (0..self.strip).for_each(|_| fiber.end_block());
                continue;
            }
            let mut in_block = 1;
            if fiber.only.is_none() {
                in_block = ((x - thread[0]) >> columns.trailing_zeros()).max(1);
                self.thread =
                    Some(advance(thread, [in_block * columns, rows], self.limit)).filter(|next| next[2] < z);
            }
            return Some(Run { first: Position { block: self.block, thread }, count: in_block * self.strip });
        }
    }
}

impl Fiber<'_> {
    /// Each of the fiber's tiles that has a thread in it is in one of these.
    pub fn runs(&self) -> impl Iterator<Item = Run> {
        Tiles::new(self)
    }

    #[inline(always)]
    pub fn for_each_tile_of(&self, run: &Run, mut visit: impl FnMut(Position)) {
        let (width, takes_turns) = (self.job.geometry.block[0], self.only.is_some());
        let step = if takes_turns { width } else { self.job.tile[0] };
        let (mut position, mut count, first) = (run.first, run.count, run.first.thread[0]);
        loop {
            visit(position);
            position.thread[0] += step;
            if position.thread[0] >= width {
                (position.thread[0], position.block[0]) = (first, position.block[0] + 1);
                if takes_turns {
                    self.end_block();
                }
            }
            count -= 1;
            if count == 0 {
                break;
            }
        }
    }

    #[inline(always)]
    #[expect(clippy::redundant_closure, reason = "a reference to `visit` would not be inlined")]
    pub fn for_each_tile(&self, mut visit: impl FnMut(Position)) {
        for run in self.runs() {
            self.for_each_tile_of(
                &run,
                #[inline(always)]
                |position| visit(position),
            );
        }
    }
}
