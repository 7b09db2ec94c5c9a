//! The types that the built-in operators take, and scalars as values.

use gpu_compiler::scalar::{Operation, Type, Word, op};
use gpu_macros::inline_all;

use super::{
    Direct, Handle, Machine, Place, PlaceType, Prim, Storage, Val, Value, Witness, ops, refuse_mixed_equality,
};

/// A number, a `bool` or a `char`. It is a [`Prim`], or a 128-bit integer that the library makes of two.
///
/// Users' generic code sees these names through `Scalar`, so they are unlike any of theirs.
pub trait Primitive: Value + PlaceType<Peeled = Self> + Operand + Copy + Send + Sync + 'static {
    /// The type of its register, or of its upper half's.
    const SCALAR_TYPE: Type;

    // What `Machine` has for a register.
    fn apply_unary<O: Operation, M: Machine>(a: Val<M, Self>, m: &mut M) -> Val<M, Self>;
    fn apply_binary<O: Operation, M: Machine>(a: Val<M, Self>, b: Val<M, Self>, m: &mut M) -> Val<M, Self>;
    fn apply_comparison<O: Operation, M: Machine>(
        a: Val<M, Self>,
        b: Val<M, Self>,
        m: &mut M,
    ) -> M::Reg<bool>;
    fn apply_select<M: Machine>(
        test: M::Reg<bool>,
        a: Val<M, Self>,
        b: Val<M, Self>,
        m: &mut M,
    ) -> Val<M, Self>;

    /// `value as Self`, from a primitive or an enum.
    fn apply_cast<M: Machine, A: Value>(value: Val<M, A>, m: &mut M) -> Val<M, Self>;

    /// The value on the host, from a word for each register.
    fn from_register_words(words: &[Word]) -> Self;
}

/// A primitive, or a reference to one.
pub trait Operand: ops::Arithmetic {}

macro_rules! scalars {
    ($($ty:ty: $scalar:ident),*) => {$(
        // SAFETY: a scalar is not a reference.
        #[inline_all]
        unsafe impl PlaceType for $ty {
            crate::__plain_place_type!();
            type SequenceItem = Self;
            const IS_SCALAR: bool = true;

            fn places_equal<M: Machine, A: Handle<M>, U: PlaceType + ?Sized, B: Handle<M>>(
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

        impl Operand for $ty {}

        #[inline_all]
        impl Primitive for $ty {
            const SCALAR_TYPE: Type = Type::$scalar;

            fn apply_unary<O: Operation, M: Machine>(a: Val<M, Self>, m: &mut M) -> Val<M, Self> {
                Val(m.unary::<O, Self>(a.0))
            }

            fn apply_binary<O: Operation, M: Machine>(a: Val<M, Self>, b: Val<M, Self>, m: &mut M) -> Val<M, Self> {
                Val(m.binary::<O, Self>(a.0, b.0))
            }

            fn apply_comparison<O: Operation, M: Machine>(a: Val<M, Self>, b: Val<M, Self>, m: &mut M) -> M::Reg<bool> {
                m.compare::<O, Self>(a.0, b.0)
            }

            fn apply_select<M: Machine>(test: M::Reg<bool>, a: Val<M, Self>, b: Val<M, Self>, m: &mut M) -> Val<M, Self> {
                Val(m.select::<Self>(test, a.0, b.0))
            }

            fn apply_cast<M: Machine, A: Value>(value: Val<M, A>, m: &mut M) -> Val<M, Self> {
                Val(A::cast_value::<M, Self>(value, m))
            }

            fn from_register_words(words: &[Word]) -> Self {
                Self::from_scalar_word(words[0])
            }
        }
    )*};
}

scalars! {
    bool: Bool, char: U32, u8: U8, i8: I8, u16: U16, i16: I16, u32: U32, i32: I32, u64: U64, i64: I64,
    usize: U64, isize: I64, f32: F32, f64: F64
}

#[diagnostic::do_not_recommend]
impl<T: Operand> Operand for &T {}
#[diagnostic::do_not_recommend]
impl<T: Operand> Operand for &mut T {}

/// The register of a scalar whose type is generic.
#[inline(always)]
pub fn register<M: Machine, T: Prim>(value: Val<M, T>, m: &mut M) -> M::Reg<T> {
    T::into_register(value, m)
}

/// The target of an `as`.
#[diagnostic::on_unimplemented(
    message = "a kernel cannot cast to `{Self}`",
    note = "`as` gives integers, `f32`, `f64` and `char`"
)]
pub trait CastTarget: Primitive {}

#[diagnostic::do_not_recommend]
impl<T: Primitive> CastTarget for T {}

/// `value as T`
#[inline_all]
pub fn cast<M: Machine, A: Value, T: CastTarget>(value: Val<M, A>, _to: Witness<T>, m: &mut M) -> Val<M, T> {
    T::apply_cast(value, m)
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
