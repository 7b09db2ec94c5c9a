//! Integers from their digits.

use std::num::{IntErrorKind, ParseIntError};

use gpu_macros::library;

use super::character::digit_value;
use crate::{
    Int,
    library::primitive::{cast, recast, select},
    semantics::held_as,
};

held_as!([] ParseIntError => (u8,), |error| (*error.kind() as u8,));

const EMPTY: u8 = IntErrorKind::Empty as u8;
const INVALID_DIGIT: u8 = IntErrorKind::InvalidDigit as u8;
const TOO_LARGE: u8 = IntErrorKind::PosOverflow as u8;
const TOO_SMALL: u8 = IntErrorKind::NegOverflow as u8;

#[library]
pub fn parse_integer<T: Int>(text: &str, radix: u32) -> Result<T, ParseIntError> {
    check!(
        Panic,
        (radix >= 2) & (radix <= 36),
        "from_ascii_radix: radix must lie in the range `[2, 36]` - found {radix}"
    );
    let (is_negative, digits) = match text.as_bytes() {
        [] => return Err(recast((EMPTY,))),
        [b'+', digits @ ..] if !digits.is_empty() => (false, digits),
        [b'-', digits @ ..] if T::IS_SIGNED & !digits.is_empty() => (true, digits),
        digits => (false, digits),
    };
    let mut number = T::ZERO;
    for &byte in digits {
        let digit = digit_value(byte as u32);
        let (scaled, has_wrapped) = number.overflowing_mul(cast(radix));
        let (next, wraps) = scaled.overflowing_add(cast(select(is_negative, -(digit as i32), digit as i32)));
        if (digit >= radix) | has_wrapped | wraps {
            return Err(recast((select(
                digit >= radix,
                INVALID_DIGIT,
                select(is_negative, TOO_SMALL, TOO_LARGE),
            ),)));
        }
        number = next;
    }
    Ok(number)
}
