//! Carries the types that rustc infers in the probe over to the live copy.

use std::marker::PhantomData;

/// Stands for the type of one expression.
pub struct Witness<T: ?Sized>(PhantomData<fn(&T) -> &T>);

impl<T: ?Sized> Clone for Witness<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T: ?Sized> Copy for Witness<T> {}

/// A witness whose type is still to be inferred.
#[inline(always)]
pub fn witness<T: ?Sized>() -> Witness<T> {
    Witness(PhantomData)
}

/// A tuple of witnesses and calls.
#[inline(always)]
pub fn witnesses<T: Copy>() -> T {
    super::conjure()
}

/// A value for the probe, which is never run.
pub fn any<T>() -> T {
    unreachable!("a probe was run")
}

impl<T: ?Sized> Witness<T> {
    /// Takes the type of a place, and gives a place of that type.
    pub fn at<'a>(self, _place: &T) -> &'a mut T {
        any()
    }

    /// Takes the type that a reference points to. No coercion gets in between.
    pub fn behind<R: Shared<Target = T>>(self, _reference: R) {}

    /// A reference to a `T`.
    pub fn by_ref<'a>(self) -> &'a T {
        any()
    }
}

impl<T> Witness<T> {
    /// Takes the type of a value, after any coercion that its context asks for.
    pub fn see(self, value: T) -> T {
        value
    }

    /// Takes the type that a closure returns.
    pub fn returned_by(self, _closure: impl FnOnce() -> T) {}

    /// A `T`.
    pub fn get(self) -> T {
        any()
    }
}

impl<T: Copy> Witness<T> {
    /// The tuple of witnesses that this stands for.
    #[inline(always)]
    pub fn parts(self) -> T {
        witnesses()
    }
}

impl<T, const N: usize> Witness<[T; N]> {
    pub fn element(self) -> Witness<T> {
        witness()
    }
}

/// A shared reference.
pub trait Shared {
    type Target: ?Sized;
}

impl<T: ?Sized> Shared for &T {
    type Target = T;
}

/// Hands out witnesses, unless the constant `OK` failed to compile: then all their types are errors too,
/// and rustc says nothing more about a mistake that it has already reported in the verbatim body.
#[derive(Clone, Copy)]
pub struct Gate<const OK: usize>;

impl<const OK: usize> Gate<OK> {
    #[inline(always)]
    pub fn pass<T>(self, value: T) -> T {
        value
    }
}

/// The same for a type that is written out.
pub trait Through<T> {
    type Passed;
}

impl<T, const OK: usize> Through<T> for Gate<OK> {
    type Passed = T;
}

/// Compiles only if both have the same type.
pub fn same<F>(_: F, _: F) {}
