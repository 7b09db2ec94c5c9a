//! Refuses a twin that is not that of the function which the host would call: a function that is only spelled
//! like one of `std`, an impl without `#[device]`, or an inherent function that hides a trait's.

use std::marker::PhantomData;

use super::Call;

/// Lets the probe mention the function that a call names, with the call's generic arguments.
pub trait Named<P, R, Arity> {}

impl<F: FnOnce() -> R, R> Named<(), R, [(); 0]> for F {}
impl<F: FnOnce(A) -> R, A, R> Named<(A, ()), R, [(); 1]> for F {}
impl<F: FnOnce(A, B) -> R, A, B, R> Named<(A, (B, ())), R, [(); 2]> for F {}

impl<M, P, R, C> Call<M, P, R, C> {
    pub fn names<const ARITY: usize, F: Named<P, R, [(); ARITY]>>(self, function: F) -> F {
        function
    }
}

/// A call spelled like a function of `std` goes to the library's twin unless it names a `#[device]`
/// function. The library's has an inherent function of this name, which compiles only if the first
/// two are the same function; the third is there to give the second its generic arguments otherwise.
pub trait MaybeStandard {
    fn is_standard<A, B>(_named: A, _standard: B, _sample: B) {}
}

impl<T> MaybeStandard for T {}

/// Whether an impl of a `#[device]` trait is `#[device]` itself.
pub trait Marking {
    const MARKED: bool;
}

pub struct Impl<const MARKED: bool>;

impl<const MARKED: bool> Marking for Impl<MARKED> {
    const MARKED: bool = MARKED;
}

/// Stops the build when a kernel reaches a trait's own twin through an impl that has none, and so may
/// override the method on the host alone.
#[inline(always)]
pub fn require_marked<K: Marking>(_: impl FnOnce() -> K) {
    const { assert!(K::MARKED, "a kernel calls a trait's method through an impl that is not marked `#[device]`") }
}

/// A struct or an enum of the user's, for which the library has no methods.
pub trait Declared {}

/// Tells whether `T` is [`Declared`], where `T` is not generic.
pub struct Origin<T: ?Sized>(PhantomData<T>);

impl<T: Declared> Origin<T> {
    pub const IS_DECLARED: bool = true;
}

pub trait NotDeclared {
    const IS_DECLARED: bool = false;
}

impl<T: ?Sized> NotDeclared for Origin<T> {}

/// Keeps a type or, if `DROPS`, gives `()`.
pub struct Unless<const DROPS: bool>;

pub trait Keep<T: ?Sized> {
    type Kept: ?Sized;
}

impl<T: ?Sized> Keep<T> for Unless<false> {
    type Kept = T;
}

impl<T: ?Sized> Keep<T> for Unless<true> {
    type Kept = ();
}
