//! What `find` and its kin look for.

use gpu_macros::library;

use crate::library::primitive::{part, recast};

/// What kernels have in place of `Pattern`. Each method gives what is left without a match at that end.
#[library]
#[diagnostic::on_unimplemented(message = "a kernel cannot look for a `{Self}` in a string")]
pub trait Needle {
    fn strip_first<'a>(&mut self, text: &'a str) -> Option<&'a str> {
        let mut chars = text.chars();
        self.accepts(chars.next()?).then_some(chars.as_str())
    }

    fn strip_last<'a>(&mut self, text: &'a str) -> Option<&'a str> {
        let mut chars = text.chars();
        self.accepts(chars.next_back()?).then_some(chars.as_str())
    }

    /// Only a needle that is one `char` long is asked.
    fn accepts(&mut self, _c: char) -> bool {
        false
    }
}

macro_rules! one_char {
    ($([$($generics:tt)*] $ty:ty: |$this:ident, $c:ident| $test:expr;)*) => {$(
        #[library]
        impl<$($generics)*> Needle for $ty {
            fn accepts(&mut $this, $c: char) -> bool {
                $test
            }
        }
    )*};
}

one_char! {
    [] char: |self, c| *self == c;
    [const N: usize] [char; N]: |self, c| self.contains(&c);
    [F: FnMut(char) -> bool] F: |self, c| (*self)(c);
}

#[library]
impl Needle for &str {
    fn strip_first<'a>(&mut self, text: &'a str) -> Option<&'a str> {
        recast(text.as_bytes().strip_prefix(self.as_bytes()))
    }
    fn strip_last<'a>(&mut self, text: &'a str) -> Option<&'a str> {
        recast(text.as_bytes().strip_suffix(self.as_bytes()))
    }
}

/// What comes before the first match, and what after it.
#[library]
pub(super) fn around_first<'a, P: Needle>(text: &'a str, needle: &mut P) -> Option<(&'a str, &'a str)> {
    let mut rest = text.chars();
    loop {
        if let Some(after) = needle.strip_first(rest.as_str()) {
            return Some((recast(part(text.as_bytes(), 0, text.len() - rest.as_str().len())), after));
        }
        rest.next()?;
    }
}

/// The same for the last match.
#[library]
pub(super) fn around_last<'a, P: Needle>(text: &'a str, needle: &mut P) -> Option<(&'a str, &'a str)> {
    let mut rest = text.chars();
    loop {
        if let Some(before) = needle.strip_last(rest.as_str()) {
            let end = rest.as_str().len();
            return Some((before, recast(part(text.as_bytes(), end, text.len() - end))));
        }
        rest.next_back()?;
    }
}

/// Takes matches off the start, or `FROM_END` off the end, for as long as that leaves less.
#[library]
pub(super) fn trimmed<'a, P: Needle, const FROM_END: bool>(mut text: &'a str, needle: &mut P) -> &'a str {
    loop {
        match if const { FROM_END } { needle.strip_last(text) } else { needle.strip_first(text) } {
            Some(rest) if rest.len() < text.len() => text = rest,
            _ => return text,
        }
    }
}
