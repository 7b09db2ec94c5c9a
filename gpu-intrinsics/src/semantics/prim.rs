//! The scalar types as Rust types.

use gpu_compiler::scalar::{Type, Word};

use super::{Machine, Operand, Val, Value};

/// A Rust type that is one scalar.
///
/// Users' generic code sees these names through `Scalar`, so they are unlike any of theirs.
pub trait Prim: Value + Operand<OperandScalar = Self> + Copy + Send + Sync + 'static {
    const SCALAR_TYPE: Type;

    fn into_scalar_word(self) -> Word;
    fn from_scalar_word(word: Word) -> Self;
    fn wrap_register<M: Machine>(register: M::Reg<Self>) -> Val<M, Self>;
}

macro_rules! prims {
    ($($rust:ty: $ty:ident, |$value:ident| $into:expr, |$word:ident| $from:expr;)*) => {$(
        impl Prim for $rust {
            const SCALAR_TYPE: Type = Type::$ty;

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
        }
    )*};
}

prims! {
    bool: Bool, |v| v as Word, |w| w != 0;
    u8: U8, |v| v as Word, |w| w as u8;
    i8: I8, |v| v as Word, |w| w as i8;
    u16: U16, |v| v as Word, |w| w as u16;
    i16: I16, |v| v as Word, |w| w as i16;
    u32: U32, |v| v as Word, |w| w as u32;
    i32: I32, |v| v as Word, |w| w as i32;
    u64: U64, |v| v, |w| w;
    i64: I64, |v| v as Word, |w| w as i64;
    usize: U64, |v| v as Word, |w| w as usize;
    isize: I64, |v| v as Word, |w| w as isize;
    f32: F32, |v| v.to_bits() as Word, |w| f32::from_bits(w as u32);
    f64: F64, |v| v.to_bits(), |w| f64::from_bits(w);
}
