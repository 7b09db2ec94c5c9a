//! What a warp's matrix instructions do with its tiles.
//!
//! A thread holds a *fragment* of each tile, in a few words. Which elements those are is up to the hardware, so these
//! operations mean only what PTX says of them, and only a trace for a target that has them keeps any.

/// The rows of a tile, and its columns.
pub const TILE: usize = 16;
/// The words of an accumulator's fragment, which no other exceeds.
pub const FRAGMENT_WORDS: usize = 8;

/// The type of the factors, in the order in which GPUs gained them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum MatrixInput {
    /// Summed in `f32`.
    F16,
    /// Summed in `i32`.
    I8,
    /// Summed in `f32`.
    Bf16,
    /// An `f32` that the multiplication rounds to 11 bits. Summed in `f32`.
    Tf32,
}

impl MatrixInput {
    /// The bytes of an element.
    pub const fn size(self) -> usize {
        match self {
            Self::I8 => 1,
            Self::F16 | Self::Bf16 => 2,
            Self::Tf32 => 4,
        }
    }

    /// The words of a factor's fragment, which its elements fill from the lowest bits on.
    pub const fn words(self) -> usize {
        match self {
            Self::I8 => 2,
            Self::Bf16 => 4,
            // The warp has each element of `f16` twice.
            Self::F16 | Self::Tf32 => 8,
        }
    }
}

/// Which of a factor's elements are neighbours in memory. Its fragments depend on that too.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum MatrixOrder {
    /// Those of a row.
    Row,
    /// Those of a column.
    Column,
}

/// A tile's part in `a * b + c`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum MatrixRole {
    /// The left factor.
    A,
    /// The right factor.
    B,
    /// The accumulator.
    C,
}

/// An operation of a whole warp. None writes to memory, so that no analysis of memory has to know them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum MatrixOp {
    /// The fragment of the tile whose elements count from 0 to 255 in this order. It tells a thread which elements it
    /// holds, so that ordinary code can make, change and store them.
    Positions(MatrixRole, MatrixOrder),
    /// A factor's fragment, from an allocation, an offset in bytes and a stride in elements, which the warp agrees on and
    /// which are in bounds. The word at [`FRAGMENT_WORDS`] is 0, and the others mean nothing, if no instruction can load it.
    Load(MatrixRole, MatrixOrder),
    /// The fragment of `a * b + c`, from the words of those three. The orders are those of `a` and `b`.
    Multiply(MatrixOrder, MatrixOrder),
}
