//! x86-64 with AVX2 or AVX-512.
//!
//! `rbx` holds the frame. `rax`, `rdx`, the last vector register, `k0` and `k7` are for the assembler's own use.

#![expect(
    clippy::unusual_byte_groupings,
    clippy::mistyped_literal_suffixes,
    reason = "prefix, escape and opcode"
)]

mod encode;
mod scalar;
mod vector;

use encode::{Encoder, Operand};

use super::{Args, Assembler, InstructionSet, Jump, NUMBERS, Place};
use crate::{
    back::cpu::{
        frame,
        vir::{Class, Inst, Opcode, Operands},
    },
    scalar::{Op, Type, Word},
};

const RAX: u8 = 0;
const RDX: u8 = 2;
const RBX: u8 = 3;
const RDI: u8 = 7;
const SCALARS: [u8; 12] = [1, 6, 7, 5, 8, 9, 10, 11, 12, 13, 14, 15];
const CALLEE_SAVED: [u8; 6] = [3, 5, 12, 13, 14, 15];

pub struct X86 {
    is_512: bool,
}

pub static AVX2: X86 = X86 { is_512: false };
pub static AVX512: X86 = X86 { is_512: true };

impl InstructionSet for X86 {
    fn lanes(&self) -> usize {
        if self.is_512 { 16 } else { 8 }
    }

    fn registers(&self, class: Class) -> &'static [u8] {
        match (class, self.is_512) {
            (Class::Scalar, _) => &SCALARS,
            (Class::Vector, true) => &NUMBERS[..31],
            (Class::Vector, false) => &NUMBERS[..15],
            (Class::Mask, true) => &NUMBERS[1..7],
            (Class::Mask, false) => &[],
        }
    }

    fn frame_register(&self) -> u8 {
        RBX
    }

    fn has(&self, inst: &Inst) -> bool {
        use Type::*;
        let (ty, is_wide, is_masked) = (inst.ty, inst.ty.size() == 8, inst.operands[3].is_some());
        match inst.opcode {
            Opcode::AndNot => true,
            Opcode::Shuffle(_) => false,
            _ if inst.class == Class::Scalar => true,
            Opcode::Alu(Op::Min | Op::Max | Op::Round) if ty.is_float() => false,
            Opcode::Alu(Op::MulHigh | Op::CountOnes | Op::TrailingZeros) | Opcode::PermuteBytes => false,
            Opcode::Alu(Op::LeadingZeros) | Opcode::RotateLeft | Opcode::PermutePair => self.is_512,
            Opcode::Alu(Op::Mul | Op::Min | Op::Max) if ty.is_integer() => self.is_512 || !is_wide,
            Opcode::Alu(Op::Shr) => self.is_512 || ty != I64,
            Opcode::Compare(op) if ty.is_integer() => {
                self.is_512 || op == Op::Eq || matches!(op, Op::Lt | Op::Gt) && ty.is_signed()
            }
            Opcode::Convert { .. } if inst.class == Class::Mask => true,
            Opcode::Convert { to, .. } => match (ty, to) {
                (U64, U32) => !self.is_512,
                (U32, U64) | (I32, I64) | (I32 | F32 | F64, I32 | F32 | F64) => true,
                (U64 | I64, F32) => false,
                _ => self.is_512,
            },

            Opcode::Load(_) | Opcode::Store(_) => self.is_512 || !is_masked || ty.size() >= 4,
            _ => true,
        }
    }

    fn has_fast_masks(&self) -> bool {
        self.is_512
    }

    fn takes_immediate(&self, inst: &Inst, position: usize, word: Word) -> bool {
        let fits = word as i64 == word as i32 as i64;
        match (inst.opcode, position) {
            (Opcode::Alu(Op::Shl | Op::Shr) | Opcode::Halves(Op::Shl | Op::Shr) | Opcode::RotateLeft, 1) => {
                true
            }
            (
                Opcode::Alu(Op::Add | Op::Sub | Op::Mul | Op::BitAnd | Op::BitOr | Op::BitXor)
                | Opcode::Compare(_),
                1,
            ) => fits,
            (Opcode::Store(_), 2) => fits,
            _ => false,
        }
    }

    fn takes_constant(&self, inst: &Inst, _: usize) -> bool {
        matches!(inst.opcode, Opcode::Gather(_) | Opcode::GatherRows(_))
    }

    fn takes_memory(&self, inst: &Inst, position: usize) -> bool {
        let is_in_mask_register = self.is_512 && inst.class == Class::Mask;
        match inst.opcode {
            Opcode::Alu(Op::Shl | Op::Shr) | Opcode::Halves(Op::Shl | Op::Shr) => false,
            Opcode::Compare(op) => {
                position
                    == usize::from(
                        self.is_512 || op != Op::Lt || inst.class == Class::Scalar || inst.ty.is_float(),
                    )
            }
            _ if is_in_mask_register => false,
            Opcode::Alu(_) | Opcode::Lesser | Opcode::Greater | Opcode::MulHalves | Opcode::Permute => {
                position == 1
            }
            Opcode::AndNot => position == 0,
            Opcode::Select | Opcode::Gather(_) | Opcode::GatherRows(_) | Opcode::Halves(_) => position == 1,
            Opcode::MulAdd => position > 0,
            Opcode::PermutePair => position == 0,
            _ => false,
        }
    }

    fn assembler(&self, code: Vec<u8>) -> Box<dyn Assembler> {
        Box::new(Encoder { code, is_512: self.is_512, host_call: 0 })
    }
}

