//! Atomics, which go lane by lane. Only those on an argument need the CPU's own.

use super::{Gang, place::Place};
use crate::{
    back::cpu::{
        build::{Builder, Pointer},
        vir::{Class, Opcode, Reg},
    },
    ir::{Address, ValueId},
    scalar::{AtomicOp, Op, Type},
};

/// Where scalar code finds an operand.
#[derive(Clone, Copy)]
enum Source {
    Uniform(Reg),
    Slot(Pointer),
}

const RESULTS: usize = 2;

impl Gang<'_> {
    pub(super) fn atomic(
        &mut self,
        result: ValueId,
        op: AtomicOp,
        address: Address,
        operands: [ValueId; 2],
    ) -> Vec<Reg> {
        let (ty, is_used) = (self.function[result].ty, self.structure.is_used(result));
        let place = self.place(address, ty);
        let mut slots = RESULTS + 1..;
        let sources = operands.map(|operand| {
            if self.shapes[operand].is_uniform() {
                return Source::Uniform(self.scalar(operand));
            }
            let parts = self.lanes(operand, ty);
            Source::Slot(self.b.spread(slots.next().expect("it is endless"), ty, &parts))
        });
        let operands = |b: &mut Builder, lane: Reg| {
            sources.map(|source| match source {
                Source::Uniform(word) => word,
                Source::Slot(slot) => b.get_lane(slot, ty, lane),
            })
        };
        let give = |b: &mut Builder, lane: Reg, old: Reg| is_used.then(|| b.set_lane(RESULTS, ty, lane, old));
        if self.shapes[place.offset].is_uniform() && !place.is_private {
            // The gang takes its turns in a register, and memory sees them as one.
            let (at, lanes, width) = (self.first_element(&place), self.active_bits(), Some(self.width()));
            update(&mut self.b, &place, at, |b, old| {
                b.for_each_lane(lanes, width, old, |b, lane, old| {
                    give(b, lane, old);
                    let operands = operands(b, lane);
                    apply(b, op, ty, old, operands)
                })
            });
        } else {
            self.for_each_element(&place, place.is_own, |b, lane, at| {
                let operands = operands(b, lane);
                let old = if op == AtomicOp::Add && ty.is_integer() && !place.is_own {
                    b.atomic(Opcode::FetchAdd, ty, at, operands[0], None)
                } else {
                    update(b, &place, at, |b, old| apply(b, op, ty, old, operands))
                };
                give(b, lane, old);
            });
        }
        let parts = self.b.collect(RESULTS, ty, self.parts(ty));
        self.keep(result, ty, parts)
    }
}

/// Replaces a word in one step, and returns the old one. `new` may run more than once.
fn update(b: &mut Builder, place: &Place, at: Pointer, new: impl FnOnce(&mut Builder, Reg) -> Reg) -> Reg {
    let ty = if place.ty.is_float() { place.ty.unsigned() } else { place.ty };
    let old = b.load(Class::Scalar, ty, at, None);
    if place.is_own {
        let new = new(b, old);
        b.store(ty, at, new, None);
        return old;
    }
    let mut done = b.open();
    let (retry, expected) = b.begin_loop(&[(Class::Scalar, Some(old))]);
    let (expected, new) = (expected[0], new(b, expected[0]));
    // What changes nothing is a load, which leaves the cache line shared.
    let is_same = b.test(Op::Eq, Type::U64, new, expected);
    b.branch(is_same, &mut done, vec![Some(expected)]);
    let found = b.atomic(Opcode::CompareExchange, ty, at, expected, Some(new));
    let has_lost = b.test(Op::Ne, Type::U64, found, expected);
    b.end_loop(retry, has_lost, vec![Some(found)]);
    b.branch(None, &mut done, vec![Some(expected)]);
    b.close(done).and_then(|values| values[0]).unwrap_or(old)
}

/// As `scalar::eval::atomic`.
fn apply(b: &mut Builder, op: AtomicOp, ty: Type, old: Reg, [a, new]: [Reg; 2]) -> Reg {
    let zero = b.word(0);
    let op = match op {
        AtomicOp::Load => return old,
        AtomicOp::Exchange => return a,
        AtomicOp::CompareExchange => {
            let is_expected = b.compare(Op::Eq, Type::U64, old, a);
            return b.select(ty, is_expected, new, old);
        }
        AtomicOp::Inc => {
            let (is_below, next) =
                (b.compare(Op::Lt, Type::U64, old, a), b.alu_by(Op::Add, Type::U64, old, 1));
            return b.select(ty, is_below, next, zero);
        }
        AtomicOp::Dec => {
            // Below 0 is above any limit.
            let next = b.alu_by(Op::Sub, Type::U64, old, 1);
            return b.alu(Op::Min, Type::U64, next, a);
        }
        AtomicOp::Add => Op::Add,
        AtomicOp::Sub => Op::Sub,
        AtomicOp::Min => Op::Min,
        AtomicOp::Max => Op::Max,
        AtomicOp::And => Op::BitAnd,
        AtomicOp::Or => Op::BitOr,
        AtomicOp::Xor => Op::BitXor,
    };
    if !ty.is_float() {
        return b.binary(op, ty, old, a);
    }
    let (old, a) = (b.splat(ty, old), b.splat(ty, a));
    let new = b.binary(op, ty, old, a);
    b.first(ty, new)
}
