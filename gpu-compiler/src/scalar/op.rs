//! The primitive operations. Everything else in Rust's numeric surface is built on them in `library`.

use super::Type;

/// An [`Op`] as a type, so that a native machine is compiled for just that one.
pub trait Operation: 'static {
    /// The operation.
    const OP: Op;
}

macro_rules! operations {
    ($($(#[$doc:meta])* $name:ident,)*) => {
        /// A pure and total operation on scalars of one type. `eval` defines each.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[allow(missing_docs, reason = "the rest are what Rust has under these names")]
        pub enum Op {
            $($(#[$doc])* $name,)*
        }

        impl Op {
            /// All of them, in order.
            pub const ALL: &[Op] = &[$(Op::$name),*];
        }

        $(
            $(#[$doc])*
            #[allow(missing_docs)]
            pub enum $name {}

            impl Operation for $name {
                const OP: Op = Op::$name;
            }
        )*
    };
}

operations! {
    Neg,
    Not,
    CountOnes,
    LeadingZeros,
    TrailingZeros,
    /// Of a float.
    Abs,
    Sqrt,
    Floor,
    Ceil,
    Trunc,
    Round,
    RoundTiesEven,

    Add,
    Sub,
    Mul,
    /// An integer division that would panic is ruled out by a check before it.
    Div,
    Rem,
    BitAnd,
    BitOr,
    BitXor,
    /// The count wraps at the width.
    Shl,
    Shr,
    Min,
    Max,
    /// The upper half of a product of integers.
    MulHigh,

    Eq,
    Ne,
    Lt,
    Le,
    Gt,
    Ge,

    Exp,
    Exp2,
    ExpM1,
    Ln,
    Log2,
    Log10,
    Ln1p,
    Sin,
    Cos,
    Tan,
    Asin,
    Acos,
    Atan,
    Sinh,
    Cosh,
    Tanh,
    Asinh,
    Acosh,
    Atanh,
    Cbrt,
    Powf,
    Atan2,
    Hypot,
}

impl Op {
    /// Whether devices may round the result differently.
    #[inline(always)]
    pub const fn is_transcendental(self) -> bool {
        self as u8 >= Op::Exp as u8
    }

    /// Whether it has one operand, and not two.
    pub fn is_unary(self) -> bool {
        self < Op::Add || (Op::Exp..=Op::Cbrt).contains(&self)
    }

    /// Whether it gives a `bool`, and not its operands' type.
    pub fn is_comparison(self) -> bool {
        (Op::Eq..=Op::Ge).contains(&self)
    }

    /// Whether it is defined for operands of this type.
    pub fn applies_to(self, ty: Type) -> bool {
        match self {
            Op::Min | Op::Max => true,
            Op::Neg | Op::Add | Op::Sub | Op::Mul | Op::Div | Op::Rem => ty != Type::Bool,
            Op::Not | Op::BitAnd | Op::BitOr | Op::BitXor => !ty.is_float(),
            Op::CountOnes | Op::LeadingZeros | Op::TrailingZeros | Op::Shl | Op::Shr | Op::MulHigh => {
                ty.is_integer()
            }
            _ => self.is_comparison() || ty.is_float(),
        }
    }

    /// The comparison of integers that is true when this one is false.
    pub const fn opposite(self) -> Op {
        match self {
            Op::Eq => Op::Ne,
            Op::Ne => Op::Eq,
            Op::Lt => Op::Ge,
            Op::Le => Op::Gt,
            Op::Gt => Op::Le,
            _ => Op::Lt,
        }
    }

    /// The comparison that says the same with its operands swapped.
    pub const fn mirrored(self) -> Op {
        match self {
            Op::Lt => Op::Gt,
            Op::Le => Op::Ge,
            Op::Gt => Op::Lt,
            Op::Ge => Op::Le,
            same => same,
        }
    }
}

/// A relaxed atomic access. Each gives the old value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[allow(missing_docs, reason = "the rest say what they do")]
pub enum AtomicOp {
    Load,
    Exchange,
    /// Stores the second operand if the old value is the first.
    CompareExchange,
    Add,
    Sub,
    Min,
    Max,
    And,
    Or,
    Xor,
    /// Counts up to the operand, then starts again at 0.
    Inc,
    /// Counts down to 0, then starts again at the operand.
    Dec,
}

impl AtomicOp {
    /// All of them, in order.
    pub const ALL: &[AtomicOp] = {
        use AtomicOp::*;
        &[Load, Exchange, CompareExchange, Add, Sub, Min, Max, And, Or, Xor, Inc, Dec]
    };
}
