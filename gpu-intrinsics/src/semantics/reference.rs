//! References: a pointer, and for a slice its length.

use std::mem::offset_of;

use gpu_compiler::scalar::Type;
use gpu_macros::inline_all;

use super::Span;
use super::{
    Direct, Distance, Handle, Indirect, Layout, Machine, Place, PlaceType, Size, Storage, Thin, Val, Value,
    Variable, build, inspect, place::copy,
};
use crate::{ConstantSlice, SharedSlice};

/// The cells of a reference to a type of size `Z`.
#[repr(C)]
pub struct ReferenceCells<S: Storage, Z: Size> {
    pointer: S::Ptr,
    len: Z::Len<S>,
}

copy!([S: Storage, Z: Size] ReferenceCells<S, Z>);

impl<S: Storage, Z: Size> Layout for ReferenceCells<S, Z> {
    const OFFSETS: &'static [usize] = &[offset_of!(Self, pointer), offset_of!(Self, len)];
}

/// A type that is held as a reference is.
pub trait Reference: Value {
    type Referent: PlaceType + ?Sized;
}

#[inline_all]
fn len_handle<M: Machine, T: PlaceType + ?Sized, H: Handle<M>>(reference: H, m: &mut M) -> H {
    let local = const { ReferenceCells::<M::Cells, T::PlaceTypeSize>::OFFSETS[1] };
    reference.field(Distance { memory: local, local }, m)
}

#[inline_all]
fn follow<M: Machine, T: PlaceType + ?Sized, H: Handle<M>>(
    reference: H,
    m: &mut M,
) -> Place<M, T, Indirect<M>> {
    let pointer = reference.load_pointer(m);
    let len = len_handle::<M, T, H>(reference, m);
    Place::new(Indirect(pointer), T::PlaceTypeSize::load(len, m))
}

#[inline_all]
fn point<M: Machine, T: PlaceType + ?Sized, H: Handle<M>>(
    reference: H,
    at: Place<M, T, Indirect<M>>,
    m: &mut M,
) {
    reference.store_pointer(at.handle.0, m);
    let len = len_handle::<M, T, H>(reference, m);
    T::PlaceTypeSize::store(at.len, len, m);
}

/// `*place`
#[inline_all]
pub fn deref<M: Machine, R: Reference, H: Handle<M>>(
    place: Place<M, R, H>,
    m: &mut M,
) -> Place<M, R::Referent, Indirect<M>> {
    follow(place.handle, m)
}

/// What a reference points to.
#[inline_all]
pub fn referent<M: Machine, R: Reference>(value: Val<M, R>, m: &mut M) -> Place<M, R::Referent, Indirect<M>> {
    inspect(value, m, |reference, m| follow(reference, m))
}

/// What a reference points to, where that is known to be in a variable.
#[inline_all]
pub fn local_referent<M: Machine, R: Reference<Referent: Value>>(
    value: Val<M, R>,
    m: &mut M,
) -> Variable<M, R::Referent> {
    let handle = referent(value, m).handle;
    Place::sized(Direct(handle.local(m)))
}

/// A reference of any kind to the place.
#[inline_all]
pub fn refer<M: Machine, R: Reference, H: Handle<M>>(
    place: Place<M, R::Referent, H>,
    m: &mut M,
) -> Val<M, R> {
    let at = Place::<M, R::Referent, _>::new(Indirect(place.handle.pointer(m)), place.len);
    build(m, |reference, m| point(reference, at, m))
}

/// `&place`
#[inline_all]
pub fn borrow<'a, M: Machine, T: PlaceType + ?Sized, H: Handle<M>>(
    place: Place<M, T, H>,
    m: &mut M,
) -> Val<M, &'a T> {
    refer(place, m)
}

/// `&mut place`
#[inline_all]
pub fn borrow_mut<'a, M: Machine, T: PlaceType + ?Sized, H: Handle<M>>(
    place: Place<M, T, H>,
    m: &mut M,
) -> Val<M, &'a mut T> {
    refer(place, m)
}

