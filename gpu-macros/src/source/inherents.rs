//! The functions that a crate's types have, as far as its source shows them.
//!
//! They say which names to [reserve](crate::hiding::reservation). All is by name, so types of one name share a record.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::crate_name;
use crate::standard;

/// The name of the types that a `macro_rules!` is given.
pub(super) const GIVEN: &str = "$";

/// The functions of `std`'s traits that are called by a type's path.
const BY_PATH: &str = "default clone from try_from from_iter";

pub(super) struct Inherent {
    pub name: String,
    /// The module that defines its type, if that is known, without the crate and with a `::` before each name.
    pub module: Option<String>,
}

/// What the source says of one name of a type.
#[derive(Default)]
pub(super) struct Record {
    pub definitions: usize,
    pub may_be_copy: bool,
    /// Whether it stands in the arguments of a macro.
    pub is_given: bool,
    /// Whether a macro may add to it.
    pub is_doubtful: bool,
    /// Whether an inherent impl has anything but marked functions.
    pub has_host_impl: bool,
    pub unmarked: Vec<Inherent>,
    pub marked: Vec<Inherent>,
    /// The macros that are given the names of marked inherent functions.
    pub marking_macros: Vec<String>,
    /// The traits that it derives or that may have a marked impl for it, and the functions in those impls.
    pub traits: Vec<String>,
    pub trait_functions: Vec<String>,
}

/// A call in marked code.
#[derive(PartialEq, Eq, Hash)]
pub(super) struct Call {
    pub name: String,
    /// The type that its path names, if that is known.
    pub owner: Option<String>,
}

/// A call of a macro that may write items.
pub(super) struct MacroCall {
    pub name: String,
    /// Those in its arguments, with [`GIVEN`] if another macro passes it any.
    pub words: HashSet<String>,
    /// The marked functions in them, but for those of traits.
    pub marked: Vec<String>,
}

#[derive(Default)]
pub struct Crate {
    pub(super) types: HashMap<String, Record>,
    /// Pairs of names for one type.
    pub(super) aliases: Vec<[String; 2]>,
    /// Whether there is code that was not read.
    pub(super) has_gaps: bool,
    pub(super) macro_calls: Vec<MacroCall>,
    /// The names of the macros that it calls, anywhere.
    pub(super) called_macros: HashSet<String>,
    /// Whether it has an attribute or a derive that may write items, or an impl in a macro's arguments.
    pub(super) has_unread_items: bool,
    pub(super) calls: HashSet<Call>,
    /// The functions of the traits of each name.
    pub(super) traits: HashMap<String, Vec<String>>,
    /// The names of the functions in traits and their impls.
    pub(super) trait_functions: HashSet<String>,
    /// Whether any `macro_rules!` of a name is `#[device]`.
    pub macros: HashMap<String, bool>,
    /// Whether all traits of a name are `#[device]` without `for_slices`, so that kernels have them for sized types only.
    pub sized_traits: HashMap<String, bool>,
}

impl Crate {
    /// The names that the type of this name has.
    pub fn names<'a>(&'a self, ty: &'a str) -> Vec<&'a str> {
        let mut names = vec![ty];
        while let Some(next) =
            self.aliases.iter().find_map(|[a, b]| match [a, b].map(|name| names.contains(&&**name)) {
                [true, false] => Some(b),
                [false, true] => Some(a),
                _ => None,
            })
        {
            names.push(next);
        }
        names
    }

    /// Those of its names, and if a macro is given one of those, that of all such types.
    fn records(&self, ty: &str) -> Vec<&Record> {
        let mut records: Vec<_> =
            self.names(ty).into_iter().filter_map(|name| self.types.get(name)).collect();
        if records.iter().any(|record| record.is_given) {
            records.extend(self.types.get(GIVEN));
        }
        records
    }

    /// The names of the inherent functions without `#[device]`.
    pub fn unmarked(&self, ty: &str) -> BTreeSet<&str> {
        self.records(ty).iter().flat_map(|record| &record.unmarked).map(|function| &*function.name).collect()
    }

