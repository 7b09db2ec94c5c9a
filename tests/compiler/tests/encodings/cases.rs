//! The ways in which the allocator may hand an operation to an assembler.

use std::fmt;

use gpu_compiler::{
    back::cpu::{
        isa::{Assembler, InstructionSet, Place},
        vir::{Class, Inst, Mode, Opcode, Reg},
    },
    scalar::{Op, Word},
};

use crate::operations::{Operation, Use};

/// The names of the result and the operands, in the order of [`Case::places`].
pub const NAMES: [char; 5] = ['R', 'A', 'B', 'C', 'D'];

/// Around the ends of each size of field.
const OFFSETS: [i32; 14] =
    [0, 112, 127, 128, -128, -129, 320, 255, -256, 4080, 8128, 8192, 65520, -0x1234_5640];
const SLOTS: [i32; 3] = [0x1c0, 0x2000, 0x23480];
const WORDS: [i64; 11] = [127, 128, -128, -129, 0, 9, 0xfff, 0x5000, -0x5000, 0x7fff_ffff, -0x8000_0000];
const LONG_WORDS: [Word; 5] =
    [0xffff_ffff, 0x1234_0000_5678, 0xffff_1234_ffff_5678, 0x0ff0_0ff0_0ff0_0ff0, 0x1234_5678_9abc_def0];

#[derive(Clone, Copy)]
pub struct Case {
    pub inst: Inst,
    pub places: [Option<Place>; 5],
    /// The class whose registers each one takes.
    pub banks: [Option<Class>; 5],
    /// A bit for each that is in one register with the others.
    pub shared: u8,
    /// The constant, or the offset unless that is 0.
    pub number: Option<i64>,
}

impl Case {
    pub fn all(isa: &dyn InstructionSet, operation: &Operation) -> Vec<Self> {
        let classes =
            std::array::from_fn(|at| if at == 0 { operation.result } else { operation.operands[at - 1] });
        let banks = classes.map(|class| {
            class.map(|class| if isa.registers(class).is_empty() { Class::Vector } else { class })
        });
        let places = banks.map(|bank| bank.map(|_| Place::Register(0)));
        let plain = Self { inst: operation.inst, places, banks, shared: 0, number: None };
        let forms = plain.forms(isa, operation);
        let mut cases = Vec::new();
        for shared in (0..32u8).filter(|shared| shared.count_ones() != 1) {
            for form in forms.iter().map(|&form| Self { shared, ..form }).filter(Self::can_share) {
                let turns = (0..32).step_by(if shared == 0 { 1 } else { 13 });
                cases.extend(
                    turns.filter_map(|turn| form.allocate(isa, turn, matches!(operation.used, Use::Copy(_)))),
                );
            }
        }
        if operation.inst.opcode == Opcode::Alu(Op::BitAnd) && operation.inst.class == Class::Scalar {
            let taken = bit_patterns().filter(|&word| isa.takes_immediate(&plain.inst, 1, word));
            cases.extend(
                taken.filter_map(|word| plain.with(1, Place::Immediate(word)).allocate(isa, 0, false)),
            );
        }
        cases
    }

    fn with(mut self, position: usize, place: Place) -> Self {
        self.places[1 + position] = Some(place);
        self.number = match place {
            Place::Frame(offset) | Place::Pool(offset) => (offset != 0).then_some(offset.into()),
            Place::Immediate(word) if self.inst.opcode.mode().is_some() => {
                Some(self.inst.ty.wrap(word) as i64)
            }
            Place::Immediate(word) => Some(word as i64),
            Place::Register(_) => self.number,
        };
        self
    }

    /// With all in registers, with each form of address, and with one operand as a constant or in memory.
    fn forms(self, isa: &dyn InstructionSet, operation: &Operation) -> Vec<Self> {
        let (inst, is_copy) = (&self.inst, matches!(operation.used, Use::Copy(_)));
        let is_shift = matches!(
            inst.opcode,
            Opcode::Alu(Op::Shl | Op::Shr) | Opcode::Halves(Op::Shl | Op::Shr) | Opcode::RotateLeft
        );
        let needs_constant = inst.opcode == Opcode::RotateLeft || is_shift && self.banks[1] != self.banks[2];
        let mut forms = match operation.access {
            Some(access) => self.addresses(access).filter(|case| isa.has(&case.inst)).collect(),
            None => Vec::from_iter((!needs_constant).then_some(self)),
        };
        for (position, class) in operation.operands.into_iter().enumerate() {
            let Some(class) = class else { continue };
            let words = match is_shift {
                true => vec![7, (inst.ty.bits() - 1).into()],
                false => WORDS.map(|word| word as Word).into_iter().chain(LONG_WORDS).collect(),
            };
            let is_taken = |&word: &Word| {
                class == Class::Scalar && (is_copy || isa.takes_immediate(inst, position, word))
            };
            let mut places = Vec::from_iter(words.into_iter().filter(is_taken).map(Place::Immediate));
            if is_copy || isa.takes_memory(inst, position) && !needs_constant {
                places.extend(SLOTS.map(Place::Frame));
                places.extend(SLOTS.map(Place::Pool).into_iter().filter(|_| class != Class::Scalar));
            }
            if matches!(inst.opcode, Opcode::Gather(_) | Opcode::GatherRows(_)) && !places.is_empty() {
                // It names each lane's place, and reads a constant itself.
                places = vec![Place::Frame(SLOTS[0]), Place::Pool(0)];
            }
            // How a constant is made has nothing to do with where it goes.
            places.truncate(if let Use::Copy(Some(_)) = operation.used { 1 } else { usize::MAX });
            forms.extend(places.into_iter().map(|place| self.with(position, place)));
        }
        forms
    }

