//! `as`, between a 128-bit integer and a scalar.

use gpu_macros::library;

use super::{
    Halves,
    arithmetic::{choose, halves, is_negative, negate_if, whole},
};
use crate::{
    library::primitive::{binary, cast, compare, select, unary},
    semantics::Prim,
};
use gpu_compiler::scalar::op;

const TWO_TO_THE_64: f32 = (1u128 << 64) as f32;

#[library]
pub(super) fn widen<T: Prim, const SIGNED: bool>(value: T) -> Halves {
    if const { T::SCALAR_TYPE.is_float() } {
        from_float::<T, SIGNED>(value)
    } else if const { T::SCALAR_TYPE.is_signed() } {
        Halves { low: cast(value), high: (cast::<T, i64>(value) >> 63) as u64 }
    } else {
        Halves { low: cast(value), high: 0 }
    }
}

#[library]
pub(super) fn narrow<T: Prim, const SIGNED: bool>(value: Halves) -> T {
    if const { T::SCALAR_TYPE.is_float() } { to_float::<T, SIGNED>(value) } else { cast(value.low) }
}

/// Each step is exact. A half's own cast makes zero of a NaN, and of what is negative.
#[library]
fn from_float<F: Prim, const SIGNED: bool>(value: F) -> Halves {
    let is_negative = SIGNED & compare::<op::Lt, F>(value, cast(0u8));
    let magnitude = if const { SIGNED } { unary::<op::Abs, F>(value) } else { value };
    let scaled = binary::<op::Mul, F>(magnitude, cast(const { 1.0 / TWO_TO_THE_64 }));
    let fraction = binary::<op::Sub, F>(scaled, unary::<op::Trunc, F>(scaled));
    let exact = Halves { low: cast(binary::<op::Mul, F>(fraction, cast(TWO_TO_THE_64))), high: cast(scaled) };
    let saturates = compare::<op::Ge, F>(
        scaled,
        cast(const { if SIGNED { TWO_TO_THE_64 / 2.0 } else { TWO_TO_THE_64 } }),
    );
    let limit = halves(const { u128::MAX >> SIGNED as u32 } + whole(0, is_negative as u64));
    choose(saturates, limit, negate_if(is_negative, exact))
}

/// The upper 64 bits round as all would, if their last one says whether any below it is set.
#[library]
fn to_float<F: Prim, const SIGNED: bool>(value: Halves) -> F {
    let magnitude = negate_if(is_negative::<SIGNED>(value), value);
    let shift = magnitude.high.leading_zeros();
    let Halves { low, high } = halves(whole(magnitude.high, magnitude.low) << shift);
    let scale = f32::from_bits((127 + 64 - shift) << 23);
    binary::<op::Mul, F>(
        cast(high | (low != 0) as u64),
        cast(select(is_negative::<SIGNED>(value), -scale, scale)),
    )
}
