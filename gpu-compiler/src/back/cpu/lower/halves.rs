//! Arithmetic on bytes in lanes of 16 bits, which takes half the instructions and none to move lanes.
//!
//! It applies where a gang stores one whole vector of bytes, and computes those from others that it loads likewise.
//! The even and the odd bytes each go in a vector. All of that is also lowered the usual way, which is then dead code.

use rustc_hash::FxHashMap;

use super::{Gang, place::Place};
use crate::{
    back::cpu::{
        build::Pointer,
        vir::{Class, Inst, Opcode, Reg},
    },
    ir::{Expr, ValueId},
    scalar::{Op, Type, Word},
};

/// The low 16 bits of a value's words, in the even threads and in the odd ones.
pub type Halves = [Reg; 2];

const MOST: Word = u16::MAX as Word;

impl Gang<'_> {
    /// Where the gang's bytes are, if they make one whole vector.
    fn whole_vector(&mut self, place: &Place) -> Option<Pointer> {
        let has_halves = self.b.isa.has(&Inst::new(Opcode::Halves(Op::Add), Type::U32, Class::Vector, &[]));
        if !has_halves || place.ty != Type::U8 || self.width() != 4 * self.b.isa.lanes() || !self.is_full() {
            return None;
        }
        self.certain_run(place).filter(|run| run.is_dense(self.width())).map(|run| run.first)
    }

    pub(super) fn note_bytes(&mut self, load: ValueId, place: &Place) {
        self.bytes.remove(&load);
        let Some(at) = self.whole_vector(place).filter(|_| self.function[load].ty == Type::U8) else {
            return;
        };
        let (bytes, low) = (self.b.load(Class::Vector, Type::U32, at, None), self.half(0xff));
        // A filter has often just loaded the bytes one to the left, whose odd ones are these even ones.
        let mut recent = self.loaded.iter().rev().take(4).filter_map(|earlier| self.bytes.get(earlier));
        let left = recent.find(|(left, _)| left.distance_to(at) == Some(1)).map(|&(_, [_, odd])| odd);
        let even = left.unwrap_or_else(|| self.b.alu(Op::BitAnd, Type::U32, bytes, low));
        let odd = self.shift_halves(Op::Shr, bytes, 8);
        self.bytes.insert(load, (at, [even, odd]));
    }

    /// Returns whether it could make the store.
    pub(super) fn store_bytes(&mut self, place: &Place, value: ValueId) -> bool {
        let Some(at) = self.whole_vector(place) else { return false };
        let Some([even, odd]) = self.halves(value, &mut FxHashMap::default()) else { return false };
        let odd = self.shift_halves(Op::Shl, odd, 8);
        let bytes = self.b.alu(Op::BitOr, Type::U32, even, odd);
        self.flush();
        self.b.store(Type::U32, at, bytes, None);
        true
    }

    fn half(&mut self, word: Word) -> Reg {
        self.b.constant(Class::Vector, Type::U32, |_| (word & MOST) * 0x1_0001)
    }

    fn shift_halves(&mut self, op: Op, a: Reg, count: u32) -> Reg {
        let count_reg = self.b.word(count.into());
        if count == 0 { a } else { self.b.op(Opcode::Halves(op), Type::U32, &[a, count_reg]) }
    }

    fn halves(&mut self, value: ValueId, known: &mut FxHashMap<ValueId, Halves>) -> Option<Halves> {
        let (expr, ty, widths) = (self.function[value].expr, self.function[value].ty, self.widths);
        let mut halves = match expr {
            _ if !ty.is_integer() || ty == Type::I8 => return None,
            _ if let Some(&halves) = known.get(&value) => return Some(halves),
            _ if self.shapes[value].is_uniform() => {
                let word = self.scalar(value);
                let low = self.b.alu_by(Op::BitAnd, Type::U64, word, MOST);
                let both = self.b.alu_by(Op::Mul, Type::U64, low, 0x1_0001);
                return Some([self.b.splat(Type::U32, both); 2]);
            }
            // The operands of a linear value, or of one from before a barrier, may be gone.
            _ if self.shapes[value].linear().is_some() || self.values[value.0 as usize].is_none() => {
                return None;
            }
            Expr::Read(_) | Expr::Load(_) => return Some(self.bytes.get(&value)?.1),
            Expr::Cast(a) => self.halves(a, known)?,
            Expr::Binary(op, a, b)
                if let Some(word) = self.function.constant(b)
                    && matches!(op, Op::Shl | Op::Shr | Op::Div) =>
            {
                let ((factor, count), halves) =
                    (scaling(op, ty, word, widths.most(a))?, self.halves(a, known)?);
                let factor = factor.map(|factor| self.half(factor));
                halves.map(|half| {
                    let product = factor
                        .map(|factor| self.b.op(Opcode::Halves(Op::MulHigh), Type::U32, &[half, factor]));
                    self.shift_halves(
                        if op == Op::Shl { op } else { Op::Shr },
                        product.unwrap_or(half),
                        count,
                    )
                })
            }
            Expr::Binary(op, a, b) => {
                let opcode = match op {
                    Op::BitAnd | Op::BitOr | Op::BitXor => Opcode::Alu(op),
                    Op::Add | Op::Sub | Op::Mul => Opcode::Halves(op),
                    Op::Min | Op::Max if widths.most(a).max(widths.most(b)) <= MOST => Opcode::Halves(op),
                    _ => return None,
                };
                let (a, b) = (self.halves(a, known)?, self.halves(b, known)?);
                [0, 1].map(|part| self.b.op(opcode, Type::U32, &[a[part], b[part]]))
            }
            _ => return None,
        };
        let most =
            if let Expr::Cast(a) = expr { widths.most(a) } else { widths.most(value).saturating_add(1) };
        if ty == Type::U8 && most > 0xff {
            let low = self.half(0xff);
            halves = halves.map(|half| self.b.alu(Op::BitAnd, Type::U32, half, low));
        }
        known.insert(value, halves);
        Some(halves)
    }
}

/// A shift or a division of a number up to `most`, as the upper half of a product if that is needed, and then a shift.
fn scaling(op: Op, ty: Type, by: Word, most: Word) -> Option<(Option<Word>, u32)> {
    let found = match op {
        _ if op != Op::Shl && most > MOST => return None,
        Op::Shl | Op::Shr => (None, by as u32 % ty.bits()),
        _ if !(1..=MOST).contains(&by) => return None,
        _ if by.is_power_of_two() => (None, by.ilog2()),
        // The condition is that of `divide_by_constant`.
        _ => (16..32).find_map(|shift| {
            let factor = (1u64 << shift).div_ceil(by);
            (factor <= MOST && (factor * by - (1 << shift)) * most < 1 << shift)
                .then_some((Some(factor), shift - 16))
        })?,
    };
    (found.1 < 16).then_some(found)
}
