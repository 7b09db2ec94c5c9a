//! Arrays of records in each kind of memory, and the rules for their use that rule out races.

use gpu_compiler::{
    Passing,
    ir::{AllocationKind, Expr, ValueId},
    scalar::{AtomicOp, Op, Type, Word},
};

use super::{Generator, Level, Risk, index::Index};
use crate::data;

/// The most elements that an argument grows to, so that an index needs no test.
const MAX_LEN: Word = 1500;

#[derive(Clone, Copy, PartialEq)]
pub enum Home {
    Slice(Passing),
    /// An array that is passed as one value.
    Single(Passing),
    Table,
    Shared,
    Local,
}

/// Which element a thread has to itself, by its rank.
#[derive(Clone, Copy, PartialEq)]
pub enum Order {
    Rank,
    Transposed,
    Reversed,
    Rotated(Word),
    Scrambled,
    /// The rest leave some elements or some threads out.
    Xor(Word),
    Shifted(Word),
    Every(Word),
    Only(Word),
    /// It has one in each of so many planes.
    Planes(Word),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Usage {
    /// Any thread reads any element.
    Read,
    /// The same, within the part that its warp owns by rank.
    ReadInWarp,
    Owned(Order),
    Private,
    /// Any thread applies this operation anywhere, and ignores the result.
    Accumulated(AtomicOp),
    /// It is out of scope, or has a rule of its own.
    Closed,
}

pub struct Buffer {
    pub home: Home,
    pub usage: Usage,
    /// If there are several, each access chooses one at run time.
    pub allocations: Vec<ValueId>,
    /// Each field's type and offset, and the record's size.
    pub fields: Vec<(Type, usize)>,
    pub size: usize,
    pub len: usize,
    /// The fields that a result has been stored to.
    pub filled: usize,
    parameter: usize,
}

impl Buffer {
    /// The extent of its arguments.
    pub fn elements(&self) -> usize {
        if let Home::Slice(_) = self.home { self.len } else { 1 }
    }

    pub fn is_in_block(&self) -> bool {
        matches!(self.home, Home::Shared | Home::Slice(Passing::Shared))
    }

    pub fn is_mixed(&self) -> bool {
        self.fields.iter().any(|field| field.0 != self.fields[0].0)
    }

    pub fn has(&self, ty: Type) -> bool {
        self.fields.iter().any(|field| field.0 == ty)
    }
}

pub const OUTPUT: Home = Home::Slice(Passing::Global { rank: 1, mutable: true });

impl Generator<'_> {
    /// The types of a record's fields, starting with this one.
    pub fn record_of(&mut self, ty: Type) -> Vec<Type> {
        let (count, is_mixed) = (self.pick(&[1, 1, 1, 1, 1, 1, 2, 2, 3, 3, 4, 5, 9]), self.one_in(4));
        let mut types = vec![ty; count];
        // Random bytes would not be a `bool`.
        for other in types.iter_mut().skip(1).filter(|_| is_mixed && ty != Type::Bool) {
            *other = self.pick(&Type::ALL[1..]);
        }
        types
    }

    pub fn new_buffer(&mut self, home: Home, usage: Usage, mut types: Vec<Type>, len: usize) -> usize {
        let (mut fields, mut size) = (Vec::new(), 0usize);
        for &ty in &types {
            fields.push((ty, size.next_multiple_of(ty.size())));
            size = size.next_multiple_of(ty.size()) + ty.size();
        }
        types.sort();
        types.dedup();
        size = types.iter().fold(size, |size, ty| size.next_multiple_of(ty.size()));
        let (buffer, parameter) = (self.buffers.len(), self.parameters.len());
        let copies = if self.one_in(16) { self.rng.usize(2..4) } else { 1 };
        let allocate = |_| {
            let kind = match home {
                Home::Slice(passing) | Home::Single(passing) => {
                    self.parameters.push(buffer);
                    AllocationKind::Argument(self.parameters.len() - 1, passing)
                }
                Home::Table => AllocationKind::Table(data::bytes(&mut self.rng, types[0], size * len).into()),
                Home::Shared => AllocationKind::Shared,
                Home::Local => AllocationKind::Local,
            };
            self.allocate(kind, if let Home::Slice(_) = home { size } else { size * len }, types.clone())
        };
        let allocations = (0..copies).map(allocate).collect();
        self.buffers.push(Buffer { home, usage, allocations, fields, size, len, filled: 0, parameter });
        buffer
    }

    pub fn find_buffer(&mut self, suits: impl Fn(&Buffer) -> bool) -> Option<usize> {
        let found: Vec<_> = (0..self.buffers.len()).filter(|&buffer| suits(&self.buffers[buffer])).collect();
        self.rng.choice(found)
    }

    pub fn new_input(&mut self, ty: Type, level: Level) -> usize {
        let home = match self.rng.u8(..if level == Level::Thread { 16 } else { 8 }) {
            0 | 1 => Home::Single(Passing::Value),
            2 => Home::Single(Passing::Global { rank: 0, mutable: false }),
            3 | 4 => Home::Table,
            5 => Home::Slice(Passing::Constant),
            _ => Home::Slice(Passing::Global { rank: 1, mutable: false }),
        };
        let (types, most) = (self.record_of(ty), self.pick(&[1, 8, 40, 140]));
        let len = if self.one_in(5) { 16 << self.rng.u8(..5) } else { self.rng.usize(1..=most) };
        self.new_buffer(home, Usage::Read, types, len)
    }

