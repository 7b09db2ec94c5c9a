//! The methods of `Option` and `bool`.

use std::{
    ops::{Deref, DerefMut},
    option,
};

use gpu_macros::library;

use super::{expect::Reason, result::ok_if};
use crate::library::{
    memory::{replace, slices::from_ref},
    primitive::{self, part, recast, some_if},
};
use crate::semantics::{Access, Reference, Value, borrow, only_payload, read};

/// What an `Option` that is known to be `Some` holds.
#[library]
pub(super) fn payload<T>(option: Option<T>) -> T {
    machine!(|m| crate::semantics::inspect(option, m, |option, m| read(
        only_payload(crate::semantics::Place::sized(option), m),
        m
    )))
}

#[library(extension = OptionMethods)]
impl<T> Option<T> {
    fn is_some(&self) -> bool {
        is_some(*self)
    }
    fn is_none(&self) -> bool {
        !self.is_some()
    }
    fn is_some_and(self, test: impl FnOnce(T) -> bool) -> bool {
        self.map_or(false, test)
    }
    fn is_none_or(self, test: impl FnOnce(T) -> bool) -> bool {
        self.map_or(true, test)
    }
    fn as_ref(&self) -> Option<&T> {
        if let Some(value) = self { Some(value) } else { None }
    }
    fn as_mut(&mut self) -> Option<&mut T> {
        if let Some(value) = self { Some(value) } else { None }
    }
    fn as_deref(&self) -> Option<&T::Target>
    where
        T: Deref,
    {
        Some(target::<T, false>(self.as_ref()?))
    }
    fn as_deref_mut(&mut self) -> Option<&mut T::Target>
    where
        T: DerefMut,
    {
        Some(recast(target::<T, true>(self.as_mut()?)))
    }
    fn as_slice(&self) -> &[T] {
        part(from_ref(payload(self.as_ref())), 0, self.is_some() as usize)
    }
    fn as_mut_slice(&mut self) -> &mut [T] {
        recast(self.as_slice())
    }
    fn iter(&self) -> option::Iter<'_, T> {
        self.into_iter()
    }
    fn iter_mut(&mut self) -> option::IterMut<'_, T> {
        self.into_iter()
    }

    fn unwrap(self) -> T {
        check!(Panic, is_some(self), "called `Option::unwrap()` on a `None` value");
        payload(self)
    }

    fn expect<S: Reason<Self>>(self, reason: S) -> S::Output {
        reason.demand(self)
    }

    unsafe fn unwrap_unchecked(self) -> T {
        assume!(Panic, is_some(self), "called `Option::unwrap_unchecked()` on a `None` value");
        payload(self)
    }

    fn unwrap_or(self, default: T) -> T {
        if let Some(value) = self { value } else { default }
    }
    fn unwrap_or_else<F: FnOnce() -> T>(self, default: F) -> T {
        if let Some(value) = self { value } else { default() }
    }
    fn unwrap_or_default(self) -> T
    where
        T: Default,
    {
        if let Some(value) = self { value } else { primitive::default() }
    }
    fn map<U, F: FnOnce(T) -> U>(self, change: F) -> Option<U> {
        Some(change(self?))
    }
    fn map_or<U, F: FnOnce(T) -> U>(self, default: U, change: F) -> U {
        if let Some(value) = self { change(value) } else { default }
    }

    fn map_or_else<U, D: FnOnce() -> U, F: FnOnce(T) -> U>(self, default: D, change: F) -> U {
        if let Some(value) = self { change(value) } else { default() }
    }

    fn inspect<F: FnOnce(&T)>(self, look: F) -> Option<T> {
        self.as_ref().map(look);
        self
    }

    fn ok_or<E>(self, error: E) -> Result<T, E> {
        ok_if(is_some(self), payload(self), error)
    }
    fn ok_or_else<E, F: FnOnce() -> E>(self, error: F) -> Result<T, E> {
        if let Some(value) = self { Ok(value) } else { Err(error()) }
    }

    fn and<U>(self, other: Option<U>) -> Option<U> {
        some_if(is_some(self) & is_some(other), payload(other))
    }
    fn and_then<U, F: FnOnce(T) -> Option<U>>(self, next: F) -> Option<U> {
        next(self?)
    }
    fn filter<P: FnOnce(&T) -> bool>(self, keep: P) -> Option<T> {
        some_if(is_some(self) && keep(&payload(self)), payload(self))
    }
    fn or(self, other: Option<T>) -> Option<T> {
        if is_some(self) { self } else { other }
    }
    fn or_else<F: FnOnce() -> Option<T>>(self, other: F) -> Option<T> {
        if is_some(self) { self } else { other() }
    }
    fn xor(self, other: Option<T>) -> Option<T> {
        some_if(is_some(self) != is_some(other), payload(self.or(other)))
    }
    fn zip<U>(self, other: Option<U>) -> Option<(T, U)> {
        some_if(is_some(self) & is_some(other), (payload(self), payload(other)))
    }
    fn take(&mut self) -> Option<T> {
        replace(self, None)
    }
    fn take_if<P: FnOnce(&mut T) -> bool>(&mut self, test: P) -> Option<T> {
        if self.as_mut().map_or(false, test) { self.take() } else { None }
    }
    fn replace(&mut self, value: T) -> Option<T> {
        replace(self, Some(value))
    }

    fn insert(&mut self, value: T) -> &mut T {
        *self = Some(value);
        self.as_mut().unwrap()
    }

    fn get_or_insert(&mut self, value: T) -> &mut T {
        self.get_or_insert_with(|| value)
    }

    fn get_or_insert_default(&mut self) -> &mut T
    where
        T: Default,
    {
        self.get_or_insert_with(|| primitive::default())
    }

    fn get_or_insert_with<F: FnOnce() -> T>(&mut self, make: F) -> &mut T {
        if self.is_none() {
            *self = Some(make());
        }
        self.as_mut().unwrap()
    }
}

