//! The types that fit one register of a machine.

use std::fmt::Display;

use gpu_compiler::scalar::Word;

use super::{Machine, Primitive, Val};

/// A Rust type that is one scalar.
pub trait Prim: Primitive + Display {
    fn into_scalar_word(self) -> Word;
    /// Any word gives a valid value.
    fn from_scalar_word(word: Word) -> Self;
    fn wrap_register<M: Machine>(register: M::Reg<Self>) -> Val<M, Self>;
    fn into_register<M: Machine>(value: Val<M, Self>, m: &mut M) -> M::Reg<Self>;
}

macro_rules! prims {
    ($($rust:ty: |$value:ident| $into:expr, |$word:ident| $from:expr;)*) => {$(
        impl Prim for $rust {
            #[inline(always)]
            fn into_scalar_word(self) -> Word {
                let $value = self;
                $into
            }

            #[inline(always)]
            fn from_scalar_word($word: Word) -> Self {
                $from
            }

            #[inline(always)]
            fn wrap_register<M: Machine>(register: M::Reg<Self>) -> Val<M, Self> {
                Val(register)
            }

            #[inline(always)]
            fn into_register<M: Machine>(value: Val<M, Self>, _: &mut M) -> M::Reg<Self> {
                value.0
            }
        }
    )*};
}

prims! {
    bool: |v| v as Word, |w| w != 0;
    char: |v| v as Word, |w| char::from_u32(w as u32).unwrap_or(char::REPLACEMENT_CHARACTER);
    u8: |v| v as Word, |w| w as u8;
    i8: |v| v as Word, |w| w as i8;
    u16: |v| v as Word, |w| w as u16;
    i16: |v| v as Word, |w| w as i16;
    u32: |v| v as Word, |w| w as u32;
    i32: |v| v as Word, |w| w as i32;
    u64: |v| v, |w| w;
    i64: |v| v as Word, |w| w as i64;
    usize: |v| v as Word, |w| w as usize;
    isize: |v| v as Word, |w| w as isize;
    f32: |v| v.to_bits() as Word, |w| f32::from_bits(w as u32);
    f64: |v| v.to_bits(), |w| f64::from_bits(w);
}
