//! What `std`'s derives do on structs and enums: `==`, `clone` and the orderings.
//!
//! Generic code and the library reach the first two through [`Value`], with no bound that could ask for a twin. So the
//! type's own impl of `Value` chooses: a `#[device]` impl if there is one, else the work of `std`'s derive if the
//! macro has seen that derive, and else it refuses the kernel. The orderings have mirrors, which the macro implements
//! only if it has seen their derives.

use std::{any::type_name, cmp::Ordering, marker::PhantomData};

pub use gpu_compiler::scalar::Operation;
use gpu_compiler::scalar::{Op, op};
use gpu_macros::inline_all;

use super::{
    Code, Direct, Handle, Indirect, Key, Machine, MachineExt, Place, PlaceType, Val, Value, aggregate,
    assign, borrow, build, field, inspect, is_variant, only_payload, ops, read, run, slot, witness,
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
pub(super) const fn may_be_mixed<A: PlaceType, B: PlaceType>() -> bool {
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

/// How one value compares with another. If they have no order, none of the three holds. The compiler drops those that
/// a kernel does not ask for, which it could not do with the parts of an `Ordering`.
pub struct Outcome<M: Machine> {
    less: M::Reg<bool>,
    equal: M::Reg<bool>,
    greater: M::Reg<bool>,
}

#[inline_all]
impl<M: Machine> Outcome<M> {
    /// For a type whose order is built in.
    pub fn by_operators<T: ops::PartialOrd + Value>(a: Val<M, T>, b: Val<M, T>, m: &mut M) -> Self {
        inspect(a, m, |a, m| {
            inspect(b, m, |b, m| {
                let (a, b) = (Place::<M, T, _>::sized(a), Place::<M, T, _>::sized(b));
                Self {
                    less: T::order_places::<op::Lt, M, _, _>(a, b, m),
                    equal: T::places_equal(a, b, m),
                    greater: T::order_places::<op::Gt, M, _, _>(a, b, m),
                }
            })
        })
    }

    /// From an `Ordering` or an `Option` of one.
    pub fn from_ordering<T: Value + From<Ordering>>(ordering: Val<M, T>, m: &mut M) -> Self {
        inspect(ordering, m, |ordering, m| Self {
            less: T::from(Ordering::Less).matches_place(ordering, m),
            equal: T::from(Ordering::Equal).matches_place(ordering, m),
            greater: T::from(Ordering::Greater).matches_place(ordering, m),
        })
    }

    pub fn satisfies<O: Operation>(self, m: &mut M) -> M::Reg<bool> {
        let strictly = if let Op::Lt | Op::Le = O::OP { self.less } else { self.greater };
        if let Op::Lt | Op::Gt = O::OP { strictly } else { m.binary::<op::BitOr, bool>(strictly, self.equal) }
    }

    pub fn ordering(self, m: &mut M) -> Val<M, Ordering> {
        let (greater, less) = (m.cast::<bool, i8>(self.greater), m.cast::<bool, i8>(self.less));
        build(m, |tag, m| tag.store::<i8>(m.binary::<op::Sub, i8>(greater, less), m))
    }

    pub fn partial_ordering(self, m: &mut M) -> Val<M, Option<Ordering>> {
        let differ = m.binary::<op::BitOr, bool>(self.less, self.greater);
        build(m, |option, m| {
            option.store::<bool>(m.binary::<op::BitOr, bool>(differ, self.equal), m);
            assign(self.ordering(m), only_payload(Place::<M, Option<Ordering>, _>::sized(option), m), m);
        })
    }

    fn load([less, equal, greater]: [Direct<M>; 3], m: &mut M) -> Self {
        Self { less: less.load::<bool>(m), equal: equal.load::<bool>(m), greater: greater.load::<bool>(m) }
    }

    fn store(self, [less, equal, greater]: [Direct<M>; 3], m: &mut M) {
        less.store::<bool>(self.less, m);
        equal.store::<bool>(self.equal, m);
        greater.store::<bool>(self.greater, m);
    }
}

/// One of the two traits that order an `F`.
pub trait Comparison<F: Value> {
    fn compare<M: Machine, A: Handle<M>, B: Handle<M>>(
        a: Place<M, F, A>,
        b: Place<M, F, B>,
        m: &mut M,
    ) -> Outcome<M>;
}

/// By `PartialOrd`.
pub enum Partial {}

#[inline_all]
impl<F: ops::PartialOrd + Value> Comparison<F> for Partial {
    fn compare<M: Machine, A: Handle<M>, B: Handle<M>>(
        a: Place<M, F, A>,
        b: Place<M, F, B>,
        m: &mut M,
    ) -> Outcome<M> {
        if const { F::ORDER_IS_BUILT_IN } {
            Outcome::by_operators(read(a, m), read(b, m), m)
        } else {
            Outcome::from_ordering(F::partial_cmp_places(a, b, m), m)
        }
    }
}

/// A field of type `F`.
pub struct Field<F, const VARIANT: Key, const FIELD: Key>(PhantomData<F>);

/// A tree of [`Field`]s, all of which the [`Comparison`] `C` applies to.
pub trait Fields<C> {
    /// Lets each field that the values have decide the [`Outcome`] in the variables `so_far`, while that is a tie.
    #[inline(always)]
    fn break_tie<M: Machine, T: Value, A: Handle<M>, B: Handle<M>>(
        _places: (Place<M, T, A>, Place<M, T, B>),
        _so_far: [Direct<M>; 3],
        _: &mut M,
    ) {
    }
}

impl<C> Fields<C> for () {}

#[inline_all]
impl<C, First: Fields<C>, Second: Fields<C>> Fields<C> for (First, Second) {
    fn break_tie<M: Machine, T: Value, A: Handle<M>, B: Handle<M>>(
        places: (Place<M, T, A>, Place<M, T, B>),
        so_far: [Direct<M>; 3],
        m: &mut M,
    ) {
        First::break_tie(places, so_far, m);
        Second::break_tie(places, so_far, m);
    }
}

#[inline_all]
impl<C: Comparison<F>, F: Value, const VARIANT: Key, const FIELD: Key> Fields<C>
    for Field<F, VARIANT, FIELD>
{
    fn break_tie<M: Machine, T: Value, A: Handle<M>, B: Handle<M>>(
        (a, b): (Place<M, T, A>, Place<M, T, B>),
        so_far: [Direct<M>; 3],
        m: &mut M,
    ) {
        let (tied, held) = (Outcome::load(so_far, m).equal, is_variant::<VARIANT, M, T, A>(a, m));
        let decides = m.and(tied, held);
        m.when(decides, |m| {
            let a = field::<VARIANT, FIELD, M, T, A, F>(a, witness(), m);
            let b = field::<VARIANT, FIELD, M, T, B, F>(b, witness(), m);
            C::compare(a, b, m).store(so_far, m);
        });
    }
}

/// The order that the derives define: by the discriminants, and then by the first fields that differ.
#[inline_all]
pub fn compare_fields<C, All: Fields<C>, M: Machine, T: Value, A: Handle<M>, B: Handle<M>>(
    a: Place<M, T, A>,
    b: Place<M, T, B>,
    m: &mut M,
) -> Outcome<M> {
    let (mut less, mut equal, mut greater) = (slot::<M, bool>(), slot::<M, bool>(), slot::<M, bool>());
    let so_far = [&mut less, &mut equal, &mut greater].map(|slot| bool::new_variable(slot.as_mut_ptr(), m));
    Outcome::by_operators(discriminant(a, m), discriminant(b, m), m).store(so_far, m);
    All::break_tie((a, b), so_far, m);
    Outcome::load(so_far, m)
}

/// An enum's discriminant, and 0 for any other type.
#[inline_all]
pub fn discriminant<M: Machine, T: Value, H: Handle<M>>(
    place: Place<M, T, H>,
    m: &mut M,
) -> Val<M, T::VariantTag> {
    super::Prim::wrap_register(aggregate::tag_or_zero::<M, T, H>(place.handle, m))
}