    /// Whether no macro is seen to have anything to do with the type.
    pub fn is_whole(&self, ty: &str) -> bool {
        let records = self.records(ty);
        !self.has_gaps
            && records.iter().any(|record| record.definitions > 0)
            && records.iter().all(|record| !record.is_doubtful)
    }

    /// Whether [`Self::unmarked`] can lack nothing. A macro can add to a type that it is not given, and an impl for
    /// another name than a definition's may be for any type.
    pub fn is_sealed(&self, ty: &str) -> bool {
        let is_known = |name: &String| {
            self.macros.contains_key(name)
                || name != "include" && standard::is_macro(name)
                || ["argument", "device_fn", "offload"].contains(&&**name)
        };
        self.is_whole(ty)
            && !self.has_unread_items
            && self.called_macros.iter().all(is_known)
            && self
                .types
                .iter()
                .all(|(name, record)| !record.has_host_impl || name != GIVEN && record.definitions > 0)
    }

    /// The names that marked code may call on the type.
    pub fn called_on(&self, ty: &str) -> BTreeSet<String> {
        self.called(ty, |_| true)
    }

    fn called(&self, ty: &str, counts: impl Fn(&Call) -> bool) -> BTreeSet<String> {
        let names = self.names(ty);
        let is_on_type = |call: &&Call| call.owner.as_deref().is_none_or(|owner| names.contains(&owner));
        self.calls
            .iter()
            .filter(is_on_type)
            .filter(|call| counts(call))
            .map(|call| call.name.clone())
            .collect()
    }

    /// The names by which a kernel may call a trait's function on the type. `standard` gives those of a trait of `std`.
    pub fn names_to_reserve(
        &self,
        ty: &str,
        standard: impl Fn(&str) -> Option<Vec<String>>,
    ) -> BTreeSet<String> {
        // Every type has these, from impls for other types.
        let mut names = BTreeSet::from(["into", "try_into"].map(String::from));
        for record in self.records(ty) {
            let declared = record
                .traits
                .iter()
                .filter_map(|name| self.traits.get(name).cloned().or_else(|| standard(name)));
            names.extend(declared.flatten().chain(record.trait_functions.iter().cloned()));
        }
        // Any call may be of a blanket impl's function, but a macro may well give the type a getter that is named like
        // another type's method. Paths are left out where they may be misspelt, since rustc's error would then be about
        // the reservation.
        let is_whole = self.is_whole(ty);
        names.extend(self.called(ty, |Call { name, owner }| match owner {
            None => is_whole,
            Some(_) => self.trait_functions.contains(name) || BY_PATH.split(' ').any(|known| known == name),
        }));
        names
    }

    /// The paths of the modules whose type of this name has an inherent function of that one, or `None` if any may have.
    pub fn owners(&self, ty: &str, name: &str, counts_marked: bool) -> Option<BTreeSet<String>> {
        let records = self.records(ty);
        let (names, is_given) = (self.names(ty), self.types.get(name).is_some_and(|word| word.is_given));
        let may_mark = |MacroCall { name: called, words, marked }: &MacroCall| {
            let is_marking = || records.iter().any(|record| record.marking_macros.contains(called));
            marked.iter().any(|it| it == name)
                && (words.contains(GIVEN) || names.iter().any(|&ty| words.contains(ty)))
                || (words.contains(name) || is_given && words.contains(GIVEN)) && is_marking()
        };
        if counts_marked && self.macro_calls.iter().any(may_mark) {
            return None;
        }
        let has_several = records.iter().map(|record| record.definitions).sum::<usize>() > 1;
        let marked = records.iter().flat_map(|record| &record.marked).filter(|_| counts_marked);
        let functions = records.iter().flat_map(|record| &record.unmarked).chain(marked);
        (functions.filter(|function| function.name == name))
            .map(|function| Some(crate_name()? + function.module.as_ref().filter(|_| has_several)?))
            .collect()
    }

    pub fn defines(&self, ty: &str) -> bool {
        self.types.get(ty).is_some_and(|record| record.definitions > 0)
    }

    /// Whether the crate has types of this name, none of which is `Copy`.
    pub fn lacks_copy(&self, ty: &str) -> bool {
        self.defines(ty) && self.records(ty).iter().all(|record| !record.may_be_copy)
    }
}
