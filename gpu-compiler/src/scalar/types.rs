//! The scalar types.

/// Any scalar in 64 bits: an integer extended by its own signedness, a `bool` as 0 or 1, a float's bits.
pub type Word = u64;

/// A scalar type. `usize` and `isize` are the 64-bit integers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[allow(missing_docs, reason = "they are the types of Rust")]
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

impl std::fmt::Display for Type {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(self.name())
    }
}

impl Type {
    /// All of them, in order.
    pub const ALL: &[Type] = {
        use Type::*;
        &[Bool, U8, I8, U16, I16, U32, I32, U64, I64, F32, F64]
    };

    /// The name that Rust has for it.
    pub const fn name(self) -> &'static str {
        ["bool", "u8", "i8", "u16", "i16", "u32", "i32", "u64", "i64", "f32", "f64"][self as usize]
    }

    /// In bytes.
    #[inline(always)]
    pub const fn size(self) -> usize {
        match self {
            Type::Bool | Type::U8 | Type::I8 => 1,
            Type::U16 | Type::I16 => 2,
            Type::U32 | Type::I32 | Type::F32 => 4,
            Type::U64 | Type::I64 | Type::F64 => 8,
        }
    }

    /// Its size in bits, which is 8 for `bool`.
    #[inline(always)]
    pub const fn bits(self) -> u32 {
        self.size() as u32 * 8
    }

    /// Whether it is `f32` or `f64`.
    #[inline(always)]
    pub const fn is_float(self) -> bool {
        matches!(self, Type::F32 | Type::F64)
    }

    /// Whether it is neither a float nor `bool`.
    #[inline(always)]
    pub const fn is_integer(self) -> bool {
        !matches!(self, Type::Bool | Type::F32 | Type::F64)
    }

    /// Whether it is a signed integer.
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
