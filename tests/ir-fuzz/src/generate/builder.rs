//! Appends to the trace. Nothing here is random.

use std::panic::Location;

use gpu_compiler::{
    FaultKind, Message, Site,
    ir::{Address, Allocation, AllocationId, AllocationKind, Expr, Label, Note, Region, Stmt, ValueId},
    scalar::{Op, Type, Word},
};

use super::{Generator, Level, Variable};

pub const SITE: Site = Location::caller();
const MESSAGE: Message =
    Message { kind: FaultKind::Panic, write: |words, out| std::fmt::write(out, format_args!("{words:?}")) };

impl Generator<'_> {
    pub fn ty(&self, value: ValueId) -> Type {
        self.function[value].ty
    }

    pub fn leaf(&mut self, expr: Expr, ty: Type) -> ValueId {
        self.function.add(expr, ty, SITE)
    }

    pub fn constant(&mut self, ty: Type, word: Word) -> ValueId {
        self.leaf(Expr::Const(ty.wrap(word)), ty)
    }

    pub fn emit(&mut self, expr: Expr, ty: Type) -> ValueId {
        let value = self.function.add(expr, ty, SITE);
        self.out.push(Stmt::Let(value));
        value
    }

    /// An operation or a comparison.
    pub fn binary(&mut self, op: Op, a: ValueId, b: ValueId) -> ValueId {
        match op.is_comparison() {
            true => self.emit(Expr::Compare(op, a, b), Type::Bool),
            false => self.emit(Expr::Binary(op, a, b), self.ty(a)),
        }
    }

    /// The same, with a constant.
    pub fn by(&mut self, op: Op, a: ValueId, word: Word) -> ValueId {
        let b = self.constant(self.ty(a), word);
        self.binary(op, a, b)
    }

    pub fn cast(&mut self, value: ValueId, ty: Type) -> ValueId {
        if self.ty(value) == ty { value } else { self.emit(Expr::Cast(value), ty) }
    }

    pub fn select(&mut self, test: ValueId, a: ValueId, b: ValueId) -> ValueId {
        self.emit(Expr::Select(test, a, b), self.ty(a))
    }

    /// Replaces a NaN, whose bits are not determined.
    pub fn without_nan(&mut self, value: ValueId) -> ValueId {
        if !self.ty(value).is_float() {
            return value;
        }
        let (is_number, other) = (self.binary(Op::Eq, value, value), self.constant(self.ty(value), 77));
        self.select(is_number, value, other)
    }

    /// A value as an integer or a `bool`.
    pub fn bits(&mut self, value: ValueId) -> ValueId {
        let (ty, value) = (self.ty(value), self.without_nan(value));
        if ty.is_float() { self.emit(Expr::Reinterpret(value), ty.unsigned()) } else { value }
    }

    pub fn allocate(&mut self, kind: AllocationKind, size: usize, types: Vec<Type>) -> ValueId {
        let has_variable_layout = kind == AllocationKind::Local;
        self.function.allocations.push(Allocation {
            kind,
            name: "",
            size,
            types,
            overlaps: false,
            has_variable_layout,
        });
        self.leaf(Expr::Allocation(AllocationId(self.function.allocations.len() as u32 - 1)), Type::U32)
    }

    /// A variable that is not in scope yet.
    pub fn variable(&mut self, first: ValueId, level: Level) -> Variable {
        let ty = self.ty(first);
        let allocation = self.allocate(AllocationKind::Local, ty.size(), vec![ty]);
        let variable =
            Variable { allocation, ty, level, set_under: Some(level.max(self.control)), most: None };
        self.set(variable, first);
        variable
    }

    fn address_of(&mut self, variable: Variable) -> Address {
        Address { allocation: variable.allocation, offset: self.constant(Type::U64, 0) }
    }

    pub fn get(&mut self, variable: Variable) -> ValueId {
        let address = self.address_of(variable);
        self.emit(Expr::Load(address), variable.ty)
    }

    pub fn set(&mut self, variable: Variable, value: ValueId) {
        let address = self.address_of(variable);
        self.out.push(Stmt::Store(address, value, SITE));
    }

    pub fn region(&mut self, repeats: bool, body: impl FnOnce(&mut Self, Label)) {
        let (label, start) = (Label(self.labels), self.out.len());
        let first_allocation = AllocationId(self.function.allocations.len() as u32);
        self.labels += 1;
        self.nesting += 1;
        body(self, label);
        self.nesting -= 1;
        let body = self.out.split_off(start);
        self.out.push(Stmt::Region(Region { label, repeats, first_allocation, body }));
    }

    /// Runs `body` where the test holds, if there is one.
    pub fn when(&mut self, test: Option<ValueId>, body: impl FnOnce(&mut Self)) {
        if test.is_none() {
            return body(self);
        }
        self.region(false, |g, label| {
            g.out.push(Stmt::Exit { label, unless: test });
            body(g);
        });
    }

    /// What `body` gives where the test holds, and `otherwise` elsewhere.
    pub fn choose(
        &mut self,
        test: Option<ValueId>,
        body: impl FnOnce(&mut Self) -> ValueId,
        otherwise: ValueId,
    ) -> ValueId {
        if test.is_none() {
            return body(self);
        }
        let result = self.variable(otherwise, Level::Thread);
        self.when(test, |g| {
            let value = body(g);
            g.set(result, value);
        });
        self.get(result)
    }

    /// A note that shows these values, and then its own number.
    pub fn note(&mut self, values: &[ValueId]) -> (usize, Vec<ValueId>) {
        let (note, mut words) = (self.function.notes.len(), Vec::new());
        for &value in values {
            let bits = self.bits(value);
            words.push(self.cast(bits, Type::U64));
        }
        words.push(self.constant(Type::U64, note as Word));
        self.function.notes.push(Note { message: MESSAGE, site: SITE, words: words.len() });
        (note, words)
    }

    pub fn check(&mut self, test: ValueId, values: &[ValueId]) {
        let (note, words) = self.note(values);
        self.out.push(Stmt::Check { test, note, words });
    }
}
