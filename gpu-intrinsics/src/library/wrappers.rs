//! `Wrapping`, `Saturating` and `NonZero`.

use std::{
    cmp::Ordering,
    num::{NonZero, Saturating, Wrapping},
};

use gpu_compiler::scalar::{Op, Operation};
use gpu_macros::{inline_all, library};

use super::{
    operators::NeedsImport,
    primitive::{binary, call, leading_part, recast, some_if, unary},
};
use crate::{
    Int,
    semantics::{
        LeftOperand, Machine, Prim, Primitive, Val, Value, held_as, inspect,
        ops::{Rules, plain_operand},
    },
};

gpu_macros::foreign_values! {
    struct Wrapping<T>(T);
    struct Saturating<T>(T);
}

/// The `T` that an operand is, is cast to, or wraps.
#[inline_all]
fn inner<M: Machine, A: Value, T: Primitive>(operand: Val<M, A>, m: &mut M) -> Val<M, T> {
    if const { A::IS_SCALAR || A::IS_WIDE_INTEGER } {
        T::apply_cast(operand, m)
    } else {
        inspect(operand, m, |field, m| T::read_place(field, m))
    }
}

/// The result of either function is held as a wrapper is.
#[library]
fn unary_operator<O: Operation, T: Int, const SATURATES: bool>(a: T) -> (T,) {
    if const { SATURATES && matches!(O::OP, Op::Neg) } {
        (T::ZERO.saturating_sub(a),)
    } else {
        (unary::<O, T>(a),)
    }
}

#[library]
fn binary_operator<O: Operation, T: Int, const SATURATES: bool>(a: T, b: T) -> (T,) {
    (if const { matches!(O::OP, Op::Div) } {
        if const { SATURATES } { a.saturating_div(b) } else { a.wrapping_div(b) }
    } else if const { matches!(O::OP, Op::Rem) } {
        if const { SATURATES } { a % b } else { a.wrapping_rem(b) }
    } else if const { SATURATES && matches!(O::OP, Op::Add) } {
        a.saturating_add(b)
    } else if const { SATURATES && matches!(O::OP, Op::Sub) } {
        a.saturating_sub(b)
    } else if const { SATURATES && matches!(O::OP, Op::Mul) } {
        a.saturating_mul(b)
    } else {
        binary::<O, T>(a, b)
    },)
}

macro_rules! wrappers {
    ($($name:ident $saturates:tt),*) => {$(
        plain_operand!([T: Int] $name<T>);
        impl<T> NeedsImport<[(); 2]> for LeftOperand<$name<T>> {}

        #[inline_all]
        impl<T: Int> Rules for $name<T> {
            type Lane = T::VariantTag;

            fn unary<O: Operation, M: Machine, Out: Value>(a: Val<M, Self>, m: &mut M) -> Val<M, Out> {
                let a = inner::<M, Self, T>(a, m);
                call!(unary_operator::<O, T, $saturates>(a), m)
            }

            fn binary<O: Operation, M: Machine, B: Rules, Out: Value>(a: Val<M, Self>, b: Val<M, B>, m: &mut M) -> Val<M, Out> {
                let (a, b) = (inner::<M, Self, T>(a, m), inner::<M, B, T>(b, m));
                call!(binary_operator::<O, T, $saturates>(a, b), m)
            }

            fn after_scalar<O: Operation, M: Machine, A: Prim, Out: Value>(_: M::Reg<A>, _: Val<M, Self>, _: &mut M) -> Val<M, Out> {
                unreachable!("the host has no such operator")
            }
        }

        #[library]
        impl<T: Int> PartialOrd for $name<T> {
            fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
                self.0.partial_cmp(&other.0)
            }
        }

        #[library]
        impl<T: Int> Ord for $name<T> {
            fn cmp(&self, other: &Self) -> Ordering {
                self.0.cmp(&other.0)
            }
        }
    )*};
}

wrappers!(Wrapping false, Saturating true);

/// `NonZero<T>`, whose own bound on `T` cannot be named.
pub trait NonZeroOf<T>: Value + Copy {}

#[library(extension = NonZeroMethods)]
impl<N: NonZeroOf<T>, T: Int> N {
    fn new(value: T) -> Option<N> {
        some_if(value != T::ZERO, recast((value,)))
    }

    unsafe fn new_unchecked(value: T) -> N {
        assume!(Panic, value != T::ZERO, "`NonZero::new_unchecked` was given zero");
        recast((value,))
    }

    fn get(self) -> T {
        leading_part(self)
    }
}

macro_rules! non_zero {
    ($($ty:ty)*) => {$(
        held_as!([] NonZero<$ty> => ($ty,), |number| (number.get(),));

        impl NonZeroOf<$ty> for NonZero<$ty> {}
    )*};
}

non_zero!(u8 u16 u32 u64 u128 usize i8 i16 i32 i64 i128 isize);
