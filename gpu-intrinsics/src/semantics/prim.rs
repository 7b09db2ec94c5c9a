//! The scalar types as Rust types.

use gpu_compiler::scalar::{Type, Word};

use super::{Machine, Operand, Val, Value};

/// The kind of register that holds a scalar, as a choice between three types.
pub trait Class: 'static {
    type Pick<L: Copy, N: Copy, W: Copy>: Copy;
}

/// `bool`.
pub enum Logical {}
/// Numbers of up to 32 bits.
pub enum Narrow {}
/// Numbers of 64 bits.
pub enum Wide {}

impl Class for Logical {
    type Pick<L: Copy, N: Copy, W: Copy> = L;
}

impl Class for Narrow {
    type Pick<L: Copy, N: Copy, W: Copy> = N;
}

impl Class for Wide {
    type Pick<L: Copy, N: Copy, W: Copy> = W;
}

/// A Rust type that is one scalar.
///
/// Users' generic code sees these names through `Scalar`, so they are unlike any of theirs.
pub trait Prim: Value + Operand<OperandScalar = Self> + Copy + Send + Sync + 'static {
    const SCALAR_TYPE: Type;
    type RegisterClass: Class;

    fn into_scalar_word(self) -> Word;
    fn from_scalar_word(word: Word) -> Self;
    fn wrap_register<M: Machine>(register: M::Reg<Self>) -> Val<M, Self>;
}

macro_rules! prims {
    ($($rust:ty: $ty:ident, $class:ident, |$value:ident| $into:expr, |$word:ident| $from:expr;)*) => {$(
        impl Prim for $rust {
            const SCALAR_TYPE: Type = Type::$ty;
            type RegisterClass = $class;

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
    bool: Bool, Logical, |v| v as Word, |w| w != 0;
    u8: U8, Narrow, |v| v as Word, |w| w as u8;
    i8: I8, Narrow, |v| v as Word, |w| w as i8;
    u16: U16, Narrow, |v| v as Word, |w| w as u16;
    i16: I16, Narrow, |v| v as Word, |w| w as i16;
    u32: U32, Narrow, |v| v as Word, |w| w as u32;
    i32: I32, Narrow, |v| v as Word, |w| w as i32;
    u64: U64, Wide, |v| v, |w| w;
    i64: I64, Wide, |v| v as Word, |w| w as i64;
    usize: U64, Wide, |v| v as Word, |w| w as usize;
    isize: I64, Wide, |v| v as Word, |w| w as isize;
    f32: F32, Narrow, |v| v.to_bits() as Word, |w| f32::from_bits(w as u32);
    f64: F64, Wide, |v| v.to_bits(), |w| f64::from_bits(w);
}
