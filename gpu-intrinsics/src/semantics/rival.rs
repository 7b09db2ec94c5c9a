//! Shows that no method without `#[device]` comes before the one whose twin a probe has found.
//!
//! For `receiver.name()`, rustc goes through *levels*: the receiver's type `L` and what it dereferences to. On each
//! it looks for a method that takes `L`, then `&L`, then `&mut L`. The twin's first parameter `U` says where the
//! search for twins ended, and [`Search`] hands out a value of each type that comes before it.
//!
//! The probe calls the original's name on each of them, with a trait in scope that gives every type a method of
//! that name. Any other trait that applies makes the call ambiguous, and an inherent method returns something
//! else. For the steps that were never reached it gets an `S`, on which the method is inherent.

use std::marker::PhantomData;

use super::{BoundedType, Call, Deref, KnownType, PlaceType, Witness, any};

/// The search has got to the level `L`, and ends at the receiver type `U`.
pub struct Search<L: ?Sized, U>(PhantomData<(Witness<L>, U)>);

impl<M, U, Rest, R, C> Call<M, (U, Rest), R, C> {
    pub fn search<L: ?Sized>(self, _receiver: &L) -> Search<L, U> {
        any()
    }
}

/// A receiver type on the level `L`. Each of the two steps is `T` if it comes before this one, and otherwise `S`.
pub trait OnLevel<L: ?Sized> {
    type ByValue<T, S>;
    type ByReference<T, S>;
}

impl<L> OnLevel<L> for L {
    type ByValue<T, S> = S;
    type ByReference<T, S> = S;
}

impl<L: ?Sized> OnLevel<L> for &L {
    type ByValue<T, S> = T;
    type ByReference<T, S> = S;
}

impl<L: ?Sized> OnLevel<L> for &mut L {
    type ByValue<T, S> = T;
    type ByReference<T, S> = T;
}

impl<L: ?Sized, U: OnLevel<L>> Search<L, U> {
    /// The search ends on this level, so there is none to pass.
    pub fn pass_level<S>(self, _: S) -> (S, S, S, Self) {
        any()
    }
}

/// A level that has another below it.
pub trait PassLevel<L, U>: Sized {
    type Next: ?Sized;

    /// The three steps of a level on which the search does not end, and the rest of the search.
    fn pass_level<'a, S>(self, _: S) -> (L, &'a L, &'a mut L, Search<Self::Next, U>) {
        any()
    }
}

impl<L: Deref, U> PassLevel<L, U> for Search<L, U> {
    type Next = L::Target;
}

impl<T, const N: usize, U> PassLevel<[T; N], U> for Search<[T; N], U> {
    type Next = [T];
}

/// The steps before `U` on the last level. `T` is the level's type as a value.
type Steps<'a, L, U, T, S> = (<U as OnLevel<L>>::ByValue<T, S>, <U as OnLevel<L>>::ByReference<&'a L, S>);

impl<L, U: OnLevel<L>> Search<L, U> {
    pub fn last_level<'a, S>(self, _: S) -> Steps<'a, L, U, L, S> {
        any()
    }
}

/// No method takes a slice by value.
pub trait UnsizedLevel<L: ?Sized, U: OnLevel<L>>: Sized {
    fn last_level<'a, S>(self, _: S) -> Steps<'a, L, U, S, S> {
        any()
    }
}

impl<L: ?Sized, U: OnLevel<L>> UnsizedLevel<L, U> for Search<L, U> {}

/// Notes that the caller knows the method's `Self`, so that it may have inherent methods.
pub trait OnKnownType: Sized {
    fn classify_receiver(self, _: Witness<KnownType>) -> Self {
        self
    }
}

impl<L: ?Sized, U: PlaceType<Known = ()>> OnKnownType for Search<L, U> {}

/// The same for a type parameter, an associated type or an `impl Trait`.
pub trait OnBoundedType: Sized {
    fn classify_receiver(&self, _: Witness<BoundedType>) -> Self {
        any()
    }
}

impl<L: ?Sized, U> OnBoundedType for Search<L, U> {}

/// What the calls of one search return if all reach the probe's own method.
#[diagnostic::on_unimplemented(
    message = "on the host this calls an inherent method that kernels cannot call",
    label = "not marked `#[device]`",
    note = "put `#[device]` on its impl, or name the trait whose method you mean"
)]
pub trait Unrivalled<S> {}

#[diagnostic::do_not_recommend]
impl<S> Unrivalled<S> for (S, S, S, S, S, S, S, S, S, S, S) {}

pub fn unrivalled<S>(_: S, _results: impl Unrivalled<S>) {}
