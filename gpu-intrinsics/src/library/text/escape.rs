//! Characters as Rust's literals spell them.

use std::{
    ascii,
    char::{EscapeDebug, EscapeDefault, EscapeUnicode},
};

use gpu_macros::library;

use crate::library::{
    iter::{
        iterators,
        slice::{Walk, walk},
    },
    primitive::{cast, recast, select},
};

/// The longest is `\u{10ffff}`.
type Spelling = Walk<[char; 10]>;

iterators! {
    [] EscapeUnicode => Spelling;
    [] EscapeDefault => Spelling;
    [] EscapeDebug => Spelling;
    [] ascii::EscapeDefault => Walk<[u8; 4]>;
}

#[library]
fn hex_digit(bits: u32) -> u8 {
    (bits & 15) as u8 + select(bits & 15 < 10, b'0', b'a' - 10)
}

/// What follows the backslash, if the character has an escape of two.
#[library]
fn letter(c: char) -> Option<char> {
    match c {
        '\t' => Some('t'),
        '\n' => Some('n'),
        '\r' => Some('r'),
        '\\' | '\'' | '"' => Some(c),
        _ => None,
    }
}

#[library]
pub fn by_letter(letter: char) -> Spelling {
    let mut spelling = [letter; 10];
    spelling[0] = '\\';
    walk(spelling, 2)
}

#[library]
pub fn by_code(c: char) -> Spelling {
    let (mut spelling, digits) = (['}'; 10], (c as u32 | 1).ilog2() as usize / 4 + 1);
    (spelling[0], spelling[1], spelling[2]) = ('\\', 'u', '{');
    for index in 0..digits {
        spelling[2 + digits - index] = cast(hex_digit(c as u32 >> (4 * index)));
    }
    walk(spelling, 4 + digits)
}

#[library]
pub fn escaped(c: char, is_printable: bool) -> Spelling {
    match letter(c) {
        Some(letter) => by_letter(letter),
        None if is_printable => walk([c; 10], 1),
        None => by_code(c),
    }
}

#[library(extension = EscapeAscii, through = Number)]
impl u8 {
    fn escape_ascii(self) -> ascii::EscapeDefault {
        recast(match letter(self as char) {
            Some(letter) => walk([b'\\', letter as u8, 0, 0], 2),
            None if matches!(self, b' '..=b'~') => walk([self; 4], 1),
            None => walk([b'\\', b'x', hex_digit(self as u32 >> 4), hex_digit(self as u32)], 4),
        })
    }
}
