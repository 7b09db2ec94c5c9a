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
    /// Whether nothing writes there, so that equal loads are one.
    pub is_immutable: bool,
}

impl Pointer {
    pub fn new(base: Reg, offset: i32) -> Self {
        Self { base, index: None, mode: Mode { scale: 1, offset }, is_immutable: false }
    }

    pub fn frame(offset: i32) -> Self {
        Self::new(Reg::FRAME, offset)
    }

    /// Another address in the same memory.
    pub fn rebased(self, base: Reg) -> Self {
        Self { is_immutable: self.is_immutable, ..Self::new(base, 0) }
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
        let Some(mut index) = index else { return start };
        let mut start = self.flattened(start);
        // A term that does not change in the loop joins the base, and the two leave it together.
        if let Some([a, b]) = self.operands_of(index, Opcode::Alu(Op::Add), Type::U64)
            && self.is_invariant(start.base)
            && self.is_invariant(a) != self.is_invariant(b)
        {
            let fixed;
            (fixed, index) = if self.is_invariant(a) { (a, b) } else { (b, a) };
            start.base = self.op(Opcode::AddScaled(size as u8), Type::U64, &[start.base, fixed]);
        }
        Pointer { index: Some(index), mode: Mode { scale: size as u8, ..start.mode }, ..start }
    }

    pub fn address(&mut self, Pointer { base, index, mode, .. }: Pointer) -> Reg {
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
            (None, offset & 0x3ff),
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
        self.read(at, inst)
    }

    fn read(&mut self, at: Pointer, inst: Inst) -> Reg {
        if at.is_immutable {
            self.shared(inst, false)
        } else {
            self.push(inst, true).expect("it has a result")
        }
    }

    /// The same place, with its index in its base.
    fn flattened(&mut self, at: Pointer) -> Pointer {
        if at.index.is_some() { at.rebased(self.address(at)) } else { at }
    }

    /// One value for all threads: a float in each lane of a vector, and anything else as a scalar. An invariant one
    /// is always there and never changes, so it can be loaded anywhere.
    pub fn load_uniform(&mut self, ty: Type, at: Pointer, is_invariant: bool) -> Reg {
        let (opcode, class): (fn(_) -> _, _) =
            if ty.is_float() { (Opcode::Broadcast, Class::Vector) } else { (Opcode::Load, Class::Scalar) };
        let inst = self.access(at, opcode, class, ty, [None; 2]);
        if is_invariant { self.pure(inst) } else { self.read(at, inst) }
    }

    pub fn load_invariant(&mut self, class: Class, ty: Type, at: Pointer) -> Reg {
        let inst = self.access(at, Opcode::Load, class, ty, [None; 2]);
        self.pure(inst)
    }

    pub fn broadcast(&mut self, ty: Type, at: Pointer) -> Reg {
        if ty.size() >= 4 {
            let inst = self.access(at, Opcode::Broadcast, Class::Vector, ty, [None; 2]);
            return self.read(at, inst);
        }
        let scalar = self.load(Class::Scalar, ty, at, None);
        self.splat(ty, scalar)
    }

    pub fn gather(&mut self, ty: Type, start: Pointer, indices: Reg) -> Reg {
        let start = self.flattened(start);
        let at =
            Pointer { index: Some(indices), mode: Mode { scale: ty.size() as u8, ..start.mode }, ..start };
        let inst = self.access(at, Opcode::Gather, Class::Vector, ty.unsigned(), [None; 2]);
        self.read(at, inst)
    }

    pub fn has_rows(&self) -> bool {
        self.has_access(Opcode::GatherRows, Type::U32, false)
    }

