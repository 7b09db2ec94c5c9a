//! The functions that a crate's types have, as far as its source shows them.
//!
//! rustc can be asked for an inherent function only by the type's name, and only where it is visible. A call knows no
//! name, and an impl of a trait may not see it. So the macros list them from the source, and say if the list may lack
//! some. All is by name, so types of one name share a record.

use std::collections::{BTreeSet, HashMap, HashSet};

/// The name of the types that a `macro_rules!` is given.
pub(super) const GIVEN: &str = "$";

/// A module's path with a `::` at its end, without the crate.
type Module = String;

#[derive(Clone)]
pub struct Inherent {
    pub name: String,
    /// How it takes `self`: not at all, by value, by reference or by mutable reference, as 0 to 3.
    pub receiver: u8,
    /// How the path of its type starts, as far as is known, without the crate.
    pub scope: String,
}

/// What the source says of one name of a type.
#[derive(Default)]
pub(super) struct Record {
    pub is_defined: bool,
    pub may_be_copy: bool,
    /// Whether it stands in the arguments of a macro.
    pub is_given: bool,
    pub unmarked: Vec<Inherent>,
    pub marked: Vec<Inherent>,
    /// Whether a `macro_rules!` is given the name of a marked inherent function.
    pub has_unnamed_marked: bool,
    /// Its derives, and the impls of traits that may be marked.
    pub impls: Vec<TraitImpl>,
    /// Where a macro may add to it.
    pub doubts: BTreeSet<Module>,
}

pub(super) struct TraitImpl {
    pub of_trait: String,
    pub module: Module,
    /// `None` for a name that a `macro_rules!` is given.
    pub functions: Vec<Option<String>>,
}

/// A call in marked code.
#[derive(PartialEq, Eq, Hash)]
pub(super) struct Call {
    pub name: String,
    /// The type that its path names, if that is known.
    pub owner: Option<String>,
    /// Unknown in a `macro_rules!`.
    pub module: Option<Module>,
}

#[derive(Default)]
pub struct Crate {
    pub(super) types: HashMap<String, Record>,
    /// Pairs of names for one type.
    pub(super) aliases: Vec<[String; 2]>,
    /// Where there is code that was not read.
    pub(super) gaps: BTreeSet<Module>,
    /// Where it calls another crate's macro that is given no names, and so may add to any type.
    pub(super) macros_without_names: BTreeSet<Module>,
    pub(super) calls: HashSet<Call>,
    /// The names of the marked functions in the arguments of macros.
    pub(super) marked_in_macros: HashSet<String>,
    /// The functions of the traits of each name.
    pub(super) traits: HashMap<String, Vec<Option<String>>>,
    /// The names of the functions in traits and their impls.
    pub trait_functions: HashSet<String>,
    /// Whether any `macro_rules!` of a name is `#[device]`.
    pub macros: HashMap<String, bool>,
    /// Whether all traits of a name are `#[device]` without `for_slices`, so that kernels have them for sized types only.
    pub sized_traits: HashMap<String, bool>,
}

