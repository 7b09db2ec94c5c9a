//! The scalar types, both as data and as Rust types.

use crate::form::{Machine, Operand, Val, Value};

/// Any scalar in 64 bits: an integer extended by its own signedness, a `bool` as 0 or 1, a float's bits.
pub type Word = u64;

/// A scalar type. `usize` and `isize` are the 64-bit integers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Type {
    Bool,
    U8,
    I8,
    U16,
    I16,
    U32,
    I32,
    U64,
    I64,
    F32,
    F64,
}

impl Type {
    #[inline(always)]
    pub const fn size(self) -> usize {
        match self {
            Type::Bool | Type::U8 | Type::I8 => 1,
            Type::U16 | Type::I16 => 2,
            Type::U32 | Type::I32 | Type::F32 => 4,
            Type::U64 | Type::I64 | Type::F64 => 8,
        }
    }

    #[inline(always)]
    pub const fn bits(self) -> u32 {
        self.size() as u32 * 8
    }

    #[inline(always)]
    pub const fn is_float(self) -> bool {
        matches!(self, Type::F32 | Type::F64)
    }

    #[inline(always)]
    pub const fn is_integer(self) -> bool {
        !matches!(self, Type::Bool | Type::F32 | Type::F64)
    }

    #[inline(always)]
    pub const fn is_signed(self) -> bool {
        matches!(self, Type::I8 | Type::I16 | Type::I32 | Type::I64)
    }

    /// The unsigned integer of the same size.
    pub const fn unsigned(self) -> Type {
        match self.size() {
            1 => Type::U8,
            2 => Type::U16,
            4 => Type::U32,
            _ => Type::U64,
        }
    }

    /// The word of this type that has the low bits of `word`.
    #[inline(always)]
    pub const fn wrap(self, word: Word) -> Word {
        match self {
            Type::Bool => word & 1,
            Type::U8 => word as u8 as Word,
            Type::I8 => word as i8 as Word,
            Type::U16 => word as u16 as Word,
            Type::I16 => word as i16 as Word,
            Type::U32 | Type::F32 => word as u32 as Word,
            Type::I32 => word as i32 as Word,
            Type::U64 | Type::I64 | Type::F64 => word,
        }
    }

    /// An integer type's smallest value.
    #[inline(always)]
    pub const fn min_word(self) -> Word {
        if self.is_signed() { Word::MAX << (self.bits() - 1) } else { 0 }
    }

    /// An integer type's largest value.
    #[inline(always)]
    pub const fn max_word(self) -> Word {
        self.wrap(!self.min_word())
    }
}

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
