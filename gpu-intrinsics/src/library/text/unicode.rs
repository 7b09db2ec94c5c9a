//! Unicode's tables. The host makes each when a kernel first needs it, by asking about every `char`, so that kernels
//! have the version of Unicode that it has.

use std::{
    char::{ToLowercase, ToUppercase},
    sync::OnceLock,
};

use gpu_macros::library;

use crate::{
    library::iter::{
        iterators,
        slice::{Walk, walk},
    },
    semantics::Value,
};

pub const ALPHABETIC: usize = 0;
pub const NUMERIC: usize = 1;
pub const LOWERCASE: usize = 2;
pub const UPPERCASE: usize = 3;
pub const PRINTABLE: usize = 4;

const PROPERTIES: [fn(char) -> bool; 5] =
    [char::is_alphabetic, char::is_numeric, char::is_lowercase, char::is_uppercase, |c| {
        c.escape_debug().len() == 1
    }];

/// Where each run of `char`s that have the property starts, and where it ends.
fn boundaries_on_host(property: usize) -> &'static [char] {
    static TABLES: [OnceLock<Vec<char>>; PROPERTIES.len()] = [const { OnceLock::new() }; _];
    TABLES[property].get_or_init(|| {
        let mut held = false;
        (char::MIN..=char::MAX)
            .filter(|&c| std::mem::replace(&mut held, PROPERTIES[property](c)) != held)
            .collect()
    })
}

#[library]
fn boundaries<const PROPERTY: usize>() -> &'static [char] {
    machine!(|m| Value::lift_host_value(&boundaries_on_host(PROPERTY), m))
}

#[library]
pub fn has<const PROPERTY: usize>(c: char, if_ascii: bool) -> bool {
    if c.is_ascii() {
        if_ascii
    } else {
        boundaries::<PROPERTY>().partition_point(|&boundary| boundary <= c) % 2 == 1
    }
}

/// A `char`, and what it is in another case, filled up with zeros.
type Mapping = (char, [char; 3]);

/// Those that change, in order.
fn mappings_on_host(upper: bool) -> &'static [Mapping] {
    fn mapping(c: char, mut changed: impl Iterator<Item = char>) -> Option<Mapping> {
        let first = changed.next().filter(|&first| first != c)?;
        Some((c, [Some(first), changed.next(), changed.next()].map(Option::unwrap_or_default)))
    }

    static TABLES: [OnceLock<Vec<Mapping>>; 2] = [const { OnceLock::new() }; _];
    let of = |c: char| if upper { mapping(c, c.to_uppercase()) } else { mapping(c, c.to_lowercase()) };
    TABLES[usize::from(upper)].get_or_init(|| (char::MIN..=char::MAX).filter_map(of).collect())
}

#[library]
fn mappings<const UPPER: bool>() -> &'static [Mapping] {
    machine!(|m| Value::lift_host_value(&mappings_on_host(UPPER), m))
}

#[library]
pub fn in_case<const UPPER: bool>(c: char, if_ascii: char) -> Walk<[char; 3]> {
    let mut changed = [if_ascii, '\0', '\0'];
    if !c.is_ascii()
        && let Ok(index) = mappings::<UPPER>().binary_search_by_key(&c, |mapping| mapping.0)
    {
        changed = mappings::<UPPER>()[index].1;
    }
    walk(changed, 1 + (changed[1] != '\0') as usize + (changed[2] != '\0') as usize)
}

iterators! {
    [] ToLowercase => Walk<[char; 3]>;
    [] ToUppercase => Walk<[char; 3]>;
}
