//! Evidence that a type has no inherent function which hides the trait's function that a call has found.
//!
//! The call itself cannot tell. So it raises a [`Doubt`], and the kernel is refused unless one of these settles that:
//!
//! - The name is *reserved*, so that coherence rules such a function out: see `gpu-macros/src/hiding/reservation.rs`.
//! - An impl has *asked* rustc for it, from a module that sees all that the call sees: see `gpu-macros/src/hiding`.
//! - The call names the trait.
//! - The type's crate uses no macro that could write one, and its source shows none.
//! - The type is not the user's, and its sample in `samples.rs` has none.
//!
//! What to reserve is guessed from the source. A wrong guess costs an error, never an answer.

use std::{any::type_name, fmt, marker::PhantomData};

use super::{Key, Lookup, Machine, PlaceType, Witness};

/// What a twin's [`Signature`](super::Signature) says of a trait's function: its `Self`, and whether the trait is the user's.
pub struct OfTrait<T: ?Sized, const IS_OWN: bool>(PhantomData<T>);

/// The caller knows the receiver's type, or the function has a path that is no type parameter's.
pub enum KnownType {}
/// The caller knows the receiver only by its bounds.
pub enum BoundedType {}

/// A function's name as a call spells it.
#[derive(PartialEq)]
pub struct Spelling {
    pub name: &'static str,
    /// Unless it is a method call, any word before it, which may be a type or a trait.
    pub owner: Option<&'static str>,
    pub module: &'static str,
    pub crate_key: Key,
}

/// A call that could find an inherent function. It has the receiver's kind, and the twin's [`OfTrait`] or `()`.
#[derive(Clone, Copy)]
pub struct ByName<Receiver, Found>(pub Receiver, pub Found, pub &'static Spelling);

impl<Found> Lookup for ByName<Witness<BoundedType>, Witness<Found>> {}

impl<Found: Callee> Lookup for ByName<Witness<KnownType>, Witness<Found>> {
    fn check<M: Machine>(self, m: &mut M) {
        if self.2.owner.is_none() {
            m.set_unmarked_bound(false);
        }
        // Where another type hides a function of `std`'s traits, the library has a twin of the type's own.
        if const { Found::IS_OWN || Found::Owner::IS_DECLARED } {
            let doubt =
                Doubt { ty: type_name::<Found::Owner>(), inherents: Found::Owner::INHERENTS, call: self.2 };
            if !doubt.is_settled_by_type() {
                m.doubt(doubt);
            }
        }
    }
}

/// What a twin says of its function.
pub trait Callee {
    /// The type whose inherent functions could hide it.
    type Owner: PlaceType + ?Sized;
    const IS_OWN: bool = false;
}

impl Callee for () {
    type Owner = ();
}

impl<T: PlaceType + ?Sized, const IS_OWN: bool> Callee for OfTrait<T, IS_OWN> {
    type Owner = T::Peeled;
    const IS_OWN: bool = IS_OWN;
}

/// What is known of the inherent functions of a type of the user's.
pub struct Inherents {
    /// Its name and its aliases.
    pub names: &'static [&'static str],
    pub crate_key: Key,
    pub reserved: &'static [&'static str],
    /// Those without `#[device]` that the source shows for types of these names.
    pub unmarked: &'static [&'static str],
    /// Whether there can be no others.
    pub is_sealed: bool,
}

/// Tells whether the type of some name has a certain inherent function, if it has a sample.
pub type Answers = fn(&str) -> Option<bool>;

/// What an impl of a trait has made sure of.
#[derive(Default)]
pub struct Evidence {
    pub of_trait: &'static str,
    pub reserved: &'static [&'static str],
    /// The functions for which it has asked its type, from its module.
    pub asked: &'static [&'static str],
    pub module: &'static str,
    /// Those for which it cannot, with what the samples have said.
    pub unasked: &'static [(&'static str, Answers)],
}

impl Evidence {
    fn answers(&self, name: &str) -> Option<Answers> {
        self.unasked.iter().find(|(function, _)| *function == name).map(|(_, answers)| *answers)
    }

    /// Starts the code of a function in the impl, which is one for `T`.
    #[inline(always)]
    pub fn vouch<T: ?Sized, M: Machine>(&self, name: &str, m: &mut M) {
        if const { M::RECORDS } {
            self.vouch_for(type_name::<T>(), name, m);
        }
    }

    fn vouch_for<M: Machine>(&self, ty: &str, name: &str, m: &mut M) {
        if m.is_under_unmarked_bound() && self.answers(name).is_some() {
            let of_trait = self.of_trait;
            m.refuse(format_args!(
                "a kernel cannot tell whether a bound here has a `{name}`, which would hide that of the generic impl of \
                 `{of_trait}`; write `{of_trait}::{name}(..)`, or put `#[device]` on the traits of all bounds"
            ));
        }
        m.settle(ty, self);
    }
}

/// A call for which the host may have another function. It shows as the reason for refusing the kernel.
pub struct Doubt {
    ty: &'static str,
    /// If the type is the user's.
    inherents: Option<&'static Inherents>,
    call: &'static Spelling,
}

impl Doubt {
    fn is_settled_by_type(&self) -> bool {
        let name = &self.call.name;
        self.inherents
            .is_some_and(|it| it.reserved.contains(name) || it.is_sealed && !it.unmarked.contains(name))
    }

    /// `ty` is the impl's.
    pub fn is_settled_by(&self, ty: &str, evidence: &Evidence) -> bool {
        let (Spelling { name, owner, module, crate_key }, inherents) = (self.call, self.inherents);
        let are_references =
            |before: &str| before.split(['&', ' ']).all(|word| word.is_empty() || word == "mut");
        let names_trait = *owner == Some(evidence.of_trait)
            && inherents.is_none_or(|it| !it.names.contains(&evidence.of_trait));
        // Another crate sees only what is public.
        let sees_as_much = inherents.is_none_or(|it| it.crate_key != *crate_key)
            || evidence
                .module
                .strip_prefix(module)
                .is_some_and(|rest| rest.is_empty() || rest.starts_with("::"));
        let sample_lacks = |answers: Answers| !answers(self.ty).unwrap_or(inherents.is_some());
        ty.strip_suffix(self.ty).is_some_and(are_references)
            && (names_trait
                || evidence.reserved.contains(name)
                || sees_as_much && evidence.asked.contains(name)
                || evidence.answers(name).is_some_and(sample_lacks))
    }
}

impl PartialEq for Doubt {
    fn eq(&self, other: &Self) -> bool {
        (self.ty, self.call) == (other.ty, other.call)
    }
}

impl fmt::Display for Doubt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { ty, inherents, call: Spelling { name, .. } } = self;
        match inherents {
            None => write!(
                f,
                "`{ty}` may have a `{name}` of its own, which the host would call here and kernels lack; "
            )?,
            Some(inherents) if inherents.unmarked.contains(name) => write!(
                f,
                "`{ty}` has a `{name}` of its own, which the host may call here; put `#[device]` on it, or "
            )?,
            Some(_) => write!(
                f,
                "a kernel cannot tell whether a macro gives `{ty}` a `{name}` of its own, which the host would call here; "
            )?,
        }
        write!(f, "name the trait that you mean, as in `Trait::{name}(..)`")
    }
}
