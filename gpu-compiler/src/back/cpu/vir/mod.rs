//! The vector IR: typed operations on virtual registers, in SSA form, with no instruction set's opcodes.
//!
//! A kernel is a few [`Routine`]s, which hand over to one another with nothing in registers. A routine's blocks are in
//! an order in which only a loop's last block jumps back, and a loop's blocks are contiguous.

mod dead_code;
mod print;
mod sinking;

pub use dead_code::remove_dead_code;
pub use sinking::sink;

use crate::scalar::{Op, Type, Word};

/// The 32-bit lanes of the widest vector.
pub const MAX_LANES: usize = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Reg(pub u32);

impl Reg {
    /// The address of the frame.
    pub const FRAME: Self = Self(0);
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Class {
    /// One [`Word`].
    Scalar,
    /// As many lanes of 32 or 64 bits as the instruction set's registers have.
    Vector,
    /// A `bool` for each lane of a vector. How it is held is the instruction set's choice.
    Mask,
}

/// Where a register's value comes from. All but a computed one can be fetched again at any time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Origin {
    Computed,
    Frame,
    /// A word of the frame, which the routine does not change before its end.
    Input(i32),
    Word(Word),
    /// A vector's bytes.
    Lanes([u32; MAX_LANES]),
    /// A mask, with a bit for each 32 bits of a vector. A lane of 64 bits has two.
    Mask {
        bits: u16,
        is_wide: bool,
    },
}

#[derive(Clone, Copy, Debug)]
pub struct Register {
    pub class: Class,
    pub origin: Origin,
}

/// The constant part of the address `base + index × scale + offset`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Mode {
    pub scale: u8,
    pub offset: i32,
}

/// An operation on one [`Type`]. Scalars have 64 bits and lanes have 32 or 64, unless an operation says otherwise.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Opcode {
    /// As in `scalar::eval`, for any class, but that a lane's shift count is below its width and a scalar divisor is
    /// not 0. A vector can also be shifted by a scalar constant, and a scalar sum, difference or product can be a `u32`.
    Alu(Op),
    /// Gives a mask, or a scalar that is 0 or 1.
    Compare(Op),
    /// `a & !b`.
    AndNot,
    /// Of scalars: `a + b × scale`, for a scale that an address can have.
    AddScaled(u8),
    /// Of floats: `if a < b { a } else { b }`.
    Lesser,
    /// Of floats: `if a > b { a } else { b }`.
    Greater,
    /// By a scalar constant.
    RotateLeft,
    /// The 64-bit product of the unsigned low halves of two lanes.
    MulHalves,
    /// On each unsigned 16-bit half of 32-bit lanes. A shift is by a scalar constant.
    Halves(Op),
    MulAdd,
    /// `[test, a, b]`, of vectors by a mask or of scalars by a scalar.
    Select,
    /// Extends a scalar from the operation's type, which is narrower.
    Wrap,
    /// Of vectors or masks. To a wider type it takes one `half` of its operand, and to a narrower one it takes two
    /// operands. A float is truncated, and gives anything if it is out of range, unless the instruction set saturates.
    Convert {
        to: Type,
        half: u8,
    },
    /// A vector with a scalar's low bits in each lane, or a mask from a scalar that is all zeros or all ones.
    Splat,
    /// The bits of a vector's first lane.
    First,
    /// A bit for each lane of a mask.
    Bits,
    /// `[indices, a]`: the 32-bit lanes of `a` at `indices`, which wrap at their number.
    Permute,
    /// `[indices, a, b]`: the same, from the lanes of `a` and then of `b`.
    PermutePair,
    /// `[a, b]`: the same with constant indices, for vectors of four lanes. One without an index gives anything.
    Shuffle([Option<u8>; 4]),
    /// `[a, b]`: in each row of four lanes, the two of `a` and then the two of `b` at these places in the row.
    ShuffleRows([u8; 4]),
    /// `[indices, a]`: the bytes of `a` at `indices`, or 0 for an index of 255.
    PermuteBytes,
    /// A branch's test: whether any lane of a mask is set.
    Any,
    /// A branch's test: whether all lanes of a mask are set.
    All,

    /// `[base, index, _, mask]`: a scalar, or a vector of neighbours, extended from any type. The lanes that a mask
    /// leaves out are not accessed, and give anything.
    Load(Mode),
    /// `[base, index]`: one element, in each lane.
    Broadcast(Mode),
    /// `[base, indices]`, with indices below 2^31 that are as wide as the elements.
    Gather(Mode),
    /// `[base, indices]`: for each row of four 32-bit lanes, the 16 bytes at the index in its first lane.
    GatherRows(Mode),
    /// `[base, index, value, mask]`: the inverse of `Load`. Lanes that are cut short are zero-extended beforehand.
    Store(Mode),
    /// `[base, index, term]`: a relaxed atomic addition. It gives the old bits, and anything above them.
    FetchAdd(Mode),
    /// `[base, index, expected, new]`, likewise.
    CompareExchange(Mode),
    /// `[base, index]`: asks for a cache line. The address need not be valid.
    Prefetch(Mode),
    Fence,
    /// Has the host serve the frame's request. It keeps all registers.
    Call,
}

