//! Addresses, single accesses, and the way from vectors to scalar code.

use super::{Builder, Test, arithmetic::container};
use crate::{
    back::cpu::{
        frame,
        vir::{Class, Inst, Mode, Opcode, Reg},
    },
    scalar::{Op, Type, Word},
};

#[derive(Clone, Copy, PartialEq)]
pub struct Pointer {
    pub base: Reg,
    index: Option<Reg>,
    mode: Mode,
}

impl Pointer {
    pub fn new(base: Reg, offset: i32) -> Self {
        Self { base, index: None, mode: Mode { scale: 1, offset } }
    }

    pub fn frame(offset: i32) -> Self {
        Self::new(Reg::FRAME, offset)
    }

    pub fn advanced(self, bytes: i32) -> Self {
        Self { mode: Mode { offset: self.mode.offset + bytes, ..self.mode }, ..self }
    }

    /// How many bytes further on `other` is, if that is a constant.
    pub fn distance_to(self, other: Self) -> Option<i32> {
        let distance = other.mode.offset - self.mode.offset;
        (self.advanced(distance) == other).then_some(distance)
    }

    fn inst(self, opcode: fn(Mode) -> Opcode, class: Class, ty: Type, rest: [Option<Reg>; 2]) -> Inst {
        let operands = [Some(self.base), self.index, rest[0], rest[1]];
        Inst { opcode: opcode(self.mode), ty, class, operands, result: None }
    }
}

/// The largest constant that goes into an address, which leaves room for the frame's own offsets.
const MAX_OFFSET: u64 = 1 << 28;

impl Builder {
    /// The element `index` from `start`, where elements have `size` bytes.
    pub fn element(&mut self, start: Pointer, index: Reg, size: usize) -> Pointer {
        let (rest, term) = match self.known(index, Type::U64) {
            Some(word) => (None, word),
            None => (Some(self.split_constant(index).0), self.split_constant(index).1),
        };
        let is_near = (term as i64).unsigned_abs() < MAX_OFFSET / size as u64;
        let (index, start) =
            if is_near { (rest, start.advanced(term as i32 * size as i32)) } else { (Some(index), start) };
        let Some(index) = index else { return start };
        let start = if start.index.is_some() { Pointer::new(self.address(start), 0) } else { start };
        Pointer { index: Some(index), mode: Mode { scale: size as u8, ..start.mode }, ..start }
    }

    pub fn address(&mut self, Pointer { base, index, mode }: Pointer) -> Reg {
        let start = index.map_or(base, |index| {
            let bytes = self.alu_by(Op::Mul, Type::U64, index, mode.scale.into());
            self.alu(Op::Add, Type::U64, base, bytes)
        });
        self.alu_by(Op::Add, Type::U64, start, mode.offset as Word)
    }

    /// An access, with as much of its address in its base as the instruction set needs there. What moves is computed
    /// like any other value, so neighbouring accesses share it and a constant part leaves the loop.
    fn access(
        &mut self,
        at: Pointer,
        opcode: fn(Mode) -> Opcode,
        class: Class,
        ty: Type,
        rest: [Option<Reg>; 2],
    ) -> Inst {
        let Mode { scale, offset } = at.mode;
        let forms = [
            (at.index, offset),
            (at.index, 0),
            (None, offset),
            (None, offset & 0xfff),
            (None, offset & 0xff),
        ];
        let form = |(index, offset)| Pointer { index, mode: Mode { scale, offset }, ..at };
        let has = |near: &Pointer| self.isa.has(&near.inst(opcode, class, ty, rest));
        let mut near = forms.into_iter().map(form).find(has).unwrap_or(form((None, 0)));
        if near.mode.offset != offset {
            near.base = self.alu_by(Op::Add, Type::U64, near.base, (offset - near.mode.offset) as Word);
        }
        if let (Some(index), None) = (at.index, near.index) {
            near.base = self.op(Opcode::AddScaled(scale), Type::U64, &[near.base, index]);
        }
        near.inst(opcode, class, ty, rest)
    }

    /// A mask that has all lanes set is as good as none.
    fn needed(&self, mask: Option<Reg>) -> Option<Reg> {
        mask.filter(|&mask| !self.is_all_set(mask))
    }

    /// Whether the instruction set has this access to vectors of `ty`, with a mask or without.
    pub fn has_access(&self, opcode: fn(Mode) -> Opcode, ty: Type, is_masked: bool) -> bool {
        self.isa.has(&Pointer::frame(0).inst(
            opcode,
            Class::Vector,
            ty,
            [None, is_masked.then_some(Reg::FRAME)],
        ))
    }

    pub fn load(&mut self, class: Class, ty: Type, at: Pointer, mask: Option<Reg>) -> Reg {
        let inst = self.access(at, Opcode::Load, class, ty, [None, self.needed(mask)]);
        self.read(inst, false)
    }

    fn read(&mut self, inst: Inst, is_invariant: bool) -> Reg {
        if is_invariant { self.pure(inst) } else { self.push(inst, true).expect("it has a result") }
    }

