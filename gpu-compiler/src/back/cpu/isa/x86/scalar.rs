//! Operations on general registers.

use super::{
    Args, Place, RAX, RDX,
    encode::{Encoder, Operand, form},
};
use crate::{
    back::cpu::vir::Opcode,
    scalar::{Op, Type},
};

const NOT_EQUAL: u8 = 0x5;

/// The condition code under which a comparison holds.
fn condition(op: Op, ty: Type) -> u8 {
    let [unsigned, signed] = match op {
        Op::Eq => [0x4; 2],
        Op::Ne => [NOT_EQUAL; 2],
        Op::Lt => [0x2, 0xc],
        Op::Ge => [0x3, 0xd],
        Op::Le => [0x6, 0xe],
        _ => [0x7, 0xf],
    };
    if ty.is_signed() { signed } else { unsigned }
}

impl Encoder {
    pub(super) fn copy_scalar(&mut self, to: Place, from: Place) {
        match (to, from) {
            _ if to == from => {}
            (Place::Register(to), Place::Immediate(word)) => {
                if let Ok(short) = u32::try_from(word) {
                    self.with_register(false, 0xb8, to);
                    self.code.extend(short.to_le_bytes());
                } else {
                    self.with_register(true, 0xb8, to);
                    self.code.extend(word.to_le_bytes());
                }
            }
            (Place::Register(to), _) => self.legacy(8, &[0x8b], to, from.into()),
            (_, Place::Register(from)) => self.legacy(8, &[0x89], from, to.into()),
            _ => {
                self.copy_scalar(Place::Register(RAX), from);
                self.copy_scalar(to, Place::Register(RAX));
            }
        }
    }

    fn set(&mut self, to: u8, from: Place) {
        self.copy_scalar(Place::Register(to), from);
    }

    /// One of the eight operations from `add` to `cmp`, by its number.
    fn classic(&mut self, size: usize, number: u8, to: u8, operand: Place) {
        let Place::Immediate(word) = operand else {
            return self.legacy(size, &[number << 3 | 3], to, operand.into());
        };
        let is_short = word as i64 == word as i8 as i64;
        self.legacy(size, &[if is_short { 0x83 } else { 0x81 }], number, Operand::Register(to));
        self.code.extend(&word.to_le_bytes()[..if is_short { 1 } else { 4 }]);
    }

    /// Sets the flags, and returns the condition.
    pub(super) fn compare(&mut self, args: Args<'_>) -> u8 {
        let Opcode::Compare(op) = args.inst.opcode else { unreachable!("{} is no comparison", args.inst) };
        self.classic(8, 7, args.register(0), args.place(1));
        condition(op, args.inst.ty)
    }

    /// `to = a op b`, for an instruction that overwrites its first operand.
    fn in_place(
        &mut self,
        to: u8,
        a: Place,
        b: Place,
        commutes: bool,
        op: impl FnOnce(&mut Self, u8, Place),
    ) {
        let (a, b) = if commutes && b == Place::Register(to) { (b, a) } else { (a, b) };
        let work = if b == Place::Register(to) && a != b { RAX } else { to };
        self.set(work, a);
        op(self, work, b);
        self.set(to, Place::Register(work));
    }

    /// `to = if condition { yes } else { no }`. Moves leave the flags alone.
    fn choose(&mut self, to: u8, condition: u8, yes: Place, no: Place) {
        let (condition, yes, no) =
            if yes == Place::Register(to) { (condition ^ 1, no, yes) } else { (condition, yes, no) };
        self.set(to, no);
        self.legacy(8, &[0x0f, 0x40 | condition], to, yes.into());
    }

    fn extend(&mut self, ty: Type, to: u8, from: Operand) {
        let (size, opcode): (_, &[u8]) = match ty {
            Type::U8 => (8, &[0x0f, 0xb6]),
            Type::I8 => (8, &[0x0f, 0xbe]),
            Type::U16 => (4, &[0x0f, 0xb7]),
            Type::I16 => (8, &[0x0f, 0xbf]),
            Type::I32 => (8, &[0x63]),
            _ => (ty.size(), &[0x8b]),
        };
        self.legacy(size, opcode, to, from);
    }

