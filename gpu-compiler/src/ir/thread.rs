//! A thread's place in its grid and in its warp.

/// The coordinates that a thread can ask for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Coordinate {
    /// The thread's position in its block.
    ThreadIdx,
    /// The block's position in the grid.
    BlockIdx,
    /// The threads of a block.
    BlockDim,
    /// The blocks of the grid.
    GridDim,
    /// The thread's position in the grid.
    GlobalId,
    /// The threads of the grid.
    GlobalSize,
}

/// The threads of a warp.
pub const WARP: usize = 32;

/// How a shuffle finds the lane to read from its operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Shuffle {
    /// The operand is the lane.
    Lane,
    /// That many lanes before this one.
    Up,
    /// That many lanes after this one.
    Down,
    /// This lane with the operand's bits flipped.
    Xor,
}

impl Shuffle {
    /// The lane that `lane` reads, in a warp of `len` threads.
    #[inline(always)]
    pub fn source(self, lane: u32, by: u32, len: u32) -> usize {
        let source = match self {
            Shuffle::Lane => by,
            Shuffle::Up => lane.wrapping_sub(by),
            Shuffle::Down => lane.wrapping_add(by),
            Shuffle::Xor => lane ^ by,
        };
        (if source < len { source } else { lane }) as usize
    }
}