impl Opcode {
    pub fn mode(self) -> Option<Mode> {
        use Opcode::*;
        match self {
            Load(mode)
            | Broadcast(mode)
            | Gather(mode)
            | GatherRows(mode)
            | Store(mode)
            | FetchAdd(mode)
            | CompareExchange(mode)
            | Prefetch(mode) => Some(mode),
            _ => None,
        }
    }

    pub fn has_effect(self) -> bool {
        use Opcode::*;
        matches!(self, Store(_) | FetchAdd(_) | CompareExchange(_) | Prefetch(_) | Fence | Call)
    }

    /// Whether it may write its result before it has read all its operands.
    pub fn writes_early(self) -> bool {
        matches!(
            self,
            Opcode::Gather(_) | Opcode::GatherRows(_) | Opcode::FetchAdd(_) | Opcode::CompareExchange(_)
        )
    }
}

pub type Operands<T = Reg> = [Option<T>; 4];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Inst {
    pub opcode: Opcode,
    pub ty: Type,
    /// The class of the result, or of the value that is stored or tested.
    pub class: Class,
    pub operands: Operands,
    pub result: Option<Reg>,
}

impl Inst {
    pub fn new(opcode: Opcode, ty: Type, class: Class, operands: &[Reg]) -> Self {
        Self {
            opcode,
            ty,
            class,
            operands: std::array::from_fn(|at| operands.get(at).copied()),
            result: None,
        }
    }

    pub fn operand(&self, position: usize) -> Reg {
        self.operands[position].expect("the operation has this operand")
    }

    pub fn uses(&self) -> impl Iterator<Item = Reg> + use<> {
        self.operands.into_iter().flatten()
    }
}

/// A way to a block, with an argument for each of its parameters. One that is missing is undefined.
#[derive(Clone, Debug, Default)]
pub struct Edge {
    pub target: usize,
    pub arguments: Vec<Option<Reg>>,
}

#[derive(Clone, Debug)]
pub enum End {
    Jump(Edge),
    /// Takes the first edge if the test comes out as `when`, and else the second.
    Branch {
        test: Inst,
        when: bool,
        edges: [Edge; 2],
    },
    /// Hands over to a routine.
    Goto(usize),
    Return,
}

impl End {
    pub fn edges(&self) -> &[Edge] {
        match self {
            End::Jump(edge) => std::slice::from_ref(edge),
            End::Branch { edges, .. } => edges,
            End::Goto(_) | End::Return => &[],
        }
    }

    /// The registers that its edges carry.
    pub fn arguments(&self) -> impl Iterator<Item = Reg> {
        self.edges().iter().flat_map(|edge| edge.arguments.iter().flatten().copied())
    }

    pub fn edges_mut(&mut self) -> &mut [Edge] {
        match self {
            End::Jump(edge) => std::slice::from_mut(edge),
            End::Branch { edges, .. } => edges,
            End::Goto(_) | End::Return => &mut [],
        }
    }

    pub fn test(&self) -> Option<&Inst> {
        if let End::Branch { test, .. } = self { Some(test) } else { None }
    }
}

#[derive(Clone, Debug)]
pub struct Block {
    pub parameters: Vec<Reg>,
    pub insts: Vec<Inst>,
    pub end: End,
    /// Whether it seldom runs, and so belongs out of the way.
    pub is_cold: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Routine {
    pub registers: Vec<Register>,
    pub blocks: Vec<Block>,
}

impl std::ops::Index<Reg> for Routine {
    type Output = Register;

    fn index(&self, reg: Reg) -> &Register {
        &self.registers[reg.0 as usize]
    }
}
