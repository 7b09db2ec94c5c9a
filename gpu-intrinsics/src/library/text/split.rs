//! The iterators that cut a string into parts.

use std::str;

use gpu_macros::library;

use super::search::{Needle, around_first, around_last};
use crate::{
    library::{
        BackStep, Maps, Step, Stepped,
        iter::iterators,
        primitive::{part, recast},
    },
    semantics::Value,
};

/// What stands for a needle in an iterator's type, whose own bound on it cannot be named.
pub type Finds<P> = Maps<P, char, bool>;

/// The text without `count` bytes at its start, or `FROM_END` at its end, and then those bytes.
#[library]
fn cut<const FROM_END: bool>(text: &str, count: usize) -> (&str, &str) {
    let (bytes, left) = (text.as_bytes(), text.len() - count);
    let (rest, taken) = if const { FROM_END } { (0, left) } else { (count, 0) };
    (recast(part(bytes, rest, left)), recast(part(bytes, taken, count)))
}

/// The parts between the matches of a needle.
#[library]
#[derive(Clone)]
pub struct Parts<'a, P, const BACKWARDS: bool> {
    rest: &'a str,
    needle: P,
    /// How many more there can be.
    most: usize,
    /// Whether the last part counts if it is empty.
    keeps_last: bool,
    /// Whether the last match was empty, and would be found again where it is.
    is_stuck: bool,
}

type Cursor<'a, P, const BACKWARDS: bool> = Stepped<Parts<'a, P, BACKWARDS>, &'a str>;

#[library]
pub fn parts<P, const BACKWARDS: bool>(
    rest: &str,
    needle: P,
    most: usize,
    keeps_last: bool,
) -> Cursor<'_, P, BACKWARDS> {
    Stepped(Parts { rest, needle, most, keeps_last, is_stuck: false }, None)
}

#[library(local_self)]
impl<'a, P: Needle, const BACKWARDS: bool> Parts<'a, P, BACKWARDS> {
    fn take<const FROM_END: bool>(&mut self) -> Option<&'a str> {
        self.most = self.most.checked_sub(1)?;
        let (text, mut chars) = (self.rest, self.rest.chars());
        let is_spent =
            self.is_stuck && (if const { FROM_END } { chars.next_back() } else { chars.next() }).is_none();
        let searched = chars.as_str();
        if self.most > 0 && !is_spent {
            let found = if const { FROM_END } {
                around_last(searched, &mut self.needle).map(|(rest, near)| (near, rest))
            } else {
                around_first(searched, &mut self.needle)
            };
            if let Some((near, rest)) = found {
                (self.rest, self.is_stuck) = (rest, near.len() + rest.len() == searched.len());
                return Some(cut::<FROM_END>(text, text.len() - searched.len() + near.len()).1);
            }
        }
        self.most = 0;
        (self.keeps_last || !text.is_empty()).then_some(text)
    }
}

#[library(local_self)]
impl<'a, P: Needle, const BACKWARDS: bool> Step for Parts<'a, P, BACKWARDS> {
    type Item = &'a str;

    fn step(&mut self) -> Option<&'a str> {
        self.take::<BACKWARDS>()
    }
}

#[library(local_self)]
impl<'a, P: Needle, const BACKWARDS: bool> BackStep for Parts<'a, P, BACKWARDS> {
    fn step_back(&mut self) -> Option<&'a str> {
        if const { BACKWARDS } {
            return self.take::<false>();
        }
        loop {
            let is_kept = self.keeps_last;
            self.keeps_last = true;
            let last = self.take::<true>()?;
            if is_kept || !last.is_empty() {
                return Some(last);
            }
        }
    }
}

/// What whitespace parts, or with `ASCII` only that of ASCII.
#[library]
#[derive(Clone)]
pub struct Words<'a, const ASCII: bool>(pub &'a str);

/// One end's step, from the methods of `str` that work at that end.
macro_rules! words {
    ($($name:ident { $($items:tt)* } $step:ident $from_end:literal $trim:ident $split:ident $near:tt;)*) => {$(
        #[library(local_self)]
        impl<'a, const ASCII: bool> $name for Words<'a, ASCII> {
            $($items)*

            fn $step(&mut self) -> Option<&'a str> {
                let is_space = |c: char| if const { ASCII } { c.is_ascii_whitespace() } else { c.is_whitespace() };
                let text = self.0.$trim(is_space);
                let (rest, word) = cut::<$from_end>(text, text.$split(is_space).map_or(text, |sides| sides.$near).len());
                self.0 = rest;
                (!word.is_empty()).then_some(word)
            }
        }
    )*};
}

words! {
    Step { type Item = &'a str; } step false trim_start_matches split_once 0;
    BackStep {} step_back true trim_end_matches rsplit_once 1;
}

#[library]
#[derive(Clone)]
pub struct Lines<'a>(pub &'a str);

#[library]
fn without_line_end(line: &str) -> Option<&str> {
    let text = line.strip_suffix('\n').map_or(line, |text| text.strip_suffix('\r').unwrap_or(text));
    (!line.is_empty()).then_some(text)
}

#[library(local_self)]
impl<'a> Step for Lines<'a> {
    type Item = &'a str;

    fn step(&mut self) -> Option<&'a str> {
        let end = self.0.bytes().position(|byte| byte == b'\n').map_or(self.0.len(), |at| at + 1);
        let (rest, line) = cut::<false>(self.0, end);
        self.0 = rest;
        without_line_end(line)
    }
}

#[library(local_self)]
impl<'a> BackStep for Lines<'a> {
    fn step_back(&mut self) -> Option<&'a str> {
        let len =
            self.0.bytes().rev().skip(1).position(|byte| byte == b'\n').map_or(self.0.len(), |at| at + 1);
        let (rest, line) = cut::<true>(self.0, len);
        self.0 = rest;
        without_line_end(line)
    }
}

iterators! {
    ['a, P: Value] str::Split<'a, Finds<P>> => Cursor<'a, P, false>;
    ['a, P: Value] str::RSplit<'a, Finds<P>> => Cursor<'a, P, true>;
    ['a, P: Value] str::SplitN<'a, Finds<P>> => Cursor<'a, P, false>;
    ['a, P: Value] str::RSplitN<'a, Finds<P>> => Cursor<'a, P, true>;
    ['a, P: Value] str::SplitTerminator<'a, Finds<P>> => Cursor<'a, P, false>;
    ['a] str::SplitWhitespace<'a> => Stepped<Words<'a, false>, &'a str>;
    ['a] str::SplitAsciiWhitespace<'a> => Stepped<Words<'a, true>, &'a str>;
    ['a] str::Lines<'a> => Stepped<Lines<'a>, &'a str>;
}
