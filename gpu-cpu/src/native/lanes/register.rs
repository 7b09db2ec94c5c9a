//! One scalar for each thread of a warp, and arithmetic on that.

use std::{hint::cold_path, mem::MaybeUninit};

use gpu_compiler::scalar::{Op, Operation, Type, Word, eval, op};
use gpu_intrinsics::__private::{Class, Prim};
use gpu_macros::flatten;

use super::{
    dispatch::Vectors,
    shape::{Shape, Tile},
    simd::{choose, logic},
    vector::{Mask, Narrow, Vector, Wide, collect, is_halved, lane, set_lane, zeros},
};
use crate::native::lanes::retype;

/// How a warp's threads are held.
#[derive(Clone, Copy)]
pub struct Warp {
    pub vectors: Vectors,
    pub tile: Tile,
}

#[flatten]
impl Warp {
    // The bits of masks are worked out here, where the choice of an instruction set does not hide them.

    pub fn mask(self, bits: u32) -> Mask {
        Mask { lanes: self.vectors.mask(bits).lanes, bits }
    }

    pub fn mask_alike(self, holds: bool) -> Mask {
        Mask { lanes: self.vectors.mask_alike(holds).lanes, bits: 0u32.wrapping_sub(holds.into()) }
    }

    /// `O` is `BitAnd`, `BitOr` or `BitXor`.
    pub fn logic<O: Operation>(self, a: &Mask, b: &Mask) -> Mask {
        Mask { lanes: self.vectors.logic::<O>(*a, *b).lanes, bits: logic(O::OP, a.bits, b.bits) }
    }

    /// The lanes of `mask` that pass `test`, and `waiting` with the others added.
    pub fn split(self, mask: &Mask, test: &Mask, waiting: &Mask) -> (Mask, Mask) {
        let [passed, others] = self.vectors.split(*mask, *test, *waiting);
        (
            Mask { lanes: passed.lanes, bits: mask.bits & test.bits },
            Mask { lanes: others.lanes, bits: waiting.bits | mask.bits & !test.bits },
        )
    }
}

/// The lanes of an integer or a `bool` need be set only if its shape is irregular, and a `bool` does not step. A
/// float has only lanes: LLVM itself sees which of those are all alike.
#[repr(C)]
pub struct Reg<T: Prim> {
    lanes: MaybeUninit<<T::RegisterClass as Class>::Pick<Mask, Narrow, Wide>>,
    pub shape: Shape,
}

impl<T: Prim> Clone for Reg<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T: Prim> Copy for Reg<T> {}

#[flatten]
impl Reg<bool> {
    pub fn of_mask(mask: Mask) -> Self {
        Self { lanes: MaybeUninit::new(mask), shape: Shape::IRREGULAR }
    }

    pub fn mask(&self, warp: Warp) -> Mask {
        if self.shape.irregular { retype(self.lanes) } else { warp.mask_alike(self.shape.base != 0) }
    }

    pub fn bits(&self) -> u32 {
        if self.shape.irregular {
            retype::<_, &Mask>(&self.lanes).bits
        } else {
            0u32.wrapping_sub(self.shape.base as u32)
        }
    }

    fn logic<O: Operation>(&self, other: &Self, warp: Warp) -> Self {
        if self.shape.irregular | other.shape.irregular {
            Self::of_mask(warp.logic::<O>(&self.mask(warp), &other.mask(warp)))
        } else {
            Self::scalar(logic(O::OP, self.shape.base as u32, other.shape.base as u32).into())
        }
    }
}

#[flatten]
impl<T: Prim> Reg<T> {
    const TYPE: Type = T::SCALAR_TYPE;
    const IS_BOOL: bool = matches!(T::SCALAR_TYPE, Type::Bool);
    const IS_FLOAT: bool = T::SCALAR_TYPE.is_float();
    /// Whether a uniform value has its lanes set too. A sum that starts at 0 then needs no test in its loop.
    const SPLATS: bool = T::SCALAR_TYPE.is_integer() && size_of::<T>() < 8;

    pub fn uniform(word: Word, warp: Warp) -> Self {
        if const { Self::IS_FLOAT } {
            Self::of_vector(warp.vectors.splat::<T>(word), warp)
        } else {
            Self::regular(Shape::uniform(word), warp)
        }
    }

    fn regular(shape: Shape, warp: Warp) -> Self {
        if const { Self::SPLATS } && shape.is_uniform() {
            Self { lanes: retype(warp.vectors.splat::<T>(shape.base)), shape }
        } else {
            Self { lanes: MaybeUninit::uninit(), shape }
        }
    }

    /// Gives back a test of shapes. Where LLVM cannot settle it, a 64-bit integer is most likely an index that is
    /// irregular only in the warps at an edge.
    fn stays_regular(test: bool) -> bool {
        if const { is_halved::<T>() } && !test {
            cold_path();
            return false;
        }
        test
    }

