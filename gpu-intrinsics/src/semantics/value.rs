//! How a Rust type is held by a machine.

use std::mem::{ManuallyDrop, MaybeUninit};

use gpu_compiler::{
    Element,
    scalar::{Type, Word},
};
use gpu_macros::inline_all;

use super::{
    Direct, Distance, FieldVisitor, Handle, Indirect, Layout, Machine, PartVisitor, Place, Prim, Storage,
    Variants, Witness, aggregate, is_overloaded, overloaded,
};

/// A `T` as a machine holds it. Generated code uses each one once, so a machine may move it into a variable.
#[repr(transparent)]
pub struct Val<S: Storage, T: Value>(pub T::OnMachine<S>);

/// Room for a variable, which lasts to the end of its function.
pub type Slot<S, T> = MaybeUninit<Val<S, T>>;

/// The cells of a `T` in a variable.
pub type On<S, T> = <T as Value>::OnMachine<S>;

/// What a place needs besides an address.
pub trait Size: 'static {
    type Len<S: Storage>: Copy;

    /// `Len` from a length that a sized type ignores.
    fn keep<M: Machine>(len: M::Reg<usize>) -> Self::Len<M>;
    /// The length, which for a sized type is `fixed`.
    fn len<M: Machine>(len: Self::Len<M>, fixed: usize, m: &mut M) -> M::Reg<usize>;
    fn load<M: Machine, H: Handle<M>>(from: H, m: &mut M) -> Self::Len<M>;
    fn store<M: Machine, H: Handle<M>>(len: Self::Len<M>, to: H, m: &mut M);
}

/// A sized type.
pub enum Thin {}
/// A slice.
pub enum Fat {}

#[inline_all]
impl Size for Thin {
    type Len<S: Storage> = ();

    fn keep<M: Machine>(_: M::Reg<usize>) {}

    fn len<M: Machine>((): (), fixed: usize, m: &mut M) -> M::Reg<usize> {
        m.constant(fixed)
    }

    fn load<M: Machine, H: Handle<M>>(_: H, _: &mut M) {}

    fn store<M: Machine, H: Handle<M>>((): (), _: H, _: &mut M) {}
}

#[inline_all]
impl Size for Fat {
    type Len<S: Storage> = S::Reg<usize>;

    fn keep<M: Machine>(len: M::Reg<usize>) -> M::Reg<usize> {
        len
    }

    fn len<M: Machine>(len: M::Reg<usize>, _: usize, _: &mut M) -> M::Reg<usize> {
        len
    }

    fn load<M: Machine, H: Handle<M>>(from: H, m: &mut M) -> M::Reg<usize> {
        from.load(m)
    }

    fn store<M: Machine, H: Handle<M>>(len: M::Reg<usize>, to: H, m: &mut M) {
        to.store::<usize>(len, m);
    }
}

/// The type of a place: a [`Value`] or a slice of them.
///
/// Users' generic code sees these names through `DeviceCopy`, so they are unlike any of theirs.
///
/// # Safety
/// The constants must describe the type truly.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be used in a kernel",
    label = "a kernel cannot hold this type",
    note = "each struct or enum of your own needs `#[device]`, even one that is only a type argument",
    note = "kernels cannot allocate, so use an array or a slice in place of a `Vec`, a `Box` or a `String`",
    note = "for `glam`, `num-complex` or `half`, turn on the feature of that name in `gpu-runtime`"
)]
#[inline_all]
pub unsafe trait PlaceType {
    type PlaceTypeSize: Size;
    /// What is left after following every reference.
    type Peeled: PlaceType + ?Sized;
    /// The handle of that, starting from an `H`.
    type PeeledHandle<M: Machine, H: Handle<M>>: Handle<M>;
    /// `()`, which code can see only if it knows that type.
    type Known;
    /// The elements of an array or slice; otherwise the type itself.
    type SequenceItem: Value;

    /// How many references there are to follow.
    const REFERENCE_DEPTH: usize = 0;
    const IS_SCALAR: bool = false;
    /// Whether it is `u128` or `i128`, which are not scalars to a machine.
    const IS_WIDE_INTEGER: bool = false;
    /// Whether it is `str`.
    const IS_STRING_SLICE: bool = false;
    /// Whether it is a struct or an enum of the user's.
    const IS_DECLARED: bool = false;
    const HAS_DESTRUCTOR: bool = false;
    const PRIVATE_FIELDS: &'static [super::PrivateField] = &[];
    /// Whether it has a `#[device]` impl of `Deref`.
    const HAS_OWN_DEREF: bool = false;
    const INHERENTS: Option<&'static super::Inherents> = None;
    /// An array's length.
    const FIXED_LEN: usize = 0;

