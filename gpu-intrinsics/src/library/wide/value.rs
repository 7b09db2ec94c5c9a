//! How machines hold the two types, and reach their operations.

use std::cmp::Ordering;

use gpu_compiler::scalar::{Op, Operation, Type, Word, op};
use gpu_macros::{inline_all, library};

use super::{
    Halves,
    arithmetic::{binary_operation, choose, comparison, operator, unary_operation},
    cast::{narrow, widen},
};
use crate::{
    DeviceCopy,
    library::primitive::{self, binary, call},
    semantics::{
        Direct, Handle, Machine, Operand, Place, PlaceType, Prim, Primitive, Storage, Val, Value, inspect,
        ops::Rules, read, refuse_mixed_equality, retype, stride,
    },
};

// Either type passes for `Halves` in a `call!`, since it is held alike.

#[inline]
fn on_host(value: u128) -> Halves {
    Halves { low: value as u64, high: (value >> 64) as u64 }
}

#[inline_all]
fn from_scalar<M: Machine, A: Prim, T: Value, const SIGNED: bool>(value: Val<M, A>, m: &mut M) -> Val<M, T> {
    call!(widen::<A, SIGNED>(value), m)
}

/// Tells the emulator of an operator, which it may check for overflow.
#[inline_all]
fn announce<O: Operation, M: Machine, T: Primitive>(operands: [&Val<M, T>; 2], m: &mut M) {
    if const { !M::RECORDS && matches!(O::OP, Op::Neg | Op::Add | Op::Sub | Op::Mul | Op::Shl | Op::Shr) } {
        let words = operands.map(|operand| {
            inspect(Val::<M, T>(operand.0), m, |low, m| {
                [low.load::<u64>(m), low.field(stride::<M, u64>(), m).load::<u64>(m)]
            })
        });
        m.wide_operator(O::OP, T::SCALAR_TYPE.is_signed(), words);
    }
}

