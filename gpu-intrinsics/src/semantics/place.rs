//! Places: variables, their parts, and what references point to.

use std::marker::PhantomData;

use gpu_macros::inline_all;

use super::{Distance, Machine, PlaceType, Prim, Size, Slot, Val, Value, Witness, coerce, witness};

/// Where a place is.
pub trait Handle<M: Machine>: Copy {
    /// Whether the place is known to be in a variable.
    const DIRECT: bool;

    fn field(self, offset: Distance, m: &mut M) -> Self;
    /// `index` comes from [`Machine::count_to`].
    fn element(self, index: M::Reg<usize>, stride: Distance, m: &mut M) -> Self;
    fn load<T: Prim>(self, m: &mut M) -> M::Reg<T>;
    fn store<T: Prim>(self, value: M::Reg<T>, m: &mut M);
    fn load_pointer(self, m: &mut M) -> M::Ptr;
    fn store_pointer(self, value: M::Ptr, m: &mut M);
    fn pointer(self, m: &mut M) -> M::Ptr;
    /// The caller knows the place to be as [`DIRECT`](Self::DIRECT) describes.
    fn local(self, m: &mut M) -> M::Local;
}

/// A place in a variable, reached without a reference. Being a type of its own, it costs rustc and
/// LLVM none of the work that a pointer's many cases do.
pub struct Direct<M: Machine>(pub M::Local);

/// A place behind a pointer.
pub struct Indirect<M: Machine>(pub M::Ptr);

/// A place of type `T`.
pub struct Place<M: Machine, T: PlaceType + ?Sized, H> {
    pub handle: H,
    pub len: <T::PlaceTypeSize as Size>::Len<M>,
    ty: PhantomData<Witness<T>>,
}

/// A variable.
pub type Variable<M, T> = Place<M, T, Direct<M>>;

macro_rules! copy {
    ($([$($generics:tt)*] $ty:ty),*) => {$(
        impl<$($generics)*> Clone for $ty {
            fn clone(&self) -> Self {
                *self
            }
        }

        impl<$($generics)*> Copy for $ty {}
    )*};
}
pub(super) use copy;

copy!([M: Machine] Direct<M>, [M: Machine] Indirect<M>, [M: Machine, T: PlaceType + ?Sized, H: Copy] Place<M, T, H>);

#[inline_all]
impl<M: Machine> Handle<M> for Direct<M> {
    const DIRECT: bool = true;

    fn field(self, offset: Distance, m: &mut M) -> Self {
        Self(m.local_field(self.0, offset.local))
    }

    fn element(self, index: M::Reg<usize>, stride: Distance, m: &mut M) -> Self {
        Self(m.local_element(self.0, index, stride.local))
    }

    fn load<T: Prim>(self, m: &mut M) -> M::Reg<T> {
        m.load_local(self.0)
    }

    fn store<T: Prim>(self, value: M::Reg<T>, m: &mut M) {
        m.store_local::<T>(self.0, value);
    }

    fn load_pointer(self, m: &mut M) -> M::Ptr {
        m.load_local_pointer(self.0)
    }

    fn store_pointer(self, value: M::Ptr, m: &mut M) {
        m.store_local_pointer(self.0, value);
    }

    fn pointer(self, m: &mut M) -> M::Ptr {
        m.address(self.0)
    }

    fn local(self, _: &mut M) -> M::Local {
        self.0
    }
}

#[inline_all]
impl<M: Machine> Handle<M> for Indirect<M> {
    const DIRECT: bool = false;

    fn field(self, offset: Distance, m: &mut M) -> Self {
        Self(m.field(self.0, offset))
    }

    fn element(self, index: M::Reg<usize>, stride: Distance, m: &mut M) -> Self {
        Self(m.element(self.0, index, stride))
    }

    fn load<T: Prim>(self, m: &mut M) -> M::Reg<T> {
        m.load(self.0)
    }

    fn store<T: Prim>(self, value: M::Reg<T>, m: &mut M) {
        m.store::<T>(self.0, value);
    }

    fn load_pointer(self, m: &mut M) -> M::Ptr {
        m.load_pointer(self.0)
    }

    fn store_pointer(self, value: M::Ptr, m: &mut M) {
        m.store_pointer(self.0, value);
    }

    fn pointer(self, _: &mut M) -> M::Ptr {
        self.0
    }

    fn local(self, m: &mut M) -> M::Local {
        m.assume_local(self.0)
    }
}

#[inline_all]
impl<M: Machine, T: PlaceType + ?Sized, H: Handle<M>> Place<M, T, H> {
    pub fn new(handle: H, len: <T::PlaceTypeSize as Size>::Len<M>) -> Self {
        Self { handle, len, ty: PhantomData }
    }

    /// The length of an array or a slice.
    pub fn len(self, m: &mut M) -> M::Reg<usize> {
        T::PlaceTypeSize::len(self.len, T::FIXED_LEN, m)
    }
}

#[inline_all]
impl<M: Machine, T: Value, H: Handle<M>> Place<M, T, H> {
    pub fn sized(handle: H) -> Self {
        Self { handle, len: (), ty: PhantomData }
    }
}

/// Room for a variable.
#[inline(always)]
pub fn slot<M: Machine, T: Value>() -> Slot<M, T> {
    Slot::uninit()
}

/// `let name = value;`
#[inline_all]
pub fn declare<M: Machine, T: Value>(
    value: Val<M, T>,
    slot: &mut Slot<M, T>,
    name: &'static str,
    m: &mut M,
) -> Variable<M, T> {
    named(T::open_variable(slot.write(value), m), name, m)
}

/// `let name;`
#[inline_all]
pub fn variable<M: Machine, T: Value>(
    _: Witness<T>,
    slot: &mut Slot<M, T>,
    name: &'static str,
    m: &mut M,
) -> Variable<M, T> {
    named(T::new_variable(slot.as_mut_ptr(), m), name, m)
}

#[inline_all]
fn named<M: Machine, T: Value>(handle: Direct<M>, name: &'static str, m: &mut M) -> Variable<M, T> {
    if const { M::RECORDS } {
        m.name(handle.0, name);
    }
    Place::sized(handle)
}

#[inline_all]
pub fn read<M: Machine, T: Value, H: Handle<M>>(place: Place<M, T, H>, m: &mut M) -> Val<M, T> {
    T::read_place(place.handle, m)
}

/// `place = value`, in Rust's order of evaluation.
#[inline_all]
pub fn assign<M: Machine, A: Value, T: Value, H: Handle<M>>(
    value: Val<M, A>,
    place: Place<M, T, H>,
    m: &mut M,
) {
    let value = coerce(value, witness::<T>(), m);
    T::write_place(value, place.handle, m);
}

/// Follows every reference, as a field access, an index or a pattern does.
#[inline_all]
pub fn peel<M: Machine, T: PlaceType + ?Sized, H: Handle<M>>(
    place: Place<M, T, H>,
    m: &mut M,
) -> Place<M, T::Peeled, T::PeeledHandle<M, H>> {
    T::peel_place(place, m)
}

/// Passes a place as a method's receiver, or binds it in a pattern.
#[inline_all]
pub fn adjust<M: Machine, A: PlaceType + ?Sized, H: Handle<M>, T: Value>(
    place: Place<M, A, H>,
    _to: Witness<T>,
    m: &mut M,
) -> Val<M, T> {
    if const { A::Peeled::HAS_OWN_DEREF } && super::is_overloaded::<M, A, T>() {
        return super::overloaded(place, m);
    }
    A::adjust_place(place, m)
}
