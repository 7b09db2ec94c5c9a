//! One scalar for each thread of a warp, and arithmetic on that.

use gpu_macros::flatten;

use super::{
    portable,
    shape::{Shape, Tile},
    vector::{Narrow, Simd, Vector, Wide, as_registers, inlined, lane, zeros},
};
use crate::{
    form::retype,
    scalar::{Class, Op, Operation, Prim, Type, Word, eval, op},
};

/// An integer's lanes mean something only if its shape is irregular. A `bool`'s always do, and its shape is
/// uniform or irregular. A float has only lanes: LLVM itself sees which of those are all alike.
#[repr(C)]
pub struct Reg<I: Simd, T: Prim> {
    lanes: <T::RegisterClass as Class>::Pick<I::Mask, Narrow, Wide>,
    pub shape: Shape,
}

impl<I: Simd, T: Prim> Clone for Reg<I, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<I: Simd, T: Prim> Copy for Reg<I, T> {}

#[flatten]
impl<I: Simd, T: Prim> Reg<I, T> {
    const TYPE: Type = T::SCALAR_TYPE;
    const IS_BOOL: bool = matches!(T::SCALAR_TYPE, Type::Bool);
    const IS_FLOAT: bool = T::SCALAR_TYPE.is_float();

    pub fn uniform(word: Word) -> Self {
        if const { Self::IS_BOOL } {
            Self { lanes: retype(I::mask(0u32.wrapping_sub(word as u32))), shape: Shape::uniform(word) }
        } else if const { Self::IS_FLOAT } {
            Self::of_vector(I::splat::<T>(word))
        } else {
            Self::of_shape(Shape::uniform(word))
        }
    }

    /// An integer.
    pub fn of_shape(shape: Shape) -> Self {
        Self { lanes: retype(as_registers::<T>(zeros::<T>())), shape }
    }

    /// A `bool` is true where the vector is not 0.
    pub fn of_vector(vector: Vector<T>) -> Self {
        if const { Self::IS_BOOL } {
            Self::of_mask(I::compare::<op::Ne, u32>(retype(vector), zeros::<u32>()))
        } else {
            Self { lanes: retype(as_registers::<T>(vector)), shape: Shape::IRREGULAR }
        }
    }

    /// A `bool`.
    pub fn of_mask(mask: I::Mask) -> Self {
        Self { lanes: retype(mask), shape: Shape::IRREGULAR }
    }

    pub fn mask(self) -> I::Mask {
        retype(self.lanes)
    }

    /// The vector of an instruction that may have left upper bits in the lanes of a small integer.
    fn wrapped(vector: Vector<T>) -> Self {
        if const { size_of::<T>() >= 4 } {
            Self::of_vector(vector)
        } else if const { Self::TYPE.is_signed() } {
            let spare = I::splat::<i32>((32 - Self::TYPE.bits()).into());
            Self::of_vector(retype(I::binary::<op::Shr, i32>(
                I::binary::<op::Shl, i32>(retype(vector), spare),
                spare,
            )))
        } else {
            Self::of_vector(I::binary::<op::BitAnd, T>(vector, I::splat::<T>(Self::TYPE.max_word())))
        }
    }

    pub fn vector(self, tile: &Tile) -> Vector<T> {
        if const { Self::IS_BOOL } {
            retype(I::select::<u32>(self.mask(), I::splat::<u32>(1), zeros::<u32>()))
        } else if const { Self::IS_FLOAT } || self.shape.irregular {
            retype(self.lanes)
        } else if self.shape.is_uniform() {
            I::splat::<T>(self.shape.base)
        } else {
            let (shape, tile) = (self.shape, *tile);
            I::rarely(move || shape.lanes::<T>(&tile))
        }
    }

    pub fn lane(&self, index: usize, tile: &Tile) -> Word {
        if const { Self::IS_BOOL } {
            (I::bits(self.mask()) >> index & 1).into()
        } else if const { Self::IS_FLOAT } || self.shape.irregular {
            lane::<T>(retype(&self.lanes), index)
        } else {
            Self::TYPE.wrap(self.shape.in_lane(index, tile))
        }
    }

