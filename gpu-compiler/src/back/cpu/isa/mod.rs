//! What the back end needs to know of an instruction set, and the three that it has.

mod neon;
mod x86;

use super::vir::{Class, Inst, Operands};
use crate::scalar::Word;

/// An instruction set that kernels can be compiled for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Isa {
    /// x86-64 with AVX2, FMA, BMI1, BMI2, LZCNT and POPCNT.
    Avx2,
    /// The same, with AVX-512 F, BW, CD, DQ and VL.
    Avx512,
    /// Any AArch64.
    Neon,
}

impl Isa {
    pub fn description(self) -> &'static dyn InstructionSet {
        match self {
            Isa::Avx2 => &x86::AVX2,
            Isa::Avx512 => &x86::AVX512,
            Isa::Neon => &x86::AVX2,
        }
    }
}

pub trait InstructionSet: Sync {
    /// The 32-bit lanes of a vector.
    fn lanes(&self) -> usize;
    /// The registers to allocate, in the order of preference. With none for masks, those are vectors whose lanes are
    /// all zeros or all ones.
    fn registers(&self, class: Class) -> &'static [u8];
    /// The register that holds the frame's address.
    fn frame_register(&self) -> u8;
    /// Whether it has this operation, with a mask if there is one. `build` makes the others from these.
    fn has(&self, inst: &Inst) -> bool;
    /// Whether a store with a mask costs about as much as one without.
    fn has_fast_masks(&self) -> bool;
    /// Whether a scalar operand can be this constant.
    fn takes_immediate(&self, inst: &Inst, position: usize, word: Word) -> bool;
    /// Whether an operand can be in the frame or the pool. At most one will be.
    fn takes_memory(&self, inst: &Inst, position: usize) -> bool;
    /// `code` already has the pool of constants.
    fn assembler(&self, code: Vec<u8>) -> Box<dyn Assembler>;
}

/// Where an operand is, once registers are allocated.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Place {
    Register(u8),
    /// So many bytes into the frame.
    Frame(i32),
    /// So many bytes into the code, which starts with the constants.
    Pool(i32),
    Immediate(Word),
}

/// A jump whose target is not known yet, by its position in the code.
#[derive(Clone, Copy, Debug)]
pub struct Jump(pub usize);

/// Encodes allocated operations. Each may use the registers that are not allocated as it likes.
pub trait Assembler {
    fn code(&mut self) -> &mut Vec<u8>;
    /// Writes what [`Opcode::Call`](super::vir::Opcode::Call) goes to. It comes before any such call.
    fn host_call(&mut self);
    /// Starts a function of the C calling convention, or of System V's on x86-64, whose argument is the frame.
    fn prologue(&mut self);
    fn epilogue(&mut self);
    /// Pads with instructions that do nothing, up to a good start for a loop.
    fn align_loop(&mut self);
    /// `to` is a register or in the frame.
    fn copy(&mut self, class: Class, to: Place, from: Place);
    fn operation(&mut self, inst: &Inst, result: Option<u8>, operands: Operands<Place>);
    /// Jumps if the test comes out as `when`.
    fn branch(&mut self, test: &Inst, operands: Operands<Place>, when: bool) -> Jump;
    fn jump(&mut self) -> Jump;
    /// Gives a jump its target. Returns whether that is within its reach.
    fn link(&mut self, jump: Jump, target: usize) -> bool;
}
