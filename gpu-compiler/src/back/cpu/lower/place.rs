//! Where the lanes of an access go.

use super::Gang;
use crate::{
    back::cpu::{
        analysis::{Pattern, Shape},
        build::{Builder, Pointer, Test},
        frame,
        vir::{Class, Opcode, Reg},
    },
    ir::{Address, AllocationKind, Expr, ValueId},
    scalar::{Op, Type, Word},
    signature::Passing,
};

#[derive(Clone, Copy)]
pub struct Place {
    pub start: Pointer,
    /// Of the elements. A `bool` is a byte.
    pub ty: Type,
    pub offset: ValueId,
    /// Whether no other host thread sees it, and it has [`frame::MARGIN`] around it.
    pub is_own: bool,
    /// Whether each thread has its own.
    pub is_private: bool,
    /// How many elements it has, if it is in the frame or a table and the code knows.
    pub len: Option<usize>,
    pub is_table: bool,
    /// The size of what the allocation has a whole number of.
    pub granule: usize,
}

/// The element of the first lane, and each lane's distance from that.
#[derive(Clone)]
pub struct Run {
    pub first: Pointer,
    pub offsets: Vec<i64>,
}

impl Run {
    pub fn extremes(&self) -> (i64, i64) {
        self.offsets.iter().fold((0, 0), |(least, most), &offset| (offset.min(least), offset.max(most)))
    }

    /// Whether the lanes of each vector are neighbours, in order.
    pub fn is_dense(&self, lanes: usize) -> bool {
        self.offsets
            .chunks(lanes)
            .all(|part| part.iter().zip(part[0]..).all(|(&offset, next)| offset == next))
    }

    /// The distance between all neighbouring lanes, if they have gaps of one size.
    pub fn stride(&self) -> Option<i64> {
        let is_even =
            |&stride: &i64| self.offsets.iter().zip(0..).all(|(&offset, lane)| offset == lane * stride);
        self.offsets.get(1).copied().filter(|&stride| stride > 1).filter(is_even)
    }

    /// The type of lane that reaches from one lane's element to the next's, if there is one.
    pub fn packing(&self, ty: Type) -> Option<Type> {
        let bytes = self.stride()? as usize * ty.size();
        [Type::U16, Type::U32].into_iter().find(|unit| unit.size() == bytes)
    }

    pub fn at(&self, ty: Type, offset: i64) -> Pointer {
        self.first.advanced(offset as i32 * ty.size() as i32)
    }

    /// Whether all lanes, active or not, can be accessed.
    pub fn is_harmless(&self, place: &Place) -> bool {
        let (least, most) = self.extremes();
        place.is_own && (most - least + 1) as usize * place.ty.size() + 64 <= frame::MARGIN
    }
}