    /// Changes one lane.
    pub fn set_lane(&mut self, index: usize, word: Word, tile: &Tile) {
        if const { Self::IS_BOOL } {
            *self = Self::of_mask(I::mask(I::bits(self.mask()) & !(1 << index) | (word as u32) << index));
        } else {
            if const { !Self::IS_FLOAT } && !self.shape.irregular {
                *self = Self::of_vector(self.vector(tile));
            }
            super::vector::set_lane::<T>(retype(&mut self.lanes), index, word);
        }
    }

    pub fn unary<O: Operation>(self, tile: &Tile) -> Self {
        if const { Self::IS_FLOAT } {
            Self::of_vector(I::unary::<O, T>(self.vector(tile)))
        } else if const { matches!(O::OP, Op::Neg) } {
            Self::uniform(0).binary::<op::Sub>(self, tile)
        } else if const { matches!(O::OP, Op::Not) } {
            self.binary::<op::BitXor>(Self::uniform(Self::TYPE.wrap(!0)), tile)
        } else if self.shape.is_uniform() {
            Self::uniform(eval::unary(O::OP, Self::TYPE, self.shape.base))
        } else {
            Self::of_vector(I::unary::<O, T>(self.vector(tile)))
        }
    }

    pub fn binary<O: Operation>(self, other: Self, tile: &Tile) -> Self {
        if const { Self::IS_FLOAT } {
            return Self::of_vector(I::binary::<O, T>(self.vector(tile), other.vector(tile)));
        }
        let shape = Shape::combined(O::OP, Self::TYPE, self.shape, other.shape);
        if const { Self::IS_BOOL } {
            let mask = match O::OP {
                Op::BitAnd | Op::Min => I::logic::<op::BitAnd>(self.mask(), other.mask()),
                Op::BitOr | Op::Max => I::logic::<op::BitOr>(self.mask(), other.mask()),
                _ => I::logic::<op::BitXor>(self.mask(), other.mask()),
            };
            return Self { lanes: retype(mask), shape };
        }
        if !shape.irregular {
            return Self::of_shape(shape);
        }
        if const { size_of::<T>() == 8 } {
            // These are mostly indices, which are mostly regular, and they would take half the registers.
            let tile = *tile;
            return Self::of_vector(I::outlined(move || {
                portable::lanewise::<O, T>(self.vector(&tile), other.vector(&tile))
            }));
        }
        let mut right = other.vector(tile);
        if const { matches!(O::OP, Op::Shl | Op::Shr) } {
            right = I::binary::<op::BitAnd, T>(right, I::splat::<T>((Self::TYPE.bits() - 1).into()));
        }
        Self::wrapped(I::binary::<O, T>(self.vector(tile), right))
    }

