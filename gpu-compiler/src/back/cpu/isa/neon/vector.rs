//! Operations on vectors and masks. The constants are the instructions for four signed lanes of 32 bits.

use super::{Args, Assembler, FIRST, OTHER, Place, SECOND, SPARE, encode::Encoder};
use crate::{
    back::cpu::vir::{Class, Opcode},
    scalar::{Op, Type, Word},
};

/// Means a whole vector, or the upper half where an instruction changes the width of lanes.
const UPPER: u32 = 1 << 30;
const UNSIGNED: u32 = 1 << 29;
const WIDE: u32 = 1 << 22;

const ORR: u32 = 0x4ea0_1c00;
const MUL: u32 = 0x4ea0_9c00;
const SMULL: u32 = 0x0ea0_c000;
const UADDLP: u32 = 0x6ea0_2800;
const SHL: u32 = 0x4f00_5400;
const SSHR: u32 = 0x4f00_0400;
const SSHLL: u32 = 0x0f00_a400;
const XTN: u32 = 0x0ea1_2800;
const SCVTF: u32 = 0x4e21_d800;
const FCVTZS: u32 = 0x4ea1_b800;
const DUP: u32 = 0x4e00_0400;
const EXT: u32 = 0x6e00_0000;
const UZP1: u32 = 0x4e80_1800;
const UZP2: u32 = 0x4e80_5800;
const ZIP1: u32 = 0x4e80_3800;
const ZIP2: u32 = 0x4e80_7800;

/// The instructions that rearrange the 32-bit lanes of two vectors, and what they pick.
const SHUFFLES: [(u32, [u8; 4]); 11] = [
    (UZP1, [0, 2, 4, 6]),
    (UZP2, [1, 3, 5, 7]),
    (ZIP1, [0, 4, 1, 5]),
    (ZIP2, [2, 6, 3, 7]),
    (0x4e80_2800, [0, 4, 2, 6]),
    (0x4e80_6800, [1, 5, 3, 7]),
    (ZIP1 | WIDE, [0, 1, 4, 5]),
    (ZIP2 | WIDE, [2, 3, 6, 7]),
    (EXT | 4 << 11, [1, 2, 3, 4]),
    (EXT | 8 << 11, [2, 3, 4, 5]),
    (EXT | 12 << 11, [3, 4, 5, 6]),
];

fn width(ty: Type) -> u32 {
    if ty.size() == 8 { WIDE } else { 0 }
}

fn sign(ty: Type) -> u32 {
    if ty.is_signed() { 0 } else { UNSIGNED }
}

/// The field that names one lane of `size` bytes.
fn element(size: usize, lane: usize) -> u32 {
    ((2 * lane + 1) * size) as u32 * (1 << 16)
}

impl Encoder {
    pub(super) fn move_vector(&mut self, to: u8, from: u8) {
        if to != from {
            self.put(ORR, to, from, from);
        }
    }

    /// Has `body` write the result's register, or a spare one if it is among those that are read afterwards.
    fn apart(&mut self, to: u8, later: &[u8], body: impl FnOnce(&mut Self, u8)) {
        let work = if later.contains(&to) { SPARE } else { to };
        body(self, work);
        self.move_vector(to, work);
    }

    /// `umov`
    fn extract(&mut self, to: u8, from: u8, size: usize, lane: usize) {
        self.put(0x0e00_3c00 | u32::from(size == 8) << 30 | element(size, lane), to, from, 0);
    }

    /// Returns a general register that is not 0 if the test holds.
    pub(super) fn test_mask(&mut self, args: Args<'_>) -> u8 {
        let mask = args.register(0);
        // `umaxp` is quicker than a reduction, but only `uminv` gives a 0 for any lane that is clear.
        let (reduce, second) =
            if args.inst.opcode == Opcode::Any { (0x6ea0_a400, mask) } else { (0x6eb1_a800, 0) };
        self.put(reduce, SPARE, mask, second);
        self.extract(FIRST, SPARE, 8, 0);
        FIRST
    }

