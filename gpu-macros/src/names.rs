//! What spelling says about a name, and the names of generated items.
//!
//! Spelling only chooses between lookups for which rustc rejects a wrong guess.

use std::hash::{DefaultHasher, Hash, Hasher};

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

/// The name of the function that says the same for a generic type: its pin. rustc may show it, as it may a twin's.
pub fn pin(name: &Ident) -> Ident {
    format_ident!("{}_is_marked", name.unraw(), span = name.span())
}

/// The name of the function that says that a trait and its supertraits are marked.
pub fn trait_flag(name: &Ident) -> Ident {
    format_ident!("__is_marked_{}", name.unraw())
}

/// The name of a method's marker.
pub fn marker(name: &Ident) -> Ident {
    format_ident!("__has_{}", name.unraw(), span = name.span())
}

/// The same for a method of the library, which may have the name of a user's on the same type.
pub fn library_marker(name: &Ident) -> Ident {
    format_ident!("__gives_{}", name.unraw(), span = name.span())
}

/// The name, for an item that errors should not blame on any one use of it.
pub fn at_call_site(name: &Ident) -> Ident {
    let mut name = name.clone();
    name.set_span(Span::call_site());
    name
}

/// The module of the library that lists a number's own functions.
pub fn number_kind(number: &Ident) -> Option<Ident> {
    let kind = match number.to_string().chars().next().filter(|_| is_primitive(number))? {
        'f' => "float",
        'i' => "signed",
        'u' => "unsigned",
        _ => return None,
    };
    Some(Ident::new(kind, number.span()))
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
    "bool char str u8 i8 u16 i16 u32 i32 u64 i64 u128 i128 usize isize f32 f64"
        .split(' ')
        .any(|primitive| name == primitive)
}

/// The key by which a variant or a named field is looked up. It is clear of the positions at both ends
/// of the range.
pub fn key(name: &Ident) -> Literal {
    key_of(name.unraw().to_string())
}

pub fn key_of(value: impl Hash) -> Literal {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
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
            non_local_definitions,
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