impl From<Place> for Operand {
    fn from(place: Place) -> Self {
        match place {
            Place::Register(number) => Operand::Register(number),
            Place::Frame(offset) => Operand::Memory { base: RBX, index: None, scale: 1, offset },
            Place::Pool(offset) => Operand::Code(offset),
            Place::Immediate(_) => unreachable!("an immediate is no register or memory"),
        }
    }
}

impl Args<'_> {
    fn any(self, position: usize) -> Operand {
        self.place(position).into()
    }

    fn address(self) -> Operand {
        let mode = self.inst.opcode.mode().expect("it is an access");
        Operand::Memory {
            base: self.register(0),
            index: self.maybe(1),
            scale: mode.scale,
            offset: mode.offset,
        }
    }
}

impl Encoder {
    /// Goes through the registers that a call may change, with a place in the frame for each.
    fn for_each_volatile(&mut self, mut each: impl FnMut(&mut Self, Class, Place, Place)) {
        let (isa, mut offset) = (if self.is_512 { &AVX512 } else { &AVX2 }, frame::SAVED);
        for (class, size) in [(Class::Vector, 64), (Class::Mask, 8), (Class::Scalar, 8)] {
            for &number in isa
                .registers(class)
                .iter()
                .filter(|number| class != Class::Scalar || !CALLEE_SAVED.contains(number))
            {
                each(self, class, Place::Register(number), Place::Frame(offset));
                offset += size;
            }
        }
    }
}

const VZEROUPPER: [u8; 3] = [0xc5, 0xf8, 0x77];
const RET: u8 = 0xc3;

impl Assembler for Encoder {
    fn code(&mut self) -> &mut Vec<u8> {
        &mut self.code
    }

    /// With the prologue's six registers and two return addresses, the stack is aligned for the host.
    fn host_call(&mut self) {
        self.host_call = self.code.len();
        self.for_each_volatile(|this, class, register, saved| this.copy(class, saved, register));
        self.code.extend(VZEROUPPER);
        self.copy(Class::Scalar, Place::Register(RDI), Place::Register(RBX));
        self.legacy(4, &[0xff], 2, Place::Frame(frame::CALLBACK).into());
        self.for_each_volatile(|this, class, register, saved| this.copy(class, register, saved));
        self.code.push(RET);
    }

    fn prologue(&mut self) {
        CALLEE_SAVED.into_iter().for_each(|number| self.with_register(false, 0x50, number));
        self.copy(Class::Scalar, Place::Register(RBX), Place::Register(RDI));
    }

    fn epilogue(&mut self) {
        CALLEE_SAVED.into_iter().rev().for_each(|number| self.with_register(false, 0x58, number));
        self.code.extend(VZEROUPPER);
        self.code.push(RET);
    }

    fn align_loop(&mut self) {
        const NOPS: [&[u8]; 8] = [
            &[0x90],
            &[0x66, 0x90],
            &[0x0f, 0x1f, 0],
            &[0x0f, 0x1f, 0x40, 0],
            &[0x0f, 0x1f, 0x44, 0, 0],
            &[0x66, 0x0f, 0x1f, 0x44, 0, 0],
            &[0x0f, 0x1f, 0x80, 0, 0, 0, 0],
            &[0x0f, 0x1f, 0x84, 0, 0, 0, 0, 0],
        ];
        while let missing @ 1.. = self.code.len().wrapping_neg() % 32 {
            self.code.extend(NOPS[missing.min(NOPS.len()) - 1]);
        }
    }

    fn copy(&mut self, class: Class, to: Place, from: Place) {
        if to != from {
            if class == Class::Scalar { self.copy_scalar(to, from) } else { self.copy_lanes(class, to, from) }
        }
    }

    fn operation(&mut self, inst: &Inst, result: Option<u8>, places: Operands<Place>) {
        let (args, result) = (Args { inst, places }, result.unwrap_or(0));
        match inst.opcode {
            Opcode::Fence => self.code.extend([0x0f, 0xae, 0xf0]),
            Opcode::Call => {
                let call = self.relative(&[0xe8]);
                self.link(call, self.host_call);
            }
            _ if inst.class == Class::Scalar && !matches!(inst.opcode, Opcode::First | Opcode::Bits) => {
                self.scalar(args, result)
            }
            _ => self.lanewise(args, result),
        }
    }

    fn branch(&mut self, test: &Inst, places: Operands<Place>, when: bool) -> Jump {
        let args = Args { inst: test, places };
        let condition = if test.class == Class::Scalar { self.compare(args) } else { self.test_mask(args) };
        self.relative(&[0x0f, 0x80 | condition ^ u8::from(!when)])
    }

    fn jump(&mut self) -> Jump {
        self.relative(&[0xe9])
    }

    fn link(&mut self, Jump(end): Jump, target: usize) -> bool {
        let distance = i32::try_from(target as i64 - end as i64);
        distance.map(|distance| self.code[end - 4..end].copy_from_slice(&distance.to_le_bytes())).is_ok()
    }
}