    pub(super) fn lanewise(&mut self, args: Args<'_>, to: u8) {
        let (ty, a, is_masked) = (args.inst.ty, args.register(0), args.places[3].is_some());
        let (size, b) = (ty.size(), args.maybe(1).unwrap_or(0));
        match args.inst.opcode {
            Opcode::Alu(op) if ty.is_float() => self.float_alu(op, width(ty), to, a, b),
            Opcode::Alu(op) => self.integer_alu(op, args, to),
            Opcode::AndNot => self.put(0x4e60_1c00, to, a, b),
            Opcode::Compare(op) => {
                let [of_integers, of_floats] = match op {
                    Op::Eq => [0x6ea0_8c00, 0x4e20_e400],
                    Op::Gt | Op::Lt => [0x4ea0_3400, 0x6ea0_e400],
                    _ => [0x4ea0_3c00, 0x6e20_e400],
                };
                let (a, b) = if matches!(op, Op::Lt | Op::Le) { (b, a) } else { (a, b) };
                self.put(
                    if ty.is_float() { of_floats } else { of_integers | sign(ty) } | width(ty),
                    to,
                    a,
                    b,
                );
            }
            Opcode::RotateLeft => self.apart(to, &[a], |this, work| {
                // `shl`, and `sri` fills the low bits.
                let shifted = (ty.bits() + args.count()) << 16;
                this.put(SHL | shifted, work, a, 0);
                this.put(0x6f00_4400 | shifted, work, a, 0);
            }),
            Opcode::MulHalves => {
                self.put(XTN, SPARE, a, 0);
                self.put(XTN, to, b, 0);
                self.put(SMULL | UNSIGNED, to, SPARE, to);
            }
            Opcode::MulAdd => {
                let c = args.register(2);
                self.apart(to, &[a, b][..if to == c { 0 } else { 2 }], |this, work| {
                    this.move_vector(work, c);
                    this.put(0x4e20_cc00 | width(ty), work, a, b);
                });
            }
            // `bit`, `bif` and `bsl` each overwrite another operand.
            Opcode::Select => match (a, b, args.register(2)) {
                (test, yes, no) if to == no => self.put(0x6ea0_1c00, to, yes, test),
                (test, yes, no) if to == yes => self.put(0x6ee0_1c00, to, no, test),
                (test, yes, no) => {
                    self.move_vector(to, test);
                    self.put(0x6e60_1c00, to, yes, no);
                }
            },
            Opcode::Convert { to: target, half } => self.convert(args, target, half, to),
            Opcode::Splat => self.put(0x4e00_0c00 | element(size, 0), to, a, 0),
            Opcode::First => self.extract(to, a, size, 0),
            Opcode::Bits => {
                // `usra` brings the bits of each two lanes together.
                self.put(SSHR | UNSIGNED | (64 - 31) << 16, SPARE, a, 0);
                self.put(0x6f00_1400 | (128 - 31) << 16, SPARE, SPARE, 0);
                self.extract(FIRST, SPARE, 4, 0);
                self.extract(to, SPARE, 4, 2);
                self.add_scaled(to, FIRST, to, 4);
            }
            Opcode::Shuffle(picks) => self.shuffle(picks, [a, b], to),
            Opcode::PermuteBytes => self.put(0x4e00_0000, to, b, a),
            Opcode::Broadcast(mode) if mode.offset == 0 && args.places[1].is_none() => {
                self.put(0x4d40_c800 | u32::from(size == 8) << 10, to, a, 0)
            }
            Opcode::Broadcast(_) => {
                self.transfer(args, to);
                self.put(DUP | element(size, 0), to, to, 0);
            }
            Opcode::Load(_) => {
                self.transfer(args, to);
                (size.ilog2()..2).for_each(|log| self.put(SSHLL | sign(ty) | 8 << log << 16, to, to, 0));
            }
            Opcode::Store(_) if is_masked => self.for_each_lane(args, |this, lane| {
                this.add(FIRST, a, (lane * size) as Word);
                this.transfer_lane(false, args.register(2), size, lane);
            }),
            Opcode::Store(_) => {
                let narrowed = (size.ilog2()..2).rev().fold(args.register(2), |value, log| {
                    self.put(XTN & !(2 << 22) | log << 22, SPARE, value, 0);
                    SPARE
                });
                self.transfer(args, narrowed);
            }
            Opcode::Gather(mode) => {
                // `movi`, so that it does not wait for whatever the register held before.
                self.put(0x6f00_e400, to, 0, 0);
                for lane in 0..16 / size {
                    // `smov` or `umov`
                    self.put(0x4e00_2c00 | u32::from(size == 8) << 12 | element(size, lane), FIRST, b, 0);
                    self.add_scaled(FIRST, a, FIRST, mode.scale);
                    self.transfer_lane(true, to, size, lane);
                }
            }
            _ => unreachable!("there is no {}", args.inst),
        }
    }