    /// An order in which each of `count` threads has one of `count` elements.
    pub fn permutation(&mut self, count: usize) -> Order {
        let by = self.rng.u64(..count as Word);
        let others = [Order::Transposed, Order::Reversed, Order::Rotated(by), Order::Scrambled];
        if self.one_in(3) { self.pick(&others) } else { Order::Rank }
    }

    pub fn new_output(&mut self, types: Vec<Type>) -> usize {
        let (count, small) = (self.count(false), self.rng.usize(2..9));
        let (order, mut len) = match self.rng.u8(..20) {
            0 => (Order::Xor(small as Word - 1), count.next_multiple_of(small.next_power_of_two())),
            1 => (Order::Shifted(small as Word), count + small),
            2 => (Order::Every(small as Word), count.div_ceil(small)),
            3 => (Order::Only(self.rng.u64(..count as Word)), 1),
            4 => (Order::Planes(small.min(4) as Word), count * small.min(4)),
            _ => (self.permutation(count), count),
        };
        if self.one_in(6) {
            len = len.saturating_sub(self.pick(&[1, small, 5 * small]));
        }
        self.new_buffer(OUTPUT, Usage::Owned(order), types, len)
    }

    /// An index of a thread's own element, and the test for whether it has one.
    fn own_index(&mut self, order: Order, in_block: bool) -> (Index, Option<ValueId>) {
        let (count, ty) = (self.count(in_block) as Word, self.index_type());
        let (rank, mut test) = (self.rank(in_block, order == Order::Transposed, ty), None);
        let (value, len) = match order {
            Order::Rank | Order::Transposed => (rank, count),
            Order::Reversed => {
                let last = self.constant(ty, count - 1);
                (self.binary(Op::Sub, last, rank), count)
            }
            Order::Rotated(by) => {
                let sum = self.by(Op::Add, rank, by);
                (self.by(Op::Rem, sum, count), count)
            }
            Order::Scrambled => {
                // It is a prime above any count.
                let product = self.by(Op::Mul, rank, 7919);
                (self.by(Op::Rem, product, count), count)
            }
            Order::Xor(by) => {
                (self.by(Op::BitXor, rank, by), count.next_multiple_of((by + 1).next_power_of_two()))
            }
            Order::Shifted(by) => (self.by(Op::Add, rank, by), count + by),
            Order::Every(step) => {
                let rest = self.by(Op::Rem, rank, step);
                test = Some(self.by(Op::Eq, rest, step / 3));
                (self.by(Op::Div, rank, step), count.div_ceil(step))
            }
            Order::Only(owner) => {
                test = Some(self.by(Op::Eq, rank, owner));
                (self.constant(ty, 0), 1)
            }
            Order::Planes(planes) => {
                let plane = self.below(planes, ty);
                let first = self.by(Op::Mul, plane, count);
                (self.binary(Op::Add, first, rank), count * planes)
            }
        };
        (Index { value, most: Some(len - 1) }, test)
    }

    /// Any index below a limit.
    pub fn below(&mut self, limit: Word, ty: Type) -> ValueId {
        let level = self.any_level();
        let index = self.index(level, 0);
        let value = self.cast(index.value, ty.unsigned());
        let value =
            if index.most.is_some_and(|most| most < limit) { value } else { self.by(Op::Rem, value, limit) };
        self.cast(value, ty)
    }

    /// An element that a thread may access now, and the test for whether there is one.
    pub fn element(&mut self, buffer: usize, level: Level) -> (ValueId, Option<ValueId>) {
        let Buffer { home, usage, len, parameter, .. } = self.buffers[buffer];
        let in_block = self.buffers[buffer].is_in_block();
        let (index, test) = match usage {
            Usage::Owned(order) => self.own_index(order, in_block),
            Usage::ReadInWarp => {
                let (rank, lane) = (self.rank(true, false, Type::U64), self.below(32, Type::U64));
                let first = self.by(Op::BitAnd, rank, !31);
                let value = self.binary(Op::Add, first, lane);
                (Index { value, most: Some(len.next_multiple_of(32) as Word - 1) }, None)
            }
            _ => {
                let level = if self.one_in(5) { Level::Block } else { level };
                (self.index(level, 2), None)
            }
        };
        let (value, is_own) = (self.cast(index.value, Type::U64), matches!(usage, Usage::Owned(_)));
        let takes_risk = self.theme.risk == Risk::Faults && self.one_in(3);
        if let (Home::Slice(_), false, Some(most @ ..MAX_LEN)) = (home, is_own || in_block, index.most)
            && !self.one_in(4)
        {
            let len = &mut self.buffers[buffer].len;
            *len = (*len).max(most as usize + usize::from(!takes_risk));
        }
        let is_inside = index.most.is_some_and(|most| most < self.buffers[buffer].len as Word);
        let len = match home {
            Home::Slice(_) => self.leaf(Expr::Extent(parameter, 0), Type::U64),
            _ => self.constant(Type::U64, len as Word),
        };
        let choice = self.rng.u8(..6);
        if is_inside && choice < 3 {
            return (value, test);
        } else if (is_inside && choice < 5 || takes_risk) && test.is_none() {
            let is_below = self.binary(Op::Lt, value, len);
            self.check(is_below, &[len, value]);
            return (value, None);
        } else if is_own || choice % 3 == 2 {
            let is_below = self.binary(Op::Lt, value, len);
            return (value, Some(test.map_or(is_below, |test| self.binary(Op::BitAnd, test, is_below))));
        } else if choice.is_multiple_of(3) && usage != Usage::ReadInWarp {
            return (self.binary(Op::Rem, value, len), None);
        }
        let last = self.by(Op::Sub, len, 1);
        (self.binary(Op::Min, value, last), None)
    }
}
