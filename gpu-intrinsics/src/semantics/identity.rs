//! Evidence that a twin belongs to the function that rustc chose for the original.
//!
//! Twins are found by name, so a namesake without `#[device]` could be passed over. Each way in which that can
//! happen has its own check:
//!
//! | The namesake is | Noticed by |
//! |---|---|
//! | A method that takes the receiver at an earlier step | The probe's search for rivals, in `rival.rs` |
//! | An inherent function that hides a trait's | The trait's impl, as `gpu-macros/src/item/hiding.rs` describes |
//! | The same, where the impl cannot name the type | [`require_qualified`], when the kernel is recorded |
//! | A free function that shadows a marked one | [`FreeFunction`], when the kernel is recorded |
//! | A macro, a derive or a trait named like one of `std` | An import that is then ambiguous with [`standard`] |
//! | A hand-written impl of `PartialEq`, `Clone` or `Default` | The derive, as `derived.rs` describes |

use std::{any::type_name, marker::PhantomData};

use super::{Call, Key, Machine, Pointee, Witness};

/// What kernels take the names of `std`'s macros, derives and traits to mean.
pub mod standard {
    pub use std::{
        convert::{TryFrom, TryInto},
        iter::{Product, Sum},
        ops::*,
        prelude::v1::*,
    };
}

/// How the names of the library's types start.
const LIBRARY: &str = concat!(env!("CARGO_CRATE_NAME"), "::library::");

/// How a call found its callee. Only a recorder is told.
pub trait Lookup: Copy {
    #[inline(always)]
    fn announce<M: Machine>(_: &mut M) {}
}

/// The library's own calls, and those that need no more evidence than the probe has.
impl Lookup for () {}

/// `Owner::name`, where `Owner` may be a type or a trait, and is no type parameter. `KEY` is that of its name.
#[derive(Clone, Copy)]
pub struct Owner<const KEY: Key>;

impl<const KEY: Key> Lookup for Owner<KEY> {
    fn announce<M: Machine>(m: &mut M) {
        m.name_owner(KEY);
    }
}

/// The receiver of a method call is known to be a type of the user's, which may have inherent methods.
pub enum OwnType {}
/// It is a type parameter, or a type of `std`.
pub enum OtherType {}

impl Lookup for Witness<OwnType> {
    fn announce<M: Machine>(m: &mut M) {
        m.name_owner(0);
    }
}

impl Lookup for Witness<OtherType> {}

/// A path, which names the struct `Twin` in the type namespace and the function `F` in the value namespace. Either
/// may shadow another item without the other doing so.
pub struct FreeFunction<Twin, F>(PhantomData<(Twin, F)>);

impl<Twin, F> Witness<FreeFunction<Twin, F>> {
    /// Takes the function's type. Its generic arguments follow from its coercion to the twin's `Pointer`.
    pub fn names(self, _: Witness<Twin>, _function: &F) {}
}

impl<Twin, F> Lookup for Witness<FreeFunction<Twin, F>> {
    fn announce<M: Machine>(m: &mut M) {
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

/// What is known about an impl of a `#[device]` trait.
pub trait Marking {
    /// Whether it is `#[device]` itself.
    const MARKED: bool;
    /// Whether it has ruled out inherent namesakes of the default methods without generic parameters, and of
    /// those with some.
    const IS_UNHIDDEN: [bool; 2];
}

pub struct Impl<const MARKED: bool, const PLAIN: bool, const GENERIC: bool>;

impl<const MARKED: bool, const PLAIN: bool, const GENERIC: bool> Marking for Impl<MARKED, PLAIN, GENERIC> {
    const MARKED: bool = MARKED;
    const IS_UNHIDDEN: [bool; 2] = [PLAIN, GENERIC];
}

/// The key of a trait's name, that name, and the name of one of its functions.
pub type TraitFunction = (Key, &'static str, &'static str);

/// Starts the twin of a default method. An impl that is not marked may override the method on the host alone, so
/// that stops the build.
#[inline(always)]
pub fn inherit<T: Pointee + ?Sized, const IS_GENERIC: usize, K: Marking, M: Machine>(
    _: impl FnOnce() -> K,
    path: TraitFunction,
    m: &mut M,
) {
    const { assert!(K::MARKED, "a kernel calls a trait's method through an impl that is not marked `#[device]`") }
    if const { !K::IS_UNHIDDEN[IS_GENERIC] } {
        require_qualified::<T, M>(path, m);
    }
}

/// Starts a twin whose impl cannot ask whether `T` has an inherent function of the same name. If `T` may have one,
/// the call has to rule it out, by going through a bound or by naming the trait.
#[inline(always)]
pub fn require_qualified<T: Pointee + ?Sized, M: Machine>((key, of_trait, name): TraitFunction, m: &mut M) {
    if const { M::RECORDS && T::Peeled::IS_DECLARED } && m.owner().is_some_and(|owner| owner != key) {
        let ty = type_name::<T::Peeled>();
        m.refuse(format_args!(
            "a kernel cannot tell whether `{ty}` has a `{name}` of its own, which would hide that of the generic \
             impl of `{of_trait}`; write `{of_trait}::{name}(..)`, or put `#[device]` on the type's own"
        ));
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
