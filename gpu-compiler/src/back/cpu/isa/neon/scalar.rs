//! Operations on general registers.

use super::{
    Args, FIRST, Place, SECOND, SPARE, ZERO, access,
    encode::{Encoder, addition, bit_pattern},
};
use crate::{back::cpu::vir::Opcode, scalar::Op};

const NOT_EQUAL: u8 = 0x1;
const ADD: u32 = 0x8b00_0000;
const OR: u32 = 0xaa00_0000;
/// Makes an addition or a subtraction set the flags.
const FLAGS: u32 = 1 << 29;

/// An operand that is a register or the constant 0.
fn or_zero(args: Args<'_>, position: usize) -> u8 {
    args.maybe(position).unwrap_or(ZERO)
}

impl Encoder {
    pub(super) fn move_scalar(&mut self, to: u8, from: u8) {
        self.put(OR, to, ZERO, from);
    }

    /// `to = base + index × scale`
    pub(super) fn add_scaled(&mut self, to: u8, base: u8, index: u8, scale: u8) {
        self.put(ADD | scale.ilog2() << 10, to, base, index);
    }

    /// The access of a load, a broadcast or a store, to or from `value`.
    pub(super) fn transfer(&mut self, args: Args<'_>, value: u8) {
        let (access, mode) = (access(args.inst), args.inst.opcode.mode().expect("it is an access"));
        match args.maybe(1) {
            Some(index) => self.put(access.with_index(mode.scale), value, args.register(0), index),
            None => self.access(access, value, args.register(0), mode.offset),
        }
    }

    /// Sets the flags, and returns the condition.
    pub(super) fn compare(&mut self, op: Op, args: Args<'_>) -> u8 {
        match args.place(1) {
            Place::Immediate(word) => {
                let subtract = addition(word).expect("the constant fits") ^ 1 << 30;
                self.put(subtract | FLAGS, ZERO, args.register(0), 0);
            }
            _ => self.put(0xcb00_0000 | FLAGS, ZERO, args.register(0), args.register(1)),
        }
        let [unsigned, signed] = match op {
            Op::Eq => [0x0; 2],
            Op::Ne => [NOT_EQUAL; 2],
            Op::Lt => [0x3, 0xb],
            Op::Ge => [0x2, 0xa],
            Op::Le => [0x9, 0xd],
            _ => [0x8, 0xc],
        };
        if args.inst.ty.is_signed() { signed } else { unsigned }
    }

    /// `to = if condition { yes } else { no }`
    fn choose(&mut self, to: u8, condition: u8, yes: u8, no: u8) {
        self.put(0x9a80_0000 | u32::from(condition) << 12, to, yes, no);
    }

    /// `ubfm` or `sbfm`: rotates to the right, and keeps what came from the bits up to `top`.
    fn bit_field(&mut self, args: Args<'_>, to: u8, rotation: u32, top: u32, is_signed: bool) {
        let field = if is_signed { 0x9340_0000 } else { 0xd340_0000 };
        self.put(field | (rotation & 63) << 16 | top << 10, to, args.register(0), 0);
    }

    pub(super) fn scalar(&mut self, args: Args<'_>, to: u8) {
        let ty = args.inst.ty;
        match args.inst.opcode {
            Opcode::Alu(op) => {
                self.alu(op, args, to);
                if ty.size() == 4 {
                    // An instruction's top bit says that its registers have 64.
                    *self.code.last_mut().expect("there is an instruction") &= 0x7f;
                }
            }
            Opcode::AndNot => self.put(0x8a20_0000, to, args.register(0), args.register(1)),
            Opcode::AddScaled(scale) => self.add_scaled(to, args.register(0), args.register(1), scale),
            Opcode::RotateLeft => self.put(
                0x93c0_0000 | ((64 - args.count()) & 63) << 10,
                to,
                args.register(0),
                args.register(0),
            ),
            Opcode::Compare(op) => {
                let condition = self.compare(op, args);
                // `cset`
                self.put(0x9a80_0400 | u32::from(condition ^ 1) << 12, to, ZERO, ZERO);
            }
            Opcode::Select => {
                self.put(0xd100_0000 | FLAGS, ZERO, args.register(0), 0);
                self.choose(to, NOT_EQUAL, or_zero(args, 1), or_zero(args, 2));
            }
            Opcode::Wrap => self.bit_field(args, to, 0, ty.bits() - 1, ty.is_signed()),
            Opcode::Load(_) => self.transfer(args, to),
            Opcode::Store(_) => self.transfer(args, or_zero(args, 2)),
            Opcode::FetchAdd(_) | Opcode::CompareExchange(_) => self.atomic(args, to),
            _ => unreachable!("there is no {}", args.inst),
        }
    }

