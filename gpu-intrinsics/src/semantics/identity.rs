//! Evidence that a twin belongs to the function that rustc chose for the original.
//!
//! Twins are found by name, so a namesake without `#[device]` could be passed over. Each way in which that can
//! happen has its own check:
//!
//! | The namesake is | Noticed by |
//! |---|---|
//! | A method that takes the receiver at an earlier step | The probe's search for rivals, in `rival.rs` |
//! | An inherent function that hides a trait's | The trait's impl, as `gpu-macros/src/hiding.rs` describes |
//! | The same, where the impl cannot see it or name the type | The type's [`Inherents`], when the kernel is recorded |
//! | The same, where a macro writes it | Coherence, as `gpu-macros/src/reservation.rs` describes |
//! | A method of an unmarked bound, which hides that of a blanket impl | [`require_qualified`], when the kernel is recorded |
//! | A free function that shadows a marked one | [`FreeFunction`], when the kernel is recorded |
//! | A macro, a derive or a trait named like one of `std` | An import that is then ambiguous with [`standard`] |
//! | A hand-written impl of `PartialEq`, `Clone`, `Default` or an ordering | The derive, as `derived.rs` describes |
//! | A method that is named like one of glam's traits' | The witnesses in `library/crates/imports.rs` |

use std::{any::type_name, marker::PhantomData};

use super::{Call, Key, Machine, PlaceType, Witness};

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
pub struct OwnType<T, const RECEIVER: u8>(PhantomData<T>);
/// It is a type parameter, or a type of `std`.
pub enum OtherType {}

/// A call of the method whose name has this key.
#[derive(Clone, Copy)]
pub struct Method<const KEY: Key, L>(pub L);

impl<const KEY: Key, T: PlaceType, const RECEIVER: u8> Lookup for Method<KEY, Witness<OwnType<T, RECEIVER>>> {
    fn announce<M: Machine>(m: &mut M) {
        refuse_inherent::<M>(
            T::UNMARKED_FUNCTIONS,
            type_name::<T>(),
            |function| (function.key, function.receiver) == (KEY, RECEIVER),
            m,
        );
        m.name_owner(0);
    }
}

impl<const KEY: Key> Lookup for Method<KEY, Witness<OtherType>> {}

/// The owner of a call that may be of a function of a bound whose trait is not `#[device]`.
pub const UNMARKED_BOUND: Key = 1;

/// Passes on the arguments of a call in a function that has such a bound, unless `are_marked` says otherwise.
#[inline(always)]
pub fn under_bounds<A, M: Machine>(arguments: A, are_marked: impl FnOnce() -> bool, m: &mut M) -> A {
    if const { M::RECORDS } && !are_marked() {
        m.name_owner(UNMARKED_BOUND);
    }
    arguments
}

/// The inherent functions of a type that are not `#[device]`, as the macro found them in the crate's source.
#[derive(Clone, Copy)]
pub struct Inherents {
    pub functions: &'static [Inherent],
    /// Whether there can be no others, as another macro could add.
    pub is_whole: bool,
}

/// The fields are those of its namesake in `gpu-macros`, and the key of the name.
pub struct Inherent {
    pub name: &'static str,
    pub key: Key,
    pub receiver: u8,
    pub scope: &'static str,
}

impl Inherents {
    pub const NONE: Self = Self { functions: &[], is_whole: true };
}

/// What a type has unless the macro gives it an inherent constant of this name.
pub trait AllMarked {
    const UNMARKED_IN_SOURCE: Inherents = Inherents::NONE;
}

impl<T: ?Sized> AllMarked for T {}

fn refuse_inherent<M: Machine>(
    inherents: Inherents,
    ty: &str,
    is_meant: impl Fn(&Inherent) -> bool,
    m: &mut M,
) {
    let is_of_type =
        |function: &Inherent| ty.split_once("::").is_some_and(|(_, path)| path.starts_with(function.scope));
    if let Some(Inherent { name, .. }) = inherents.functions.iter().find(|it| is_meant(it) && is_of_type(it))
    {
        m.refuse(format_args!(
            "`{ty}` has a `{name}` of its own, which the host would call here; put `#[device]` on it, or name the trait whose `{name}` you mean"
        ));
    }
}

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
pub fn inherit<T: PlaceType + ?Sized, const IS_GENERIC: usize, K: Marking, M: Machine>(
    _: impl FnOnce() -> K,
    path: TraitFunction,
    m: &mut M,
) {
    const { assert!(K::MARKED, "a kernel calls a trait's method through an impl that is not marked `#[device]`") }
    if const { !K::IS_UNHIDDEN[IS_GENERIC] } {
        require_qualified::<T, M>(path, m);
    }
}

/// Starts a twin whose impl cannot ask rustc what else `T` has of the same name. Unless the call names the trait, the
/// source has to rule that out.
#[inline(always)]
pub fn require_qualified<T: PlaceType + ?Sized, M: Machine>(path: TraitFunction, m: &mut M) {
    if const { M::RECORDS } {
        rule_out(path, T::Peeled::UNMARKED_FUNCTIONS, type_name::<T::Peeled>(), m);
    }
}

fn rule_out<M: Machine>((key, of_trait, name): TraitFunction, inherents: Inherents, ty: &str, m: &mut M) {
    match m.owner().filter(|&owner| owner != key) {
        None => {}
        Some(UNMARKED_BOUND) => m.refuse(format_args!(
            "a kernel cannot tell whether a bound here has a `{name}`, which would hide that of the generic impl of \
             `{of_trait}`; write `{of_trait}::{name}(..)`, or put `#[device]` on the traits of all bounds"
        )),
        Some(_) if inherents.is_whole => refuse_inherent(inherents, ty, |function| function.name == name, m),
        Some(_) => m.refuse(format_args!(
            "a kernel cannot tell whether a macro gives `{ty}` a `{name}` of its own, which would hide that of the \
             generic impl of `{of_trait}`; write `{of_trait}::{name}(..)`"
        )),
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
