//! The patterns that some pass looks for, and that random statements would hardly ever make.

use gpu_compiler::{
    Passing,
    ir::{Address, Expr, Stmt, ValueId},
    scalar::{Op, Type, Word},
};

use super::{
    Generator, Level,
    buffer::{Home, OUTPUT, Order, Usage},
    builder::SITE,
};

const INPUT: Home = Home::Slice(Passing::Global { rank: 1, mutable: false });

impl Generator<'_> {
    /// Copies a private array into part of a new one, goes on with either or both, and perhaps copies it back.
    pub fn moved_array(&mut self) {
        let Some(old) = self.find_buffer(|buffer| buffer.usage == Usage::Private) else {
            return self.private_array();
        };
        let (types, len) =
            (Vec::from_iter(self.buffers[old].fields.iter().map(|field| field.0)), self.buffers[old].len);
        let spare = self.pick(&[0, 0, 0, 1, 2]);
        let [there, back] = [(); 2].map(|()| self.rng.usize(..=spare));
        self.optional(|g| {
            let new = g.new_buffer(Home::Local, Usage::Private, types, len + spare);
            for element in (0..there).chain(there + len..len + spare) {
                let (element, first) = (g.constant(Type::U64, element as Word), g.constant(Type::U32, 5));
                g.initialise(new, element, first);
            }
            g.copy_elements((old, 0), (new, there), len);
            let is_moved = g.rng.bool();
            g.buffers[old].usage = if is_moved { Usage::Closed } else { Usage::Private };
            if g.rng.bool() {
                g.store_to(new);
            }
            if g.one_in(3) && g.nesting < 6 {
                g.moved_array()
            } else {
                g.block()
            }
            let value = g.load_from(new, g.buffers[new].fields[0].0, Level::Thread);
            g.observe(value);
            if g.rng.bool() {
                let (test, count) =
                    (g.one_in(3).then(|| g.index_test(Level::Thread)), len - usize::from(g.one_in(6)));
                g.when(test, |g| g.copy_elements((new, back), (old, 0), count));
            }
            (g.buffers[old].usage, g.buffers[new].usage) = (Usage::Private, Usage::Closed);
        });
    }

    /// Each side is a buffer and its first element.
    fn copy_elements(&mut self, from: (usize, usize), to: (usize, usize), count: usize) {
        self.count_up(count, |g, index| {
            let [source, target] = [from, to].map(|(_, first)| g.by(Op::Add, index, first as Word));
            for allocation in g.buffers[to.0].allocations.clone() {
                for (field, (ty, _)) in g.buffers[to.0].fields.clone().into_iter().enumerate() {
                    let at = Address {
                        allocation: g.buffers[from.0].allocations[0],
                        offset: g.offset(from.0, source, field),
                    };
                    let (value, offset) = (g.emit(Expr::Load(at), ty), g.offset(to.0, target, field));
                    g.out.push(Stmt::Store(Address { allocation, offset }, value, SITE));
                }
            }
        });
    }

    /// Makes an `Option` in one region, and tests it in the one around that.
    pub fn option(&mut self) {
        let (ty, level) = (self.any_type(), self.any_level());
        self.optional(|g| {
            let (no, nothing) = (g.constant(Type::Bool, 0), g.any_constant(ty));
            let (tag, payload) = (g.variable(no, level), g.variable(nothing, Level::Thread));
            g.exitable(false, level, |g, none| {
                g.region(false, |g, made| {
                    for _ in 0..g.rng.usize(1..3) {
                        let unless = Some(g.index_test(level));
                        g.out.push(Stmt::Exit { label: made, unless });
                        let is_some =
                            if g.rng.bool() { g.constant(Type::Bool, 1) } else { g.index_test(level) };
                        let value = g.value(ty, Level::Thread);
                        g.set(tag, is_some);
                        g.set(payload, value);
                    }
                });
                let unless = Some(g.get(tag));
                g.out.push(Stmt::Exit { label: none, unless });
                g.block();
            });
            let value = g.get(payload);
            g.observe(value);
        });
    }

    /// A loop over a filtered range, as an iterator makes it.
    pub fn filtered(&mut self) {
        let count = self.rng.usize(1..6).min(2.max(40 / self.passes));
        self.passes *= count;
        self.optional(|g| {
            let (zero, no, mut choices) = (
                g.constant(Type::U64, 0),
                g.constant(Type::Bool, 0),
                g.expression(Type::U64, Level::Thread, 0),
            );
            choices = g.by(Op::Mul, choices, 0x2d);
            let (next, number) = (g.variable(zero, Level::Thread), g.variable(zero, Level::Thread));
            g.exitable(true, Level::Thread, |g, end| {
                let (is_some, item) = (g.variable(no, Level::Thread), g.variable(zero, Level::Thread));
                g.region(true, |g, found| {
                    let (index, counted) = (g.get(next), g.get(number));
                    let unless = Some(g.by(Op::Lt, index, count as Word));
                    g.out.push(Stmt::Exit { label: found, unless });
                    let [after, more] = [index, counted].map(|counter| g.by(Op::Add, counter, 1));
                    let choice = g.binary(Op::Shr, choices, index);
                    let choice = g.by(Op::BitAnd, choice, 1);
                    let (is_wanted, is_unwanted) = (g.by(Op::Eq, choice, 1), g.by(Op::Ne, choice, 1));
                    for (variable, value) in
                        [(next, after), (number, more), (item, counted), (is_some, is_wanted)]
                    {
                        g.set(variable, value);
                    }
                    g.out.push(Stmt::Exit { label: found, unless: Some(is_unwanted) });
                    g.set(is_some, no);
                });
                let (unless, item) = (Some(g.get(is_some)), g.get(item));
                g.out.push(Stmt::Exit { label: end, unless });
                g.mix(item);
                g.block();
            });
        });
        self.passes /= count;
    }

    /// Reads most fields of one record.
    pub fn fields(&mut self) {
        let (ty, count, is_mixed) =
            (self.any_type(), self.pick(&[2, 3, 4, 5, 6, 9, 17, 20]), self.rng.bool());
        let types = (0..count).map(|_| if is_mixed { self.pick(&Type::ALL[1..]) } else { ty }).collect();
        let (home, len) = (self.pick(&[INPUT, INPUT, INPUT, Home::Table]), self.rng.usize(1..40));
        self.optional(|g| {
            let buffer = g.new_buffer(home, Usage::Read, types, len);
            let (element, test) = g.element(buffer, Level::Thread);
            g.when(test, |g| {
                for (field, (ty, _)) in g.buffers[buffer].fields.clone().into_iter().enumerate() {
                    if !g.one_in(4) {
                        let at = Address {
                            allocation: g.buffers[buffer].allocations[0],
                            offset: g.offset(buffer, element, field),
                        };
                        let value = g.emit(Expr::Load(at), ty);
                        g.mix(value);
                    }
                }
            });
        });
    }

    /// Computes each thread's byte from a few neighbouring ones.
    pub fn byte_filter(&mut self) {
        let (count, ty) = (
            self.count(false),
            self.pick(&[Type::U8, Type::U16, Type::I16, Type::U32, Type::I32, Type::U64]),
        );
        self.optional(|g| {
            let input = g.new_buffer(INPUT, Usage::Closed, vec![Type::U8], count + 3);
            let output = g.new_buffer(OUTPUT, Usage::Owned(Order::Rank), vec![Type::U8], count);
            let [from, to] = [input, output].map(|buffer| g.buffers[buffer].allocations[0]);
            let offset = g.rank(false, false, Type::U64);
            let value = g.weighted(Address { allocation: from, offset }, ty, 3);
            let byte = g.cast(value, Type::U8);
            g.out.push(Stmt::Store(Address { allocation: to, offset }, byte, SITE));
        });
    }

    fn weighted(&mut self, first: Address, ty: Type, depth: usize) -> ValueId {
        use Op::*;
        if depth == 0 {
            let distance = self.rng.u64(..4);
            let offset = self.by(Add, first.offset, distance);
            let byte = self.emit(Expr::Load(Address { offset, ..first }), Type::U8);
            return self.cast(byte, ty);
        }
        let (a, op) = (
            self.weighted(first, ty, depth - 1),
            self.pick(&[Add, Add, Sub, Mul, Min, Max, BitAnd, BitXor, Shl, Shr, Div]),
        );
        let b = match (op, self.rng.u8(..6)) {
            (Shl | Shr | Div, _) | (_, 0 | 1) => {
                let word = self.pick(&[1, 2, 3, 4, 7, 8, 9, 16, 25, 127]);
                self.constant(ty, word)
            }
            (_, 2) => self.expression(ty, Level::Block, 0),
            _ => self.weighted(first, ty, depth - 1),
        };
        self.binary(op, a, b)
    }
}
