//! `==` and `clone` on structs and enums.
//!
//! Generic code and the library reach these through [`Value`], with no bound that could ask for a twin. So the
//! type's own impl of `Value` chooses: a `#[device]` impl if there is one, else the work of `std`'s derive if the
//! macro has seen that derive, and else it refuses the kernel.

use std::any::type_name;

use gpu_macros::inline_all;

use super::{
    Code, Handle, Indirect, Machine, Place, Pointee, Val, Value, aggregate, borrow, build, run, witness,
};

/// The operations of a type that has no `#[device]` impl of them. Such an impl adds inherent functions of the
/// same names, which take precedence.
#[inline_all]
pub trait Derived: Value {
    fn equal_on_machine<M: Machine, A: Handle<M>, B: Handle<M>>(
        a: A,
        b: B,
        is_derived: bool,
        m: &mut M,
    ) -> M::Reg<bool> {
        if const { M::RECORDS } && !is_derived {
            refuse_hand_written(type_name::<Self>(), "PartialEq", m);
        }
        aggregate::fields_equal::<M, Self, A, B>(a, b, m)
    }

    fn clone_on_machine<M: Machine, A: Handle<M>, B: Handle<M>>(from: A, to: B, is_derived: bool, m: &mut M) {
        if const { M::RECORDS } && !is_derived {
            refuse_hand_written(type_name::<Self>(), "Clone", m);
        }
        aggregate::clone_fields::<M, Self, A, B>(from, to, m);
    }
}

impl<T: Value> Derived for T {}

fn refuse_hand_written<M: Machine>(ty: &str, name: &str, m: &mut M) {
    m.refuse(format_args!(
        "`{ty}` has a `{name}` of its own; put `#[device]` on that impl, and give it no bounds that the type's \
         definition lacks. If it is derived, put `#[derive(DeviceCopy)]` or `#[device]` above that `#[derive]`"
    ));
}

/// Refuses an `==` between different types, which only a host-only `PartialEq` impl can allow.
#[inline_all]
pub fn refuse_mixed_equality<M: Machine, A: ?Sized, B: ?Sized>(m: &mut M) -> bool {
    let mixed = M::RECORDS && typeid::of::<A>() != typeid::of::<B>();
    if mixed {
        let (a, b) = (type_name::<A>(), type_name::<B>());
        m.refuse(format_args!("a kernel cannot compare `{a}` with `{b}`; call a `#[device]` method instead"));
    }
    mixed
}

/// Whether `==` between the two may be a user's impl that following their references would pass over, as one for
/// `&V == V` or for `[V; 2] == V` is.
pub(super) const fn may_be_mixed<A: Pointee, B: Pointee>() -> bool {
    let (a, b) = (A::Peeled::IS_DECLARED, B::Peeled::IS_DECLARED);
    a != b || (a && A::REFERENCE_DEPTH != B::REFERENCE_DEPTH)
}

/// Writes a clone of the `T` at `from` to `to`.
#[inline_all]
pub fn clone_into<T: Value, M: Machine, A: Handle<M>, B: Handle<M>>(from: A, to: B, m: &mut M) {
    if const { T::CLONE_IS_COPY } { T::copy_place(from, to, m) } else { T::clone_place(from, to, m) }
}

/// A clone of the `T` at `from`.
#[inline_all]
pub fn clone<T: Value, M: Machine, H: Handle<M>>(from: H, m: &mut M) -> Val<M, T> {
    if const { T::CLONE_IS_COPY } {
        T::read_place(from, m)
    } else {
        build(m, |to, m| T::clone_place(from, to, m))
    }
}

/// `==` by the code of a `#[device]` impl.
#[inline_all]
pub fn equal_by<M: Machine, T: Value, C: Code<M>>(
    a: M::Ptr,
    b: M::Ptr,
    _code: impl FnOnce() -> C,
    m: &mut M,
) -> M::Reg<bool> {
    let (a, b) = (Place::<M, T, _>::sized(Indirect(a)), Place::<M, T, _>::sized(Indirect(b)));
    run::<M, C, _, bool>(witness(), (borrow(a, m), (borrow(b, m), ())), m).0
}

/// `clone` by the code of a `#[device]` impl.
#[inline_all]
pub fn clone_by<M: Machine, T: Value, C: Code<M>>(
    from: M::Ptr,
    to: M::Ptr,
    _code: impl FnOnce() -> C,
    m: &mut M,
) {
    let from = borrow(Place::<M, T, _>::sized(Indirect(from)), m);
    T::write_place(run::<M, C, _, T>(witness(), (from, ()), m), Indirect(to), m);
}

/// One of those two for a generic type. A twin takes its parameters to be `'static`, and the derive cannot.
pub trait StaticImpl<M: Machine, R> {
    fn run(&self, a: M::Ptr, b: M::Ptr, m: &mut M) -> R
    where
        Self: 'static;
}

#[inline(always)]
pub fn as_static<M: Machine, R>(own: &dyn StaticImpl<M, R>) -> &(dyn StaticImpl<M, R> + 'static) {
    // SAFETY: the value has no fields, and the code only handles a machine's values, which have no lifetimes.
    unsafe { std::mem::transmute(own) }
}
