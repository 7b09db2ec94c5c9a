//! What spelling says about a name, and the names of generated items.
//!
//! Spelling only chooses between lookups for which rustc rejects a wrong guess.

use std::hash::{DefaultHasher, Hash, Hasher};

use proc_macro2::{Literal, Span, TokenStream};
use quote::{format_ident, quote};
use syn::{Ident, Member, ext::IdentExt};

/// The name of a method's or an associated function's twin.
pub fn twin(name: &Ident) -> Ident {
    format_ident!("__gpu_{}", name.unraw(), span = name.span())
}

/// The name of a method's marker.
pub fn marker(name: &Ident) -> Ident {
    format_ident!("__has_{}", name.unraw(), span = name.span())
}

/// Whether the library has a method or an associated function of this name. Those have no markers.
pub fn is_in_library(name: &Ident) -> bool {
    let name = name.unraw().to_string();
    include_str!("library_names.txt").lines().any(|known| known == name)
}

/// The name of a free function's twin, in the struct that has the function's name.
pub fn free_twin(span: Span) -> Ident {
    Ident::new("__gpu_call", span)
}

/// A variable that the user's code cannot name.
pub fn hidden(name: &str) -> Ident {
    Ident::new(name, Span::mixed_site())
}

/// Whether the name is spelled as a type's, a constant's or a variant's.
pub fn is_capitalised(name: &Ident) -> bool {
    name.unraw().to_string().trim_start_matches('_').starts_with(char::is_uppercase)
}

pub fn is_primitive(name: &Ident) -> bool {
    ["bool", "u8", "i8", "u16", "i16", "u32", "i32", "u64", "i64", "usize", "isize", "f32", "f64"]
        .iter()
        .any(|primitive| name == primitive)
}

/// The key by which a variant or a named field is looked up. It is clear of the positions at both ends
/// of the range.
pub fn key(name: &Ident) -> Literal {
    let mut hasher = DefaultHasher::new();
    name.unraw().to_string().hash(&mut hasher);
    Literal::u64_unsuffixed(hasher.finish() >> 2 | 1 << 62)
}

pub fn member_key(member: &Member) -> Literal {
    match member {
        Member::Named(name) => key(name),
        Member::Unnamed(index) => Literal::u64_unsuffixed(index.index.into()),
    }
}

/// `(first, (second, ()))`, as a type, a value or a pattern.
pub fn list<T: quote::ToTokens>(
    items: impl IntoIterator<Item = T, IntoIter: DoubleEndedIterator>,
) -> TokenStream {
    items.into_iter().rev().fold(quote!(()), |rest, item| quote!((#item, #rest)))
}

/// Turns lints off in generated code. The verbatim copy of the user's code gets them all.
pub fn allow_lints() -> TokenStream {
    quote! {
        #[allow(
            warnings,
            unused,
            nonstandard_style,
            deprecated,
            irrefutable_let_patterns,
            overflowing_literals,
            arithmetic_overflow,
            unconditional_panic,
            private_bounds,
            private_interfaces,
            unreachable_pub,
            unused_qualifications,
            unused_results,
            elided_lifetimes_in_paths,
            trivial_casts,
            trivial_numeric_casts,
            clippy::all,
            clippy::pedantic,
            clippy::nursery,
            clippy::restriction
        )]
    }
}
