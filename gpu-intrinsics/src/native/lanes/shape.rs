//! Where a warp's threads are in their block, and values that follow from that alone.

use gpu_macros::flatten;

use super::vector::{GROUP, LANES, Vector, set_lane, zeros};
use crate::{
    Dim3,
    scalar::{Op, Prim, Type, Word, eval},
};

/// The columns and rows of a block that make a warp. Rows are padded with idle lanes to whole groups, so
/// that a group's threads are always neighbours.
pub fn tile(block: Dim3) -> [usize; 2] {
    let columns = if block.y == 1 { LANES } else { block.x.next_power_of_two().clamp(GROUP, LANES) };
    [columns, LANES / columns]
}

/// The width of a warp's rows. It is one number because every copy of it costs build time.
#[derive(Clone, Copy)]
pub struct Tile {
    shift: u32,
}

#[flatten]
impl Tile {
    pub fn new([columns, _]: [usize; 2]) -> Self {
        Self { shift: columns.trailing_zeros() }
    }

    /// The column and the row of a group's first lane.
    fn start(&self, group: usize) -> (Word, Word) {
        let lane = (group * GROUP) as Word;
        (lane & ((1 << self.shift) - 1), lane >> self.shift)
    }

    /// The lanes that are in the first `columns` and `rows`.
    pub fn covering(&self, [columns, rows]: [usize; 2]) -> u32 {
        if columns * rows == LANES {
            return !0;
        }
        self.first_columns(columns) & u32::MAX >> (LANES - (rows << self.shift))
    }

    /// The lanes that are in the first `columns` of every row, which is at least one.
    pub fn first_columns(&self, columns: usize) -> u32 {
        let starts = match self.shift {
            3 => 0x0101_0101,
            4 => 0x0001_0001,
            _ => 1,
        };
        (u32::MAX >> (LANES - columns)) * starts
    }
}

/// Unless `irregular`, a value is `base + dx * column + dy * row` in each lane, wrapped to its type.
///
/// The flags are apart from the steps so that they are constants even where the steps are not. All zeros is
/// the constant 0. Registers and pointers are packed, since LLVM would keep padding in memory and copy it about.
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

#[flatten]
impl Shape {
    pub const IRREGULAR: Self =
        Self { base: 0, dx: 0, dy: 0, along_x: false, along_y: false, irregular: true };

    pub fn uniform(base: Word) -> Self {
        Self { base, irregular: false, ..Self::IRREGULAR }
    }

    pub fn is_uniform(self) -> bool {
        !(self.irregular | self.along_x | self.along_y)
    }

    /// The value in a group's first lane, not yet wrapped.
    pub fn in_group(self, group: usize, tile: &Tile) -> Word {
        let (column, row) = tile.start(group);
        self.base.wrapping_add(self.dx.wrapping_mul(column)).wrapping_add(self.dy.wrapping_mul(row))
    }

    pub fn in_lane(self, lane: usize, tile: &Tile) -> Word {
        self.in_group(lane / GROUP, tile).wrapping_add(self.dx.wrapping_mul((lane % GROUP) as Word))
    }

    /// The value in every lane.
    pub fn lanes<T: Prim>(self, tile: &Tile) -> Vector<T> {
        let mut vector = zeros::<T>();
        for group in 0..LANES / GROUP {
            let first = self.in_group(group, tile);
            for column in 0..GROUP {
                let word = first.wrapping_add(self.dx.wrapping_mul(column as Word));
                set_lane::<T>(&mut vector, group * GROUP + column, T::SCALAR_TYPE.wrap(word));
            }
        }
        vector
    }

    /// How far above `base` the last lane is, and whether the steps are small and positive enough to tell.
    pub fn span(self, tile: &Tile) -> (Word, bool) {
        (Self { base: 0, ..self }.in_lane(LANES - 1, tile), (self.dx | self.dy) >> 56 == 0)
    }

    /// The last lane's value, and whether all lanes rise to it from `base` without wrapping.
    pub fn last(self, ty: Type, tile: &Tile) -> (Word, bool) {
        let (span, known) = self.span(tile);
        (self.base.wrapping_add(span), known & (span <= ty.max_word().wrapping_sub(self.base)))
    }

    pub fn scaled(self, factor: Word, ty: Type) -> Self {
        Self {
            base: ty.wrap(self.base.wrapping_mul(factor)),
            dx: self.dx.wrapping_mul(factor),
            dy: self.dy.wrapping_mul(factor),
            ..self
        }
    }

    /// The shape of an operation on integers, which is `irregular` if the lanes have to be computed.
    pub fn combined(op: Op, ty: Type, a: Self, b: Self) -> Self {
        let (along_x, along_y, irregular) =
            (a.along_x | b.along_x, a.along_y | b.along_y, a.irregular | b.irregular);
        let base = eval::binary(op, ty, a.base, b.base);
        match op {
            Op::Add => Self {
                base,
                dx: a.dx.wrapping_add(b.dx),
                dy: a.dy.wrapping_add(b.dy),
                along_x,
                along_y,
                irregular,
            },
            Op::Sub => Self {
                base,
                dx: a.dx.wrapping_sub(b.dx),
                dy: a.dy.wrapping_sub(b.dy),
                along_x,
                along_y,
                irregular,
            },
            Op::Mul => {
                let step = |from_a: Word, from_b: Word| {
                    from_a.wrapping_mul(b.base).wrapping_add(from_b.wrapping_mul(a.base))
                };
                let irregular = irregular | !(a.is_uniform() | b.is_uniform());
                Self { base, dx: step(a.dx, b.dx), dy: step(a.dy, b.dy), along_x, along_y, irregular }
            }
            Op::Shl => Self {
                irregular: a.irregular | !b.is_uniform(),
                ..a.scaled(eval::binary(op, ty.unsigned(), 1, b.base), ty)
            },
            _ => Self { irregular: irregular | along_x | along_y, ..Self::uniform(base) },
        }
    }
}
