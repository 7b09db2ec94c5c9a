//! Barriers and warp operations.
//!
//! A barrier ends a routine for one gang, which saves what it needs later in its record. Once all gangs of the block
//! have got there, another routine takes them on from that barrier. A gang with warp operations is one warp.

use super::Gang;
use crate::{
    back::cpu::{
        build::{Builder, Pointer, container},
        vir::{Class, Opcode, Reg},
    },
    fault::Message,
    ir::{Stmt, ValueId, WARP, WarpOp},
    scalar::{Op, Type, Word},
    signature::Site,
};

impl Gang<'_> {
    /// Faults unless all the gang's threads are active.
    fn converge(&mut self, site: Site, message: Message) {
        let missing = |(&present, &mask)| self.b.op(Opcode::AndNot, Type::U32, &[present, mask]);
        if self.mask != self.present {
            let missing: Vec<_> = self.present.iter().zip(&self.mask).map(missing).collect();
            let (some_are_missing, lanes) = (self.b.any(&missing), self.b.word(1));
            Builder::either(
                self,
                &[!some_are_missing],
                |_| Vec::new(),
                |this| this.fault(site, message, &[], lanes),
            );
            self.mask = self.present.clone();
        }
    }

    pub(super) fn barrier(&mut self, statement: &Stmt) {
        let (function, structure) = (self.function, self.structure);
        let is_this = |path: &[usize]| {
            let (&first, rest) = path.split_first().expect("a path is not empty");
            let found = rest.iter().fold(&function.body[first], |outer, &index| &outer.blocks()[0][index]);
            std::ptr::eq(statement, found)
        };
        let number =
            structure.barriers.iter().position(|barrier| is_this(&barrier.path)).expect("it is listed");
        self.converge(structure.barriers[number].site, Message::DIVERGENT_BARRIER);
        let Some(mut arrivals) = self.arrivals.take() else { return };
        for value in structure.live_at(&structure.barriers[number]) {
            // What this routine has not defined is still in the record.
            if let (Some(&offset), Some(regs)) =
                (self.layout.saved.get(&value), self.values[value.0 as usize].clone())
            {
                let (ty, places) = self.saved(value, offset);
                for (at, reg) in places.zip(regs) {
                    let reg = self.number(reg);
                    self.b.store(ty, at, reg, None);
                }
            }
        }
        let (number, zero) = (self.b.word(number as Word), self.b.word(0));
        let passes = self.open.iter().filter_map(|open| open.passes).fold(zero, |hash, passes| {
            let hash = self.b.alu_by(Op::Mul, Type::U64, hash, 1_000_003);
            self.b.alu(Op::Add, Type::U64, hash, passes)
        });
        self.b.branch(None, &mut arrivals, vec![Some(number), Some(passes)]);
        self.arrivals = Some(arrivals);
    }

    /// The type in which a value's registers are saved, and where.
    fn saved(&self, value: ValueId, offset: usize) -> (Type, impl Iterator<Item = Pointer> + use<>) {
        let ((class, count), record, bytes) = (self.form(value), self.record, 4 * self.b.isa.lanes());
        let ty = if class == Class::Scalar { Type::U64 } else { container(class, self.widths.holder(value)) };
        (ty, (0..count).map(move |part| record.advanced((offset + part * bytes) as i32)))
    }

    /// Nothing is saved before the routine's end, so these loads can go anywhere.
    pub(super) fn restore(&mut self, value: ValueId) -> Vec<Reg> {
        let (class, (ty, places)) = (self.form(value).0, self.saved(value, self.layout.saved[&value]));
        let loaded = if class == Class::Mask { Class::Vector } else { class };
        let regs = places.map(|at| self.b.load_invariant(loaded, ty, at)).collect();
        if class == Class::Mask { self.truth(ty, regs) } else { regs }
    }

    pub(super) fn warp(&mut self, result: ValueId, op: WarpOp, [value, source]: [ValueId; 2]) -> Vec<Reg> {
        self.converge(self.function[result].site, Message::DIVERGENT_WARP);
        match op {
            WarpOp::Barrier => vec![self.b.word(0)],
            WarpOp::Ballot => {
                let tests = self.lanes(value, Type::Bool);
                let votes: Vec<_> = self
                    .mask
                    .iter()
                    .zip(tests)
                    .map(|(&mask, test)| self.b.alu(Op::BitAnd, Type::U32, mask, test))
                    .collect();
                vec![self.b.bits(&votes)]
            }
            _ if self.shapes[value].is_uniform() => self.held(value),
            _ => {
                let parts = self.lanes(value, Type::U32);
                if self.shapes[source].is_uniform() {
                    let (slot, lane) = (self.b.spread(1, Type::U32, &parts), self.scalar(source));
                    let lane = self.b.alu_by(Op::BitAnd, Type::U64, lane, WARP as Word - 1);
                    return vec![self.b.get_lane(slot, Type::U32, lane)];
                }
                self.lanes(source, Type::U32)
                    .into_iter()
                    .map(|source| self.b.lookup(&parts, source))
                    .collect()
            }
        }
    }
}