    /// One value for all threads: a float in each lane of a vector, and anything else as a scalar. An invariant one
    /// is always there and never changes, so it can be loaded anywhere.
    pub fn load_uniform(&mut self, ty: Type, at: Pointer, is_invariant: bool) -> Reg {
        let (opcode, class): (fn(_) -> _, _) =
            if ty.is_float() { (Opcode::Broadcast, Class::Vector) } else { (Opcode::Load, Class::Scalar) };
        let inst = self.access(at, opcode, class, ty, [None; 2]);
        self.read(inst, is_invariant)
    }

    pub fn load_invariant(&mut self, class: Class, ty: Type, at: Pointer) -> Reg {
        let inst = self.access(at, Opcode::Load, class, ty, [None; 2]);
        self.pure(inst)
    }

    pub fn broadcast(&mut self, ty: Type, at: Pointer) -> Reg {
        if ty.size() >= 4 {
            let inst = self.access(at, Opcode::Broadcast, Class::Vector, ty, [None; 2]);
            return self.read(inst, false);
        }
        let scalar = self.load(Class::Scalar, ty, at, None);
        self.splat(ty, scalar)
    }

    pub fn gather(&mut self, ty: Type, start: Pointer, indices: Reg, mask: Reg) -> Reg {
        let start = if start.index.is_some() { Pointer::new(self.address(start), 0) } else { start };
        let at =
            Pointer { index: Some(indices), mode: Mode { scale: ty.size() as u8, ..start.mode }, ..start };
        let inst =
            self.access(at, Opcode::Gather, Class::Vector, ty.unsigned(), [None, self.needed(Some(mask))]);
        self.read(inst, false)
    }

    pub fn store(&mut self, ty: Type, at: Pointer, value: Reg, mask: Option<Reg>) {
        let class = self.class(value);
        let value =
            if class == Class::Vector && ty.is_signed() { self.wrap(ty.unsigned(), value) } else { value };
        let inst = self.access(at, Opcode::Store, class, ty.unsigned(), [Some(value), self.needed(mask)]);
        self.push(inst, false);
    }

    /// Sets a word of the frame.
    pub fn set(&mut self, field: i32, value: Reg) {
        self.store(Type::U64, Pointer::frame(field), value, None);
    }

    /// `opcode` is `FetchAdd` or `CompareExchange`. Gives the old value's word.
    pub fn atomic(
        &mut self,
        opcode: fn(Mode) -> Opcode,
        ty: Type,
        at: Pointer,
        a: Reg,
        b: Option<Reg>,
    ) -> Reg {
        let inst = self.access(at, opcode, Class::Scalar, ty.unsigned(), [Some(a), b]);
        let old = self.read(inst, false);
        self.wrap(ty, old)
    }

    /// `opcode` is `Fence` or `Call`.
    pub fn effect(&mut self, opcode: Opcode) {
        self.push(Inst::new(opcode, Type::U64, Class::Scalar, &[]), false);
    }

    /// Puts a value's lanes in an exchange slot, and returns its start.
    pub fn spread(&mut self, slot: usize, ty: Type, parts: &[Reg]) -> Pointer {
        let start = Pointer::frame(frame::exchange(slot));
        for (index, &part) in parts.iter().enumerate() {
            self.store(
                container(Class::Vector, ty),
                start.advanced((index * 4 * self.isa.lanes()) as i32),
                part,
                None,
            );
        }
        start
    }

    /// The inverse of [`spread`](Self::spread).
    pub fn collect(&mut self, slot: usize, ty: Type, parts: usize) -> Vec<Reg> {
        let (start, bytes) = (Pointer::frame(frame::exchange(slot)), 4 * self.isa.lanes());
        let load = |index| {
            self.load(
                Class::Vector,
                container(Class::Vector, ty),
                start.advanced((index * bytes) as i32),
                None,
            )
        };
        (0..parts).map(load).collect()
    }

    /// One lane of an exchange slot.
    pub fn get_lane(&mut self, slot: Pointer, ty: Type, lane: Reg) -> Reg {
        let ty = container(Class::Vector, ty);
        let at = self.element(slot, lane, ty.size());
        self.load(Class::Scalar, if ty.is_float() { ty.unsigned() } else { ty }, at, None)
    }

    pub fn set_lane(&mut self, slot: usize, ty: Type, lane: Reg, word: Reg) {
        let ty = container(Class::Vector, ty);
        let at = self.element(Pointer::frame(frame::exchange(slot)), lane, ty.size());
        self.store(ty, at, word, None);
    }

    /// Runs `body` for each bit of `lanes`, of which there is at least one, from the lowest up. It takes the lane and
    /// a scalar that starts as `first`, and gives that scalar's next value. Returns the last.
    pub fn for_each_lane(
        &mut self,
        lanes: Reg,
        first: Reg,
        body: impl FnOnce(&mut Self, Reg, Reg) -> Reg,
    ) -> Reg {
        let (repeat, variables) =
            self.begin_loop(&[(Class::Scalar, Some(lanes)), (Class::Scalar, Some(first))]);
        let lane = self.unary(Op::TrailingZeros, Type::U64, variables[0]);
        let next = body(self, lane, variables[1]);
        let less = self.alu_by(Op::Sub, Type::U64, variables[0], 1);
        let left = self.alu(Op::BitAnd, Type::U64, variables[0], less);
        self.end_loop(repeat, Test::scalar(left), vec![Some(left), Some(next)]);
        next
    }
}
