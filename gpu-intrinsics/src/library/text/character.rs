//! The methods of `char`.

use std::{
    char::{EscapeDebug, EscapeDefault, EscapeUnicode, ToLowercase, ToUppercase},
    cmp::Ordering,
};

use gpu_macros::library;

use super::{
    escape::{by_code, by_letter, escaped},
    unicode::{ALPHABETIC, LOWERCASE, NUMERIC, PRINTABLE, UPPERCASE, has, in_case},
};
use crate::library::primitive::{cast, part, recast, select, some_if};

#[library]
fn is_scalar_value(code: u32) -> bool {
    (code <= const { char::MAX as u32 }) & !matches!(code, 0xd800..0xe000)
}

/// The value of a digit in any radix up to 36, or a larger number.
#[library]
pub(super) fn digit_value(code: u32) -> u32 {
    select(code - 0x30 < 10, code - 0x30, ((code | 0x20) - 0x61).min(26) + 10)
}

#[library(extension = CharMethods, through = Number)]
impl char {
    fn from_u32(code: u32) -> Option<char> {
        some_if(is_scalar_value(code), cast(code))
    }

    unsafe fn from_u32_unchecked(code: u32) -> char {
        assume!(Panic, is_scalar_value(code), "`char::from_u32_unchecked` was given {code}");
        cast(code)
    }

    fn from_digit(digit: u32, radix: u32) -> Option<char> {
        check!(Panic, radix <= 36, "from_digit: radix is too high (maximum 36)");
        some_if(digit < radix, (digit as u8 + select(digit < 10, b'0', b'a' - 10)) as char)
    }

    fn to_digit(self, radix: u32) -> Option<u32> {
        check!(
            Panic,
            (radix >= 2) & (radix <= 36),
            "to_digit: invalid radix -- radix must be in the range 2 to 36 inclusive"
        );
        some_if(digit_value(self as u32) < radix, digit_value(self as u32))
    }

    fn is_digit(self, radix: u32) -> bool {
        self.to_digit(radix).is_some()
    }

    fn is_alphabetic(self) -> bool {
        has::<ALPHABETIC>(self, self.is_ascii_alphabetic())
    }
    fn is_numeric(self) -> bool {
        has::<NUMERIC>(self, self.is_ascii_digit())
    }
    fn is_lowercase(self) -> bool {
        has::<LOWERCASE>(self, self.is_ascii_lowercase())
    }
    fn is_uppercase(self) -> bool {
        has::<UPPERCASE>(self, self.is_ascii_uppercase())
    }
    fn is_alphanumeric(self) -> bool {
        self.is_alphabetic() || self.is_numeric()
    }

    fn to_lowercase(self) -> ToLowercase {
        recast(in_case::<false>(self, self.to_ascii_lowercase()))
    }
    fn to_uppercase(self) -> ToUppercase {
        recast(in_case::<true>(self, self.to_ascii_uppercase()))
    }

    fn escape_unicode(self) -> EscapeUnicode {
        recast(by_code(self))
    }
    fn escape_default(self) -> EscapeDefault {
        recast(escaped(self, matches!(self, ' '..='~')))
    }
    fn escape_debug(self) -> EscapeDebug {
        recast(if self == '\0' {
            by_letter('0')
        } else {
            escaped(self, has::<PRINTABLE>(self, !self.is_ascii_control()))
        })
    }

    fn is_control(self) -> bool {
        matches!(self, '\0'..' ' | '\x7f'..='\u{9f}')
    }

    fn is_whitespace(self) -> bool {
        matches!(
            self as u32,
            0x09..=0x0d | 0x20 | 0x85 | 0xa0 | 0x1680 | 0x2000..=0x200a | 0x2028 | 0x2029 | 0x202f | 0x205f | 0x3000
        )
    }

    fn len_utf8(self) -> usize {
        1 + (self >= '\u{80}') as usize + (self >= '\u{800}') as usize + (self >= '\u{10000}') as usize
    }

    fn len_utf16(self) -> usize {
        1 + (self >= '\u{10000}') as usize
    }

    fn encode_utf8(self, buffer: &mut [u8]) -> &mut str {
        let (code, len, room) = (self as u32, self.len_utf8(), buffer.len());
        check!(
            Panic,
            len <= room,
            "encode_utf8: need {len} bytes to encode {:?} but buffer has just {room}",
            self
        );
        buffer[0] = (select(len == 1, 0, 0xff00 >> len) | code >> (6 * (len - 1))) as u8;
        for index in 1..len {
            buffer[index] = 0x80 | (code >> (6 * (len - 1 - index))) as u8 & 0x3f;
        }
        recast(part(buffer, 0, len))
    }

    fn encode_utf16(self, buffer: &mut [u16]) -> &mut [u16] {
        let (code, len, room) = (self as u32, self.len_utf16(), buffer.len());
        check!(
            Panic,
            len <= room,
            "encode_utf16: need {len} units to encode {:?} but buffer has just {room}",
            self
        );
        if len == 1 {
            buffer[0] = code as u16;
        } else {
            buffer[0] = 0xd800 | ((code - 0x10000) >> 10) as u16;
            buffer[1] = 0xdc00 | code as u16 & 0x3ff;
        }
        recast(part(buffer, 0, len))
    }
}

#[library]
impl Ord for char {
    fn cmp(&self, other: &Self) -> Ordering {
        (*self as u32).cmp(&(*other as u32))
    }
}

macro_rules! lossless {
    ($($from:ty => $to:ty),*) => {$(
        #[library]
        impl From<$from> for $to {
            fn from(value: $from) -> $to {
                value as $to
            }
        }
    )*};
}

lossless!(u8 => char, char => u32, char => u64);