#[library]
fn is_some<T>(option: Option<T>) -> bool {
    machine!(|m| crate::semantics::cast(option, crate::semantics::witness(), m))
}

/// `*reference` for either kind, or if `CLONES` a clone of that.
#[library]
pub fn copy_of<R: Reference<Referent: Value>, const CLONES: bool>(reference: R) -> R::Referent {
    machine!(|m| {
        let place = crate::semantics::referent(reference, m);
        if const { CLONES } { crate::semantics::clone(place.handle, m) } else { read(place, m) }
    })
}

/// `Deref::deref(value)`, or if it `WRITES`, what `DerefMut` gives.
#[library]
pub(super) fn target<T: Deref, const WRITES: bool>(value: &T) -> &T::Target {
    machine!(|m| {
        let (place, access) =
            (crate::semantics::referent(value, m), if WRITES { Access::WRITE } else { Access::BORROW });
        borrow(T::target_place(place, access, m), m)
    })
}

#[library(extension = OptionOfReference)]
impl<R: Reference<Referent: Value>> Option<R> {
    fn copied(self) -> Option<R::Referent> {
        Some(copy_of::<R, false>(self?))
    }
    fn cloned(self) -> Option<R::Referent> {
        Some(copy_of::<R, true>(self?))
    }
}

#[library(extension = OptionOfOption)]
impl<T> Option<Option<T>> {
    fn flatten(self) -> Option<T> {
        self?
    }
}

#[library(extension = OptionOfResult)]
impl<T, E> Option<Result<T, E>> {
    fn transpose(self) -> Result<Option<T>, E> {
        if let Some(result) = self { Ok(Some(result?)) } else { Ok(None) }
    }
}

#[library(extension = OptionOfPair)]
impl<A, B> Option<(A, B)> {
    fn unzip(self) -> (Option<A>, Option<B>) {
        (some_if(is_some(self), payload(self).0), some_if(is_some(self), payload(self).1))
    }
}

#[library(extension = BoolMethods)]
impl bool {
    fn then<T, F: FnOnce() -> T>(self, make: F) -> Option<T> {
        if self { Some(make()) } else { None }
    }
    fn then_some<T>(self, value: T) -> Option<T> {
        some_if(self, value)
    }
}