    fn addresses(self, access: fn(Mode) -> Opcode) -> impl Iterator<Item = Self> {
        let (size, is_gather) = (self.inst.ty.size() as u8, self.banks[2].is_some());
        let scales = if is_gather { vec![Some(size)] } else { vec![None, Some(size), Some(1)] };
        scales.into_iter().flat_map(move |scale| {
            OFFSETS.into_iter().step_by(if scale.is_some() && !is_gather { 6 } else { 1 }).map(
                move |offset| {
                    let mut case = Self { number: (offset != 0).then_some(offset.into()), ..self };
                    case.inst.opcode = access(Mode { scale: scale.unwrap_or(1), offset });
                    if scale.is_some() && !is_gather {
                        case.inst.operands[1] = Some(Reg(1));
                        (case.places[2], case.banks[2]) = (Some(Place::Register(0)), Some(Class::Scalar));
                    }
                    case
                },
            )
        })
    }

    /// The first of those that share a register with this one.
    pub fn leader(&self, at: usize) -> usize {
        if self.shared >> at & 1 == 1 { self.shared.trailing_zeros() as usize } else { at }
    }

    fn can_share(&self) -> bool {
        let agrees = |at: usize| {
            self.places[at] == Some(Place::Register(0)) && self.banks[at] == self.banks[self.leader(at)]
        };
        (0..5).filter(|at| self.shared >> at & 1 == 1).all(agrees)
            && !(self.shared & 1 == 1 && self.inst.opcode.writes_early())
    }

    /// Gives out registers. Over all turns each operand gets each register, beside both low and high ones.
    fn allocate(mut self, isa: &dyn InstructionSet, turn: usize, is_copy: bool) -> Option<Self> {
        // The frame's register cannot be told from an operand that is in it.
        let uses_frame = is_copy
            || matches!(self.inst.opcode, Opcode::Gather(_) | Opcode::GatherRows(_))
            || self.places.iter().any(|place| matches!(place, Some(Place::Frame(_))));
        let mut most = 0;
        for at in 0..5 {
            let (Some(Place::Register(_)), Some(bank)) = (self.places[at], self.banks[at]) else { continue };
            let mut numbers = isa.registers(bank).to_vec();
            numbers.extend((bank == Class::Scalar && !uses_frame).then_some(isa.frame_register()));
            // This step is prime to the number of registers in each bank.
            let number = numbers[(turn + 7 * self.leader(at)) % numbers.len()];
            if at == 0 && !isa.registers(bank).contains(&number) {
                return None;
            }
            (self.places[at], most) = (Some(Place::Register(number)), most.max(numbers.len()));
        }
        (turn < most.max(1)).then_some(self)
    }

    pub fn assemble(&self, operation: &Operation, assembler: &mut dyn Assembler) {
        let ([result, operands @ ..], start) = (self.places, assembler.code().len());
        match operation.used {
            Use::Operation => {
                let result = if let Some(Place::Register(number)) = result { Some(number) } else { None };
                assembler.operation(&self.inst, result, operands);
            }
            Use::Branch(when) => {
                let jump = assembler.branch(&self.inst, operands, when);
                assert!(assembler.link(jump, start));
            }
            Use::Copy(to) => assembler.copy(
                self.inst.class,
                result.or(to.map(Place::Frame)).unwrap(),
                operands[0].unwrap(),
            ),
        }
    }
}

/// Every run of ones, rotated and repeated.
fn bit_patterns() -> impl Iterator<Item = Word> {
    (1..=6).map(|log| 1u32 << log).flat_map(|period| {
        let repeat = Word::MAX / (Word::MAX >> (64 - period));
        (1..period)
            .flat_map(move |ones| (0..period).map(move |turn| (((1 << ones) - 1) * repeat).rotate_left(turn)))
    })
}

impl fmt::Display for Case {
    /// What sets it apart from the plainest case.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let shared = (0..5).filter(|at| self.shared >> at & 1 == 1).map(|at| NAMES[at].to_string());
        let mut facts = Vec::from_iter((self.shared != 0).then(|| Vec::from_iter(shared).join("=")));
        for (name, place) in NAMES.into_iter().zip(self.places) {
            facts.extend(match place {
                Some(Place::Frame(offset)) => Some(format!("{name}=frame[{offset:#x}]")),
                Some(Place::Pool(offset)) => Some(format!("{name}=pool[{offset:#x}]")),
                Some(Place::Immediate(word)) if word as i64 == word as i16 as i64 => {
                    Some(format!("{name}={}", word as i64))
                }
                Some(Place::Immediate(word)) => Some(format!("{name}={word:#x}")),
                _ => None,
            });
        }
        facts.extend(
            self.inst
                .opcode
                .mode()
                .filter(|mode| mode.offset != 0)
                .map(|mode| format!("offset {}", mode.offset)),
        );
        if facts.is_empty() { Ok(()) } else { write!(f, "({}) ", facts.join(", ")) }
    }
}
