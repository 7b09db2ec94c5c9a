//! What spelling says about a name, and the names of generated items.
//!
//! Spelling only chooses between lookups for which rustc rejects a wrong guess.

use std::{
    collections::HashMap,
    hash::{DefaultHasher, Hash, Hasher},
    sync::LazyLock,
};

use proc_macro2::{Literal, Span, TokenStream};
use quote::{format_ident, quote};
use syn::{Ident, Member, ext::IdentExt};

/// The name of a method's or an associated function's twin. It reads as prose, since rustc's note on a bound
/// that fails names the function that has the bound.
pub fn twin(name: &Ident) -> Ident {
    format_ident!("{}_in_kernels", name.unraw(), span = name.span())
}

/// The name of the constant that says that an inherent function has a twin.
pub fn flag(name: &Ident) -> Ident {
    format_ident!("__marked_{}", name.unraw(), span = name.span())
}

/// The name of a method's marker.
pub fn marker(name: &Ident) -> Ident {
    format_ident!("__has_{}", name.unraw(), span = name.span())
}

/// The same for a method of the library, which may have the name of a user's on the same type.
pub fn library_marker(name: &Ident) -> Ident {
    format_ident!("__gives_{}", name.unraw(), span = name.span())
}

/// The names of the library's methods and associated functions, each with the traits that give it to numbers
/// as their own. `#[library]` checks what it defines against them.
static LIBRARY: LazyLock<HashMap<&str, Vec<&str>>> = LazyLock::new(|| {
    let lines = include_str!("library_names.txt").lines().map(str::split_whitespace);
    lines.filter_map(|mut words| Some((words.next()?, words.collect()))).collect()
});

pub fn is_in_library(name: &Ident) -> bool {
    LIBRARY.contains_key(name.unraw().to_string().as_str())
}

/// The traits of the library that hold a number's own method of this name.
pub fn number_traits(name: &Ident) -> &'static [&'static str] {
    LIBRARY.get(name.unraw().to_string().as_str()).map_or(&[], Vec::as_slice)
}

/// How many names the table gives to one of those traits.
pub fn count_in(number_trait: &Ident) -> usize {
    LIBRARY.values().filter(|traits| traits.iter().any(|name| number_trait == name)).count()
}

/// The trait that holds `number::name`, if the number has such a function of its own.
pub fn number_trait(number: &Ident, name: &Ident) -> Option<Ident> {
    let own: &[&str] = match number.to_string().chars().next().filter(|_| is_primitive(number))? {
        'f' => &["FloatMethods"],
        'i' => &["IntMethods", "IntCheckedMethods", "SignedMethods"],
        'u' => &["IntMethods", "IntCheckedMethods", "UnsignedMethods"],
        _ => &[],
    };
    number_traits(name).iter().find(|found| own.contains(found)).map(|found| Ident::new(found, name.span()))
}

/// The name of a free function's twin, in the struct that has the function's name.
pub fn free_twin(span: Span) -> Ident {
    Ident::new("in_kernel", span)
}

/// A variable that the user's code cannot name.
pub fn hidden(name: &str) -> Ident {
    Ident::new(name, Span::mixed_site())
}

/// What `self` is called in a twin, whose probe has to bind it with `let`.
pub fn self_variable() -> Ident {
    Ident::new("__self", Span::call_site())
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

/// Joins the items two by two, so that many do not nest deeply.
pub fn tree(
    items: &[TokenStream],
    join: &impl Fn(TokenStream, TokenStream) -> TokenStream,
) -> Option<TokenStream> {
    if items.len() < 2 {
        return items.first().cloned();
    }
    let (left, right) = items.split_at(items.len() / 2);
    Some(join(tree(left, join)?, tree(right, join)?))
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
        #[deny(static_mut_refs, reason = "a kernel cannot use a `static mut`; pass it a `&mut` parameter instead")]
    }
}