macro_rules! references {
    ($(impl[$($generics:tt)*] $ty:ty => $referent:ty, $mutable:literal;)*) => {$(
        impl<$($generics)*> Reference for $ty {
            type Referent = $referent;
        }

        // SAFETY: there is one more reference to follow than in the referent.
        #[inline_all]
        unsafe impl<$($generics)*> PlaceType for $ty {
            type PlaceTypeSize = Thin;
            type Peeled = <$referent as PlaceType>::Peeled;
            type PeeledHandle<M: Machine, H: Handle<M>> = <$referent as PlaceType>::PeeledHandle<M, Indirect<M>>;
            type Known = <$referent as PlaceType>::Known;
            type SequenceItem = Self;

            const REFERENCE_DEPTH: usize = <$referent>::REFERENCE_DEPTH + 1;

            fn peel_place<M: Machine, H: Handle<M>>(
                place: Place<M, Self, H>,
                m: &mut M,
            ) -> Place<M, Self::Peeled, Self::PeeledHandle<M, H>> {
                <$referent>::peel_place(deref(place, m), m)
            }

            fn adjust_place<M: Machine, H: Handle<M>, U: Value>(place: Place<M, Self, H>, m: &mut M) -> Val<M, U> {
                if const { U::REFERENCE_DEPTH > Self::REFERENCE_DEPTH } {
                    let (pointer, len) = (place.handle.pointer(m), place.len(m));
                    U::from_pointer(pointer, len, m)
                } else {
                    <$referent>::adjust_place(deref(place, m), m)
                }
            }

            fn places_equal<M: Machine, A: Handle<M>, U: PlaceType + ?Sized, B: Handle<M>>(
                a: Place<M, Self, A>,
                b: Place<M, U, B>,
                m: &mut M,
            ) -> M::Reg<bool> {
                PlaceType::places_equal(Self::peel_place(a, m), U::peel_place(b, m), m)
            }

            fn static_place<M: Machine>(&self, m: &mut M) -> Place<M, Self, Indirect<M>> {
                Place::sized(super::table(std::slice::from_ref(self), m))
            }
        }

        // SAFETY: a reference is never in memory that has the host's layout.
        #[inline_all]
        unsafe impl<$($generics)*> Value for $ty {
            type OnMachine<S: Storage> = S::Block<Self::CellLayout<S>>;
            type CellLayout<S: Storage> = ReferenceCells<S, <$referent as PlaceType>::PlaceTypeSize>;
            type VariantTag = u8;

            const HAS_HOST_LAYOUT: bool = false;
            const IS_MUTABLE_REFERENCE: bool = $mutable;

            fn visit_leaf_types(leaf: &mut dyn FnMut(Option<Type>)) {
                leaf(None);
            }

            fn copy_place<M: Machine, A: Handle<M>, B: Handle<M>>(from: A, to: B, m: &mut M) {
                point(to, follow::<M, $referent, A>(from, m), m);
            }

            fn write_host_value<M: Machine>(&self, to: Direct<M>, m: &mut M) {
                point(to, <$referent>::static_place(self, m), m);
            }

            fn matches_place<M: Machine, H: Handle<M>>(&self, place: H, m: &mut M) -> M::Reg<bool> {
                let constant = <$referent>::static_place(self, m);
                PlaceType::places_equal(follow::<M, $referent, H>(place, m), constant, m)
            }

            fn from_pointer<M: Machine>(pointer: M::Ptr, len: M::Reg<usize>, m: &mut M) -> Val<M, Self> {
                let len = <$referent as PlaceType>::PlaceTypeSize::keep::<M>(len);
                refer(Place::new(Indirect(pointer), len), m)
            }
        }
    )*};
}

references! {
    impl[T: PlaceType + ?Sized] &T => T, false;
    impl[T: PlaceType + ?Sized] &mut T => T, true;
    impl[T: Value] ConstantSlice<'_, T> => [T], false;
    impl[T: Value] SharedSlice<'_, T> => [T], true;
    impl[T: Value] Span<&[T]> => [T], false;
    impl[T: Value] Span<&mut [T]> => [T], true;
}
