//! The shape of a launch.

/// The threads of a launch, along x, y and z.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Geometry {
    /// The number of blocks: `grid_dim()`.
    pub blocks: [usize; 3],
    /// The threads of a block: `block_dim()`.
    pub block: [usize; 3],
    /// `global_size()`. Threads past it do not run. Unless it equals `blocks` times `block`,
    /// [`Facts::needs_whole_blocks`](crate::Facts::needs_whole_blocks) must be `None`.
    pub threads: [usize; 3],
}

impl Geometry {
    /// How many threads a block has.
    #[inline]
    pub fn block_threads(&self) -> usize {
        self.block[0] * self.block[1] * self.block[2]
    }
}
