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
            Isa::Neon => &neon::Neon,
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
    /// Whether it has this operation, with its mask and its form of address. `build` makes the others from these.
    fn has(&self, inst: &Inst) -> bool;
    /// Whether a store with a mask costs about as much as one without.
    fn has_fast_masks(&self) -> bool;
    /// Whether it converts a float that is out of an integer's range, or NaN, as Rust does.
    fn saturates(&self) -> bool {
        false
    }
    /// Whether a scalar operand can be this constant.
    fn takes_immediate(&self, inst: &Inst, position: usize, word: Word) -> bool;
    /// Whether a vector operand that is a constant becomes part of the code, and so stays in the pool.
    fn takes_constant(&self, _inst: &Inst, _position: usize) -> bool {
        false
    }
    /// Whether an operand can be in the frame or the pool. At most one will be.
    fn takes_memory(&self, inst: &Inst, position: usize) -> bool;
    /// Whether it costs a copy to give the result this operand's register.
    fn reads_late(&self, _inst: &Inst, _position: usize) -> bool {
        false
    }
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
    /// The position of what comes next, as the target of a jump.
    fn label(&mut self) -> usize {
        self.code().len()
    }
    /// `to` is a register or in the frame.
    fn copy(&mut self, class: Class, to: Place, from: Place);
    fn operation(&mut self, inst: &Inst, result: Option<u8>, operands: Operands<Place>);
    /// Jumps if the test comes out as `when`.
    fn branch(&mut self, test: &Inst, operands: Operands<Place>, when: bool) -> Jump;
    fn jump(&mut self) -> Jump;
    /// Gives a jump its target. Returns whether that is within its reach.
    fn link(&mut self, jump: Jump, target: usize) -> bool;
}

/// Register numbers, to take slices of.
const NUMBERS: [u8; 32] = {
    let (mut numbers, mut number) = ([0; 32], 0);
    while number < 32 {
        numbers[number] = number as u8;
        number += 1;
    }
    numbers
};

/// An allocated operation, as an assembler reads it.
#[derive(Clone, Copy)]
struct Args<'a> {
    inst: &'a Inst,
    places: Operands<Place>,
}

impl Args<'_> {
    fn place(self, position: usize) -> Place {
        self.places[position].expect("the operation has this operand")
    }

    fn register(self, position: usize) -> u8 {
        self.maybe(position).expect("the operand is in a register")
    }

    fn maybe(self, position: usize) -> Option<u8> {
        if let Place::Register(number) = self.places[position]? { Some(number) } else { None }
    }

    /// The constant of a shift or a rotation.
    fn count(self) -> u32 {
        let Place::Immediate(count) = self.place(1) else { unreachable!("the count is a constant") };
        count as u32 % self.inst.ty.bits()
    }
}
