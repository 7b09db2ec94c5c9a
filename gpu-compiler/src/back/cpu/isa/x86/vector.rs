//! Operations on vectors and masks.

use super::{
    Args, Assembler, Place, RAX,
    encode::{Encoder, Form, Operand, Operand::Register, form},
};
use crate::{
    back::cpu::{
        frame,
        vir::{Class, Opcode},
    },
    scalar::{Op, Type},
};

const SPARE_MASK: u8 = 7;

impl Encoder {
    fn spare(&self) -> u8 {
        if self.is_512 { 31 } else { 15 }
    }

    /// The length of half a vector.
    fn half(&self) -> u8 {
        self.is_512.into()
    }

    /// An instruction that only EVEX tells the width of.
    fn sized(&self, bytes: u32, ty: Type) -> Form {
        form(bytes).wide(self.is_512 && ty.size() == 8)
    }

    /// The `ps` or the `pd` form.
    fn float(&self, opcode: u32, ty: Type) -> Form {
        self.sized(if ty == Type::F64 { 0x66_0f_00 | opcode } else { 0x0f_00 | opcode }, ty)
    }

    pub(super) fn copy_lanes(&mut self, class: Class, to: Place, from: Place) {
        let (load, store, spare) = match class {
            Class::Mask if self.is_512 => (form(0x0f_90).vex(0), form(0x0f_91).vex(0), SPARE_MASK),
            _ => (form(0x0f_10), form(0x0f_11), self.spare()),
        };
        match (to, from) {
            (Place::Register(to), _) => self.vector(load, to, 0, from.into()),
            (_, Place::Register(from)) => self.vector(store, from, 0, to.into()),
            _ => {
                self.vector(load, spare, 0, from.into());
                self.vector(store, spare, 0, to.into());
            }
        }
    }

    /// Sets the flags, and returns the condition.
    pub(super) fn test_mask(&mut self, args: Args<'_>) -> u8 {
        let (mask, is_any) = (args.register(0), args.inst.opcode == Opcode::Any);
        if self.is_512 {
            self.vector(form(0x0f_98).vex(0), mask, 0, Register(mask));
            return if is_any { 0x5 } else { 0x2 };
        }
        self.vector(form(0x0f_50), RAX, 0, Register(mask));
        // `cmp al, imm8`
        self.code.extend([0x3c, if is_any { 0 } else { 0xff }]);
        if is_any { 0x5 } else { 0x4 }
    }