macro_rules! wide {
    ($($ty:ty: $upper:ty, $signed:tt;)*) => {$(
        // SAFETY: every bit pattern is a number.
        unsafe impl DeviceCopy for $ty {}

        // SAFETY: it is not a reference.
        #[inline_all]
        unsafe impl PlaceType for $ty {
            crate::__plain_place_type!();
            type SequenceItem = Self;
            const IS_WIDE_INTEGER: bool = true;

            fn places_equal<M: Machine, A: Handle<M>, U: PlaceType + ?Sized, B: Handle<M>>(
                a: Place<M, Self, A>,
                b: Place<M, U, B>,
                m: &mut M,
            ) -> M::Reg<bool> {
                if refuse_mixed_equality::<M, Self, U>(m) {
                    return m.constant(false);
                }
                Self::apply_comparison::<op::Eq, M>(read(a, m), Self::read_place(b.handle, m), m)
            }
        }

        // SAFETY: the cells are those of `Halves`, which is also how a little-endian host lays it out.
        #[inline_all]
        unsafe impl Value for $ty {
            type OnMachine<S: Storage> = S::Block<Self::CellLayout<S>>;
            type CellLayout<S: Storage> = <Halves as Value>::CellLayout<S>;
            type VariantTag = $upper;

            const HAS_HOST_LAYOUT: bool = true;

            fn visit_host_scalars(&self, offset: usize, in_variable: bool, scalar: &mut dyn FnMut(usize, Type, Word)) {
                on_host(*self as u128).visit_host_scalars(offset, in_variable, scalar);
            }

            fn visit_leaf_types(leaf: &mut dyn FnMut(Option<Type>)) {
                Halves::visit_leaf_types(leaf);
            }

            fn copy_place<M: Machine, A: Handle<M>, B: Handle<M>>(from: A, to: B, m: &mut M) {
                Halves::copy_place(from, to, m);
            }

            fn write_host_value<M: Machine>(&self, to: Direct<M>, m: &mut M) {
                on_host(*self as u128).write_host_value(to, m);
            }

            fn matches_place<M: Machine, H: Handle<M>>(&self, place: H, m: &mut M) -> M::Reg<bool> {
                Self::apply_comparison::<op::Eq, M>(Self::read_place(place, m), self.lift_host_value(m), m)
            }

            fn cast_value<M: Machine, T: Prim>(value: Val<M, Self>, m: &mut M) -> M::Reg<T> {
                T::into_register(call!(narrow::<T, $signed>(value), m), m)
            }
        }

        impl Operand for $ty {}

        #[inline_all]
        impl Primitive for $ty {
            const SCALAR_TYPE: Type = <$upper>::SCALAR_TYPE;

            fn apply_unary<O: Operation, M: Machine>(a: Val<M, Self>, m: &mut M) -> Val<M, Self> {
                call!(unary_operation::<O>(a), m)
            }

            fn apply_binary<O: Operation, M: Machine>(a: Val<M, Self>, b: Val<M, Self>, m: &mut M) -> Val<M, Self> {
                call!(binary_operation::<O, $signed>(a, b), m)
            }

            fn apply_comparison<O: Operation, M: Machine>(a: Val<M, Self>, b: Val<M, Self>, m: &mut M) -> M::Reg<bool> {
                bool::into_register(call!(comparison::<O, $signed>(a, b), m), m)
            }

            fn apply_select<M: Machine>(test: M::Reg<bool>, a: Val<M, Self>, b: Val<M, Self>, m: &mut M) -> Val<M, Self> {
                let test = Val::<M, bool>(test);
                call!(choose(test, a, b), m)
            }

            fn apply_cast<M: Machine, A: Value>(value: Val<M, A>, m: &mut M) -> Val<M, Self> {
                if const { A::IS_WIDE_INTEGER } {
                    // SAFETY: both types are held as `Halves`.
                    return unsafe { retype(value) };
                }
                from_scalar::<M, A::VariantTag, Self, $signed>(Primitive::apply_cast(value, m), m)
            }

            fn from_register_words(words: &[Word]) -> Self {
                (Self::from(words[1]) << 64) | Self::from(words[0])
            }
        }

        #[inline_all]
        impl Rules for $ty {
            type Lane = $upper;

            fn unary<O: Operation, M: Machine, Out: Value>(a: Val<M, Self>, m: &mut M) -> Val<M, Out> {
                announce::<O, M, Self>([&a, &a], m);
                call!(unary_operation::<O>(a), m)
            }

            fn binary<O: Operation, M: Machine, B: Rules, Out: Value>(a: Val<M, Self>, b: Val<M, B>, m: &mut M) -> Val<M, Out> {
                let b = Self::apply_cast(b, m);
                announce::<O, M, Self>([&a, &b], m);
                call!(operator::<O, $signed>(a, b), m)
            }

            fn after_scalar<O: Operation, M: Machine, T: Prim, Out: Value>(a: M::Reg<T>, count: Val<M, Self>, m: &mut M) -> Val<M, Out> {
                u64::after_scalar::<O, M, T, Out>(a, u64::apply_cast(count, m), m)
            }
        }

        /// The original has checked that nothing is lost.
        #[library]
        impl<T: Prim> From<T> for $ty {
            fn from(value: T) -> Self {
                primitive::cast(value)
            }
        }

        #[library]
        impl Ord for $ty {
            fn cmp(&self, other: &Self) -> Ordering {
                if *self < *other { Ordering::Less } else if *self == *other { Ordering::Equal } else { Ordering::Greater }
            }

            fn min(self, other: Self) -> Self where Self: PartialOrd {
                binary::<op::Min, Self>(self, other)
            }

            fn max(self, other: Self) -> Self where Self: PartialOrd {
                binary::<op::Max, Self>(self, other)
            }

            fn clamp(self, min: Self, max: Self) -> Self where Self: PartialOrd {
                primitive::clamp(self, min, max)
            }
        }
    )*};
}

wide! {
    u128: u64, false;
    i128: i64, true;
}
