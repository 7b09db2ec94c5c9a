//! The scalar types.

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

impl std::fmt::Display for Type {
    /// The name that Rust has for it.
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&format!("{self:?}").to_lowercase())
    }
}

impl Type {
    pub const ALL: &[Type] = {
        use Type::*;
        &[Bool, U8, I8, U16, I16, U32, I32, U64, I64, F32, F64]
    };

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