    pub(super) fn lanewise(&mut self, args: Args<'_>, to: u8) {
        let (ty, is_wide) = (args.inst.ty, args.inst.ty.size() == 8);
        let is_mask = self.is_512 && args.inst.class == Class::Mask;
        let pick = |narrow: u32, wide: u32| if is_wide { wide } else { narrow };
        let binary = |this: &mut Self, form: Form| this.vector(form, to, args.register(0), args.any(1));
        match args.inst.opcode {
            Opcode::Alu(op) if is_mask => {
                binary(
                    self,
                    form(if op == Op::BitAnd {
                        0x0f_41
                    } else if op == Op::BitOr {
                        0x0f_45
                    } else {
                        0x0f_47
                    })
                    .vex(1),
                );
            }
            Opcode::Alu(op) if ty.is_float() => self.float_alu(op, args, to),
            Opcode::Alu(op) => self.integer_alu(op, args, to),
            Opcode::AndNot => {
                self.vector(
                    if is_mask { form(0x0f_42).vex(1) } else { form(0x66_0f_df) },
                    to,
                    args.register(1),
                    args.any(0),
                );
            }
            Opcode::Lesser => binary(self, self.float(0x5d, ty)),
            Opcode::Greater => binary(self, self.float(0x5f, ty)),
            Opcode::MulHalves => binary(self, self.sized(0x66_0f_f4, ty)),
            Opcode::Halves(op @ (Op::Shl | Op::Shr)) => {
                self.by_constant(form(0x66_0f_71), if op == Op::Shl { 6 } else { 2 }, args, to)
            }
            Opcode::Halves(op) => binary(
                self,
                form(match op {
                    Op::Add => 0x66_0f_fd,
                    Op::Sub => 0x66_0f_f9,
                    Op::Mul => 0x66_0f_d5,
                    Op::MulHigh => 0x66_0f_e4,
                    Op::Min => 0x66_0f38_3a,
                    Op::Max => 0x66_0f38_3e,
                    _ => unreachable!("there is no {}", args.inst),
                }),
            ),
            Opcode::ShuffleRows(picks) => {
                binary(self, form(0x0f_c6).immediate(picks.iter().rfold(0, |bits, pick| bits << 2 | pick)))
            }
            Opcode::Permute => binary(self, form(0x66_0f38_36)),
            Opcode::RotateLeft => self.by_constant(self.sized(0x66_0f_72, ty), 1, args, to),
            Opcode::Compare(op) => self.compare_lanes(op, args, to),
            Opcode::MulAdd => self.mul_add(args, to),
            Opcode::Select => {
                let test = args.register(0);
                let blend = if self.is_512 {
                    self.sized(0x66_0f38_64, ty).masked(Some(test), false)
                } else {
                    form(0x66_0f3a_4a).immediate(test << 4)
                };
                self.vector(blend, to, args.register(2), args.any(1));
            }
            Opcode::PermutePair => {
                let (a, b) = (args.register(1), args.register(2));
                // `vpermt2d` overwrites its first table, and `vpermi2d` its indices.
                if let (true, Some(indices)) = (a == to, args.maybe(0)) {
                    return self.vector(form(0x66_0f38_7e), to, indices, Register(b));
                }
                let work = if to == a || to == b { self.spare() } else { to };
                self.copy(Class::Vector, Place::Register(work), args.place(0));
                self.vector(form(0x66_0f38_76), work, a, Register(b));
                self.copy(Class::Vector, Place::Register(to), Place::Register(work));
            }
            Opcode::Convert { half: 0, .. } if is_mask && !is_wide => {
                self.copy(Class::Mask, Place::Register(to), args.place(0))
            }
            Opcode::Convert { .. } if is_mask && !is_wide => {
                self.vector(form(0x66_0f3a_30).vex(0).wide(true).immediate(8), to, 0, args.any(0))
            }
            Opcode::Convert { .. } if is_mask => {
                self.vector(form(0x66_0f_4b).vex(1), to, args.register(1), args.any(0))
            }
            Opcode::Convert { to: target, half } => self.convert(args, target, half, to),
            Opcode::Splat if is_mask => self.vector(form(0x0f_92).vex(0), to, 0, args.any(0)),
            Opcode::Splat if self.is_512 => self.vector(self.sized(0x66_0f38_7c, ty), to, 0, args.any(0)),
            Opcode::Splat => {
                self.vector(form(0x66_0f_6e).length(0).wide(is_wide), to, 0, args.any(0));
                self.vector(form(pick(0x66_0f38_58, 0x66_0f38_59)), to, 0, Register(to));
            }
            Opcode::First => {
                self.vector(form(0x66_0f_7e).length(0).wide(is_wide), args.register(0), 0, Register(to))
            }
            Opcode::Bits => self.vector(
                if self.is_512 { form(0x0f_93).vex(0) } else { form(0x0f_50) },
                to,
                0,
                args.any(0),
            ),
            Opcode::Broadcast(_) => {
                self.vector(self.sized(pick(0x66_0f38_18, 0x66_0f38_19), ty).partial(), to, 0, args.address())
            }
            Opcode::Load(_) => self.load(args, to),
            Opcode::Store(_) => self.store(args),
            Opcode::Gather(_) => self.gather(args, to),
            Opcode::GatherRows(_) => {
                let indices = self.indices(args);
                for row in 0..2 << self.half() {
                    let load = if row == 0 {
                        form(0x0f_10).length(0)
                    } else {
                        form(0x66_0f3a_38).partial().immediate(row)
                    };
                    let at = self.indexed(args, indices, 16 * i32::from(row));
                    self.vector(load, to, if row == 0 { 0 } else { to }, at);
                }
            }
            _ => unreachable!("there is no {}", args.inst),
        }
    }