    /// The 1 or 4 words of 32 bits that each lane has at so many bytes from `start`. It needs [`Self::has_rows`].
    pub fn gather_words(&mut self, start: Pointer, offsets: Reg, count: usize) -> Vec<Reg> {
        let base = self.flattened(start.advanced(-start.mode.offset));
        let fetch = |this: &mut Self, opcode, offsets| {
            let at = Pointer { index: Some(offsets), mode: Mode { scale: 1, ..start.mode }, ..base };
            let inst = this.access(at, opcode, Class::Vector, Type::U32, [None; 2]);
            this.read(at, inst)
        };
        if count == 1 {
            return vec![fetch(self, Opcode::Gather, offsets)];
        }
        let shuffle = |this: &mut Self, picks, a, b| this.op(Opcode::ShuffleRows(picks), Type::U32, &[a, b]);
        let [a, b, c, d] = [0, 1, 2, 3].map(|lane| {
            let offsets = if lane == 0 { offsets } else { shuffle(self, [lane; 4], offsets, offsets) };
            fetch(self, Opcode::GatherRows, offsets)
        });
        let word = |word: u8| {
            let (low, high) = (word & 2, word | 1);
            let [left, right] = [(a, b), (c, d)].map(|(a, b)| shuffle(self, [low, high, low, high], a, b));
            shuffle(self, [0, 2, 0, 2].map(|pick| pick + word % 2), left, right)
        };
        (0..4).map(word).collect()
    }

    pub fn store(&mut self, ty: Type, at: Pointer, value: Reg, mask: Option<Reg>) {
        let class = self.class(value);
        let wrapped = self
            .definition(value)
            .filter(|inner| inner.opcode == Opcode::Wrap && inner.ty.size() >= ty.size());
        let value = wrapped.map_or(value, |inner| inner.operand(0));
        let value =
            if class == Class::Vector && ty.is_signed() { self.wrap(ty.unsigned(), value) } else { value };
        let inst = self.access(at, Opcode::Store, class, ty.unsigned(), [Some(value), self.needed(mask)]);
        self.push(inst, false);
    }

    /// Does nothing if the instruction set has no use for it.
    pub fn prefetch(&mut self, at: Pointer) {
        let inst = at.inst(Opcode::Prefetch, Class::Scalar, Type::U64, [None; 2]);
        if self.isa.has(&inst) {
            self.push(inst, false);
        }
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
        let old = self.push(inst, true).expect("it has a result");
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
    ///
    /// A short body is worth a second, unrolled loop for when all of `width` lanes are there.
    pub fn for_each_lane(
        &mut self,
        lanes: Reg,
        width: Option<usize>,
        first: Reg,
        body: impl Fn(&mut Self, Reg, Reg) -> Reg,
    ) -> Reg {
        const UNROLL: usize = 4;
        let by_bits = |this: &mut Self| {
            let (repeat, variables) = this.begin_loop(&[lanes, first].map(|reg| (Class::Scalar, Some(reg))));
            let lane = this.unary(Op::TrailingZeros, Type::U64, variables[0]);
            let next = body(this, lane, variables[1]);
            let less = this.alu_by(Op::Sub, Type::U64, variables[0], 1);
            let left = this.alu(Op::BitAnd, Type::U64, variables[0], less);
            this.end_loop(repeat, Test::scalar(left), vec![Some(left), Some(next)]);
            vec![next]
        };
        let zero = self.word(0);
        let width = match width {
            _ if self.known(lanes, Type::U64) == Some(1) => return body(self, zero, first),
            Some(width) => width,
            None => return by_bits(self)[0],
        };
        let by_count = |this: &mut Self| {
            let (repeat, variables) = this.begin_loop(&[zero, first].map(|reg| (Class::Scalar, Some(reg))));
            let next = (0..UNROLL as Word).fold(variables[1], |carried, step| {
                let lane = this.alu_by(Op::Add, Type::U64, variables[0], step);
                body(this, lane, carried)
            });
            let (done, end) =
                (this.alu_by(Op::Add, Type::U64, variables[0], UNROLL as Word), this.word(width as Word));
            let has_more = this.test(Op::Lt, Type::U64, done, end);
            this.end_loop(repeat, has_more, vec![Some(done), Some(next)]);
            vec![next]
        };
        let all = self.word(Word::MAX >> (64 - width));
        let are_all = self.test(Op::Eq, Type::U64, lanes, all);
        Self::either(self, &[are_all], by_count, by_bits).first().copied().unwrap_or(first)
    }
}