impl Crate {
    /// The names that the type of this name has.
    fn names<'a>(&'a self, ty: &'a str) -> Vec<&'a str> {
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

    /// The functions without `#[device]`. The first list has those with a marked namesake that may be the one that is
    /// meant: for other generic arguments, under another `cfg`, or of another type of the name.
    fn unmarked(&self, ty: &str) -> (Vec<&Inherent>, Vec<&Inherent>) {
        let records = self.records(ty);
        let is_marked = |function: &&Inherent| {
            let mut marked = records.iter().flat_map(|record| &record.marked);
            marked.any(|other| (&other.name, &other.scope) == (&function.name, &function.scope))
        };
        records.iter().flat_map(|record| &record.unmarked).partition(is_marked)
    }

    /// The functions without `#[device]` of the types of this name, and whether those are all.
    pub fn inherents(&self, ty: &str) -> (Vec<Inherent>, bool) {
        (self.unmarked(ty).1.into_iter().cloned().collect(), self.is_whole(ty))
    }

    /// Whether [`Self::inherents`] can lack nothing.
    pub fn is_whole(&self, ty: &str) -> bool {
        let records = self.records(ty);
        self.gaps.is_empty()
            && self.unmarked(ty).0.is_empty()
            && records.iter().any(|record| record.is_defined)
            && records.iter().all(|record| record.doubts.is_empty())
    }

    /// The names by which a kernel may call a trait's function on the type. `standard` gives those of a trait of `std`.
    pub fn trait_functions_of(
        &self,
        ty: &str,
        standard: impl Fn(&str) -> Option<Vec<String>>,
    ) -> BTreeSet<String> {
        let (records, mut names) = (self.records(ty), BTreeSet::new());
        let doubts: Vec<_> = records.iter().flat_map(|record| &record.doubts).chain(&self.gaps).collect();
        let mut unread = doubts.clone();
        for TraitImpl { of_trait, module, functions } in records.iter().flat_map(|record| &record.impls) {
            let declared = self.traits.get(of_trait).cloned();
            let declared = declared.or_else(|| Some(standard(of_trait)?.into_iter().map(Some).collect()));
            for function in functions.iter().cloned().chain(declared.unwrap_or(vec![None])) {
                match function {
                    Some(name) => _ = names.insert(name),
                    None => unread.push(module),
                }
            }
        }
        // An impl whose functions cannot be read asks rustc for their namesakes itself. That leaves the calls which can
        // see a private function that it cannot.
        let writers = || doubts.iter().copied().chain(&self.macros_without_names);
        let sees_more = |call: &str| {
            writers().any(|writer| unread.iter().any(|module| !module.starts_with(enclosing(writer, call))))
        };
        let (own_names, is_hidden_somewhere) = (self.names(ty), writers().any(|writer| sees_more(writer)));
        // A blanket impl relies on a list that is whole, but a macro can add to a type that it is not given. Paths are
        // left out where they may be misspelt, since rustc's error would then be about the reservation.
        let is_whole = self.is_whole(ty);
        let confirms_list = |call: &Call| {
            call.owner.is_none()
                || self.trait_functions.contains(&call.name)
                || !self.macros_without_names.is_empty()
        };
        let calls = self.calls.iter().filter(|call| {
            call.owner.as_deref().is_none_or(|owner| own_names.contains(&owner))
                && (is_hidden_somewhere && call.module.as_deref().is_none_or(sees_more)
                    || is_whole && confirms_list(call))
        });
        names.extend(calls.map(|call| call.name.clone()));
        // Every type has these, from impls for other types.
        names.extend(["into", "try_into"].map(String::from).into_iter().filter(|_| !doubts.is_empty()));
        names
    }

    /// Takes out the names for which [`Self::inherents`] lists every unmarked function, so that a call is refused.
    pub fn remove_listed(&self, ty: &str, names: &mut BTreeSet<String>) {
        let (unsure, sure) = self.unmarked(ty);
        let has =
            |functions: &[&Inherent], name: &str| functions.iter().any(|function| function.name == name);
        names.retain(|name| !has(&sure, name) || has(&unsure, name));
    }

    /// Takes out the names under which the source shows that the type may have a marked inherent function.
    pub fn remove_marked(&self, ty: &str, names: &mut BTreeSet<String>) {
        let records = self.records(ty);
        names.retain(|name| {
            let is_named = |function: &Inherent| function.name == *name;
            let is_given = || self.types.get(name).is_some_and(|word| word.is_given);
            let may_have = |record: &&Record| {
                record.marked.iter().any(is_named) || record.has_unnamed_marked && is_given()
            };
            !(records.iter().any(may_have) || self.marked_in_macros.contains(name))
                || records.iter().any(|record| record.unmarked.iter().any(is_named))
        });
    }

    pub fn defines(&self, ty: &str) -> bool {
        self.types.get(ty).is_some_and(|record| record.is_defined)
    }

    /// Whether the crate has types of this name, none of which is `Copy`.
    pub fn lacks_copy(&self, ty: &str) -> bool {
        self.defines(ty) && self.records(ty).iter().all(|record| !record.may_be_copy)
    }
}

/// The innermost module that holds both.
fn enclosing<'a>(a: &'a str, b: &str) -> &'a str {
    let common = a.split_inclusive("::").zip(b.split_inclusive("::")).take_while(|(a, b)| a == b);
    &a[..common.map(|(name, _)| name.len()).sum()]
}