    fn float_alu(&mut self, op: Op, args: Args<'_>, to: u8) {
        let ty = args.inst.ty;
        let opcode = match op {
            Op::Add => 0x58,
            Op::Mul => 0x59,
            Op::Sub => 0x5c,
            Op::Div => 0x5e,
            Op::Sqrt => return self.vector(self.float(0x51, ty), to, 0, args.any(0)),
            _ => {
                let mode = [Op::RoundTiesEven, Op::Floor, Op::Ceil, Op::Trunc]
                    .iter()
                    .position(|&known| known == op)
                    .expect("it rounds");
                let round = self.sized(if ty == Type::F64 { 0x66_0f3a_09 } else { 0x66_0f3a_08 }, ty);
                return self.vector(round.immediate(8 | mode as u8), to, 0, args.any(0));
            }
        };
        self.vector(self.float(opcode, ty), to, args.register(0), args.any(1));
    }

    /// A shift or a rotation, which `number` picks from its opcode's group.
    fn by_constant(&mut self, form: Form, number: u8, args: Args<'_>, to: u8) {
        self.vector(form.immediate(args.count() as u8), number, to, args.any(0));
    }

    fn integer_alu(&mut self, op: Op, args: Args<'_>, to: u8) {
        let (ty, is_wide, is_signed) = (args.inst.ty, args.inst.ty.size() == 8, args.inst.ty.is_signed());
        let bytes = match op {
            Op::Add => {
                if is_wide {
                    0x66_0f_d4
                } else {
                    0x66_0f_fe
                }
            }
            Op::Sub => {
                if is_wide {
                    0x66_0f_fb
                } else {
                    0x66_0f_fa
                }
            }
            Op::Mul => 0x66_0f38_40,
            Op::BitAnd => 0x66_0f_db,
            Op::BitOr => 0x66_0f_eb,
            Op::BitXor => 0x66_0f_ef,
            Op::Min => {
                if is_signed {
                    0x66_0f38_39
                } else {
                    0x66_0f38_3b
                }
            }
            Op::Max => {
                if is_signed {
                    0x66_0f38_3d
                } else {
                    0x66_0f38_3f
                }
            }
            Op::LeadingZeros => return self.vector(self.sized(0x66_0f38_44, ty), to, 0, args.any(0)),
            Op::Shl | Op::Shr => {
                let (number, variable) = if op == Op::Shl {
                    (6, 0x66_0f38_47)
                } else if is_signed {
                    (4, 0x66_0f38_46)
                } else {
                    (2, 0x66_0f38_45)
                };
                return match args.place(1) {
                    Place::Immediate(_) => self.by_constant(
                        self.sized(if is_wide && number != 4 { 0x66_0f_73 } else { 0x66_0f_72 }, ty),
                        number,
                        args,
                        to,
                    ),
                    _ => self.vector(form(variable).wide(is_wide), to, args.register(0), args.any(1)),
                };
            }
            _ => unreachable!("there is no {}", args.inst),
        };
        self.vector(self.sized(bytes, ty), to, args.register(0), args.any(1));
    }

    fn compare_lanes(&mut self, op: Op, args: Args<'_>, to: u8) {
        let (ty, is_wide) = (args.inst.ty, args.inst.ty.size() == 8);
        let [of_integers, of_floats] = match op {
            Op::Eq => [0, 0x00],
            Op::Lt => [1, 0x11],
            Op::Le => [2, 0x12],
            Op::Ne => [4, 0x04],
            Op::Ge => [5, 0x1d],
            _ => [6, 0x1e],
        };
        let greater = form(if is_wide { 0x66_0f38_37 } else { 0x66_0f_66 });
        let compare = match op {
            _ if ty.is_float() => self.float(0xc2, ty).immediate(of_floats),
            _ if self.is_512 => self
                .sized(if ty.is_signed() { 0x66_0f3a_1f } else { 0x66_0f3a_1e }, ty)
                .immediate(of_integers),
            Op::Eq => form(if is_wide { 0x66_0f38_29 } else { 0x66_0f_76 }),
            Op::Gt => greater,
            _ => return self.vector(greater, to, args.register(1), args.any(0)),
        };
        self.vector(compare, to, args.register(0), args.any(1));
    }

