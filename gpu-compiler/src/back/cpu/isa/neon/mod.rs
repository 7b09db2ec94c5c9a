//! AArch64 as of ARMv8.0.
//!
//! `x19` holds the frame and `x20` the start of the code, so the pool can be at any distance. `x16`, `x17`, `v30` and
//! `v31` are for the assembler's own use. `x18` belongs to the system.

mod encode;
mod scalar;
mod vector;

use encode::{Access, Encoder, addition, bit_pattern};

use super::{Args, Assembler, InstructionSet, Jump, NUMBERS, Place};
use crate::{
    back::cpu::{
        frame,
        vir::{Class, Inst, Mode, Opcode, Operands},
    },
    scalar::{Op, Type, Word},
};

/// The two spare general registers.
const FIRST: u8 = 16;
const SECOND: u8 = 17;
const FRAME: u8 = 19;
const CODE: u8 = 20;
/// One number means either, by the instruction.
const ZERO: u8 = 31;
const STACK: u8 = 31;
const SCALARS: [u8; 24] =
    [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 21, 22, 23, 24, 25, 26, 27, 28];
/// The two spare vectors.
const SPARE: u8 = 31;
const OTHER: u8 = 30;

pub struct Neon;

/// The one instruction that reaches memory for a load, a broadcast or a store.
fn access(inst: &Inst) -> Access {
    let (size, is_vector) = (inst.ty.size(), inst.class == Class::Vector);
    let whole = if is_vector { 16.min(4 * size) } else { size };
    match inst.opcode {
        Opcode::Store(_) => Access::store(whole, is_vector),
        Opcode::Broadcast(_) => Access::load(size, true),
        _ if !is_vector && inst.ty.is_signed() && size < 8 => Access::load_signed(size),
        _ => Access::load(whole, is_vector),
    }
}

impl InstructionSet for Neon {
    fn lanes(&self) -> usize {
        4
    }

    fn registers(&self, class: Class) -> &'static [u8] {
        match class {
            Class::Scalar => &SCALARS,
            Class::Vector => &NUMBERS[..30],
            Class::Mask => &[],
        }
    }

    fn frame_register(&self) -> u8 {
        FRAME
    }

    fn has(&self, inst: &Inst) -> bool {
        let (ty, has_index, is_masked) = (inst.ty, inst.operands[1].is_some(), inst.operands[3].is_some());
        match inst.opcode {
            Opcode::Gather(mode) => mode.offset == 0,
            Opcode::Prefetch(_) | Opcode::GatherRows(_) | Opcode::ShuffleRows(_) | Opcode::Halves(_) => false,
            // It would go lane by lane even when all are active.
            Opcode::Load(_) if is_masked => false,
            Opcode::Load(mode) | Opcode::Broadcast(mode) | Opcode::Store(mode) if !is_masked => match mode {
                Mode { scale, offset } if has_index => offset == 0 && access(inst).takes_scale(scale),
                Mode { offset, .. } => access(inst).with_offset(offset).is_some(),
            },
            Opcode::Store(mode) | Opcode::FetchAdd(mode) | Opcode::CompareExchange(mode) => {
                !has_index && mode.offset == 0
            }
            _ if inst.class == Class::Scalar => true,
            Opcode::Alu(Op::Min | Op::Max | Op::LeadingZeros) if ty.is_integer() => ty.size() == 4,
            Opcode::Alu(Op::TrailingZeros) | Opcode::Compare(Op::Ne) => false,
            Opcode::Lesser | Opcode::Greater | Opcode::Permute | Opcode::PermutePair => false,
            Opcode::Convert { to: Type::F32, .. } => ty.size() == 4 || ty.is_float(),
            _ => true,
        }
    }

    fn has_fast_masks(&self) -> bool {
        false
    }

    fn saturates(&self) -> bool {
        true
    }

    fn takes_immediate(&self, inst: &Inst, position: usize, word: Word) -> bool {
        match (inst.opcode, position) {
            (Opcode::Alu(Op::Shl | Op::Shr) | Opcode::RotateLeft, 1) => true,
            (Opcode::Alu(Op::Add) | Opcode::Compare(_), 1) => addition(word).is_some(),
            (Opcode::Alu(Op::BitAnd | Op::BitOr | Op::BitXor), 1) => bit_pattern(word).is_some(),
            (Opcode::Alu(Op::Sub), 0) | (Opcode::Select, 1 | 2) | (Opcode::Store(_), 2) => word == 0,
            _ => false,
        }
    }

    fn takes_memory(&self, _: &Inst, _: usize) -> bool {
        false
    }

    fn reads_late(&self, inst: &Inst, position: usize) -> bool {
        match inst.opcode {
            Opcode::MulAdd => position < 2,
            Opcode::RotateLeft => inst.class == Class::Vector,
            Opcode::Convert { to: Type::F32, .. } => position == 1,
            _ => false,
        }
    }

    fn assembler(&self, code: Vec<u8>) -> Box<dyn Assembler> {
        Box::new(Encoder { code, host_call: 0, label: 0 })
    }
}

