//! The methods and the traits of `str`.

use std::{
    cmp::Ordering,
    num::ParseIntError,
    str::{self, Utf8Error},
};

use gpu_macros::library;

use super::{
    parse::parse_integer,
    search::{Needle, around_first, around_last, trimmed},
    split::{Finds, Lines, Words, parts},
    utf8::{CharIndices, Chars, is_continuation, validate},
};
use crate::{
    Int,
    library::{
        Stepped,
        containers::index::{Key, RangeKey, subslice},
        iter::slice::walk,
        primitive::{element, len, recast, some_if},
    },
    semantics::{Direct, Machine, Value, ops::constant_defaults},
};

#[library(extension = StrMethods)]
impl str {
    fn as_bytes(&self) -> &[u8] {
        recast(self)
    }
    fn len(&self) -> usize {
        len(self.as_bytes())
    }
    fn is_empty(&self) -> bool {
        self.len() == 0
    }
    fn bytes(&self) -> str::Bytes<'_> {
        recast(walk(self, self.len()))
    }
    fn chars(&self) -> str::Chars<'_> {
        recast(Chars(self.as_bytes()))
    }
    fn char_indices(&self) -> str::CharIndices<'_> {
        recast(CharIndices(Chars(self.as_bytes()), 0))
    }
    fn parse<T: Int>(&self) -> Result<T, ParseIntError> {
        parse_integer(self, 10)
    }

    fn is_char_boundary(&self, index: usize) -> bool {
        if index < self.len() {
            !is_continuation(*element(self.as_bytes(), index))
        } else {
            index == self.len()
        }
    }

    fn get<R: RangeKey>(&self, range: R) -> Option<&str> {
        let (start, end) = <R as Key<u8>>::span(range, self.len());
        let bytes = self.as_bytes().get(range)?;
        some_if(self.is_char_boundary(start) & self.is_char_boundary(end), recast(bytes))
    }

    fn split_at(&self, middle: usize) -> (&str, &str) {
        (&self[..middle], &self[middle..])
    }

    fn split_at_checked(&self, middle: usize) -> Option<(&str, &str)> {
        Some((self.get(..middle)?, self.get(middle..)?))
    }

    fn split<P: Needle>(&self, delimiter: P) -> str::Split<'_, Finds<P>> {
        recast(parts::<P, false>(self, delimiter, usize::MAX, true))
    }
    fn rsplit<P: Needle>(&self, delimiter: P) -> str::RSplit<'_, Finds<P>> {
        recast(parts::<P, true>(self, delimiter, usize::MAX, true))
    }
    fn splitn<P: Needle>(&self, most: usize, delimiter: P) -> str::SplitN<'_, Finds<P>> {
        recast(parts::<P, false>(self, delimiter, most, true))
    }
    fn rsplitn<P: Needle>(&self, most: usize, delimiter: P) -> str::RSplitN<'_, Finds<P>> {
        recast(parts::<P, true>(self, delimiter, most, true))
    }
    fn split_terminator<P: Needle>(&self, terminator: P) -> str::SplitTerminator<'_, Finds<P>> {
        recast(parts::<P, false>(self, terminator, usize::MAX, false))
    }
    fn split_whitespace(&self) -> str::SplitWhitespace<'_> {
        recast(Stepped::<_, &str>(Words::<false>(self), None))
    }
    fn split_ascii_whitespace(&self) -> str::SplitAsciiWhitespace<'_> {
        recast(Stepped::<_, &str>(Words::<true>(self), None))
    }
    fn lines(&self) -> str::Lines<'_> {
        recast(Stepped::<_, &str>(Lines(self), None))
    }

    fn strip_prefix<P: Needle>(&self, mut prefix: P) -> Option<&str> {
        prefix.strip_first(self)
    }
    fn strip_suffix<P: Needle>(&self, mut suffix: P) -> Option<&str> {
        suffix.strip_last(self)
    }
    fn starts_with<P: Needle>(&self, prefix: P) -> bool {
        self.strip_prefix(prefix).is_some()
    }
    fn ends_with<P: Needle>(&self, suffix: P) -> bool {
        self.strip_suffix(suffix).is_some()
    }
    fn split_once<P: Needle>(&self, mut delimiter: P) -> Option<(&str, &str)> {
        around_first(self, &mut delimiter)
    }
    fn rsplit_once<P: Needle>(&self, mut delimiter: P) -> Option<(&str, &str)> {
        around_last(self, &mut delimiter)
    }
    fn contains<P: Needle>(&self, needle: P) -> bool {
        self.split_once(needle).is_some()
    }
    fn find<P: Needle>(&self, needle: P) -> Option<usize> {
        Some(self.split_once(needle)?.0.len())
    }
    fn rfind<P: Needle>(&self, needle: P) -> Option<usize> {
        Some(self.rsplit_once(needle)?.0.len())
    }

    fn trim_start_matches<P: Needle>(&self, mut needle: P) -> &str {
        trimmed::<P, false>(self, &mut needle)
    }
    fn trim_end_matches<P: Needle>(&self, mut needle: P) -> &str {
        trimmed::<P, true>(self, &mut needle)
    }
    fn trim_matches<P: Needle>(&self, mut needle: P) -> &str {
        trimmed::<P, true>(trimmed::<P, false>(self, &mut needle), &mut needle)
    }
    fn trim_start(&self) -> &str {
        self.trim_start_matches(char::is_whitespace)
    }
    fn trim_end(&self) -> &str {
        self.trim_end_matches(char::is_whitespace)
    }
    fn trim(&self) -> &str {
        self.trim_start().trim_end()
    }

    fn trim_ascii_start(&self) -> &str {
        recast(self.as_bytes().trim_ascii_start())
    }
    fn trim_ascii_end(&self) -> &str {
        recast(self.as_bytes().trim_ascii_end())
    }
    fn trim_ascii(&self) -> &str {
        recast(self.as_bytes().trim_ascii())
    }

    fn is_ascii(&self) -> bool {
        self.as_bytes().is_ascii()
    }
    fn eq_ignore_ascii_case(&self, other: &str) -> bool {
        self.as_bytes().eq_ignore_ascii_case(other.as_bytes())
    }

    fn from_utf8(bytes: &[u8]) -> Result<&str, Utf8Error> {
        validate(bytes)
    }
    unsafe fn from_utf8_unchecked(bytes: &[u8]) -> &str {
        recast(bytes)
    }
}

#[library]
impl<R: RangeKey> Index<R> for str {
    type Output = str;

    fn index(&self, range: R) -> &str {
        let bytes = subslice(self.as_bytes(), range);
        let (start, end) = <R as Key<u8>>::span(range, self.len());
        check!(OutOfBounds, self.is_char_boundary(start), "start byte index {start} is not a char boundary");
        check!(OutOfBounds, self.is_char_boundary(end), "end byte index {end} is not a char boundary");
        recast(bytes)
    }
}

constant_defaults!([] & str);

#[library]
impl PartialOrd for str {
    fn partial_cmp(&self, other: &str) -> Option<Ordering> {
        Some(<[u8]>::cmp(self.as_bytes(), other.as_bytes()))
    }
}

#[library]
impl Ord for str {
    fn cmp(&self, other: &str) -> Ordering {
        <[u8]>::cmp(self.as_bytes(), other.as_bytes())
    }
}

#[library]
impl AsRef<[u8]> for str {
    fn as_ref(&self) -> &[u8] {
        self.as_bytes()
    }
}

#[library]
impl AsRef<str> for str {
    fn as_ref(&self) -> &str {
        self
    }
}
