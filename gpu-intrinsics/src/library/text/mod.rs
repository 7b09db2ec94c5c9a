//! `char` and `str`.

mod ascii;
mod character;
mod escape;
pub(super) mod parse;
mod search;
mod split;
mod string;
mod unicode;
mod utf8;
mod value;

/// The traits that every probe has in scope.
pub(super) mod in_scope {
    pub use super::{
        ascii::AsciiMethods as _,
        character::{CharMethods as _, ThroughCharMethods as _},
        escape::{EscapeAscii as _, ThroughEscapeAscii as _},
        string::StrMethods as _,
        utf8::{CharsMethods as _, Utf8ErrorMethods as _},
    };
}
