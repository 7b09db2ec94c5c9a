//! How machines hold and compare `f16` and `bf16`.

use gpu_compiler::scalar::{Operation, Type, Word, op};
use gpu_macros::inline_all;
use half::{bf16, f16};

use super::operators::NeedsImport;
use crate::{
    DeviceCopy,
    semantics::{
        Direct, Handle, LeftOperand, Machine, MachineExt, Place, PlaceType, Storage, Val, Value, ops,
    },
};

/// `f16` or `bf16`.
pub trait Half: Value + Copy + PartialOrd + ops::PartialOrd {
    const FRACTION_BITS: u32;
    /// Whether it is the upper half of an `f32`.
    const IS_BRAIN: bool = Self::FRACTION_BITS == 7;
    const INFINITY_BITS: u16 = 0x7fff >> Self::FRACTION_BITS << Self::FRACTION_BITS;

    fn is_above_one_on_host(value: f64) -> bool;
}

/// An integer that orders as the half does, and whether the half is a number.
#[inline_all]
fn rank<M: Machine, T: Half, H: Handle<M>>(place: H, m: &mut M) -> (M::Reg<i32>, M::Reg<bool>) {
    let bits = place.load::<u16>(m);
    let (bits, mask) = (m.cast::<u16, i32>(bits), m.constant(0x7fff));
    let magnitude = m.binary::<op::BitAnd, i32>(bits, mask);
    let (is_negative, negated) = (m.compare::<op::Gt, i32>(bits, mask), m.unary::<op::Neg, i32>(magnitude));
    (
        m.select::<i32>(is_negative, negated, magnitude),
        m.compare_to::<op::Le, i32>(magnitude, T::INFINITY_BITS.into()),
    )
}

#[inline_all]
fn compare<O: Operation, M: Machine, T: Half>(
    a: impl Handle<M>,
    b: impl Handle<M>,
    m: &mut M,
) -> M::Reg<bool> {
    let ((a, a_is_number), (b, b_is_number)) = (rank::<M, T, _>(a, m), rank::<M, T, _>(b, m));
    let (holds, are_numbers) = (m.compare::<O, i32>(a, b), m.and(a_is_number, b_is_number));
    m.and(holds, are_numbers)
}

macro_rules! halves {
    ($($ty:ty),*) => {$(
        impl Half for $ty {
            const FRACTION_BITS: u32 = <$ty>::MANTISSA_DIGITS - 1;

            #[inline]
            fn is_above_one_on_host(value: f64) -> bool {
                <$ty>::from_f64(value) > <$ty>::ONE
            }
        }

        impl NeedsImport<[(); 2]> for LeftOperand<$ty> {}

        // SAFETY: every bit pattern is a value.
        unsafe impl DeviceCopy for $ty {}

        // SAFETY: it is not a reference.
        #[inline_all]
        unsafe impl PlaceType for $ty {
            crate::__plain_place_type!();
            type SequenceItem = Self;

            fn places_equal<M: Machine, A: Handle<M>, U: PlaceType + ?Sized, B: Handle<M>>(
                a: Place<M, Self, A>,
                b: Place<M, U, B>,
                m: &mut M,
            ) -> M::Reg<bool> {
                if crate::semantics::refuse_mixed_equality::<M, Self, U>(m) {
                    return m.constant(false);
                }
                compare::<op::Eq, M, Self>(a.handle, b.handle, m)
            }
        }

        // SAFETY: it is a transparent `u16`, and every method that takes the value for a block is that of `u16`.
        #[inline_all]
        unsafe impl Value for $ty {
            type OnMachine<S: Storage> = S::Reg<u16>;
            type CellLayout<S: Storage> = ();
            type VariantTag = u16;

            const HAS_HOST_LAYOUT: bool = true;

            fn visit_host_scalars(&self, offset: usize, in_variable: bool, scalar: &mut dyn FnMut(usize, Type, Word)) {
                self.to_bits().visit_host_scalars(offset, in_variable, scalar);
            }

            fn visit_leaf_types(leaf: &mut dyn FnMut(Option<Type>)) {
                u16::visit_leaf_types(leaf);
            }

            fn copy_place<M: Machine, A: Handle<M>, B: Handle<M>>(from: A, to: B, m: &mut M) {
                u16::copy_place(from, to, m);
            }

            fn write_host_value<M: Machine>(&self, to: Direct<M>, m: &mut M) {
                self.to_bits().write_host_value(to, m);
            }

            fn new_variable<M: Machine>(slot: *mut Val<M, Self>, m: &mut M) -> Direct<M> {
                u16::new_variable(slot.cast(), m)
            }

            fn open_variable<M: Machine>(slot: *mut Val<M, Self>, m: &mut M) -> Direct<M> {
                u16::open_variable(slot.cast(), m)
            }

            fn read_place<M: Machine, H: Handle<M>>(from: H, m: &mut M) -> Val<M, Self> {
                Val(from.load::<u16>(m))
            }

            fn write_place<M: Machine, H: Handle<M>>(value: Val<M, Self>, to: H, m: &mut M) {
                to.store::<u16>(value.0, m);
            }

            fn lift_host_value<M: Machine>(&self, m: &mut M) -> Val<M, Self> {
                Val(m.constant(self.to_bits()))
            }
        }

        #[inline_all]
        impl ops::PartialOrd for $ty {
            const ORDER_IS_BUILT_IN: bool = true;

            fn order_places<O: Operation, M: Machine, H: Handle<M>, G: Handle<M>>(
                a: Place<M, Self, H>,
                b: Place<M, Self, G>,
                m: &mut M,
            ) -> M::Reg<bool> {
                compare::<O, M, Self>(a.handle, b.handle, m)
            }
        }
    )*};
}

halves!(f16, bf16);
ops::constant_defaults!([] f16, [] bf16);