    /// A uniform `bool` or 64-bit integer.
    pub fn scalar(word: Word) -> Self {
        Self::of_shape(Shape::uniform(word))
    }

    /// A regular one.
    pub fn of_shape(shape: Shape) -> Self {
        const { assert!(!Self::SPLATS && !Self::IS_FLOAT) };
        Self { lanes: MaybeUninit::uninit(), shape }
    }

    /// A `bool` is true where the vector is not 0.
    pub fn of_vector(vector: Vector<T>, warp: Warp) -> Self {
        if const { Self::IS_BOOL } {
            retype(Reg::of_mask(warp.vectors.compare::<op::Ne, u32>(retype(vector), zeros::<u32>())))
        } else {
            Self::in_place_of(Shape::IRREGULAR, vector)
        }
    }

    /// A number that would have had `shape`, had it been regular.
    pub fn in_place_of(shape: Shape, vector: Vector<T>) -> Self {
        Self { lanes: retype(vector), shape: Shape { irregular: true, ..shape } }
    }

    pub fn vector(&self, warp: Warp) -> Vector<T> {
        let (shape, vectors) = (&self.shape, warp.vectors);
        if const { Self::IS_BOOL } {
            retype(vectors.select::<u32>(
                retype::<_, &Reg<bool>>(self).mask(warp),
                vectors.splat::<u32>(1),
                zeros::<u32>(),
            ))
        } else if const { Self::IS_FLOAT } || shape.irregular | (const { Self::SPLATS } & shape.is_uniform())
        {
            *retype::<_, &Vector<T>>(&self.lanes)
        } else {
            vectors.spell_out::<T>(shape.is_uniform(), shape.base, shape.dx, shape.dy, warp.tile)
        }
    }

    pub fn lane(&self, index: usize, tile: Tile) -> Word {
        if const { Self::IS_BOOL } {
            (retype::<_, &Reg<bool>>(self).bits() >> index & 1).into()
        } else if const { Self::IS_FLOAT } || self.shape.irregular {
            lane::<T>(retype(&self.lanes), index)
        } else {
            Self::TYPE.wrap(self.shape.in_lane(index, tile))
        }
    }

    /// Changes one lane.
    pub fn set_lane(&mut self, index: usize, word: Word, warp: Warp) {
        if const { Self::IS_BOOL } {
            let bits = retype::<_, &Reg<bool>>(&*self).bits() & !(1 << index) | (word as u32) << index;
            *self = retype(Reg::of_mask(warp.mask(bits)));
        } else {
            if const { !Self::IS_FLOAT } && !self.shape.irregular {
                *self = Self::of_vector(collect::<T>(|index| self.lane(index, warp.tile)), warp);
            }
            set_lane::<T>(retype(&mut self.lanes), index, word);
        }
    }

    pub fn unary<O: Operation>(&self, warp: Warp) -> Self {
        if const { Self::IS_FLOAT } {
            Self::of_vector(warp.vectors.unary::<O, T>(self.vector(warp)), warp)
        } else if const { matches!(O::OP, Op::Neg) } {
            Self::uniform(0, warp).binary::<op::Sub>(self, warp)
        } else if const { matches!(O::OP, Op::Not) } {
            self.binary::<op::BitXor>(&Self::uniform(Self::TYPE.wrap(!0), warp), warp)
        } else if self.shape.is_uniform() {
            Self::uniform(eval::unary(O::OP, Self::TYPE, self.shape.base), warp)
        } else {
            Self::of_vector(warp.vectors.unary::<O, T>(self.vector(warp)), warp)
        }
    }

    pub fn binary<O: Operation>(&self, other: &Self, warp: Warp) -> Self {
        if const { Self::IS_FLOAT } {
            return Self::of_vector(warp.vectors.binary::<O, T>(self.vector(warp), other.vector(warp)), warp);
        }
        if const { Self::IS_BOOL } {
            let (a, b): (&Reg<bool>, _) = (retype(self), retype(other));
            return retype(choose!(O::OP, {
                Op::BitAnd | Op::Min => a.logic::<op::BitAnd>(b, warp),
                Op::BitOr | Op::Max => a.logic::<op::BitOr>(b, warp),
            } else a.logic::<op::BitXor>(b, warp)));
        }
        let shape = Shape::combined::<O, T>(&self.shape, &other.shape, warp.tile);
        if Self::stays_regular(!shape.irregular) {
            return Self::regular(shape, warp);
        }
        let a = self.vector(warp);
        if const { matches!(O::OP, Op::Div | Op::Rem) } && other.shape.is_uniform() {
            return Self::in_place_of(shape, warp.vectors.divide::<O, T>(a, other.shape.base));
        }
        Self::in_place_of(shape, warp.vectors.binary::<O, T>(a, other.vector(warp)))
    }

