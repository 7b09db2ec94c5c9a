//! The operations of `gpu_compiler::scalar::op`. A half that is known to be zero folds away, so that the product of
//! two `u64`s is two instructions, and a shift by 64 is none.

use gpu_compiler::scalar::{Op, Operation, op};
use gpu_macros::library;

use super::{Halves, divide::divide};
use crate::library::primitive::{binary, compare, recast, select, unary};

const ZERO: Halves = Halves { low: 0, high: 0 };

#[library]
pub(super) fn halves(value: u128) -> Halves {
    recast(value)
}

#[library]
pub(super) fn whole(high: u64, low: u64) -> u128 {
    recast(Halves { low, high })
}

#[library]
pub(super) fn full_product(a: u64, b: u64) -> u128 {
    whole(binary::<op::MulHigh, u64>(a, b), a * b)
}

#[library]
pub(super) fn is_negative<const SIGNED: bool>(a: Halves) -> bool {
    SIGNED & ((a.high as i64) < 0)
}

#[library]
pub(super) fn negate_if(test: bool, a: Halves) -> Halves {
    choose(test, subtract(ZERO, a), a)
}

#[library]
pub(super) fn choose(test: bool, a: Halves, b: Halves) -> Halves {
    Halves { low: select(test, a.low, b.low), high: select(test, a.high, b.high) }
}

#[library]
pub(super) fn comparison<O: Operation, const SIGNED: bool>(a: Halves, b: Halves) -> bool {
    let (by_low, is_tied) = (compare::<O, u64>(a.low, b.low), a.high == b.high);
    if const { matches!(O::OP, Op::Eq) } {
        is_tied & by_low
    } else if const { SIGNED } {
        select(is_tied, by_low, compare::<O, i64>(a.high as i64, b.high as i64))
    } else {
        select(is_tied, by_low, compare::<O, u64>(a.high, b.high))
    }
}

#[library]
pub(super) fn unary_operation<O: Operation>(a: Halves) -> Halves {
    if const { matches!(O::OP, Op::Neg) } {
        return subtract(ZERO, a);
    }
    let (low, high) = (unary::<O, u64>(a.low), unary::<O, u64>(a.high));
    if const { matches!(O::OP, Op::Not) } {
        Halves { low, high }
    } else if const { matches!(O::OP, Op::LeadingZeros) } {
        Halves { low: select(a.high == 0, 64 + low, high), high: 0 }
    } else if const { matches!(O::OP, Op::TrailingZeros) } {
        Halves { low: select(a.low == 0, 64 + high, low), high: 0 }
    } else {
        Halves { low: low + high, high: 0 }
    }
}

/// The operation with Rust's checks.
#[library]
pub(super) fn operator<O: Operation, const SIGNED: bool>(a: Halves, b: Halves) -> Halves {
    if const { matches!(O::OP, Op::Div | Op::Rem) } {
        let (is_zero, overflows) =
            (b.low | b.high == 0, SIGNED & (a.high ^ 1 << 63 | a.low | !b.high | !b.low == 0));
        if const { matches!(O::OP, Op::Div) } {
            check!(Arithmetic, !is_zero, "attempt to divide by zero");
            check!(Arithmetic, !overflows, "attempt to divide with overflow");
        } else {
            check!(Arithmetic, !is_zero, "attempt to calculate the remainder with a divisor of zero");
            check!(Arithmetic, !overflows, "attempt to calculate the remainder with overflow");
        }
    }
    binary_operation::<O, SIGNED>(a, b)
}

#[library]
pub(super) fn binary_operation<O: Operation, const SIGNED: bool>(a: Halves, b: Halves) -> Halves {
    if const { matches!(O::OP, Op::Add) } {
        let low = a.low + b.low;
        Halves { low, high: a.high + b.high + (low < a.low) as u64 }
    } else if const { matches!(O::OP, Op::Sub) } {
        subtract(a, b)
    } else if const { matches!(O::OP, Op::Mul) } {
        let Halves { low, high } = halves(full_product(a.low, b.low));
        Halves { low, high: high + a.low * b.high + a.high * b.low }
    } else if const { matches!(O::OP, Op::MulHigh) } {
        upper_product::<SIGNED>(a, b)
    } else if const { matches!(O::OP, Op::Div | Op::Rem) } {
        let (a_is_negative, b_is_negative) = (is_negative::<SIGNED>(a), is_negative::<SIGNED>(b));
        let (quotient, remainder) =
            divide(recast(negate_if(a_is_negative, a)), recast(negate_if(b_is_negative, b)));
        if const { matches!(O::OP, Op::Div) } {
            negate_if(a_is_negative != b_is_negative, halves(quotient))
        } else {
            negate_if(a_is_negative, halves(remainder))
        }
    } else if const { matches!(O::OP, Op::Shl) } {
        shift_left(a, b.low as u32)
    } else if const { matches!(O::OP, Op::Shr) } {
        shift_right::<SIGNED>(a, b.low as u32)
    } else if const { matches!(O::OP, Op::Min) } {
        choose(comparison::<op::Lt, SIGNED>(b, a), b, a)
    } else if const { matches!(O::OP, Op::Max) } {
        choose(comparison::<op::Lt, SIGNED>(b, a), a, b)
    } else {
        Halves { low: binary::<O, u64>(a.low, b.low), high: binary::<O, u64>(a.high, b.high) }
    }
}

#[library]
fn subtract(a: Halves, b: Halves) -> Halves {
    Halves { low: a.low - b.low, high: a.high - b.high - (a.low < b.low) as u64 }
}

/// The upper 128 bits of the product. As unsigned, a negative factor is too large by 2^128.
#[library]
fn upper_product<const SIGNED: bool>(a: Halves, b: Halves) -> Halves {
    let first = halves(full_product(a.high, b.low) + whole(0, halves(full_product(a.low, b.low)).high));
    let second = halves(full_product(a.low, b.high) + whole(0, first.low));
    let unsigned = halves(full_product(a.high, b.high) + whole(0, first.high) + whole(0, second.high));
    subtract(
        subtract(unsigned, choose(is_negative::<SIGNED>(a), b, ZERO)),
        choose(is_negative::<SIGNED>(b), a, ZERO),
    )
}

/// The bits that a shift by `count` modulo 64 pushes out of the top of a word.
#[library]
pub(super) fn pushed_out(word: u64, count: u32) -> u64 {
    select(count & 63 == 0, 0, word >> ((0 - count) & 63))
}

#[library]
fn shift_left(a: Halves, count: u32) -> Halves {
    let (low, high) = (a.low << (count & 63), a.high << (count & 63) | pushed_out(a.low, count));
    choose(count & 64 == 0, Halves { low, high }, Halves { low: 0, high: low })
}

#[library]
fn shift_right<const SIGNED: bool>(a: Halves, count: u32) -> Halves {
    let low = a.low >> (count & 63) | select(count & 63 == 0, 0, a.high << ((0 - count) & 63));
    let (high, fill) = if const { SIGNED } {
        ((a.high as i64 >> (count & 63)) as u64, (a.high as i64 >> 63) as u64)
    } else {
        (a.high >> (count & 63), 0)
    };
    choose(count & 64 == 0, Halves { low, high }, Halves { low: high, high: fill })
}