    fn peel_place<M: Machine, H: Handle<M>>(
        place: Place<M, Self, H>,
        m: &mut M,
    ) -> Place<M, Self::Peeled, Self::PeeledHandle<M, H>>;

    /// Makes a `T` of the place, with whatever borrowing, dereferencing and unsizing that takes. rustc
    /// has checked that it can be done, so the numbers of references on each side tell how.
    fn adjust_place<M: Machine, H: Handle<M>, T: Value>(place: Place<M, Self, H>, m: &mut M) -> Val<M, T> {
        if const { T::REFERENCE_DEPTH == 0 } {
            T::read_place(place.handle, m)
        } else {
            let (pointer, len) = (place.handle.pointer(m), place.len(m));
            T::from_pointer(pointer, len, m)
        }
    }

    /// `==`, for a type that is not a reference.
    fn places_equal<M: Machine, A: Handle<M>, U: PlaceType + ?Sized, B: Handle<M>>(
        a: Place<M, Self, A>,
        b: Place<M, U, B>,
        m: &mut M,
    ) -> M::Reg<bool>;

    /// Where a `#[device]` impl of `Deref` leads, or with `writes` one of `DerefMut`.
    fn own_target<M: Machine>(_this: M::Ptr, _writes: bool, _: &mut M) -> Option<super::Target<M>> {
        None
    }

    /// The place of a constant that lives for the whole program.
    fn static_place<M: Machine>(&self, m: &mut M) -> Place<M, Self, Indirect<M>>;
}

/// A type that kernels can hold. The provided methods are those of a struct or an enum.
///
/// # Safety
/// The constants and visitors must describe the type truly, and unless the other methods are all
/// overridden, `OnMachine<S>` must be `S::Block<Self::CellLayout<S>>`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be used in a kernel",
    label = "a kernel cannot hold this type",
    note = "each struct or enum of your own needs `#[device]`, even one that is only a type argument",
    note = "kernels cannot allocate, so use an array or a slice in place of a `Vec`, a `Box` or a `String`",
    note = "for `glam`, `num-complex` or `half`, turn on the feature of that name in `gpu-runtime`"
)]
#[inline_all]
pub unsafe trait Value: PlaceType<PlaceTypeSize = Thin> + Sized {
    type OnMachine<S: Storage>: Copy;
    /// The parts side by side. An enum's tag comes first, and its variants do not overlap.
    type CellLayout<S: Storage>: Layout;
    /// An enum's tag. A scalar is its own.
    type VariantTag: Prim + PartialOrd + super::ops::PartialOrd + std::fmt::Debug;

    /// Whether the host's layout is known, so that a device can use the host's bytes as they are.
    const HAS_HOST_LAYOUT: bool;
    /// The room that it takes in a buffer or in shared memory, unless only variables can hold it.
    const MEMORY_LAYOUT: Option<Element> =
        if Self::HAS_HOST_LAYOUT { Some(Element::of::<Self>()) } else { None };
    const IS_MUTABLE_REFERENCE: bool = false;
    const VARIANT_TABLE: Variants = Variants::NONE;
    /// Whether a clone, if the type has one, is known to be a copy.
    const CLONE_IS_COPY: bool = true;

    /// Visits the type of every field.
    fn visit_field_types(_visitor: &mut impl FieldVisitor) {}
    /// Visits the fields of a value on the host.
    fn visit_host_parts(&self, _visitor: &mut impl PartVisitor) {}

    /// Calls `scalar` with the offset, the type and the value of each scalar, for a value that starts at `offset`.
    /// The layout is that of memory, or with `in_variable` that of [`Bytes`](super::Bytes). References are left out.
    #[inline]
    fn visit_host_scalars(
        &self,
        offset: usize,
        in_variable: bool,
        scalar: &mut dyn FnMut(usize, Type, Word),
    ) {
        aggregate::host_scalars(self, offset, in_variable, scalar);
    }

