//! The operators as methods, such as `a.add(b)`. Each trait has the parameters of `core`'s, after one for `Self`.

use gpu_macros::library;

use crate::semantics::{Declared, HasDeviceMethod, Operator, Value, any};

macro_rules! binary {
    ($($name:ident $method:ident $op:tt, $assign:ident $assign_method:ident $assign_op:tt;)*) => {$(
        #[library(extension = $name, through = Operator)]
        impl<A: std::ops::$name<B, Output: Value>, B> A {
            fn $method(self, other: B) -> <A as std::ops::$name<B>>::Output {
                self $op other
            }
        }

        #[library(extension = $assign, through = Operator)]
        impl<A: std::ops::$assign<B>, B> A {
            fn $assign_method(&mut self, other: B) {
                *self $assign_op other;
            }
        }
    )*};
}

binary! {
    Add add +, AddAssign add_assign +=;
    Sub sub -, SubAssign sub_assign -=;
    Mul mul *, MulAssign mul_assign *=;
    Div div /, DivAssign div_assign /=;
    Rem rem %, RemAssign rem_assign %=;
    BitAnd bitand &, BitAndAssign bitand_assign &=;
    BitOr bitor |, BitOrAssign bitor_assign |=;
    BitXor bitxor ^, BitXorAssign bitxor_assign ^=;
    Shl shl <<, ShlAssign shl_assign <<=;
    Shr shr >>, ShrAssign shr_assign >>=;
}

macro_rules! unary {
    ($($name:ident $method:ident $op:tt;)*) => {$(
        #[library(extension = $name, through = Operator)]
        impl<A: std::ops::$name<Output: Value>> A {
            fn $method(self) -> <A as std::ops::$name>::Output {
                $op self
            }
        }
    )*};
}

unary! {
    Neg neg -;
    Not not !;
}

/// What a probe has in scope around a call of one of these methods.
pub mod as_methods {
    pub use super::NoOperator as _;
    pub use super::{
        ThroughAdd as _, ThroughAddAssign as _, ThroughBitAnd as _, ThroughBitAndAssign as _,
        ThroughBitOr as _, ThroughBitOrAssign as _, ThroughBitXor as _, ThroughBitXorAssign as _,
        ThroughDiv as _, ThroughDivAssign as _, ThroughMul as _, ThroughMulAssign as _, ThroughNeg as _,
        ThroughNot as _, ThroughRem as _, ThroughRemAssign as _, ThroughShl as _, ThroughShlAssign as _,
        ThroughShr as _, ThroughShrAssign as _, ThroughSub as _, ThroughSubAssign as _,
    };
}

macro_rules! no_operator {
    ($($unary:ident)*; $($binary:ident)*) => {
        /// Where the search for an operator of a user's type ends.
        pub trait NoOperator<T> {
            $(fn $unary<Lost>(&mut self, _: impl Sized) -> Lost where T: HasDeviceMethod {
                any()
            })*
            $(fn $binary<Lost>(&mut self, _: impl Sized, _: impl Sized) -> Lost where T: HasDeviceMethod {
                any()
            })*
        }
    };
}

no_operator! {
    neg_in_kernels not_in_kernels;
    add_in_kernels sub_in_kernels mul_in_kernels div_in_kernels rem_in_kernels
    bitand_in_kernels bitor_in_kernels bitxor_in_kernels shl_in_kernels shr_in_kernels
    add_assign_in_kernels sub_assign_in_kernels mul_assign_in_kernels
    div_assign_in_kernels rem_assign_in_kernels bitand_assign_in_kernels bitor_assign_in_kernels
    bitxor_assign_in_kernels shl_assign_in_kernels shr_assign_in_kernels
}

impl<T: Declared> NoOperator<T> for Operator<T> {}
