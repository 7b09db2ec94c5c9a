//! 64-bit integers, as a vector of low halves and one of high halves.
//!
//! Most are indices that were widened from 32 bits or will be narrowed to them. In this form those casts are
//! free, LLVM drops the work on a half that is zero or unused, and masks and gathers fit as they are.

use gpu_compiler::scalar::{Op, Operation, Word, op};
use gpu_intrinsics::__private::Prim;
use gpu_macros::flatten;

use super::{
    simd::{Simd, choose},
    vector::{Mask, Narrow, Vector},
};
use crate::native::lanes::retype;

/// The low halves and the high halves.
pub type Halves = [Narrow; 2];

#[flatten]
fn unsigned<I: Simd, O: Operation>(a: Narrow, b: Narrow) -> Narrow {
    I::binary::<O, u32>(a, b)
}

/// The high halves that extend `low` as a `T` is extended.
#[flatten]
pub fn extension<I: Simd, T: Prim>(low: Narrow) -> Narrow {
    if const { T::SCALAR_TYPE.is_signed() } {
        I::binary::<op::Shr, i32>(low, I::splat::<i32>(31))
    } else {
        I::splat::<u32>(0)
    }
}

/// Whether each lane of `mask`, read as a `T`, is its low half read as an `i32`.
#[flatten]
pub fn fit_i32<I: Simd, T: Prim>([low, high]: Halves, mask: Mask) -> bool {
    let sign = extension::<I, i32>(low);
    if const { T::SCALAR_TYPE.is_signed() } {
        !I::any(unsigned::<I, op::BitXor>(high, sign), mask)
    } else {
        !I::any(unsigned::<I, op::BitOr>(high, sign), mask)
    }
}

#[flatten]
pub fn splat_groups<I: Simd>(words: [Word; 4]) -> Halves {
    let highs = [words[0] >> 32, words[1] >> 32, words[2] >> 32, words[3] >> 32];
    [I::splat_groups::<u32>(words), I::splat_groups::<u32>(highs)]
}

#[flatten]
pub fn select<I: Simd>(mask: Mask, a: Halves, b: Halves) -> Halves {
    [I::select::<u32>(mask, a[0], b[0]), I::select::<u32>(mask, a[1], b[1])]
}

/// The high halves decide, unless they are equal.
#[flatten]
pub fn compare<I: Simd, O: Operation, T: Prim>(a: Halves, b: Halves) -> Mask {
    let tied = I::compare::<op::Eq, u32>(a[1], b[1]);
    if const { T::SCALAR_TYPE.is_signed() } {
        let bias = I::splat::<u32>(1 << 31);
        I::compare::<O, i32>(
            I::select::<u32>(tied, unsigned::<I, op::BitXor>(a[0], bias), a[1]),
            I::select::<u32>(tied, unsigned::<I, op::BitXor>(b[0], bias), b[1]),
        )
    } else {
        I::compare::<O, u32>(I::select::<u32>(tied, a[0], a[1]), I::select::<u32>(tied, b[0], b[1]))
    }
}

/// `O` is `Add` or `Sub`.
#[flatten]
pub fn carrying<I: Simd, O: Operation>(a: Halves, b: Halves) -> Halves {
    let low = unsigned::<I, O>(a[0], b[0]);
    let (less, more) = if const { matches!(O::OP, Op::Add) } { (low, b[0]) } else { (a[0], b[0]) };
    let carry =
        I::select::<u32>(I::compare::<op::Lt, u32>(less, more), I::splat::<u32>(1), I::splat::<u32>(0));
    [low, unsigned::<I, O>(unsigned::<I, O>(a[1], b[1]), carry)]
}

#[flatten]
pub fn product<I: Simd>(a: Halves, b: Halves) -> Halves {
    let crossed =
        unsigned::<I, op::Add>(unsigned::<I, op::Mul>(a[0], b[1]), unsigned::<I, op::Mul>(a[1], b[0]));
    [
        unsigned::<I, op::Mul>(a[0], b[0]),
        unsigned::<I, op::Add>(unsigned::<I, op::MulHigh>(a[0], b[0]), crossed),
    ]
}

/// A count as what is left over whole halves, the complement of that to 31, and whether there is a whole half.
#[flatten]
fn shift_count<I: Simd>(count: Narrow) -> (Narrow, Narrow, Mask) {
    let (most, half) = (I::splat::<u32>(31), I::splat::<u32>(32));
    let part = unsigned::<I, op::BitAnd>(count, most);
    let whole = I::compare::<op::Eq, u32>(unsigned::<I, op::BitAnd>(count, half), half);
    (part, unsigned::<I, op::BitXor>(part, most), whole)
}

#[flatten]
pub fn shifted_left<I: Simd>(a: Halves, count: Narrow) -> Halves {
    let (part, rest, whole) = shift_count::<I>(count);
    let crossing = unsigned::<I, op::Shr>(unsigned::<I, op::Shr>(a[0], I::splat::<u32>(1)), rest);
    let low = unsigned::<I, op::Shl>(a[0], part);
    let high = unsigned::<I, op::BitOr>(unsigned::<I, op::Shl>(a[1], part), crossing);
    select::<I>(whole, [I::splat::<u32>(0), low], [low, high])
}

#[flatten]
pub fn shifted_right<I: Simd, T: Prim>(a: Halves, count: Narrow) -> Halves {
    let (part, rest, whole) = shift_count::<I>(count);
    let crossing = unsigned::<I, op::Shl>(unsigned::<I, op::Shl>(a[1], I::splat::<u32>(1)), rest);
    let low = unsigned::<I, op::BitOr>(unsigned::<I, op::Shr>(a[0], part), crossing);
    let high = if const { T::SCALAR_TYPE.is_signed() } {
        I::binary::<op::Shr, i32>(a[1], part)
    } else {
        unsigned::<I, op::Shr>(a[1], part)
    };
    select::<I>(whole, [high, extension::<I, T>(a[1])], [low, high])
}

#[flatten]
pub fn binary<I: Simd, O: Operation, T: Prim>(first: Vector<T>, second: Vector<T>) -> Vector<T> {
    let (a, b): (Halves, Halves) = (retype(first), retype(second));
    retype(choose!(O::OP, {
        Op::Add | Op::Sub => carrying::<I, O>(a, b),
        Op::Mul => product::<I>(a, b),
        Op::BitAnd | Op::BitOr | Op::BitXor => [unsigned::<I, O>(a[0], b[0]), unsigned::<I, O>(a[1], b[1])],
        Op::Shl => shifted_left::<I>(a, b[0]),
        Op::Shr => shifted_right::<I, T>(a, b[0]),
        Op::Min => select::<I>(compare::<I, op::Lt, T>(b, a), b, a),
        Op::Max => select::<I>(compare::<I, op::Gt, T>(b, a), b, a),
    } else return I::binary::<O, T>(first, second)))
}