    /// Calls `leaf` with the type of each scalar in the type, and with `None` for each pointer and each enum
    /// that has fields.
    fn visit_leaf_types(leaf: &mut dyn FnMut(Option<Type>)) {
        aggregate::leaves::<Self>(leaf);
    }

    fn copy_place<M: Machine, A: Handle<M>, B: Handle<M>>(from: A, to: B, m: &mut M) {
        aggregate::copy::<M, Self, A, B>(from, to, m);
    }

    /// `clone`, where that is not known to be a copy.
    fn clone_place<M: Machine, A: Handle<M>, B: Handle<M>>(_from: A, _to: B, _: &mut M) {
        unreachable!("the type's clone is a copy")
    }

    fn write_host_value<M: Machine>(&self, to: Direct<M>, m: &mut M) {
        aggregate::write_constant(self, to, m);
    }

    /// Whether the place matches this constant as a pattern.
    fn matches_place<M: Machine, H: Handle<M>>(&self, place: H, m: &mut M) -> M::Reg<bool> {
        aggregate::matches(self, place, m)
    }

    /// Makes `slot` a variable of unspecified value.
    fn new_variable<M: Machine>(slot: *mut Val<M, Self>, m: &mut M) -> Direct<M> {
        Direct(m.new_block::<Self, Self::CellLayout<M>>(slot.cast()))
    }

    /// Makes the value in `slot` a variable.
    fn open_variable<M: Machine>(slot: *mut Val<M, Self>, m: &mut M) -> Direct<M> {
        Direct(m.open_block::<Self::CellLayout<M>>(slot.cast()))
    }

    fn read_place<M: Machine, H: Handle<M>>(from: H, m: &mut M) -> Val<M, Self> {
        if const { H::DIRECT && !M::RECORDS } {
            let local = from.local(m);
            let block = m.read_block::<Self::CellLayout<M>>(local);
            // SAFETY: a type that keeps this method is held as that block.
            unsafe { retype(block) }
        } else {
            build(m, |to, m| Self::copy_place(from, to, m))
        }
    }

    fn write_place<M: Machine, H: Handle<M>>(value: Val<M, Self>, to: H, m: &mut M) {
        inspect(value, m, |from, m| Self::copy_place(from, to, m));
    }

    fn lift_host_value<M: Machine>(&self, m: &mut M) -> Val<M, Self> {
        build(m, |to, m| self.write_host_value(to, m))
    }

    /// `as`, from a scalar or an enum.
    fn cast_value<M: Machine, T: Prim>(value: Val<M, Self>, m: &mut M) -> M::Reg<T> {
        let tag = inspect(value, m, |from, m| aggregate::tag::<M, Self, _>(from, m));
        m.cast::<Self::VariantTag, T>(tag)
    }

    /// Makes a reference.
    fn from_pointer<M: Machine>(_pointer: M::Ptr, _len: M::Reg<usize>, _: &mut M) -> Val<M, Self> {
        unreachable!("only a reference is made from a pointer")
    }
}

/// The room that a `T` takes in memory. It means nothing for a type that only variables can hold.
pub const fn in_memory<T: Value>() -> Element {
    match T::MEMORY_LAYOUT {
        Some(element) => element,
        None => Element::of::<T>(),
    }
}

/// The distance from one `T` to the next.
#[inline(always)]
pub const fn stride<M: Machine, T: Value>() -> Distance {
    Distance { memory: const { in_memory::<T>().size }, local: size_of::<On<M::Cells, T>>() }
}

/// Converts between two spellings of one type, which rustc cannot see to be the same.
///
/// # Safety
/// If the two have one size, the bytes of `value` must be a valid `B`.
#[inline_all]
pub(crate) unsafe fn retype<A, B>(value: A) -> B {
    union Either<A, B> {
        from: ManuallyDrop<A>,
        to: ManuallyDrop<B>,
    }
    // Different types meet here only in code that follows a `return` or the like.
    if const { size_of::<A>() != size_of::<B>() } {
        unreachable!("a value changed its type");
    }
    // SAFETY: the sizes are equal, and the caller vouches for the rest.
    ManuallyDrop::into_inner(unsafe { Either { from: ManuallyDrop::new(value) }.to })
}

/// Of the types of `std` that kernels hold, none has a destructor that does more than drop its parts.
pub const fn refuse_destructor<T: Value>() {
    assert!(!(T::IS_DECLARED && T::HAS_DESTRUCTOR), "a kernel cannot hold a type that implements `Drop`");
}

