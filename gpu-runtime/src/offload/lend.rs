//! How a thread lends its closure what that has captured. The closure sees each capture through a shared reference.

use std::mem::MaybeUninit;

use gpu_compiler::Passing;

use super::closure::Twins;
use crate::in_kernels::{
    Description, Indirect, Machine, On, Parameter, Place, PlaceType, Reference, Slot, Val, Value, adjust,
    borrow, declare, field, read, witness,
};

/// A parameter. Plain data stays where it was passed, so that no thread copies a table.
pub enum Received<M: Machine, P: Value> {
    InPlace(Place<M, P, Indirect<M>>),
    Assembled(On<M, P>),
}

impl<M: Machine, P: Value> Clone for Received<M, P> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<M: Machine, P: Value> Copy for Received<M, P> {}

impl<M: Machine, P: Value> Received<M, P> {
    /// A reference to the parameter, or to what that refers to.
    fn lend<'a, T: PlaceType + ?Sized>(self, slot: &mut Slot<M, P>, m: &mut M) -> Val<M, &'a T> {
        match (const { P::MEMORY_LAYOUT.is_some() }, self) {
            (true, Self::InPlace(place)) => adjust(place, witness(), m),
            (false, Self::Assembled(value)) => adjust(declare(Val::<M, P>(value), slot, "", m), witness(), m),
            _ => unreachable!("the type decides how it is received"),
        }
    }
}

/// A kind of capture, whose parameter is a `P`.
pub trait Lend<P: Value>: 'static {
    /// What the closure has in the place of the variable.
    type Target<'a>: PlaceType + ?Sized + 'a
    where
        P: 'a;
    /// Room for what a reference to the target points to.
    type Slots<'a, M: Machine>
    where
        P: 'a;

    fn lend<'a, M: Machine>(
        received: Received<M, P>,
        slots: &mut MaybeUninit<Self::Slots<'a, M>>,
        m: &mut M,
    ) -> Val<M, &'a Self::Target<'a>>
    where
        P: 'a;
}

/// The variable is the parameter.
pub enum Itself {}
/// The variable is what the parameter refers to, as a slice is for a `Vec` or a buffer.
pub enum Referent {}
/// The variable owns one of another kind, and is seen as that.
pub struct Through<Kind>(Kind);
/// The variable is a reference to one of another kind.
pub struct Behind<Kind>(Kind);

macro_rules! kinds {
    ($([$($generics:tt)*] $kind:ty: $target:ty, $room:ty, |$received:ident, $slots:ident, $m:ident| $lend:expr;)*) => {$(
        impl<$($generics)*> Lend<P> for $kind {
            type Target<'a> = $target where P: 'a;
            type Slots<'a, M: Machine> = $room where P: 'a;

            fn lend<'a, M: Machine>(
                $received: Received<M, P>,
                $slots: &mut MaybeUninit<Self::Slots<'a, M>>,
                $m: &mut M,
            ) -> Val<M, &'a Self::Target<'a>> where P: 'a {
                $lend
            }
        }
    )*};
}

kinds! {
    [P: Value] Itself: P, Val<M, P>, |received, slot, m| received.lend(slot, m);
    [P: Reference] Referent: P::Referent, Val<M, P>, |received, slot, m| received.lend(slot, m);
    [P: Value, K: Lend<P>] Through<K>: K::Target<'a>, K::Slots<'a, M>, |received, slots, m| K::lend(received, slots, m);
    [P: Value, K: Lend<P>] Behind<K>: &'a K::Target<'a>, (Slot<M, &'a K::Target<'a>>, MaybeUninit<K::Slots<'a, M>>), |received, slots, m| {
        let (own, inner) = slots.write((MaybeUninit::uninit(), MaybeUninit::uninit()));
        borrow(declare(K::lend(received, inner, m), own, "", m), m)
    };
}

/// A list of kinds, for the list of parameters `E`.
pub trait Lends<E: Value> {
    /// A list that starts with a reference to each target, the last one first, and goes on with `P`.
    type Before<'a, P>
    where
        E: 'a;
    type State<M: Machine>: Copy;

    fn describe(description: &mut Description);
    /// Takes each parameter from operands of its own.
    fn receive<M: Machine>(next: &mut usize, m: &mut M) -> Self::State<M>;
    /// Takes the parameters from a whole list.
    fn within<M: Machine>(list: Place<M, E, Indirect<M>>, m: &mut M) -> Self::State<M>;
    /// `A` is the values of the closure's own parameters.
    fn call<M: Machine, D: Twins, A>(state: Self::State<M>, arguments: A, m: &mut M) -> Val<M, D::Output>;
}

impl<End: Value> Lends<End> for () {
    type Before<'a, P>
        = P
    where
        End: 'a;
    type State<M: Machine> = ();

    fn describe(_: &mut Description) {}

    fn receive<M: Machine>(_: &mut usize, _: &mut M) {}

    fn within<M: Machine>(_: Place<M, End, Indirect<M>>, _: &mut M) {}

    fn call<M: Machine, D: Twins, A>((): (), arguments: A, m: &mut M) -> Val<M, D::Output> {
        D::call(arguments, m)
    }
}

impl<X: Parameter, E: Value, Kind: Lend<X>, Rest: Lends<E>> Lends<(X, E)> for (Kind, Rest) {
    type Before<'a, P>
        = Rest::Before<'a, (&'a Kind::Target<'a>, P)>
    where
        (X, E): 'a;
    type State<M: Machine> = (Received<M, X>, Rest::State<M>);

    fn describe(description: &mut Description) {
        description.add::<X>("capture");
        Rest::describe(description);
    }

    fn receive<M: Machine>(next: &mut usize, m: &mut M) -> Self::State<M> {
        let first = if const { X::MEMORY_LAYOUT.is_some() } {
            let index = std::mem::replace(next, *next + 1);
            Received::InPlace(Place::sized(Indirect(m.argument::<X>(index, Passing::Value))))
        } else {
            Received::Assembled(X::receive_argument(next, m).0)
        };
        (first, Rest::receive(next, m))
    }

    fn within<M: Machine>(list: Place<M, (X, E), Indirect<M>>, m: &mut M) -> Self::State<M> {
        let first = field::<0, 0, _, _, _, X>(list, witness(), m);
        let first = match const { X::MEMORY_LAYOUT.is_some() } {
            true => Received::InPlace(first),
            false => Received::Assembled(read(first, m).0),
        };
        (first, Rest::within(field::<0, 1, _, _, _, E>(list, witness(), m), m))
    }

    fn call<M: Machine, D: Twins, A>(
        (first, rest): Self::State<M>,
        arguments: A,
        m: &mut M,
    ) -> Val<M, D::Output> {
        let mut slots = MaybeUninit::uninit();
        Rest::call::<M, D, _>(rest, (Kind::lend(first, &mut slots, m), arguments), m)
    }
}
