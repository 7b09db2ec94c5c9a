//! The methods for ASCII that `u8` and `char` share.

use gpu_macros::library;

use crate::{
    library::primitive::{binary, cast, select},
    semantics::Prim,
};
use gpu_compiler::scalar::op;

pub trait Character: Prim + PartialOrd + crate::semantics::ops::PartialOrd {}

impl Character for u8 {}
impl Character for char {}

#[library]
fn is_between<T: Character>(value: T, first: u8, last: u8) -> bool {
    (cast::<u8, T>(first) <= value) & (value <= cast::<u8, T>(last))
}

#[library]
fn change_case_if<T: Character>(test: bool, value: T) -> T {
    select(test, binary::<op::BitXor, T>(value, cast(32u8)), value)
}

#[library(extension = AsciiMethods)]
impl<T: Character> T {
    fn is_ascii(&self) -> bool {
        is_between(*self, 0, 127)
    }
    fn is_ascii_digit(&self) -> bool {
        is_between(*self, b'0', b'9')
    }
    fn is_ascii_uppercase(&self) -> bool {
        is_between(*self, b'A', b'Z')
    }
    fn is_ascii_lowercase(&self) -> bool {
        is_between(*self, b'a', b'z')
    }
    fn is_ascii_alphabetic(&self) -> bool {
        self.is_ascii_uppercase() | self.is_ascii_lowercase()
    }
    fn is_ascii_alphanumeric(&self) -> bool {
        self.is_ascii_alphabetic() | self.is_ascii_digit()
    }
    fn is_ascii_hexdigit(&self) -> bool {
        self.is_ascii_digit() | is_between(self.to_ascii_lowercase(), b'a', b'f')
    }
    fn is_ascii_graphic(&self) -> bool {
        is_between(*self, b'!', b'~')
    }
    fn is_ascii_punctuation(&self) -> bool {
        self.is_ascii_graphic() & !self.is_ascii_alphanumeric()
    }
    fn is_ascii_control(&self) -> bool {
        self.is_ascii() & !is_between(*self, b' ', b'~')
    }
    fn is_ascii_whitespace(&self) -> bool {
        matches!(cast::<T, u32>(*self), 0x09 | 0x0a | 0x0c | 0x0d | 0x20)
    }
    fn to_ascii_lowercase(&self) -> T {
        change_case_if(self.is_ascii_uppercase(), *self)
    }
    fn to_ascii_uppercase(&self) -> T {
        change_case_if(self.is_ascii_lowercase(), *self)
    }
    fn eq_ignore_ascii_case(&self, other: &T) -> bool {
        self.to_ascii_lowercase() == other.to_ascii_lowercase()
    }
    fn make_ascii_lowercase(&mut self) {
        *self = self.to_ascii_lowercase();
    }
    fn make_ascii_uppercase(&mut self) {
        *self = self.to_ascii_uppercase();
    }
}