    pub fn compare<O: Operation>(self, other: Self, tile: &Tile) -> Reg<I, bool> {
        let (a, b, ty) = (self.shape, other.shape, Self::TYPE);
        if const { Self::IS_FLOAT } {
            return Reg::of_mask(I::compare::<O, T>(self.vector(tile), other.vector(tile)));
        }
        if const { Self::IS_BOOL && matches!(O::OP, Op::Eq | Op::Ne) } {
            let flip = Self::uniform((O::OP == Op::Eq).into());
            return retype(self.binary::<op::BitXor>(other, tile).binary::<op::BitXor>(flip, tile));
        }
        if a.is_uniform() & b.is_uniform() {
            return Reg::uniform(eval::compare(O::OP, ty, a.base, b.base).into());
        }
        if const { size_of::<T>() < 8 } && (a.irregular | b.irregular) {
            return Reg::of_mask(I::compare::<O, T>(self.vector(tile), other.vector(tile)));
        }
        // Regular values mostly compare alike in all lanes, which their ends show.
        let ((a_last, a_rises), (b_last, b_rises)) = (a.last(ty, tile), b.last(ty, tile));
        let (first, second) =
            (eval::compare(O::OP, ty, a.base, b_last), eval::compare(O::OP, ty, a_last, b.base));
        let apart = eval::compare(Op::Lt, ty, a_last, b.base) | eval::compare(Op::Lt, ty, b_last, a.base);
        let alike = if let Op::Eq | Op::Ne = O::OP { apart } else { first == second };
        let tile = *tile;
        let rising = !(a.irregular | b.irregular) & a_rises & b_rises;
        if rising & alike {
            return Reg::of_mask(I::mask(0u32.wrapping_sub(first.into())));
        }
        // A column index against a bound, which falls inside the row.
        if const { !matches!(O::OP, Op::Eq | Op::Ne) } && rising & !a.along_y & (a.dx == 1) & b.is_uniform() {
            let inclusive = matches!(O::OP, Op::Le | Op::Gt);
            let below = tile.first_columns(b.base.wrapping_sub(a.base) as usize + usize::from(inclusive));
            return Reg::of_mask(I::mask(if let Op::Lt | Op::Le = O::OP { below } else { !below }));
        }
        let by_lane = inlined(move || {
            // Where the two ranges overlap, the difference is no larger than they are long.
            if rising && !apart && (a_last.wrapping_sub(a.base) | b_last.wrapping_sub(b.base)) >> 30 == 0 {
                let difference = Shape::combined(Op::Sub, Type::I64, a, b).lanes::<i32>(&tile);
                return I::bits(I::compare::<O, i32>(difference, zeros::<i32>()));
            }
            portable::compared::<O, T>(self.vector(&tile), other.vector(&tile))
        });
        Reg::of_mask(I::mask(if a.irregular | b.irregular {
            I::outlined(by_lane)
        } else {
            I::rarely(by_lane)
        }))
    }

    /// `self` in the lanes of `mask`, and `other` in the rest.
    pub fn blend(self, mask: I::Mask, other: Self, tile: &Tile) -> Self {
        if const { Self::IS_BOOL } {
            let differs = I::logic::<op::BitXor>(self.mask(), other.mask());
            Self::of_mask(I::logic::<op::BitXor>(other.mask(), I::logic::<op::BitAnd>(differs, mask)))
        } else if const { size_of::<T>() == 8 && !Self::IS_FLOAT } {
            let (bits, tile) = (I::bits(mask), *tile);
            Self::of_vector(I::outlined(move || {
                portable::selected::<T>(bits, self.vector(&tile), other.vector(&tile))
            }))
        } else {
            Self::of_vector(I::select::<T>(mask, self.vector(tile), other.vector(tile)))
        }
    }

    pub fn cast<U: Prim>(self, tile: &Tile) -> Reg<I, U> {
        let (from, to) = (Self::TYPE, U::SCALAR_TYPE);
        if const { Self::TYPE as u8 == U::SCALAR_TYPE as u8 } {
            return retype(self);
        }
        if const { !Self::IS_FLOAT } && self.shape.is_uniform() {
            return Reg::uniform(eval::cast(from, to, self.shape.base));
        }
        if const { Self::TYPE.is_integer() && U::SCALAR_TYPE.is_integer() } {
            if !self.shape.irregular && (to.size() <= from.size() || self.shape.last(from, tile).1) {
                return Reg::of_shape(Shape { base: to.wrap(self.shape.base), ..self.shape });
            }
            if const { size_of::<T>() < 8 && size_of::<U>() < 8 } {
                return Reg::wrapped(retype(self.vector(tile)));
            }
        }
        if const { size_of::<T>() == 8 && !Self::IS_FLOAT } {
            let tile = *tile;
            return Reg::of_vector(I::outlined(move || portable::converted::<T, U>(self.vector(&tile))));
        }
        Reg::of_vector(I::cast::<T, U>(self.vector(tile)))
    }

    /// Between a float and an integer.
    pub fn reinterpret<U: Prim>(self, tile: &Tile) -> Reg<I, U> {
        Reg::of_vector(retype(self.vector(tile)))
    }
}