/// Tells whether `T` itself implements `Drop`.
pub struct Destructor<T: ?Sized>(std::marker::PhantomData<T>);

#[expect(drop_bounds, reason = "the destructors of the fields are asked about with their own types")]
impl<T: Drop> Destructor<T> {
    pub const EXISTS: bool = true;
}

pub trait NoDestructor {
    const EXISTS: bool = false;
}

impl<T: ?Sized> NoDestructor for Destructor<T> {}

/// Makes an aggregate by filling in a temporary variable.
#[inline_all]
pub fn build<M: Machine, T: Value>(m: &mut M, fill: impl FnOnce(Direct<M>, &mut M)) -> Val<M, T> {
    const { refuse_destructor::<T>() };
    let mut slot = Slot::<M, T>::uninit();
    // A reference is always filled in whole, and there are so many that clearing them shows in build times.
    let variable = if const { T::REFERENCE_DEPTH > 0 && !M::RECORDS } {
        T::open_variable(slot.as_mut_ptr(), m)
    } else {
        T::new_variable(slot.as_mut_ptr(), m)
    };
    fill(variable, m);
    // SAFETY: every cell has been cleared or filled in.
    unsafe { slot.assume_init() }
}

/// Looks at a value as a temporary variable.
#[inline_all]
pub fn inspect<M: Machine, T: Value, R>(
    mut value: Val<M, T>,
    m: &mut M,
    look: impl FnOnce(Direct<M>, &mut M) -> R,
) -> R {
    look(T::open_variable(&raw mut value, m), m)
}

/// Rust's implicit coercions: reborrowing, dereferencing and unsizing.
#[inline_all]
pub fn coerce<M: Machine, A: Value, B: Value>(value: Val<M, A>, _to: Witness<B>, m: &mut M) -> Val<M, B> {
    if const { A::REFERENCE_DEPTH > 0 && (M::RECORDS || A::Peeled::HAS_OWN_DEREF) }
        && is_overloaded::<M, A, B>()
    {
        return inspect(value, m, |from, m| overloaded(Place::<M, A, _>::sized(from), m));
    }
    // A recorder goes on after a call that never returns, with its result or with the `()` of a block that ends so.
    if const { M::RECORDS && size_of::<A>() == 0 } && typeid::of::<A>() != typeid::of::<B>() {
        return unspecified(m);
    }
    if const {
        let same_size = size_of::<On<M::Cells, A>>() == size_of::<On<M::Cells, B>>();
        A::REFERENCE_DEPTH == 0 || (A::REFERENCE_DEPTH == B::REFERENCE_DEPTH && same_size)
    } {
        // SAFETY: the types are one, or are references with the same cells.
        unsafe { retype(value) }
    } else {
        inspect(value, m, |from, m| A::adjust_place(Place::sized(from), m))
    }
}

/// A value that means nothing.
#[inline_all]
pub fn unspecified<M: Machine, T: Value>(m: &mut M) -> Val<M, T> {
    let mut slot = Slot::<M, T>::uninit();
    T::read_place(T::new_variable(slot.as_mut_ptr(), m), m)
}

/// The value `()`.
#[inline_all]
pub fn unit<M: Machine>(m: &mut M) -> Val<M, ()> {
    build(m, |_, _| ())
}

/// The items of [`PlaceType`] for a type that is neither a reference nor a sequence.
#[doc(hidden)]
#[macro_export]
macro_rules! __plain_place_type {
    () => {
        type PlaceTypeSize = $crate::in_kernels::Thin;
        type Peeled = Self;
        type Known = ();
        type PeeledHandle<__M: $crate::in_kernels::Machine, __H: $crate::in_kernels::Handle<__M>> = __H;

        #[inline(always)]
        fn peel_place<__M: $crate::in_kernels::Machine, __H: $crate::in_kernels::Handle<__M>>(
            place: $crate::in_kernels::Place<__M, Self, __H>,
            _: &mut __M,
        ) -> $crate::in_kernels::Place<__M, Self, __H> {
            place
        }

        const HAS_DESTRUCTOR: bool = {
            #[allow(unused_imports, reason = "the type may have a destructor")]
            use $crate::in_kernels::NoDestructor as _;
            $crate::in_kernels::Destructor::<Self>::EXISTS
        };
        const HAS_OWN_DEREF: bool = {
            use $crate::in_kernels::NoDeref as _;
            Self::HAS_DEREF_ON_MACHINE
        };

        #[inline]
        fn own_target<__M: $crate::in_kernels::Machine>(
            this: <__M as $crate::in_kernels::Storage>::Ptr,
            writes: bool,
            m: &mut __M,
        ) -> ::core::option::Option<$crate::in_kernels::Target<__M>> {
            use $crate::in_kernels::NoDeref as _;
            let this = $crate::in_kernels::Indirect::<__M>(this);
            if writes {
                Self::deref_mut_on_machine(this, this, false, m)
            } else {
                Self::deref_on_machine(this, this, false, m)
            }
        }

        #[inline(always)]
        fn static_place<__M: $crate::in_kernels::Machine>(
            &self,
            m: &mut __M,
        ) -> $crate::in_kernels::Place<__M, Self, $crate::in_kernels::Indirect<__M>> {
            $crate::in_kernels::Place::sized($crate::in_kernels::table(::core::slice::from_ref(self), m))
        }
    };
}

