//! Division, by multiplying with a reciprocal as in Möller and Granlund, "Improved division by invariant integers".
//!
//! GPUs have no instruction that divides 64-bit integers, and SIMD units have none at all. This way needs neither that
//! nor a loop, and the reciprocal of a constant folds away.

use gpu_compiler::scalar::op;
use gpu_macros::library;

use super::{
    Halves,
    arithmetic::{full_product, halves, pushed_out, whole},
};
use crate::library::primitive::{binary, select};

/// The quotient and the remainder.
#[library]
pub(super) fn divide(a: u128, b: u128) -> (u128, u128) {
    let is_short = halves(b).high == 0;
    let shift = select(is_short, halves(b).low, halves(b).high).leading_zeros() & 63;
    let Halves { low, high } = halves(b << shift);
    let top = select(is_short, low, high);
    let divisor = Divisor { top, reciprocal: reciprocal(top) };
    if is_short {
        let shifted = halves(a << shift);
        let (high, remainder) =
            divide_two_words(whole(pushed_out(halves(a).high, shift), shifted.high), divisor);
        let (low, remainder) = divide_two_words(whole(remainder, shifted.low), divisor);
        (whole(high, low), whole(0, remainder >> shift))
    } else {
        // Without the divisor's lower bits, the quotient is right or one too large.
        let estimate = divide_two_words(a >> 1, divisor).0 >> (63 - shift);
        let at_least = whole(0, estimate - (estimate != 0) as u64);
        let remainder = a - at_least * b;
        let fits_again = remainder >= b;
        (at_least + whole(0, fits_again as u64), select(fits_again, remainder - b, remainder))
    }
}

#[library]
#[derive(Clone, Copy)]
struct Divisor {
    /// Its highest bit is set.
    top: u64,
    reciprocal: u64,
}

/// The quotient and the remainder, where the quotient fits a word.
#[library]
fn divide_two_words(a: u128, Divisor { top, reciprocal }: Divisor) -> (u64, u64) {
    let Halves { low: fraction, high } = halves(full_product(reciprocal, halves(a).high) + a);
    let remainder = halves(a).low - (high + 1) * top;
    let (quotient, remainder) =
        (high + (remainder <= fraction) as u64, remainder + select(remainder > fraction, top, 0));
    (quotient + (remainder >= top) as u64, remainder - select(remainder >= top, top, 0))
}

/// `(2^128 - 1) / top - 2^64`, by Newton's method. Each name says how many bits are right.
#[library]
fn reciprocal(top: u64) -> u64 {
    let (top_9, top_40, top_63) = ((top >> 55) as u32 | 256, (top >> 24) + 1, (top >> 1) + (top & 1));
    let to_11 = binary::<op::Div, u32>((1 << 19) - (3 << 8), top_9) as u64;
    let to_21 = (to_11 << 11) - (to_11 * to_11 * top_40 >> 40) - 1;
    let to_34 = (to_21 << 13) + (to_21 * ((1 << 60) - to_21 * top_40) >> 47);
    let error = select(top & 1 == 1, to_34 >> 1, 0) - to_34 * top_63;
    let to_64 = (to_34 << 31) + (binary::<op::MulHigh, u64>(to_34, error) >> 1);
    to_64 - halves(full_product(to_64, top) + whole(top, top)).high
}