    pub(super) fn scalar(&mut self, args: Args<'_>, to: u8) {
        let (ty, size) = (args.inst.ty, args.inst.ty.size());
        // The opcode of a byte's form is one less.
        let sized = |opcode: u8| opcode - u8::from(size == 1);
        match args.inst.opcode {
            Opcode::Alu(op) => self.alu(op, args, to),
            Opcode::AndNot => {
                self.vector(form(0x0f38_f2).vex(0).wide(true), to, args.register(1), args.any(0))
            }
            Opcode::AddScaled(scale) => {
                let sum = Operand::Memory { base: args.register(0), index: args.maybe(1), scale, offset: 0 };
                self.legacy(8, &[0x8d], to, sum)
            }
            Opcode::RotateLeft => {
                self.vector(
                    form(0xf2_0f3a_f0).vex(0).wide(true).immediate(64 - args.count() as u8),
                    to,
                    0,
                    args.any(0),
                );
            }
            Opcode::Compare(_) => {
                let condition = self.compare(args);
                self.legacy(4, &[0x0f, 0x90 | condition], 0, Operand::Register(RAX));
                self.extend(Type::U8, to, Operand::Register(RAX));
            }
            Opcode::Select => {
                self.legacy(8, &[0x85], args.register(0), args.any(0));
                self.choose(to, NOT_EQUAL, args.place(1), args.place(2));
            }
            Opcode::Prefetch(_) => self.legacy(4, &[0x0f, 0x18], 1, args.address()),
            Opcode::Wrap => self.extend(ty, to, args.any(0)),
            Opcode::Load(_) => self.extend(ty, to, args.address()),
            Opcode::Store(_) => match args.place(2) {
                Place::Immediate(word) => {
                    self.legacy(size, &[sized(0xc7)], 0, args.address());
                    self.code.extend(&word.to_le_bytes()[..size.min(4)]);
                }
                _ => self.legacy(size, &[sized(0x89)], args.register(2), args.address()),
            },
            Opcode::FetchAdd(_) | Opcode::CompareExchange(_) => {
                let (opcode, source) = args.maybe(3).map_or((0xc1, RAX), |new| (0xb1, new));
                self.set(RAX, args.place(2));
                self.code.push(0xf0);
                self.legacy(size, &[0x0f, sized(opcode)], source, args.address());
                self.set(to, Place::Register(RAX));
            }
            _ => unreachable!("there is no {}", args.inst),
        }
    }

    fn alu(&mut self, op: Op, args: Args<'_>, to: u8) {
        let (a, is_signed) = (args.place(0), args.inst.ty.is_signed());
        let Some(b) = args.places[1] else {
            self.code.push(0xf3);
            let opcode = match op {
                Op::CountOnes => 0xb8,
                Op::TrailingZeros => 0xbc,
                _ => 0xbd,
            };
            return self.legacy(8, &[0x0f, opcode], to, a.into());
        };
        let size = args.inst.ty.size();
        let sum = |index, scale, offset| Operand::Memory { base: args.register(0), index, scale, offset };
        match (op, b) {
            (Op::Add, Place::Immediate(word)) if a != Place::Register(to) => {
                self.legacy(size, &[0x8d], to, sum(None, 1, word as i32))
            }
            (Op::Add, Place::Register(b)) if a != Place::Register(to) => {
                self.legacy(size, &[0x8d], to, sum(Some(b), 1, 0))
            }
            (Op::Mul, Place::Immediate(factor @ (3 | 5 | 9))) => {
                self.legacy(size, &[0x8d], to, sum(args.maybe(0), factor as u8 - 1, 0))
            }
            (Op::Mul, Place::Immediate(factor)) => {
                self.legacy(size, &[0x69], to, a.into());
                self.code.extend((factor as u32).to_le_bytes());
            }
            (Op::Mul, _) => {
                self.in_place(to, a, b, true, |this, to, b| this.legacy(size, &[0x0f, 0xaf], to, b.into()))
            }
            (Op::Add | Op::BitOr | Op::BitAnd | Op::Sub | Op::BitXor, _) => {
                let number = [(Op::Add, 0), (Op::BitOr, 1), (Op::BitAnd, 4), (Op::Sub, 5)]
                    .iter()
                    .find(|pair| pair.0 == op)
                    .map_or(6, |pair| pair.1);
                self.in_place(to, a, b, op != Op::Sub, |this, to, b| this.classic(size, number, to, b));
            }
            (Op::Shl | Op::Shr, Place::Immediate(count)) => {
                self.set(to, a);
                self.legacy(
                    8,
                    &[0xc1],
                    if op == Op::Shl { 4 } else { 5 + 2 * u8::from(is_signed) },
                    Operand::Register(to),
                );
                self.code.push(count as u8 & 63);
            }
            (Op::Shl | Op::Shr, _) => {
                let bytes = if op == Op::Shl {
                    0x66_0f38_f7
                } else if is_signed {
                    0xf3_0f38_f7
                } else {
                    0xf2_0f38_f7
                };
                self.vector(form(bytes).vex(0).wide(true), to, args.register(1), a.into());
            }
            (Op::Min | Op::Max, _) => {
                self.classic(8, 7, args.register(0), b);
                self.choose(to, condition(if op == Op::Min { Op::Gt } else { Op::Lt }, args.inst.ty), b, a);
            }
            (Op::MulHigh, _) => {
                self.set(RAX, a);
                self.legacy(8, &[0xf7], 4 + u8::from(is_signed), b.into());
                self.set(to, Place::Register(RDX));
            }
            (Op::Div, _) if !is_signed => {
                self.set(RAX, a);
                self.set(RDX, Place::Immediate(0));
                self.legacy(8, &[0xf7], 6, b.into());
                self.set(to, Place::Register(RAX));
            }
            _ => unreachable!("there is no {}", args.inst),
        }
    }
}