    /// Repeats `body` for each lane, and branches around it where there is a mask that leaves the lane out.
    fn for_each_lane(&mut self, args: Args<'_>, mut body: impl FnMut(&mut Self, usize)) {
        let size = args.inst.ty.size().max(4);
        for lane in 0..16 / size {
            let skip = args.maybe(3).map(|mask| {
                self.extract(FIRST, mask, size, lane);
                self.open_branch(0xb400_0000, FIRST)
            });
            body(self, lane);
            if let Some(skip) = skip {
                self.link(skip, self.code.len());
            }
        }
    }

    /// `ld1` or `st1` of a lane's low `size` bytes, at the address in the first spare register.
    fn transfer_lane(&mut self, is_load: bool, vector: u8, size: usize, lane: usize) {
        let (byte, kind) = ((lane * size.max(4)) as u32, [0, 0x4000, 0x8000, 0x8400][size.ilog2() as usize]);
        let bits = 0x0d00_0000 | u32::from(is_load) << 22 | kind | (byte >> 3) << 30 | (byte & 7) << 10;
        self.put(bits, vector, FIRST, 0);
    }

    fn float_alu(&mut self, op: Op, width: u32, to: u8, a: u8, b: u8) {
        let bits = match op {
            Op::Add => 0x4e20_d400,
            Op::Sub => 0x4ea0_d400,
            Op::Mul => 0x6e20_dc00,
            Op::Div => 0x6e20_fc00,
            Op::Min | Op::Max => {
                // These pass over a NaN only if it is quiet, which the first two see to.
                let bits = if op == Op::Min { 0x4ea0_c400 } else { 0x4e20_c400 } | width;
                self.put(bits, SPARE, a, a);
                self.put(bits, to, b, b);
                return self.put(bits, to, SPARE, to);
            }
            Op::Sqrt => 0x6ea1_f800,
            Op::RoundTiesEven => 0x4e21_8800,
            Op::Round => 0x6e21_8800,
            Op::Floor => 0x4e21_9800,
            Op::Ceil => 0x4ea1_8800,
            Op::Trunc => 0x4ea1_9800,
            _ => unreachable!("there is no {op:?} of floats"),
        };
        self.put(bits | width, to, a, b);
    }

    fn integer_alu(&mut self, op: Op, args: Args<'_>, to: u8) {
        let (ty, a, b) = (args.inst.ty, args.register(0), args.maybe(1).unwrap_or(0));
        let (width, sign, is_by_constant) =
            (width(ty), sign(ty), matches!(args.places[1], Some(Place::Immediate(_))));
        let bits = match op {
            Op::Add => 0x4ea0_8400 | width,
            Op::Sub => 0x6ea0_8400 | width,
            Op::BitAnd => 0x4e20_1c00,
            Op::BitOr => ORR,
            Op::BitXor => 0x6e20_1c00,
            Op::Min => 0x4ea0_6c00 | sign,
            Op::Max => 0x4ea0_6400 | sign,
            Op::LeadingZeros => 0x6ea0_4800,
            Op::Shl if is_by_constant => SHL | (ty.bits() + args.count()) << 16,
            Op::Shr if is_by_constant && args.count() == 0 => return self.move_vector(to, a),
            Op::Shr if is_by_constant => SSHR | sign | (2 * ty.bits() - args.count()) << 16,
            Op::Shl => 0x6ea0_4400 | width,
            Op::Shr => {
                // `neg`, since a negative count shifts to the right.
                self.put(0x6ea0_b800 | width, SPARE, b, 0);
                return self.put(0x4ea0_4400 | sign | width, to, a, SPARE);
            }
            Op::CountOnes => {
                self.put(0x4e20_5800, to, a, 0);
                return (0..ty.size().ilog2())
                    .for_each(|log| self.put(UADDLP & !(2 << 22) | log << 22, to, to, 0));
            }
            Op::Mul if width == 0 => MUL,
            Op::Mul => {
                // The two products of a low half and a high one, by `rev64`, and then `umlal` adds the low halves'.
                self.put(UZP1, OTHER, a, b);
                self.put(0x4ea0_0800, SPARE, b, 0);
                self.put(MUL, SPARE, SPARE, a);
                self.put(UADDLP, SPARE, SPARE, 0);
                self.put(SHL | (64 + 32) << 16, to, SPARE, 0);
                self.put(EXT | 8 << 11, SPARE, OTHER, OTHER);
                return self.put(0x2ea0_8000, to, OTHER, SPARE);
            }
            Op::MulHigh if width == 0 => {
                self.put(SMULL | sign, SPARE, a, b);
                self.put(SMULL | sign | UPPER, to, a, b);
                return self.put(UZP2, to, SPARE, to);
            }
            // Only general registers have it. A lane is written once both operands' have been read.
            Op::MulHigh => {
                return (0..2).for_each(|lane| {
                    self.extract(FIRST, a, 8, lane);
                    self.extract(SECOND, b, 8, lane);
                    self.put(if ty.is_signed() { 0x9b40_7c00 } else { 0x9bc0_7c00 }, FIRST, FIRST, SECOND);
                    self.put(0x4e00_1c00 | element(8, lane), to, FIRST, 0);
                });
            }
            _ => unreachable!("there is no {}", args.inst),
        };
        self.put(bits, to, a, b);
    }

