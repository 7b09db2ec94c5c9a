//! Scalars as values.

use gpu_compiler::scalar::{Operation, Type, Word, op};
use gpu_macros::inline_all;

use super::{
    Direct, Handle, Machine, Place, Pointee, Prim, Storage, Val, Value, Witness, read, referent,
    refuse_mixed_equality,
};

pub use super::Prim as Primitive;

/// A scalar, or a reference to one: what the formatting macros take.
#[diagnostic::on_unimplemented(
    message = "a kernel cannot format a `{Self}`",
    label = "not an integer, a float or a `bool`",
    note = "format its fields or elements one by one"
)]
pub trait Operand: super::ops::Arithmetic {
    type OperandScalar: Prim;

    fn into_register<M: Machine>(value: Val<M, Self>, m: &mut M) -> M::Reg<Self::OperandScalar>;
}

macro_rules! scalars {
    ($($ty:ty)*) => {$(
        // SAFETY: a scalar is not a reference.
        #[inline_all]
        unsafe impl Pointee for $ty {
            crate::__plain_pointee!();
            type SequenceItem = Self;
            const IS_SCALAR: bool = true;

            fn places_equal<M: Machine, A: Handle<M>, U: Pointee + ?Sized, B: Handle<M>>(
                a: Place<M, Self, A>,
                b: Place<M, U, B>,
                m: &mut M,
            ) -> M::Reg<bool> {
                if refuse_mixed_equality::<M, Self, U>(m) {
                    return m.constant(false);
                }
                let (a, b) = (a.handle.load::<Self>(m), b.handle.load::<Self>(m));
                m.compare::<op::Eq, Self>(a, b)
            }
        }

        // SAFETY: every method that takes the value for a block is overridden.
        #[inline_all]
        unsafe impl Value for $ty {
            type OnMachine<S: Storage> = S::Reg<Self>;
            type CellLayout<S: Storage> = ();
            type VariantTag = Self;

            const HAS_HOST_LAYOUT: bool = true;

            fn visit_host_scalars(&self, offset: usize, _: bool, scalar: &mut dyn FnMut(usize, Type, Word)) {
                scalar(offset, Self::SCALAR_TYPE, self.into_scalar_word());
            }

            fn visit_leaf_types(leaf: &mut dyn FnMut(Option<Type>)) {
                leaf(Some(Self::SCALAR_TYPE));
            }

            fn copy_place<M: Machine, A: Handle<M>, B: Handle<M>>(from: A, to: B, m: &mut M) {
                to.store::<Self>(from.load::<Self>(m), m);
            }

            fn write_host_value<M: Machine>(&self, to: Direct<M>, m: &mut M) {
                to.store::<Self>(m.constant(*self), m);
            }

            fn matches_place<M: Machine, H: Handle<M>>(&self, place: H, m: &mut M) -> M::Reg<bool> {
                let (a, b) = (place.load::<Self>(m), m.constant(*self));
                m.compare::<op::Eq, Self>(a, b)
            }

            fn new_variable<M: Machine>(slot: *mut Val<M, Self>, m: &mut M) -> Direct<M> {
                let zero = m.constant(Self::from_scalar_word(0));
                Direct(m.new_cell::<Self>(slot.cast(), zero))
            }

            #[expect(clippy::not_unsafe_ptr_arg_deref, reason = "only a machine's caller has a slot to pass")]
            fn open_variable<M: Machine>(slot: *mut Val<M, Self>, m: &mut M) -> Direct<M> {
                // SAFETY: the slot holds a value.
                let value = unsafe { (*slot).0 };
                Direct(m.new_cell::<Self>(slot.cast(), value))
            }

            fn read_place<M: Machine, H: Handle<M>>(from: H, m: &mut M) -> Val<M, Self> {
                Val(from.load::<Self>(m))
            }

            fn write_place<M: Machine, H: Handle<M>>(value: Val<M, Self>, to: H, m: &mut M) {
                to.store::<Self>(value.0, m);
            }

            fn lift_host_value<M: Machine>(&self, m: &mut M) -> Val<M, Self> {
                Val(m.constant(*self))
            }

            fn cast_value<M: Machine, T: Prim>(value: Val<M, Self>, m: &mut M) -> M::Reg<T> {
                m.cast::<Self, T>(value.0)
            }
        }

        impl Operand for $ty {
            type OperandScalar = Self;

            #[inline(always)]
            fn into_register<M: Machine>(value: Val<M, Self>, _: &mut M) -> M::Reg<Self> {
                value.0
            }
        }
    )*};
}

scalars!(bool u8 i8 u16 i16 u32 i32 u64 i64 usize isize f32 f64);

macro_rules! operand_references {
    ($($ty:ty),*) => {$(
        #[inline_all]
        #[diagnostic::do_not_recommend]
        impl<T: Operand> Operand for $ty {
            type OperandScalar = T::OperandScalar;

            fn into_register<M: Machine>(value: Val<M, Self>, m: &mut M) -> M::Reg<T::OperandScalar> {
                T::into_register(read(referent(value, m), m), m)
            }
        }
    )*};
}

operand_references!(&T, &mut T);

/// The register of a scalar whose type is generic.
#[inline(always)]
pub fn register<M: Machine, T: Prim>(value: Val<M, T>, m: &mut M) -> M::Reg<T> {
    T::into_register(value, m)
}

/// The target of an `as`.
#[diagnostic::on_unimplemented(
    message = "a kernel cannot cast to `{Self}`",
    note = "`as` gives integers of up to 64 bits, `f32` and `f64`"
)]
pub trait CastTarget: Prim {}

#[diagnostic::do_not_recommend]
impl<T: Prim> CastTarget for T {}

/// `value as T`
#[inline_all]
pub fn cast<M: Machine, A: Value, T: CastTarget>(value: Val<M, A>, _to: Witness<T>, m: &mut M) -> Val<M, T> {
    T::wrap_register(A::cast_value::<M, T>(value, m))
}

/// Whether a condition is as `wanted`. Its type is not `bool` only where control never gets.
#[inline_all]
pub fn test<M: Machine, T: Value>(value: Val<M, T>, wanted: bool, m: &mut M) -> M::Reg<bool> {
    // SAFETY: wherever control gets, `T` is `bool`.
    let value = unsafe { super::retype(value) };
    if wanted { value } else { m.unary::<op::Not, bool>(value) }
}

/// Joins two tests of a pattern.
#[inline_all]
pub fn combine<O: Operation, M: Machine>(a: M::Reg<bool>, b: M::Reg<bool>, m: &mut M) -> M::Reg<bool> {
    m.binary::<O, bool>(a, b)
}