impl Gang<'_> {
    pub(super) fn place(&mut self, Address { allocation, offset }: Address, ty: Type) -> Place {
        let ty = if ty == Type::Bool { Type::U8 } else { ty };
        let mut place = Place {
            start: Pointer::frame(0),
            ty,
            offset,
            is_own: true,
            is_private: false,
            len: None,
            is_table: false,
            granule: 0,
        };
        let Expr::Allocation(id) = self.function[allocation].expr else {
            unreachable!("`prepare` names each allocation")
        };
        let start = self.layout.starts[id.0 as usize] as i32;
        (place.len, place.granule) = (Some(self.function[id].size / ty.size()), self.function[id].size);
        match self.function[id].kind {
            AllocationKind::Local => (place.start, place.is_private) = (self.record.advanced(start), true),
            AllocationKind::Shared => place.start = Pointer::frame(start - self.layout.shared_bytes as i32),
            AllocationKind::Table(_) => {
                (place.start, place.is_table) = (Pointer::new(self.b.input(frame::TABLES), start), true)
            }
            AllocationKind::Argument(parameter, passing) => {
                place.start = Pointer::new(self.b.input(frame::argument(parameter)), 0);
                place.is_own = passing == Passing::Shared || self.variant.has_copy_of(parameter);
                place.len = None;
            }
        }
        place.start.is_immutable = !self.function[id].is_writable();
        place
    }

    /// The element of the first lane, for a linear offset.
    pub(super) fn first_element(&mut self, place: &Place) -> Pointer {
        let index = self.held(place.offset)[0];
        // In a small launch a valid offset is below 2^31, and an inactive first lane is near it.
        let index = match self.domain(place.offset) {
            domain if domain.size() == 4 && self.variant.is_small => self.b.wrap(Type::I32, index),
            domain => self.b.wrap(domain, index),
        };
        self.element(place, index)
    }

    fn element(&mut self, place: &Place, index: Reg) -> Pointer {
        let index =
            self.b.alu_by(Op::Mul, Type::U64, index, if place.is_private { self.width() as Word } else { 1 });
        self.b.element(place.start, index, place.ty.size())
    }

    /// In a large launch, lanes on both sides of the end of 32 bits can be valid, so a modular offset has no pattern.
    fn certain_pattern(&self, place: &Place) -> Option<Pattern> {
        let linear = self.shapes[place.offset].linear()?;
        (!linear.is_modular || self.variant.is_small).then_some(linear.pattern)
    }

    fn run_of(&self, place: &Place, first: Pointer, pattern: Pattern) -> Run {
        let offsets = self.shapes[pattern].iter().zip(0..);
        let own = |(&offset, lane): (&i64, i64)| {
            if place.is_private { offset * self.width() as i64 + lane } else { offset }
        };
        Run { first, offsets: offsets.map(own).collect() }
    }

    /// The pattern that the lanes of an access are sure or likely to follow, if it is one that `suits`.
    pub(super) fn pattern(&self, place: &Place, suits: impl Fn(&Self, &Run) -> bool) -> Option<Pattern> {
        let pattern = match self.shapes[place.offset] {
            Shape::Linear(_) => self.certain_pattern(place),
            Shape::Varying { likely } => likely.filter(|_| self.variant.is_small),
        };
        pattern.filter(|&pattern| {
            self.shapes.is_compact(pattern) && suits(self, &self.run_of(place, place.start, pattern))
        })
    }

    /// Makes an access by `linear` if its lanes follow a pattern that `suits`, be that certain or found out on the spot,
    /// and otherwise by `scattered`.
    pub(super) fn by_pattern(
        &mut self,
        place: &Place,
        suits: impl Fn(&Self, &Run) -> bool,
        linear: impl FnOnce(&mut Self, Run) -> Vec<Reg>,
        scattered: impl FnOnce(&mut Self) -> Vec<Reg>,
    ) -> Vec<Reg> {
        let (shapes, shape) = (self.shapes, self.shapes[place.offset]);
        let Some(pattern) = self.pattern(place, suits) else { return scattered(self) };
        if shape.linear().is_some() {
            let first = self.first_element(place);
            return linear(self, self.run_of(place, first, pattern));
        }
        let actual = self.lanes(place.offset, Type::U32);
        let index = self.b.first(Type::I32, actual[0]);
        let expected = self.ramp(Type::U32, index, &shapes[pattern]);
        let strays = |((actual, expected), &mask)| {
            let agrees = self.b.compare(Op::Eq, Type::U32, actual, expected);
            self.b.op(Opcode::AndNot, Type::U32, &[mask, agrees])
        };
        let strays: Vec<_> = actual.into_iter().zip(expected).zip(&self.mask).map(strays).collect();
        let some_stray = self.b.any(&strays);
        let usual = |this: &mut Self| {
            let first = this.element(place, index);
            linear(this, this.run_of(place, first, pattern))
        };
        Builder::either(self, &[!some_stray], usual, scattered)
    }

    /// Each lane's element, and the type of those indices.
    pub(super) fn indices(&mut self, place: &Place) -> (Type, Vec<Reg>) {
        let ty = if self.variant.is_small || place.is_own { Type::U32 } else { Type::U64 };
        let offsets = self.lanes(place.offset, ty);
        if !place.is_private {
            return (ty, offsets);
        }
        let (lanes, width) = (self.b.isa.lanes(), self.width() as Word);
        let interleave = |(part, offset)| {
            let row = self.b.alu_by(Op::Mul, ty, offset, width);
            let columns = self.b.constant(Class::Vector, ty, |lane| (part * lanes + lane) as Word);
            self.b.alu(Op::Add, ty, row, columns)
        };
        (ty, offsets.into_iter().enumerate().map(interleave).collect())
    }

    /// Runs `body` for each active lane, with its number and its element. It may use the slots from 2 on.
    pub(super) fn for_each_element(
        &mut self,
        place: &Place,
        is_short: bool,
        body: impl Fn(&mut Builder, Reg, Pointer),
    ) {
        let (ty, indices) = self.indices(place);
        let (slot, lanes) = (self.b.spread(1, ty, &indices), self.active_bits());
        self.b.for_each_lane(lanes, is_short.then_some(self.shapes.lanes.count), lanes, |b, lane, unused| {
            let index = b.get_lane(slot, ty, lane);
            let at = b.element(place.start, index, place.ty.size());
            body(b, lane, at);
            unused
        });
    }

    /// The lanes' elements, if their offsets are linear and lie close together.
    pub(super) fn certain_run(&mut self, place: &Place) -> Option<Run> {
        let pattern = self.certain_pattern(place).filter(|&pattern| self.shapes.is_compact(pattern))?;
        let first = self.first_element(place);
        Some(self.run_of(place, first, pattern))
    }

    /// Whether all lanes are known to be active.
    pub(super) fn is_full(&self) -> bool {
        self.mask.iter().all(|&mask| self.b.is_all_set(mask))
    }

    pub(super) fn all_active(&mut self) -> Test {
        self.b.all(&self.mask)
    }

    /// The rows of a thread's array if it has so few that trying each is quicker than going lane by lane. Each comes
    /// with the lanes whose index is that row.
    pub(super) fn rows(&mut self, place: &Place) -> Option<Vec<(Pointer, Vec<Reg>)>> {
        let len = place
            .len
            .filter(|&len| place.is_private && len <= self.b.isa.lanes() * 4 / place.ty.size().max(4))?;
        let (indices, bytes) = (self.lanes(place.offset, place.ty), self.width() * place.ty.size());
        let ty = if place.ty.size() == 8 { Type::U64 } else { Type::U32 };
        let row = |row: usize| {
            let number = self.b.constant(Class::Vector, ty, |_| row as Word);
            (
                place.start.advanced((row * bytes) as i32),
                indices.iter().map(|&index| self.b.compare(Op::Eq, ty, index, number)).collect(),
            )
        };
        Some((0..len).map(row).collect())
    }
}
