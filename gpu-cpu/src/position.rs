//! Where a thread is in its launch, and how a report names it.

use gpu_compiler::{Geometry, Site, ir::Coordinate};

use crate::launch::MAX_BLOCK_THREADS;

/// A thread, by its coordinates.
#[derive(Clone, Copy, Default)]
pub struct Position {
    pub block: [usize; 3],
    /// Its index in the block.
    pub thread: [usize; 3],
}

impl Position {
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

/// A thread, by number.
#[derive(Clone, Copy, Default)]
pub struct ThreadId(usize);

impl ThreadId {
    #[inline]
    pub fn new(block: usize, rank: usize) -> Self {
        Self(block * MAX_BLOCK_THREADS + rank)
    }

    #[inline]
    pub fn at(position: &Position, geometry: &Geometry) -> Self {
        let number = |[x, y, z]: [usize; 3], size: [usize; 3]| x + size[0] * (y + size[1] * z);
        Self::new(number(position.block, geometry.blocks), number(position.thread, geometry.block))
    }

    /// Another thread of its block.
    pub fn with_rank(self, rank: usize) -> Self {
        Self::new(self.block(), rank)
    }

    /// The block's number, x fastest.
    #[inline]
    pub fn block(self) -> usize {
        self.0 / MAX_BLOCK_THREADS
    }

    /// The thread's number in its block, x fastest.
    #[inline]
    pub fn rank(self) -> usize {
        self.0 % MAX_BLOCK_THREADS
    }

    /// Names the thread and its block, with as many coordinates as the launch has.
    pub fn describe(self, geometry: &Geometry) -> String {
        let index = |number: usize, [x, y, z]: [usize; 3]| match (y, z) {
            (1, 1) => number.to_string(),
            (_, 1) => format!("({}, {})", number % x, number / x),
            _ => format!("({}, {}, {})", number % x, number / x % y, number / x / y),
        };
        format!(
            "thread {} of block {}",
            index(self.rank(), geometry.block),
            index(self.block(), geometry.blocks)
        )
    }
}

/// Names a place in the source.
pub fn line(site: Site) -> String {
    format!("{}:{}", site.file(), site.line())
}