    /// Each of the three forms overwrites another operand.
    fn mul_add(&mut self, args: Args<'_>, to: u8) {
        let [v132, v213, v231] =
            [0x98, 0xa8, 0xb8].map(|opcode| form(0x66_0f38_00 | opcode).wide(args.inst.ty == Type::F64));
        match (args.register(0), args.maybe(1), args.maybe(2)) {
            (a, _, Some(c)) if c == to => self.vector(v231, to, a, args.any(1)),
            (a, Some(b), _) if a == to => self.vector(v213, to, b, args.any(2)),
            (a, None, Some(c)) if a == to => self.vector(v132, to, c, args.any(1)),
            (a, Some(b), _) if b == to => self.vector(v213, to, a, args.any(2)),
            (a, ..) => {
                self.copy(Class::Vector, Place::Register(to), args.place(2));
                self.vector(v231, to, a, args.any(1));
            }
        }
    }

    fn convert(&mut self, args: Args<'_>, target: Type, half: u8, to: u8) {
        use Type::*;
        let from = if args.inst.class == Class::Mask && args.inst.ty == U32 { I32 } else { args.inst.ty };
        let bytes = match (from, target) {
            (U64, U32) => {
                self.vector(form(0x0f_c6).immediate(0x88), to, args.register(0), args.any(1));
                return self.vector(form(0x66_0f3a_00).wide(true).immediate(0xd8), to, 0, Register(to));
            }
            (U32, U64) => 0x66_0f38_35,
            (I32, I64 | U64) => 0x66_0f38_25,
            (F32, F64) => 0x0f_5a,
            (F64, F32) => 0x66_0f_5a,
            (I32, F32) => 0x0f_5b,
            (F32, I32) => 0xf3_0f_5b,
            (I32 | I64, F64) => 0xf3_0f_e6,
            (F64, I32) => 0x66_0f_e6,
            (U32, F32) => 0xf2_0f_7a,
            (U32 | U64, F64) => 0xf3_0f_7a,
            (F32 | F64, U32) => 0x0f_78,
            (F64, U64) => 0x66_0f_78,
            (F64, I64) => 0x66_0f_7a,
            _ => unreachable!("there is no {}", args.inst),
        };
        let (convert, spare) = (self.sized(bytes, from), self.spare());
        if half == 1 {
            let extract = if self.is_512 { form(0x66_0f3a_3b) } else { form(0x66_0f3a_39) };
            self.vector(extract.immediate(1), args.register(0), 0, Register(to));
            self.vector(convert, to, 0, Register(to));
        } else if let Some(second) = args.maybe(1) {
            self.vector(convert, spare, 0, Register(second));
            self.vector(convert, to, 0, args.any(0));
            self.vector(
                form(if self.is_512 { 0x66_0f3a_3a } else { 0x66_0f3a_38 }).immediate(1),
                to,
                to,
                Register(spare),
            );
        } else {
            self.vector(convert, to, 0, args.any(0));
        }
    }

    fn load(&mut self, args: Args<'_>, to: u8) {
        let (ty, mask) = (args.inst.ty, args.maybe(3));
        let load = match (ty, mask) {
            (Type::U8, _) => form(0x66_0f38_31).partial(),
            (Type::I8, _) => form(0x66_0f38_21).partial(),
            (Type::U16, _) => form(0x66_0f38_33).partial(),
            (Type::I16, _) => form(0x66_0f38_23).partial(),
            (_, Some(mask)) if !self.is_512 => {
                return self.vector(form(0x66_0f38_8c), to, mask, args.address());
            }
            _ => self.sized(0xf3_0f_6f, ty),
        };
        self.vector(load.masked(mask, true), to, 0, args.address());
    }

