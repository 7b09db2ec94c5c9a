//! The methods of `Result`.

use std::{
    fmt::Debug,
    ops::{Deref, DerefMut},
    result,
};

use gpu_macros::library;

use super::{
    expect::{Reason, Wrapper},
    option::{copy_of, target},
};
use crate::{
    library::primitive::{self, recast, some_if},
    semantics::{Reference, Value},
};

/// Whether it is `Err`, and both payloads, of which only one has a meaning. An enum's cells are those of such a tuple.
#[library]
pub(super) fn parts<T, E>(result: Result<T, E>) -> (bool, T, E) {
    recast(result)
}

/// `if test { Ok(value) } else { Err(error) }` without a branch.
#[library]
pub fn ok_if<T, E>(test: bool, value: T, error: E) -> Result<T, E> {
    recast((!test, value, error))
}

#[library]
fn flipped<T, E>(result: Result<T, E>) -> Result<E, T> {
    let (failed, value, error) = parts(result);
    ok_if(failed, error, value)
}

#[library]
fn unwrap<T, E: Debug>(result: Result<T, E>) -> T {
    machine!(|m| Wrapper::inner_or_fault(result, || "called `Result::unwrap()` on an `Err` value", m))
}

#[library]
fn unwrap_flipped<T, E: Debug>(result: Result<T, E>) -> T {
    machine!(|m| Wrapper::inner_or_fault(result, || "called `Result::unwrap_err()` on an `Ok` value", m))
}

#[library(extension = ResultMethods)]
impl<T, E> Result<T, E> {
    fn is_ok(&self) -> bool {
        !self.is_err()
    }
    fn is_err(&self) -> bool {
        parts(*self).0
    }
    fn is_ok_and<F: FnOnce(T) -> bool>(self, test: F) -> bool {
        self.map_or(false, test)
    }
    fn is_err_and<F: FnOnce(E) -> bool>(self, test: F) -> bool {
        self.err().map_or(false, test)
    }
    fn ok(self) -> Option<T> {
        some_if(self.is_ok(), parts(self).1)
    }
    fn err(self) -> Option<E> {
        some_if(self.is_err(), parts(self).2)
    }

    fn as_ref(&self) -> Result<&T, &E> {
        match self {
            Ok(value) => Ok(value),
            Err(error) => Err(error),
        }
    }

    fn as_mut(&mut self) -> Result<&mut T, &mut E> {
        recast(self.as_ref())
    }
    fn as_deref(&self) -> Result<&T::Target, &E>
    where
        T: Deref,
    {
        Ok(target::<T, false>(self.as_ref()?))
    }
    fn as_deref_mut(&mut self) -> Result<&mut T::Target, &mut E>
    where
        T: DerefMut,
    {
        Ok(recast(target::<T, true>(self.as_mut()?)))
    }
    fn iter(&self) -> result::Iter<'_, T> {
        self.into_iter()
    }
    fn iter_mut(&mut self) -> result::IterMut<'_, T> {
        self.into_iter()
    }

    fn unwrap(self) -> T
    where
        E: Debug,
    {
        unwrap(self)
    }

    fn unwrap_err(self) -> E
    where
        T: Debug,
    {
        unwrap_flipped(flipped(self))
    }

    fn expect<S: Reason<Self>>(self, reason: S) -> S::Output {
        reason.demand(self)
    }
    fn expect_err<S: Reason<Result<E, T>>>(self, reason: S) -> S::Output {
        reason.demand(flipped(self))
    }

    unsafe fn unwrap_unchecked(self) -> T {
        assume!(Panic, self.is_ok(), "called `Result::unwrap_unchecked()` on an `Err` value");
        parts(self).1
    }
    unsafe fn unwrap_err_unchecked(self) -> E {
        assume!(Panic, self.is_err(), "called `Result::unwrap_err_unchecked()` on an `Ok` value");
        parts(self).2
    }

    fn unwrap_or(self, default: T) -> T {
        self.ok().unwrap_or(default)
    }
    fn unwrap_or_else<F: FnOnce(E) -> T>(self, default: F) -> T {
        if let Ok(value) = self { value } else { default(parts(self).2) }
    }
    fn unwrap_or_default(self) -> T
    where
        T: Default,
    {
        if let Ok(value) = self { value } else { primitive::default() }
    }

    fn map<U, F: FnOnce(T) -> U>(self, change: F) -> Result<U, E> {
        Ok(change(self?))
    }
    fn map_or<U, F: FnOnce(T) -> U>(self, default: U, change: F) -> U {
        self.ok().map_or(default, change)
    }
    fn map_or_else<U, D: FnOnce(E) -> U, F: FnOnce(T) -> U>(self, default: D, change: F) -> U {
        if let Ok(value) = self { change(value) } else { default(parts(self).2) }
    }
    fn map_err<F, O: FnOnce(E) -> F>(self, change: O) -> Result<T, F> {
        if let Ok(value) = self { Ok(value) } else { Err(change(parts(self).2)) }
    }

    fn inspect<F: FnOnce(&T)>(self, look: F) -> Result<T, E> {
        self.as_ref().ok().map(look);
        self
    }
    fn inspect_err<F: FnOnce(&E)>(self, look: F) -> Result<T, E> {
        self.as_ref().err().map(look);
        self
    }

    fn and<U>(self, other: Result<U, E>) -> Result<U, E> {
        self?;
        other
    }
    fn and_then<U, F: FnOnce(T) -> Result<U, E>>(self, next: F) -> Result<U, E> {
        next(self?)
    }
    fn or<F>(self, other: Result<T, F>) -> Result<T, F> {
        if let Ok(value) = self { Ok(value) } else { other }
    }
    fn or_else<F, O: FnOnce(E) -> Result<T, F>>(self, other: O) -> Result<T, F> {
        if let Ok(value) = self { Ok(value) } else { other(parts(self).2) }
    }
}

#[library(extension = ResultOfReference)]
impl<R: Reference<Referent: Value>, E> Result<R, E> {
    fn copied(self) -> Result<R::Referent, E> {
        Ok(copy_of::<R, false>(self?))
    }
    fn cloned(self) -> Result<R::Referent, E> {
        Ok(copy_of::<R, true>(self?))
    }
}

#[library(extension = ResultOfOption)]
impl<T, E> Result<Option<T>, E> {
    fn transpose(self) -> Option<Result<T, E>> {
        if let Ok(option) = self { Some(Ok(option?)) } else { Some(Err(parts(self).2)) }
    }
}

#[library(extension = ResultOfResult)]
impl<T, E> Result<Result<T, E>, E> {
    fn flatten(self) -> Result<T, E> {
        self?
    }
}