const RET: u32 = 0xd65f_03c0;
/// `blr x16`
const CALL: u32 = 0xd63f_0200;

impl Encoder {
    /// Pushes or pops two neighbouring registers, of vectors their low halves.
    fn pair(&mut self, is_pop: bool, is_vector: bool, first: u8) {
        let transfer = if is_pop { 0x28c0_0000 | 2 << 15 } else { 0x2980_0000 | 0x7e << 15 };
        let bank = if is_vector { 0x4400_0000 } else { 0x8000_0000 };
        self.put(transfer | bank | u32::from(first + 1) << 10, first, STACK, 0);
    }

    /// Pushes the frame pointer and the return address, as debuggers and profilers expect them.
    fn enter(&mut self) {
        self.pair(false, false, 29);
        self.add(29, STACK, 0);
    }

    fn leave(&mut self) {
        self.pair(true, false, 29);
        self.put(RET, 0, 0, 0);
    }

    /// Goes through the registers that a call may change, with a place in the frame for each.
    fn for_each_volatile(&mut self, mut each: impl FnMut(&mut Self, Class, Place, Place)) {
        let vectors = Neon.registers(Class::Vector).iter().map(|&number| (Class::Vector, number));
        let scalars = (0..FIRST).map(|number| (Class::Scalar, number));
        for ((class, number), offset) in vectors.chain(scalars).zip((frame::SAVED..).step_by(16)) {
            each(self, class, Place::Register(number), Place::Frame(offset));
        }
    }

    /// A branch whose distance is filled in later.
    fn open_branch(&mut self, bits: u32, tested: u8) -> Jump {
        self.put(bits, tested, 0, 0);
        Jump(self.code.len() - 4)
    }
}

/// The first of each pair of registers that a function must keep, and whether they are vectors.
fn callee_saved() -> impl DoubleEndedIterator<Item = (bool, u8)> {
    [19, 21, 23, 25, 27, 8, 10, 12, 14].into_iter().map(|first| (first < 16, first))
}

impl Assembler for Encoder {
    fn code(&mut self) -> &mut Vec<u8> {
        &mut self.code
    }

    fn host_call(&mut self) {
        self.host_call = self.code.len();
        self.enter();
        self.for_each_volatile(|this, class, register, saved| this.copy(class, saved, register));
        self.move_scalar(0, FRAME);
        self.copy(Class::Scalar, Place::Register(FIRST), Place::Frame(frame::CALLBACK));
        self.put(CALL, 0, 0, 0);
        self.for_each_volatile(|this, class, register, saved| this.copy(class, register, saved));
        self.leave();
    }

