//! The order in which a fiber takes the threads of its blocks.
//!
//! Kernel code gets them in runs along x, so that its own loop is short and LLVM can take out of it whatever depends
//! only on the row.

use gpu_compiler::Geometry;

use super::{Fiber, Order};
use crate::position::Position;

/// The most threads along x in a run, after which a fiber looks whether another has faulted.
const RUN_THREADS: usize = 4096;
/// The most threads along x that are taken row by row. That is long enough for the CPU to see a stream, and
/// short enough that a kernel which walks down columns finds their lines still in the cache on the next row.
const ROW_THREADS: usize = 1024;

/// Threads that differ only in their place along x.
struct Run {
    first: Position,
    count: usize,
}

/// The position that is `step` further along x, or else the start of the next row.
fn advance([x, y, z]: [usize; 3], step: usize, limit: [usize; 3]) -> [usize; 3] {
    match () {
        () if x + step < limit[0] => [x + step, y, z],
        () if y + 1 < limit[1] => [0, y + 1, z],
        () => [0, 0, z + 1],
    }
}

/// A fiber's way through its blocks, a *strip* at a time: blocks of one size that are neighbours along x.
struct Runs<'a> {
    fiber: &'a Fiber<'a>,
    /// The blocks after the strip.
    left: usize,
    /// The strip's first block, its number of blocks, and the threads of each.
    block: [usize; 3],
    strip: usize,
    limit: [usize; 3],
    /// The next thread in each of them.
    thread: Option<[usize; 3]>,
}

impl<'a> Runs<'a> {
    fn new(fiber: &'a Fiber<'a>) -> Self {
        let (first, blocks) = (fiber.units.start, fiber.launch.geometry.blocks);
        let block = [first % blocks[0], first / blocks[0] % blocks[1], first / blocks[0] / blocks[1]];
        Self { fiber, left: fiber.units.len(), block, strip: 0, limit: [0; 3], thread: None }
    }

    fn next_strip(&mut self) {
        let Geometry { blocks, block: size, threads } = self.fiber.launch.geometry;
        self.block = advance(self.block, self.strip, blocks);
        let rest = [0, 1, 2].map(|axis| threads[axis] - self.block[axis] * size[axis]);
        self.limit = [0, 1, 2].map(|axis| rest[axis].min(size[axis]));
        let most = match self.fiber.order {
            Order::ByRows if size[1] * size[2] > 1 => ROW_THREADS,
            Order::ByBlocks if size[1] * size[2] > 1 => 0,
            _ => RUN_THREADS,
        };
        self.strip = (rest[0].min(most) / size[0]).clamp(1, self.left);
        self.left -= self.strip;
        self.thread = Some(self.fiber.first);
    }
}

impl Iterator for Runs<'_> {
    type Item = Run;

    fn next(&mut self) -> Option<Run> {
        loop {
            let Some(thread) = self.thread.take() else {
                if self.left == 0 || self.fiber.launch.outcome.is_stopped() {
                    return None;
                }
                self.next_strip();
                continue;
            };
            let (first, [x, y, z]) = (Position { block: self.block, thread }, self.limit);
            if self.fiber.order != Order::InTurns {
                self.thread = Some(advance(thread, x, self.limit)).filter(|next| next[2] < z);
                return Some(Run { first, count: x * self.strip });
            }
            if thread[0] < x && thread[1] < y && thread[2] < z {
                return Some(Run { first, count: self.strip });
            }
            // The grid ends before the fiber's thread.
            (0..self.strip).for_each(|_| self.fiber.end_block());
        }
    }
}

impl Fiber<'_> {
    #[inline(always)]
    pub fn for_each_thread(&self, mut visit: impl FnMut(Position)) {
        let (width, takes_turns) = (self.launch.geometry.block[0], self.order == Order::InTurns);
        for Run { first: mut position, count } in Runs::new(self) {
            for _ in 0..count {
                visit(position);
                position.thread[0] += 1;
                if takes_turns || position.thread[0] == width {
                    (position.thread[0], position.block[0]) = (self.first[0], position.block[0] + 1);
                    if takes_turns {
                        self.end_block();
                    }
                }
            }
        }
    }
}