    /// Loads exclusively, and starts again until the store finds that nothing came between.
    fn atomic(&mut self, args: Args<'_>, to: u8) {
        let (base, log, start) = (args.register(0), args.inst.ty.size().ilog2(), self.code.len());
        self.put(0x085f_7c00 | log << 30, to, base, 0);
        if args.maybe(3).is_some() {
            // `cmp` with the expected value's low bits, and `b.ne` past the loop.
            self.put(0xeb20_0000 | log << 13, ZERO, to, args.register(2));
            self.put(0x5400_0000 | 3 << 5, NOT_EQUAL, 0, 0);
        } else {
            self.put(ADD, SECOND, to, args.register(2));
        }
        self.put(0x0800_7c00 | log << 30, args.maybe(3).unwrap_or(SECOND), base, FIRST);
        let retry = self.open_branch(0x3500_0000, FIRST);
        super::Assembler::link(self, retry, start);
    }

    fn alu(&mut self, op: Op, args: Args<'_>, to: u8) {
        let (a, is_signed) = (or_zero(args, 0), args.inst.ty.is_signed());
        let pick = |unsigned: u32, signed: u32| if is_signed { signed } else { unsigned };
        // The two bits that tell `and`, `orr` and `eor` apart.
        let logic = if op == Op::BitOr { 1 << 29 } else { u32::from(op == Op::BitXor) << 30 };
        match (op, args.places[1]) {
            (Op::LeadingZeros, _) => self.put(0xdac0_1000, to, a, 0),
            (Op::TrailingZeros, _) => {
                self.put(0xdac0_0000, to, a, 0);
                self.put(0xdac0_1000, to, to, 0);
            }
            (Op::CountOnes, _) => {
                // `fmov`, `cnt`, `addv` and `fmov`: only vectors count bits.
                self.put(0x9e67_0000, SPARE, a, 0);
                self.put(0x0e20_5800, SPARE, SPARE, 0);
                self.put(0x0e31_b800, SPARE, SPARE, 0);
                self.put(0x9e66_0000, to, SPARE, 0);
            }
            (Op::Add, Some(Place::Immediate(word))) => self.add(to, a, word),
            (Op::Shl, Some(Place::Immediate(_))) => {
                self.bit_field(args, to, 64 - args.count(), 63 - args.count(), false)
            }
            (Op::Shr, Some(Place::Immediate(_))) => self.bit_field(args, to, args.count(), 63, is_signed),
            (_, Some(Place::Immediate(word))) => {
                self.put(0x9200_0000 | logic | bit_pattern(word).expect("the constant fits"), to, a, 0)
            }
            (Op::Min | Op::Max, _) => {
                let condition = self.compare(if op == Op::Min { Op::Lt } else { Op::Gt }, args);
                self.choose(to, condition, a, args.register(1));
            }
            _ => {
                let bits = match op {
                    Op::Add => ADD,
                    Op::Sub => 0xcb00_0000,
                    Op::BitAnd | Op::BitOr | Op::BitXor => 0x8a00_0000 | logic,
                    Op::Mul => 0x9b00_7c00,
                    Op::MulHigh => pick(0x9bc0_7c00, 0x9b40_7c00),
                    Op::Div if !is_signed => 0x9ac0_0800,
                    Op::Shl => 0x9ac0_2000,
                    Op::Shr => pick(0x9ac0_2400, 0x9ac0_2800),
                    _ => unreachable!("there is no {}", args.inst),
                };
                self.put(bits, to, a, args.register(1));
            }
        }
    }
}