    fn prologue(&mut self) {
        self.enter();
        callee_saved().for_each(|(is_vector, first)| self.pair(false, is_vector, first));
        self.move_scalar(FRAME, 0);
        let here = self.code.len() as Word;
        // `adr`, of itself.
        self.put(0x1000_0000, CODE, 0, 0);
        self.add(CODE, CODE, here.wrapping_neg());
    }

    fn epilogue(&mut self) {
        callee_saved().rev().for_each(|(is_vector, first)| self.pair(true, is_vector, first));
        self.leave();
    }

    fn align_loop(&mut self) {
        while !self.code.len().is_multiple_of(16) {
            self.put(0xd503_201f, 0, 0, 0);
        }
    }

    fn label(&mut self) -> usize {
        self.label = self.code.len();
        self.label
    }

    fn copy(&mut self, class: Class, to: Place, from: Place) {
        let is_vector = class != Class::Scalar;
        let (size, spare) = if is_vector { (16, SPARE) } else { (8, SECOND) };
        match (to, from) {
            _ if to == from => {}
            (Place::Register(to), Place::Register(from)) if is_vector => self.move_vector(to, from),
            (Place::Register(to), Place::Register(from)) => self.move_scalar(to, from),
            (Place::Register(to), Place::Immediate(word)) => self.constant(to, word),
            (Place::Register(to), Place::Frame(at)) => {
                self.access(Access::load(size, is_vector), to, FRAME, at)
            }
            (Place::Register(to), Place::Pool(at)) => {
                self.access(Access::load(size, is_vector), to, CODE, at)
            }
            (Place::Frame(at), Place::Register(from)) => {
                self.access(Access::store(size, is_vector), from, FRAME, at)
            }
            _ => {
                self.copy(class, Place::Register(spare), from);
                self.copy(class, to, Place::Register(spare));
            }
        }
    }

    fn operation(&mut self, inst: &Inst, result: Option<u8>, places: Operands<Place>) {
        let (args, result) = (Args { inst, places }, result.unwrap_or(0));
        match inst.opcode {
            // `dmb ish`
            Opcode::Fence => self.put(0xd503_3bbf, 0, 0, 0),
            Opcode::Call => {
                self.add(FIRST, CODE, self.host_call as Word);
                self.put(CALL, 0, 0, 0);
            }
            _ if inst.class == Class::Scalar && !matches!(inst.opcode, Opcode::First | Opcode::Bits) => {
                self.scalar(args, result)
            }
            _ => self.lanewise(args, result),
        }
    }

    fn branch(&mut self, test: &Inst, places: Operands<Place>, when: bool) -> Jump {
        let args = Args { inst: test, places };
        let (tested, if_zero) = match (test.opcode, places[1]) {
            (Opcode::Compare(op @ (Op::Eq | Op::Ne)), Some(Place::Immediate(0))) => {
                (args.register(0), when == (op == Op::Eq))
            }
            (Opcode::Compare(op), _) => {
                let condition = self.compare(op, args);
                return self.open_branch(0x5400_0000, condition ^ u8::from(!when));
            }
            _ => (self.test_mask(args), !when),
        };
        // `cbz` or `cbnz`
        self.open_branch(if if_zero { 0xb400_0000 } else { 0xb500_0000 }, tested)
    }

    fn jump(&mut self) -> Jump {
        self.open_branch(0x1400_0000, 0)
    }

    /// A conditional branch reaches a mebibyte either way, and a jump 128 times as far.
    fn link(&mut self, Jump(at): Jump, target: usize) -> bool {
        let bytes = self.code[at..].first_chunk_mut().expect("there is a branch");
        let (bits, distance) = (u32::from_le_bytes(*bytes), (target as i64 - at as i64) / 4);
        let (width, position) = if bits >> 26 == 5 { (26, 0) } else { (19, 5) };
        *bytes = (bits | (distance as u32 & ((1 << width) - 1)) << position).to_le_bytes();
        matches!(distance >> (width - 1), -1 | 0)
    }
}