    fn convert(&mut self, args: Args<'_>, target: Type, half: u8, to: u8) {
        let (from, a, upper) = (args.inst.ty, args.register(0), u32::from(half) * UPPER);
        let mut narrow = |bits: u32, a: u8, b: u8| {
            self.apart(to, &[b], |this, work| {
                this.put(bits, work, a, 0);
                this.put(bits | UPPER, work, b, 0);
            })
        };
        match (from.is_float(), target.is_float(), args.maybe(1)) {
            (false, false, Some(b)) => self.put(UZP1, to, a, b),
            (false, false, None) => {
                let sign = if args.inst.class == Class::Mask { 0 } else { sign(from) };
                self.put(SSHLL | sign | upper | 32 << 16, to, a, 0);
            }
            // `fcvtn` and `fcvtl`
            (true, true, Some(b)) => narrow(0x0e61_6800, a, b),
            (true, true, None) => self.put(0x0e61_7800 | upper, to, a, 0),
            (false, true, _) if from.size() == target.size() => {
                self.put(SCVTF | sign(from) | width(from), to, a, 0)
            }
            (false, true, _) => {
                self.put(SSHLL | sign(from) | upper | 32 << 16, to, a, 0);
                self.put(SCVTF | WIDE, to, to, 0);
            }
            (true, false, None) => self.put(FCVTZS | sign(target) | width(from), to, a, 0),
            (true, false, Some(b)) => {
                self.put(FCVTZS | sign(target) | WIDE, SPARE, a, 0);
                self.put(FCVTZS | sign(target) | WIDE, OTHER, b, 0);
                // `sqxtn` or `uqxtn`
                self.put(0x0ea1_4800 | sign(target), to, SPARE, 0);
                self.put(0x0ea1_4800 | sign(target) | UPPER, to, OTHER, 0);
            }
        }
    }

    /// Takes the instruction that gets the most lanes right, and inserts the others one by one.
    fn shuffle(&mut self, picks: [Option<u8>; 4], sources: [u8; 2], to: u8) {
        let locate = |sources: [u8; 2], pick: u8| (sources[usize::from(pick / 4)], pick % 4);
        let wanted = picks.map(|pick| Some(locate(sources, pick?)));
        let [a, b] = sources;
        let copies = [a, b].map(|source| (ORR, [source; 2], [0, 1, 2, 3]));
        let others = [[a, b], [b, a], [a, a], [b, b]]
            .into_iter()
            .flat_map(|pair| SHUFFLES.map(|(bits, gives)| (bits, pair, gives)));
        let plans = copies.into_iter().chain(others).map(|(bits, pair, gives)| {
            let missing: [_; 4] =
                std::array::from_fn(|lane| wanted[lane].filter(|&it| it != locate(pair, gives[lane])));
            (bits, pair, missing)
        });
        let (bits, [a, b], missing) =
            plans.min_by_key(|(.., missing)| missing.iter().flatten().count()).expect("there are some");
        let later = missing.map(|missing| missing.map_or(SPARE, |(source, _)| source));
        self.apart(to, &later, |this, work| {
            if bits == ORR {
                this.move_vector(work, a)
            } else {
                this.put(bits, work, a, b)
            }
            for (lane, missing) in missing.into_iter().enumerate() {
                if let Some((source, from)) = missing {
                    this.put(0x6e00_0400 | element(4, lane) | u32::from(from) << 13, work, source, 0);
                }
            }
        });
    }
}
