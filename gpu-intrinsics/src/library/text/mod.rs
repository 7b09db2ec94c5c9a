//! `char` and `str`.

mod ascii;
mod character;
mod string;
mod value;

/// The traits that every probe has in scope.
pub(super) mod in_scope {
    pub use super::{
        ascii::AsciiMethods as _,
        character::{CharMethods as _, ThroughCharMethods as _},
        string::StrMethods as _,
    };
}
