//! Evidence that a twin belongs to the function that rustc chose for the original.
//!
//! Twins are found by name, so a namesake without `#[device]` could be passed over. Each way in which that can
//! happen has its own check:
//!
//! | The namesake is | Noticed by |
//! |---|---|
//! | A method that takes the receiver at an earlier step | The probe's search for rivals, in `rival.rs` |
//! | An inherent function that hides a trait's | The trait's impl, as `gpu-macros/src/hiding` describes |
//! | The same, where the impl cannot see it or name the type | A [`Doubt`](super::Doubt), when the kernel is recorded |
//! | A method of an unmarked bound, which hides that of a blanket impl | [`under_bounds`], when the kernel is recorded |
//! | A free function that shadows a marked one | [`FreeFunction`], when the kernel is recorded |
//! | A macro, a derive or a trait named like one of `std` | An import that is then ambiguous with [`standard`] |
//! | A hand-written impl of `PartialEq`, `Clone`, `Default` or an ordering | The derive, as `derived.rs` describes |
//! | A method that is named like one of glam's traits' | The witnesses in `library/crates/imports.rs` |

use std::{any::type_name, marker::PhantomData};

use super::{Call, Evidence, Machine, Witness};

/// What kernels take the names of `std`'s macros, derives and traits to mean.
pub mod standard {
    pub use std::{
        convert::{TryFrom, TryInto},
        iter::{FromIterator, Product, Sum},
        ops::*,
        prelude::v1::*,
    };
}

/// How the names of the library's types start.
const LIBRARY: &str = concat!(env!("CARGO_CRATE_NAME"), "::library::");

/// How a call found its callee. Only a recorder is told.
pub trait Lookup: Copy {
    const IS_UNDER_UNMARKED_BOUND: bool = false;

    #[inline(always)]
    fn check<M: Machine>(self, _: &mut M) {}
}

/// The library's own calls, and those that need no more evidence than the probe has.
impl Lookup for () {}

/// A type parameter's function that is named as a value, where a bound's trait is not `#[device]`.
#[derive(Clone, Copy)]
pub struct UnderUnmarkedBound;

impl Lookup for UnderUnmarkedBound {
    const IS_UNDER_UNMARKED_BOUND: bool = true;
}

/// Passes on the arguments of a call in a function with bounds, whose traits may lack `#[device]`.
#[inline(always)]
pub fn under_bounds<A, M: Machine>(arguments: A, are_marked: impl FnOnce() -> bool, m: &mut M) -> A {
    if const { M::RECORDS } && !are_marked() {
        m.set_unmarked_bound(true);
    }
    arguments
}

/// A path, which names the struct `Twin` in the type namespace and the function `F` in the value namespace. Either
/// may shadow another item without the other doing so.
pub struct FreeFunction<Twin, F>(PhantomData<(Twin, F)>);

impl<Twin, F> Witness<FreeFunction<Twin, F>> {
    /// Takes the function's type. Its generic arguments follow from its coercion to the twin's `Pointer`.
    pub fn names(self, _: Witness<Twin>, _function: &F) {}
}

impl<Twin, F> Lookup for Witness<FreeFunction<Twin, F>> {
    fn check<M: Machine>(self, m: &mut M) {
        let function = type_name::<F>();
        if !is_twin_of(type_name::<Twin>(), function) {
            m.refuse(format_args!(
                "a kernel cannot call `{function}`, which is only named like a function that it can call; \
                 put `#[device]` on its definition"
            ));
        }
    }
}

fn is_twin_of(twin: &str, function: &str) -> bool {
    fn ends(path: &str) -> (Option<&str>, Option<&str>) {
        let mut names = path.split('<').next().unwrap_or(path).split("::");
        (names.next(), names.last())
    }

    match twin.strip_prefix(LIBRARY) {
        // The twins of another crate's functions are in a module that has the crate's name.
        Some(path) if let Some(path) = path.strip_prefix("crates::") => ends(path) == ends(function),
        Some(path) => (Some("core"), ends(path).1) == ends(function),
        None => function.strip_prefix(twin).is_some_and(|rest| rest.is_empty() || rest.starts_with('<')),
    }
}

impl<M, A, R, C> Call<M, (A, ()), R, C> {
    /// Lets the probe mention an operator's real function, with the call's generic arguments.
    pub fn names_operator(self, _: unsafe fn(A) -> R) {}

    /// The same for an intrinsic, through a closure that calls it.
    pub fn names_intrinsic(self, _: impl FnOnce(A) -> R) {}
}

impl<M, A, B, R, C> Call<M, (A, (B, ())), R, C> {
    /// The same for a binary operator.
    pub fn names_binary_operator(self, _: unsafe fn(A, B) -> R) {}
}

/// An impl of a `#[device]` trait, as the trait's default methods see it.
pub trait Marking {
    /// Whether it is `#[device]` itself.
    const MARKED: bool;

    /// That for the default methods which it leaves out.
    fn evidence(self) -> Evidence;
}

pub struct Impl<const MARKED: bool>(pub Evidence);

impl<const MARKED: bool> Marking for Impl<MARKED> {
    const MARKED: bool = MARKED;

    fn evidence(self) -> Evidence {
        self.0
    }
}

/// Starts the twin of a default method. An impl that is not marked may override the method on the host alone, so
/// that stops the build.
#[inline(always)]
pub fn inherit<T: ?Sized, K: Marking, M: Machine>(marking: impl FnOnce() -> K, name: &str, m: &mut M) {
    const { assert!(K::MARKED, "a kernel calls a trait's method through an impl that is not marked `#[device]`") }
    if const { M::RECORDS } {
        marking().evidence().vouch::<T, M>(name, m);
    }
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

/// Whether a call of a library's marker found it, and not a fallback that returns some bytes.
pub const fn is_in_library<R>(_call: &impl FnOnce() -> R) -> bool {
    size_of::<R>() == 0
}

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

/// The bound of a reserved name, which nothing meets. rustc's error has no words of ours but this name.
pub trait ATraitsFunctionIsHiddenByAnUnmarkedOne {}

/// A pair of the function that a path names and the trait's, if the two are one.
#[diagnostic::on_unimplemented(
    message = "this type has another function of this name, which is not `#[device]`",
    label = "it hides this one",
    note = "a call would mean that one on the host; put `#[device]` on its impl, or rename one"
)]
pub trait Unhidden {}

#[diagnostic::do_not_recommend]
impl<F> Unhidden for (F, F) {}

/// With a second impl, rustc waits for both types, and then reports the bound and not a mismatch.
#[diagnostic::do_not_recommend]
impl<F> Unhidden for (F, PhantomData<F>) {}
