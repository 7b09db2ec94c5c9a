//! Where a warp's threads are in their block, and values that follow from that alone.

use gpu_compiler::scalar::{Op, Operation, Type, Word, eval};
use gpu_intrinsics::__private::Prim;
use gpu_macros::flatten;

use super::{
    simd::choose,
    vector::{GROUP, GROUPS, LANES},
};

/// The columns and rows of a block that make a warp. Rows are padded with idle lanes to whole groups, so
/// that a group's threads are always neighbours.
pub fn tile(block: [usize; 3]) -> [usize; 2] {
    let columns = if block[1] == 1 { LANES } else { block[0].next_power_of_two().clamp(GROUP, LANES) };
    [columns, LANES / columns]
}

/// The width of a warp's rows.
#[derive(Clone, Copy)]
pub struct Tile {
    shift: u8,
    /// Whether this is known at compile time to be one row, with a thread in every lane.
    pub is_full_row: bool,
}

#[flatten]
impl Tile {
    pub fn new([columns, _]: [usize; 2], is_full_row: bool) -> Self {
        Self { shift: if is_full_row { LANES } else { columns }.trailing_zeros() as u8, is_full_row }
    }

    /// `base + dx * column + dy * row` in a lane.
    pub fn in_lane(self, lane: usize, base: Word, dx: Word, dy: Word) -> Word {
        let (column, row) = (lane as Word & ((1 << self.shift) - 1), lane as Word >> self.shift);
        base.wrapping_add(dx.wrapping_mul(column)).wrapping_add(dy.wrapping_mul(row))
    }

    /// The same in the first lane of each group.
    pub fn group_starts(self, base: Word, dx: Word, dy: Word) -> [Word; GROUPS] {
        let (second, third) = (self.in_lane(GROUP, 0, dx, dy), self.in_lane(2 * GROUP, 0, dx, dy));
        [
            base,
            base.wrapping_add(second),
            base.wrapping_add(third),
            base.wrapping_add(second.wrapping_add(third)),
        ]
    }

    /// The lanes that are in the first `columns` and `rows`.
    pub fn covering(self, [columns, rows]: [usize; 2]) -> u32 {
        if self.is_full_row | (columns * rows == LANES) {
            return !0;
        }
        self.columns_before(columns as u32) & u32::MAX >> (LANES - (rows << self.shift))
    }

    /// The lanes that are in one column.
    pub fn column(self, column: u32) -> u32 {
        let first: u32 = match self.shift {
            3 => 0x0101_0101,
            4 => 0x0001_0001,
            _ => 1,
        };
        first << column
    }

    /// The lanes that are in the first `columns` of every row, which is at least one.
    pub fn columns_before(self, columns: u32) -> u32 {
        (u32::MAX >> (LANES as u32 - columns)) * self.column(0)
    }
}

/// Unless `irregular`, a value is `base + dx * column + dy * row` in each lane, wrapped to its type.
///
/// The flags are apart from the steps so that they are constants even where the steps are not. An irregular
/// value keeps the rest of its fields for the same reason, though they then mean nothing. All zeros is the constant 0.
/// Registers and pointers are packed, since LLVM would keep padding in memory and copy it about.
#[derive(Clone, Copy)]
#[repr(C, packed)]
pub struct Shape {
    pub base: Word,
    pub dx: Word,
    pub dy: Word,
    pub along_x: bool,
    pub along_y: bool,
    pub irregular: bool,
}

/// The ends of a value's lanes.
#[derive(Clone, Copy)]
pub struct Bounds {
    pub least: Word,
    pub greatest: Word,
    /// Whether the value is regular, and its steps lead from one end to the other without wrapping.
    pub hold: bool,
}

#[flatten]
impl Shape {
    pub const IRREGULAR: Self =
        Self { base: 0, dx: 0, dy: 0, along_x: false, along_y: false, irregular: true };

    pub fn uniform(base: Word) -> Self {
        Self { base, irregular: false, ..Self::IRREGULAR }
    }

    pub fn is_uniform(&self) -> bool {
        !(self.irregular | self.along_x | self.along_y)
    }

    /// The value in a lane, not yet wrapped.
    pub fn in_lane(&self, lane: usize, tile: Tile) -> Word {
        tile.in_lane(lane, self.base, self.dx, self.dy)
    }

    /// How far below `base` the lanes reach, how far apart they are at most, and whether the steps are small
    /// enough to tell.
    pub fn spread(&self, tile: Tile) -> (Word, Word, bool) {
        let (dx, dy) = (self.dx as i64, if tile.is_full_row { 0 } else { self.dy as i64 });
        let below = tile.in_lane(LANES - 1, 0, dx.min(0).unsigned_abs(), dy.min(0).unsigned_abs());
        let (dx, dy) = (dx.unsigned_abs(), dy.unsigned_abs());
        (below, tile.in_lane(LANES - 1, 0, dx, dy), (dx | dy) >> 56 == 0)
    }

