//! Decoding and validating UTF-8.
//!
//! Text can lie in a buffer that another thread writes, so no read relies on its being valid.

use std::str::{self, Utf8Error};

use gpu_macros::library;

use crate::{
    library::{
        BackCursor, Bounds, Cursor,
        iter::{
            iterators,
            slice::{Positions, Walk},
        },
        primitive::{cast, element, len, part, recast, select},
    },
    semantics::held_as,
};

#[library]
pub(super) fn is_continuation(byte: u8) -> bool {
    byte & 0xc0 == 0x80
}

/// The `char` that some bytes start with, and its length. There must be at least one.
#[library]
fn decode(bytes: &[u8]) -> (char, usize) {
    let first = *element(bytes, 0);
    if first < 0x80 {
        return (first as char, 1);
    }
    let width = (first.leading_ones() as usize).min(len(bytes));
    let mut code = first as u32 & 0x7f >> width;
    for index in 1..width {
        code = code << 6 | *element(bytes, index) as u32 & 0x3f;
    }
    (cast(code), width)
}

/// The bytes that are left.
#[library]
#[derive(Clone, Copy)]
pub struct Chars<'a>(pub &'a [u8]);

#[library(local_self)]
impl Cursor for Chars<'_> {
    type Item = char;
    const IS_PURE: bool = true;

    fn has_item(&mut self) -> bool {
        len(self.0) > 0
    }

    fn take_item(&mut self) -> char {
        let (item, width) = decode(self.0);
        self.0 = part(self.0, width, len(self.0) - width);
        item
    }

    fn bounds(&self) -> Bounds {
        (len(self.0).div_ceil(4), Some(len(self.0)))
    }
}

#[library(local_self)]
impl BackCursor for Chars<'_> {
    fn take_last(&mut self) -> char {
        let mut start = len(self.0) - 1;
        while start > 0 && is_continuation(*element(self.0, start)) {
            start -= 1;
        }
        let last = part(self.0, start, len(self.0) - start);
        self.0 = part(self.0, 0, start);
        decode(last).0
    }
}

/// The same, and how many came before them.
#[library]
#[derive(Clone, Copy)]
pub struct CharIndices<'a>(pub Chars<'a>, pub usize);

#[library(local_self)]
impl Cursor for CharIndices<'_> {
    type Item = (usize, char);
    const IS_PURE: bool = true;

    fn has_item(&mut self) -> bool {
        self.0.has_item()
    }

    fn take_item(&mut self) -> (usize, char) {
        let (index, before) = (self.1, len(self.0.0));
        let item = self.0.take_item();
        self.1 += before - len(self.0.0);
        (index, item)
    }

    fn bounds(&self) -> Bounds {
        self.0.bounds()
    }
}

#[library(local_self)]
impl BackCursor for CharIndices<'_> {
    fn take_last(&mut self) -> (usize, char) {
        let item = self.0.take_last();
        (self.1 + len(self.0.0), item)
    }
}

#[library(local_self)]
impl Positions for &str {
    type Item = u8;

    fn at(&self, position: usize) -> u8 {
        *element(self.as_bytes(), position)
    }
}

iterators! {
    ['a] str::Bytes<'a> => Walk<&'static str>;
    ['a] str::Chars<'a> => Chars<'a>;
    ['a] str::CharIndices<'a> => CharIndices<'a>;
}

#[library(extension = CharsMethods)]
impl<'a> str::Chars<'a> {
    fn as_str(&self) -> &'a str {
        recast(recast::<_, Chars<'a>>(*self).0)
    }
}

held_as!([] Utf8Error => (usize, Option<usize>), |error| (error.valid_up_to(), error.error_len()));

#[library(extension = Utf8ErrorMethods)]
impl Utf8Error {
    fn valid_up_to(&self) -> usize {
        recast::<_, (usize, Option<usize>)>(*self).0
    }
    fn error_len(&self) -> Option<usize> {
        recast::<_, (usize, Option<usize>)>(*self).1
    }
}

/// The range of the second byte rules out long forms, surrogates and what is past the last `char`.
#[library]
pub(super) fn validate(bytes: &[u8]) -> Result<&str, Utf8Error> {
    let mut start = 0;
    while start < len(bytes) {
        let first = *element(bytes, start);
        if matches!(first, 0x80..0xc2 | 0xf5..) {
            return Err(recast((start, Some(1usize))));
        }
        let mut least = select(first == 0xe0, 0xa0, select(first == 0xf0, 0x90, 0x80));
        let mut most = select(first == 0xed, 0x9f, select(first == 0xf4, 0x8f, 0xbf));
        let width = first.leading_ones().max(1) as usize;
        for index in 1..width {
            let is_there = start + index < len(bytes);
            if !(is_there && (least..=most).contains(element(bytes, start + index))) {
                return Err(recast((start, is_there.then_some(index))));
            }
            (least, most) = (0x80, 0xbf);
        }
        start += width;
    }
    Ok(recast(bytes))
}
