//! Loads, stores and atomics, and the lives of private and shared arrays.

use gpu_compiler::{
    Passing,
    ir::{Address, Expr, Stmt, ValueId, WarpOp},
    scalar::{AtomicOp, Op, Type, Word},
};

use super::{
    Generator, Level,
    buffer::{Buffer, Home, OUTPUT, Order, Usage},
    builder::SITE,
};

/// The operations whose order makes no difference to what they leave.
const COMMUTATIVE: [AtomicOp; 9] = {
    use AtomicOp::*;
    [Add, Add, Sub, Min, Max, And, Or, Xor, Inc]
};

fn is_writable(buffer: &Buffer) -> bool {
    matches!(buffer.usage, Usage::Owned(_) | Usage::Private)
}

impl Generator<'_> {
    /// One of some allocations, chosen at run time.
    fn reference(&mut self, allocations: &[ValueId], level: Level) -> ValueId {
        allocations[1..].iter().fold(allocations[0], |otherwise, &allocation| {
            let test = self.index_test(level);
            self.choose(Some(test), |_| allocation, otherwise)
        })
    }

    pub fn is_local(&mut self, level: Level) -> ValueId {
        let found = [(); 2].map(|()| self.find_buffer(|buffer| buffer.usage != Usage::Closed));
        let [Some(a), Some(b)] = found else { return self.index_test(level) };
        let chosen = self.reference(&[self.buffers[a].allocations[0], self.buffers[b].allocations[0]], level);
        self.emit(Expr::IsLocal(chosen), Type::Bool)
    }

    pub fn offset(&mut self, buffer: usize, element: ValueId, field: usize) -> ValueId {
        let start = self.by(Op::Mul, element, self.buffers[buffer].size as Word);
        self.by(Op::Add, start, self.buffers[buffer].fields[field].1 as Word)
    }

    /// A field of this type that a thread may access now, and the test for whether there is one.
    fn address(&mut self, buffer: usize, ty: Type, level: Level) -> (Address, Option<ValueId>) {
        let allocation = self.reference(&self.buffers[buffer].allocations.clone(), level);
        let ((element, test), count) = (self.element(buffer, level), self.buffers[buffer].fields.len());
        if count > 1 && level == Level::Thread && !self.buffers[buffer].is_mixed() && self.one_in(4) {
            let (start, field) = (self.offset(buffer, element, 0), self.below(count as Word, Type::U64));
            let bytes = self.by(Op::Mul, field, ty.size() as Word);
            return (Address { allocation, offset: self.binary(Op::Add, start, bytes) }, test);
        }
        let fields: Vec<_> = (0..count).filter(|&field| self.buffers[buffer].fields[field].0 == ty).collect();
        let field = self.pick(&fields);
        (Address { allocation, offset: self.offset(buffer, element, field) }, test)
    }

    pub fn load_from(&mut self, buffer: usize, ty: Type, level: Level) -> ValueId {
        let ((address, test), otherwise) = (self.address(buffer, ty, level), self.any_constant(ty));
        self.choose(test, |g| g.emit(Expr::Load(address), ty), otherwise)
    }

    /// A load of this type, or of any from an array of the kernel's own.
    pub fn load(&mut self, ty: Type, level: Level) -> ValueId {
        let is_readable = |buffer: &Buffer| match buffer.usage {
            Usage::Read => true,
            Usage::ReadInWarp | Usage::Owned(_) | Usage::Private => level == Level::Thread,
            Usage::Accumulated(_) | Usage::Closed => false,
        };
        let is_own = |buffer: &Buffer| buffer.is_in_block() || buffer.home == Home::Local;
        match self.find_buffer(|buffer| is_readable(buffer) && (buffer.has(ty) || is_own(buffer))) {
            Some(buffer) if !self.one_in(4) => {
                let own = &self.buffers[buffer];
                self.load_from(buffer, if own.has(ty) { ty } else { own.fields[0].0 }, level)
            }
            _ => {
                let buffer = self.new_input(ty, level);
                self.load_from(buffer, ty, level)
            }
        }
    }

    /// Records of several types are compared as bytes.
    fn write(&mut self, buffer: usize, address: Address, value: ValueId) {
        let value = if self.buffers[buffer].is_mixed() { self.without_nan(value) } else { value };
        self.out.push(Stmt::Store(address, value, SITE));
    }

    /// Stores a value where no other result is.
    pub fn keep(&mut self, value: ValueId) {
        let ty = self.ty(value);
        let has_room =
            |it: &Buffer| it.home == OUTPUT && it.fields.get(it.filled).is_some_and(|it| it.0 == ty);
        let buffer =
            self.find_buffer(|buffer| is_writable(buffer) && has_room(buffer)).unwrap_or_else(|| {
                let types = self.record_of(ty);
                self.new_output(types)
            });
        self.fill(buffer, |_, _| value, 1);
    }

    /// Stores to the next fields of a thread's element, in any order.
    fn fill(&mut self, buffer: usize, mut value: impl FnMut(&mut Self, usize) -> ValueId, count: usize) {
        let mut fields = Vec::from_iter((self.buffers[buffer].filled..).take(count));
        self.buffers[buffer].filled += count;
        if self.one_in(4) {
            self.rng.shuffle(&mut fields);
        }
        let allocation = self.reference(&self.buffers[buffer].allocations.clone(), Level::Thread);
        let (element, test) = self.element(buffer, Level::Thread);
        self.when(test, |g| {
            for field in fields {
                g.optional(|g| {
                    let (value, offset) = (value(g, field), g.offset(buffer, element, field));
                    g.write(buffer, Address { allocation, offset }, value);
                });
            }
        });
    }

    pub fn output(&mut self) {
        self.optional(|g| {
            let (ty, level) = (g.any_type(), g.any_level().max(g.any_level()));
            let value = g.value(ty, level);
            g.keep(value);
        });
    }

    /// Stores most fields of a record, whose values are computed before or between the stores.
    pub fn record(&mut self) {
        self.optional(|g| {
            let ty = g.any_type();
            let mut types = g.record_of(ty);
            types.extend((types.len() == 1).then_some(ty));
            let (buffer, is_early) = (g.new_output(types.clone()), g.rng.bool());
            let value = |g: &mut Self, field: usize| g.expression(types[field], Level::Thread, 0);
            let early: Vec<_> = (0..types.len()).map(|field| is_early.then(|| value(g, field))).collect();
            let count = types.len() - usize::from(g.one_in(4));
            g.fill(buffer, |g, field| early[field].unwrap_or_else(|| value(g, field)), count);
        });
    }

    /// Overwrites something, in an array of the kernel's own if there is one.
    pub fn store(&mut self) {
        let own = self.find_buffer(|buffer| is_writable(buffer) && buffer.home != OUTPUT);
        match own.or_else(|| self.find_buffer(is_writable)) {
            Some(buffer) => self.store_to(buffer),
            None => self.output(),
        }
    }

    pub fn store_to(&mut self, buffer: usize) {
        self.optional(|g| {
            let ((ty, _), level) = (g.pick(&g.buffers[buffer].fields.clone()), g.any_level());
            let (value, (address, test)) = (g.value(ty, level), g.address(buffer, ty, Level::Thread));
            g.when(test, |g| g.write(buffer, address, value));
        });
    }

    pub fn atomic(&mut self) {
        let ty = self.pick(&[Type::U32, Type::I32, Type::U64, Type::I64]);
        let is_wide = |buffer: &Buffer| buffer.fields[0].0.size() >= 4 && !buffer.is_mixed();
        let owned = self.find_buffer(|buffer| is_writable(buffer) && is_wide(buffer));
        let accumulated = self.find_buffer(|buffer| matches!(buffer.usage, Usage::Accumulated(_)));
        self.optional(|g| match (g.rng.u8(..8), owned, accumulated) {
            (0, ..) => g.tickets(ty),
            (1..4, Some(buffer), _) => g.own_atomic(buffer),
            (1 | 2, ..) => {
                let float = g.pick(&[Type::F32, Type::F64]);
                let ty = g.pick(&[ty, ty, float]);
                let buffer = g.new_output(vec![ty]);
                g.own_atomic(buffer);
            }
            (.., Some(buffer)) => g.accumulate(buffer),
            _ => {
                let (op, len) = (g.commutative(ty), g.rng.usize(1..20));
                let buffer = g.new_buffer(OUTPUT, Usage::Accumulated(op), vec![ty], len);
                g.accumulate(buffer);
            }
        });
    }

    fn commutative(&mut self, ty: Type) -> AtomicOp {
        Some(self.pick(&COMMUTATIVE))
            .filter(|&op| op != AtomicOp::Inc || ty == Type::U32)
            .unwrap_or(AtomicOp::Add)
    }

    fn accumulate(&mut self, buffer: usize) {
        let Usage::Accumulated(op) = self.buffers[buffer].usage else { unreachable!("it accumulates") };
        let (ty, level) = (self.buffers[buffer].fields[0].0, self.any_level());
        let operand = if op == AtomicOp::Inc { self.constant(ty, 11) } else { self.value(ty, level) };
        let (address, test) = self.address(buffer, ty, Level::Thread);
        self.when(test, |g| _ = g.emit(Expr::Atomic(op, address, operand, ValueId(0)), ty));
    }

    /// Any operation, where no other thread comes.
    fn own_atomic(&mut self, buffer: usize) {
        let ty = self.buffers[buffer].fields[0].0;
        let op = match ty {
            Type::F32 | Type::F64 => {
                self.pick(&[AtomicOp::Load, AtomicOp::Exchange, AtomicOp::Add, AtomicOp::Sub])
            }
            Type::U32 => self.pick(AtomicOp::ALL),
            _ => self.pick(&AtomicOp::ALL[..AtomicOp::Inc as usize]),
        };
        let (level, is_expected) = (self.any_level(), op == AtomicOp::CompareExchange && self.rng.bool());
        let [a, b] = [(); 2].map(|()| self.expression(ty, level, 0));
        let (address, test) = self.address(buffer, ty, Level::Thread);
        let access = |g: &mut Self| {
            let a = if is_expected { g.emit(Expr::Load(address), ty) } else { a };
            let (a, b) = match op {
                AtomicOp::Load => (ValueId(0), ValueId(0)),
                AtomicOp::CompareExchange => (a, b),
                _ => (a, ValueId(0)),
            };
            g.emit(Expr::Atomic(op, address, a, b), ty)
        };
        let old = self.choose(test, access, a);
        self.observe(old);
    }

    /// Which thread draws which number from a counter is free, but the sum of their squares is not.
    fn tickets(&mut self, ty: Type) {
        let len = self.rng.usize(1..4);
        let buffer = self.new_buffer(OUTPUT, Usage::Closed, vec![ty; 2], len);
        let (allocation, element) = (self.buffers[buffer].allocations[0], self.below(len as Word, Type::U64));
        let [counter, sum] =
            [0, 1].map(|field| Address { allocation, offset: self.offset(buffer, element, field) });
        let step = self.any_constant(ty);
        let ticket = self.emit(Expr::Atomic(AtomicOp::Add, counter, step, ValueId(0)), ty);
        let square = self.binary(Op::Mul, ticket, ticket);
        self.emit(Expr::Atomic(AtomicOp::Add, sum, square, ValueId(0)), ty);
    }

    /// Does something with each field of an element, in each of a buffer's allocations.
    fn each_field(
        &mut self,
        buffer: usize,
        element: ValueId,
        mut each: impl FnMut(&mut Self, Address, Type),
    ) {
        for allocation in self.buffers[buffer].allocations.clone() {
            for field in 0..self.buffers[buffer].fields.len() {
                let offset = self.offset(buffer, element, field);
                each(self, Address { allocation, offset }, self.buffers[buffer].fields[field].0);
            }
        }
    }

    pub fn initialise(&mut self, buffer: usize, element: ValueId, mut first: ValueId) {
        self.each_field(buffer, element, |g, address, ty| {
            first = g.by(Op::Add, first, 3);
            let value = g.cast(first, ty);
            g.write(buffer, address, value);
        });
    }

    fn digest(&mut self, buffer: usize, element: ValueId) {
        self.each_field(buffer, element, |g, address, ty| {
            g.optional(|g| {
                let value = g.emit(Expr::Load(address), ty);
                g.mix(value);
            });
        });
    }

    fn short_record(&mut self) -> Vec<Type> {
        let ty = self.any_type();
        self.record_of(ty).into_iter().take(3).collect()
    }

    pub fn private_array(&mut self) {
        let (types, len) = (self.short_record(), self.pick(&[2, 3, 4, 5, 8, 9, 16, 17, 40]));
        let len = len.min(2.max(60 / self.passes));
        self.optional(|g| {
            let first = g.expression(Type::U32, Level::Thread, 0);
            let buffer = g.new_buffer(Home::Local, Usage::Private, types, len);
            g.count_up(len, |g, element| {
                let step = g.cast(element, Type::U32);
                let first = g.binary(Op::Sub, first, step);
                g.initialise(buffer, element, first);
            });
            g.store_to(buffer);
            if g.one_in(3) {
                g.moved_array()
            } else {
                g.block()
            }
            let value = g.load_from(buffer, g.buffers[buffer].fields[0].0, Level::Thread);
            g.observe(value);
            if g.rng.bool() {
                g.optional(|g| g.count_up(len, |g, element| g.digest(buffer, element)));
            }
            g.buffers[buffer].usage = Usage::Closed;
        });
    }

    /// Each thread owns an element, except between two barriers.
    pub fn shared_array(&mut self) {
        if self.control > Level::Block {
            return self.store();
        }
        let (types, count) = (self.short_record(), self.count(true));
        let home = self.pick(&[Home::Shared, Home::Shared, Home::Slice(Passing::Shared)]);
        let order = self.permutation(count);
        self.optional(|g| {
            let first = g.expression(Type::U32, Level::Thread, 0);
            let buffer = g.new_buffer(home, Usage::Owned(order), types, count);
            let (element, _) = g.element(buffer, Level::Thread);
            g.initialise(buffer, element, first);
            g.store_to(buffer);
            g.phase(buffer);
            g.block();
            g.digest(buffer, element);
            g.buffers[buffer].usage = Usage::Closed;
        });
    }

    /// Lets all threads of a block or of a warp at a shared array, between two barriers.
    fn phase(&mut self, buffer: usize) {
        let (owned, ty) = (self.buffers[buffer].usage, self.buffers[buffer].fields[0].0);
        let accumulates = ty.is_integer() && ty.size() >= 4 && !self.buffers[buffer].is_mixed();
        let usage = match self.rng.bool() {
            _ if !self.theme.has_barriers && owned != Usage::Owned(Order::Rank) => return,
            _ if !self.theme.has_barriers => Usage::ReadInWarp,
            true if accumulates => Usage::Accumulated(self.commutative(ty)),
            _ => Usage::Read,
        };
        let exits = std::mem::take(&mut self.exits);
        self.buffers[buffer].usage = usage;
        self.optional(|g| {
            g.barrier(usage == Usage::ReadInWarp);
            g.optional(|g| match usage {
                Usage::Accumulated(_) => g.accumulate(buffer),
                _ => {
                    let value = g.load_from(buffer, ty, Level::Thread);
                    g.observe(value);
                }
            });
            if g.rng.bool() {
                g.block();
            }
            g.barrier(usage == Usage::ReadInWarp);
        });
        (self.exits, self.buffers[buffer].usage) = (exits, owned);
    }

    fn barrier(&mut self, in_warp: bool) {
        match in_warp {
            true => _ = self.emit(Expr::Warp(WarpOp::Barrier, ValueId(0), ValueId(0)), Type::U32),
            false => self.out.push(Stmt::Barrier(SITE)),
        }
    }

    pub fn synchronisation(&mut self) {
        let in_warp = !self.theme.has_barriers;
        let shared = self.find_buffer(|buffer| is_writable(buffer) && buffer.is_in_block());
        match shared {
            Some(buffer) if self.control == Level::Block && self.rng.bool() => self.phase(buffer),
            _ if self.may_meet(if in_warp { Level::Warp } else { Level::Block }) => {
                self.optional(|g| g.barrier(in_warp));
            }
            _ if self.one_in(8) => _ = self.optional(|g| g.out.push(Stmt::Fence)),
            _ => self.assignment(),
        }
    }
}