    pub fn bounds(&self, ty: Type, tile: Tile) -> Bounds {
        let (below, span, known) = self.spread(tile);
        let least = ty.wrap(self.base.wrapping_sub(below));
        let hold = !self.irregular & known & (span <= ty.max_word().wrapping_sub(least));
        Bounds { least, greatest: least.wrapping_add(span), hold }
    }

    pub fn scaled(&self, factor: Word, ty: Type) -> Self {
        Self {
            base: ty.wrap(self.base.wrapping_mul(factor)),
            dx: self.dx.wrapping_mul(factor),
            dy: self.dy.wrapping_mul(factor),
            ..*self
        }
    }

    /// The shape of an operation on integers, which is `irregular` if the lanes have to be computed.
    pub fn combined<O: Operation, T: Prim>(a: &Self, b: &Self, tile: Tile) -> Self {
        let ty = T::SCALAR_TYPE;
        let (along_x, along_y, irregular) =
            (a.along_x | b.along_x, a.along_y | b.along_y, a.irregular | b.irregular);
        let both =
            Self { base: eval::binary(O::OP, ty, a.base, b.base), dx: 0, dy: 0, along_x, along_y, irregular };
        choose!(O::OP, {
            Op::Add => Self { dx: a.dx.wrapping_add(b.dx), dy: a.dy.wrapping_add(b.dy), ..both },
            Op::Sub => Self { dx: a.dx.wrapping_sub(b.dx), dy: a.dy.wrapping_sub(b.dy), ..both },
            Op::Mul => Self {
                dx: a.dx.wrapping_mul(b.base).wrapping_add(b.dx.wrapping_mul(a.base)),
                dy: a.dy.wrapping_mul(b.base).wrapping_add(b.dy.wrapping_mul(a.base)),
                irregular: irregular | !(a.is_uniform() | b.is_uniform()),
                ..both
            },
            Op::Shl => Self {
                irregular: a.irregular | !b.is_uniform(),
                ..a.scaled(eval::binary(Op::Shl, ty.unsigned(), 1, b.base), ty)
            },
            Op::Min | Op::Max => both.of_either(O::OP == Op::Min, ty, a, b, tile),
            Op::Div | Op::Shr | Op::Rem | Op::BitAnd => both.of_one_period::<O>(ty, a, b, tile),
        } else Self { irregular: irregular | along_x | along_y, ..Self::uniform(both.base) })
    }

    /// A minimum or a maximum is one of its operands, except in the few warps where they meet.
    fn of_either(&self, is_min: bool, ty: Type, a: &Self, b: &Self, tile: Tile) -> Self {
        if self.irregular | self.is_uniform() {
            return *self;
        }
        let (of_a, of_b) = (a.bounds(ty, tile), b.bounds(ty, tile));
        let a_is_less = eval::compare(Op::Le, ty, of_a.greatest, of_b.least);
        let apart = a_is_less | eval::compare(Op::Le, ty, of_b.greatest, of_a.least);
        let (dx, dy) = if a_is_less == is_min { (a.dx, a.dy) } else { (b.dx, b.dy) };
        Self { dx, dy, irregular: !(of_a.hold & of_b.hold & apart), ..*self }
    }

    /// Where all lanes have one quotient, that is uniform, and the remainders step as the dividends do. So
    /// `i / width` and `i % width` cost no more than a second axis.
    fn of_one_period<O: Operation>(&self, ty: Type, a: &Self, b: &Self, tile: Tile) -> Self {
        if self.irregular | self.is_uniform() {
            return *self;
        }
        let Bounds { least, greatest, hold } = a.bounds(ty, tile);
        let (period, is_one) = choose!(O::OP, {
            Op::Shr => (eval::binary(Op::Shl, ty.unsigned(), 1, b.base), eval::binary(Op::Shr, ty, least ^ greatest, b.base) == 0),
            Op::BitAnd => (b.base.wrapping_add(1), (b.base & b.base.wrapping_add(1) == 0) & ((least ^ greatest) & !b.base == 0)),
        } else (b.base, eval::binary(Op::Div, ty, least, b.base) == eval::binary(Op::Div, ty, greatest, b.base)));
        // This much is often known at compile time, and then only one of the two outcomes gets code.
        let is_long = (a.dx as i64).unsigned_abs().saturating_mul(GROUP as Word - 1) < period;
        let irregular = !(b.is_uniform() & is_long & hold & is_one);
        if const { matches!(O::OP, Op::Div | Op::Shr) } {
            Self { irregular, ..Self::uniform(self.base) }
        } else {
            Self { dx: a.dx, dy: a.dy, irregular, ..*self }
        }
    }
}