    pub fn compare<O: Operation>(&self, other: &Self, warp: Warp) -> Reg<bool> {
        if const { Self::IS_BOOL && matches!(O::OP, Op::Eq | Op::Ne) } {
            let flip = Self::uniform((O::OP == Op::Eq).into(), warp);
            return retype(self.binary::<op::BitXor>(other, warp).binary::<op::BitXor>(&flip, warp));
        }
        let (a, b) = (&self.shape, &other.shape);
        if const { !Self::IS_FLOAT } && Self::stays_regular(!(a.irregular | b.irregular)) {
            return if a.is_uniform() & b.is_uniform() {
                Reg::scalar(eval::compare(O::OP, Self::TYPE, a.base, b.base).into())
            } else {
                Reg::of_mask(Self::compare_regular::<O>(a, b, warp))
            };
        }
        Reg::of_mask(warp.vectors.compare::<O, T>(self.vector(warp), other.vector(warp)))
    }

    fn compare_regular<O: Operation>(a: &Shape, b: &Shape, warp: Warp) -> Mask {
        let (ty, tile) = (Self::TYPE, warp.tile);
        let (of_a, of_b) = (a.bounds(ty, tile), b.bounds(ty, tile));
        let hold = of_a.hold & of_b.hold;
        // They mostly compare alike in all lanes, which their ends show, or their keeping pace.
        let (below, above) = choose!(O::OP, { Op::Lt | Op::Ge => (Op::Lt, Op::Ge), Op::Le | Op::Gt => (Op::Le, Op::Gt), } else (Op::Lt, Op::Gt));
        if hold && eval::compare(below, ty, of_a.greatest, of_b.least) {
            return warp.mask_alike(matches!(O::OP, Op::Lt | Op::Le | Op::Ne));
        }
        if hold && eval::compare(above, ty, of_a.least, of_b.greatest) {
            return warp.mask_alike(matches!(O::OP, Op::Gt | Op::Ge | Op::Ne));
        }
        if hold & (a.dx == b.dx) & (a.dy == b.dy) {
            return warp.mask_alike(eval::compare(O::OP, ty, a.base, b.base));
        }
        // A column index against a bound, which falls inside the row.
        warp.mask(if hold & (!a.along_y | tile.is_full_row) & (a.dx == 1) & b.is_uniform() {
            let column = b.base.wrapping_sub(a.base) as u32;
            choose!(O::OP, {
                Op::Eq => tile.column(column),
                Op::Ne => !tile.column(column),
                Op::Lt => tile.columns_before(column),
                Op::Ge => !tile.columns_before(column),
                Op::Le => tile.columns_before(column + 1),
            } else !tile.columns_before(column + 1))
        } else {
            cold_path();
            warp.vectors.compare_steps::<O, T>(*a, *b, tile)
        })
    }

    /// `self` in the lanes of `mask`, and `other` in the rest.
    pub fn blend(&self, mask: &Mask, other: &Self, warp: Warp) -> Self {
        if const { Self::IS_BOOL } {
            let (a, b) =
                (retype::<_, &Reg<bool>>(self).mask(warp), retype::<_, &Reg<bool>>(other).mask(warp));
            let differs = warp.logic::<op::BitAnd>(&warp.logic::<op::BitXor>(&a, &b), mask);
            retype(Reg::of_mask(warp.logic::<op::BitXor>(&b, &differs)))
        } else {
            Self::in_place_of(
                self.shape,
                warp.vectors.select::<T>(*mask, self.vector(warp), other.vector(warp)),
            )
        }
    }

    pub fn cast<U: Prim>(&self, warp: Warp) -> Reg<U> {
        let (from, to) = (Self::TYPE, U::SCALAR_TYPE);
        if const { Self::TYPE as u8 == U::SCALAR_TYPE as u8 } {
            return retype(*self);
        }
        if const { Reg::<U>::IS_BOOL } {
            return retype(self.compare::<op::Ne>(&Self::uniform(0, warp), warp));
        }
        let mut shape = Shape::IRREGULAR;
        if const { Self::TYPE.is_integer() && U::SCALAR_TYPE.is_integer() } {
            shape = Shape { base: to.wrap(self.shape.base), ..self.shape };
            let widens = const { size_of::<U>() > size_of::<T>() };
            if !shape.irregular && (!widens || shape.is_uniform() || self.shape.bounds(from, warp.tile).hold)
            {
                return Reg::regular(shape, warp);
            }
        } else if const { !Self::IS_FLOAT } && self.shape.is_uniform() {
            return Reg::uniform(eval::cast(from, to, self.shape.base), warp);
        }
        Reg::in_place_of(shape, warp.vectors.cast::<T, U>(self.vector(warp)))
    }

    /// Between a float and an integer.
    pub fn reinterpret<U: Prim>(&self, warp: Warp) -> Reg<U> {
        Reg::of_vector(warp.vectors.reinterpret::<T, U>(self.vector(warp)), warp)
    }
}