/// Implements [`Value`] for a type that is held as another aggregate is. Its constants convert into that, or are refused.
macro_rules! held_as {
    ([$($generics:tt)*] $ty:ty => $inner:ty, |$constant:ident| $convert:expr) => {
        $crate::semantics::held_as! {
            [$($generics)*] $ty => $inner;

            fn visit_host_scalars(&self, offset: usize, in_variable: bool, scalar: &mut dyn FnMut(usize, gpu_compiler::scalar::Type, u64)) {
                let $constant = self;
                <$inner>::visit_host_scalars(&$convert, offset, in_variable, scalar);
            }

            fn write_host_value<N: Machine>(&self, to: Direct<N>, m: &mut N) {
                let $constant = self;
                <$inner>::write_host_value(&$convert, to, m);
            }

            fn matches_place<N: Machine, H: Handle<N>>(&self, place: H, m: &mut N) -> N::Reg<bool> {
                let $constant = self;
                <$inner>::matches_place(&$convert, place, m)
            }
        }
    };
    ([$($generics:tt)*] $ty:ty => $inner:ty) => {
        $crate::semantics::held_as! {
            [$($generics)*] $ty => $inner;

            fn write_host_value<N: Machine>(&self, _: Direct<N>, m: &mut N) {
                m.refuse(format_args!("a kernel cannot take an iterator from a constant; make it in the kernel"));
            }
        }
    };
    ([$($generics:tt)*] $ty:ty => $inner:ty; $($constants:tt)*) => {
        const _: () = {
            use $crate::semantics::{Direct, Handle, Machine, Place, PlaceType, Storage, Value};

            // SAFETY: the type is not a reference.
            #[gpu_macros::inline_all]
            unsafe impl<$($generics)*> PlaceType for $ty {
                $crate::__plain_place_type!();
                type SequenceItem = Self;

                fn places_equal<N: Machine, A: Handle<N>, U: PlaceType + ?Sized, B: Handle<N>>(
                    a: Place<N, Self, A>,
                    b: Place<N, U, B>,
                    m: &mut N,
                ) -> N::Reg<bool> {
                    <$inner>::places_equal(Place::sized(a.handle), Place::<N, $inner, B>::sized(b.handle), m)
                }
            }

            // SAFETY: the cells are those of the inner type.
            #[gpu_macros::inline_all]
            unsafe impl<$($generics)*> Value for $ty {
                type OnMachine<S: Storage> = S::Block<Self::CellLayout<S>>;
                type CellLayout<S: Storage> = <$inner as Value>::CellLayout<S>;
                type VariantTag = u8;

                const HAS_HOST_LAYOUT: bool = false;
                const CLONE_IS_COPY: bool = <$inner>::CLONE_IS_COPY;

                fn visit_leaf_types(leaf: &mut dyn FnMut(Option<gpu_compiler::scalar::Type>)) {
                    <$inner>::visit_leaf_types(leaf);
                }

                fn copy_place<N: Machine, A: Handle<N>, B: Handle<N>>(from: A, to: B, m: &mut N) {
                    <$inner>::copy_place(from, to, m);
                }

                fn clone_place<N: Machine, A: Handle<N>, B: Handle<N>>(from: A, to: B, m: &mut N) {
                    <$inner>::clone_place(from, to, m);
                }

                $($constants)*
            }
        };
    };
}
pub(crate) use held_as;