    fn store(&mut self, args: Args<'_>) {
        let (ty, value, mask, at) = (args.inst.ty, args.register(2), args.maybe(3), args.address());
        let store = match (ty.size(), mask) {
            (1, _) if self.is_512 => form(0xf3_0f38_31).partial(),
            (2, _) if self.is_512 => form(0xf3_0f38_33).partial(),
            (1 | 2, _) => return self.store_packed(ty, value, at),
            (_, Some(mask)) if !self.is_512 => return self.vector(form(0x66_0f38_8e), value, mask, at),
            _ => self.sized(0xf3_0f_7f, ty),
        };
        self.vector(store.masked(mask, false), value, 0, at);
    }

    /// The lanes are zero-extended, so packing them with saturation only drops zeros.
    fn store_packed(&mut self, ty: Type, value: u8, at: Operand) {
        let (spare, half) = (self.spare(), self.half());
        self.vector(form(0x66_0f3a_39).immediate(1), value, 0, Register(spare));
        self.vector(form(0x66_0f38_2b).length(half), spare, value, Register(spare));
        if ty.size() == 1 {
            self.vector(form(0x66_0f_67).length(half), spare, spare, Register(spare));
        }
        self.vector(form(if ty.size() == 1 { 0x66_0f_d6 } else { 0xf3_0f_7f }).length(half), spare, 0, at);
    }

    /// Where a gather's indices are in memory.
    fn indices(&mut self, args: Args<'_>) -> Place {
        let register @ Place::Register(_) = args.place(1) else { return args.place(1) };
        self.copy(Class::Vector, Place::Frame(frame::SWAP), register);
        Place::Frame(frame::SWAP)
    }

    /// The address for the index that is so many bytes into `indices`.
    fn indexed(&mut self, args: Args<'_>, indices: Place, byte: i32) -> Operand {
        let mode = args.inst.opcode.mode().expect("it is an access");
        let (index, offset) = match indices {
            Place::Pool(start) => {
                let constant = self.code[(start + byte) as usize..].first_chunk().expect("it is in the pool");
                let index = i32::from_le_bytes(*constant);
                match index.checked_mul(mode.scale.into()).and_then(|bytes| bytes.checked_add(mode.offset)) {
                    Some(offset) => (None, offset),
                    None => {
                        self.copy_scalar(Place::Register(RAX), Place::Immediate(index as u32 as u64));
                        (Some(RAX), mode.offset)
                    }
                }
            }
            Place::Frame(start) => {
                self.legacy(8, &[0x63], RAX, Place::Frame(start + byte).into());
                (Some(RAX), mode.offset)
            }
            _ => unreachable!("the indices are in memory"),
        };
        Operand::Memory { base: args.register(0), index, scale: mode.scale, offset }
    }

    /// Lane by lane. The gather instructions are slower than this on AMD's CPUs, and on many of Intel's.
    fn gather(&mut self, args: Args<'_>, to: u8) {
        let (size, indices) = (args.inst.ty.size(), self.indices(args));
        for (byte, quarter) in (0..32 << self.half()).step_by(size).map(|byte| (byte, byte / 16)) {
            let (work, lane) = (if quarter == 0 { to } else { self.spare() }, byte as u8 % 16 / size as u8);
            let at = self.indexed(args, indices, byte);
            let load = if lane == 0 { form(0x66_0f_6e) } else { form(0x66_0f3a_22).immediate(lane) };
            self.vector(load.length(0).wide(size == 8), work, if lane == 0 { 0 } else { work }, at);
            if quarter > 0 && byte as usize % 16 + size == 16 {
                self.vector(form(0x66_0f3a_38).immediate(quarter as u8), to, to, Register(work));
            }
        }
    }
}
