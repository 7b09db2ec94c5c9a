//! Refuses an inherent function that hides a trait's, where [`hiding`](crate::hiding) cannot: one that a macro writes, so
//! that the source does not show it, and that the impl of the trait cannot ask rustc for, as it is private.
//!
//! A type *reserves* a name with an inherent constant, under a bound that does not hold. No path or call finds that. But
//! coherence must allow for the bound holding one day, and so rejects any other inherent item of the name in the crate.
//! Two reservations would reject each other, so they are made by the type, and not by each impl.

use std::collections::BTreeSet;

use proc_macro2::{Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::{DeriveInput, Generics, Ident, ItemImpl, Type, parse_quote, spanned::Spanned};

use crate::{
    context::Context,
    hiding::Subject,
    mirror, names, source,
    syntax::{bare_type, has_word},
};

/// For a struct or an enum: the functions of its traits.
pub fn of_type(input: &DeriveInput, context: Context) -> Option<TokenStream> {
    let (name, (_, arguments, _)) = (&input.ident, input.generics.split_for_impl());
    reserve(trait_functions(name), name, &parse_quote!(#name #arguments), &input.generics, context)
}

/// For an impl of one of the iterator traits: the provided methods, which are too many to ask rustc for.
pub fn of_iterator(block: &ItemImpl, of_trait: &Ident, context: Context) -> Option<TokenStream> {
    if context.is_library() || context.is_copy {
        return None;
    }
    let Type::Path(syn::TypePath { qself: None, path }) = bare_type(&block.self_ty) else { return None };
    let (name, provided) = (&path.segments.last()?.ident, mirror::provided_methods(of_trait)?);
    let names = &provided.split_whitespace().map(String::from).collect() - &trait_functions(name);
    // `Self::Item` means nothing in an inherent impl.
    let mut generics = block.generics.clone();
    let predicates = &mut generics.make_where_clause().predicates;
    *predicates =
        std::mem::take(predicates).into_iter().filter(|predicate| !has_word(predicate, "Self")).collect();
    reserve(names, name, &block.self_ty, &generics, context)
}

fn trait_functions(ty: &Ident) -> BTreeSet<String> {
    let standard = |name: &str| {
        let name = syn::parse_str(name).ok()?;
        mirror::of_name(&name).map(|_| mirror::functions(&name).iter().map(Ident::to_string).collect())
    };
    source::with_crate(|all| all.trait_functions_of(&ty.to_string(), standard))
}

fn reserve(
    mut names: BTreeSet<String>,
    name: &Ident,
    ty: &Type,
    generics: &Generics,
    context: Context,
) -> Option<TokenStream> {
    let (private, allow, name) = (context.options.private(), names::allow_lints(), name.to_string());
    let is_whole = source::with_crate(|all| all.is_whole(&name));
    // A macro may also write marked functions, which are in order. Only a type without parameters can be asked for those.
    let asked = match Subject::of(ty, generics) {
        Subject::Concrete(ty) if !is_whole => Some(ty),
        _ => None,
    };
    source::with_crate(|all| all.remove_listed(&name, &mut names));
    if asked.is_none() {
        source::with_crate(|all| all.remove_marked(&name, &mut names));
    }
    let span = Span::call_site().located_at(ty.span());
    let functions: Vec<_> = names.iter().map(|name| Ident::new_raw(name, span)).collect();
    let under_bound = |bounded: TokenStream, functions: &[Ident]| {
        let (mut generics, never) =
            (generics.clone(), quote!(#private::ATraitsFunctionIsHiddenByAnUnmarkedOne));
        generics.make_where_clause().predicates.push(parse_quote!(for<'__any> #bounded: #never));
        let (parameters, _, clause) = generics.split_for_impl();
        quote_spanned!(span=> #[doc(hidden)] impl #parameters #ty #clause { #(const #functions: () = ();)* })
    };
    let items = match asked {
        _ if functions.is_empty() => return None,
        None => under_bound(quote!(()), &functions),
        Some(ty) => {
            let flags: Vec<_> = functions.iter().map(names::flag).collect();
            // Coherence knows that the crate's own type will never meet the bound.
            let impls = functions.chunks(1).zip(&flags).map(|(function, flag)| {
                under_bound(
                    quote!(<#private::Unless<{ !<#ty>::#flag }> as #private::Keep<#ty>>::Kept),
                    function,
                )
            });
            quote! {
                trait GpuUnmarked { #(const #flags: bool = false;)* }
                impl<__T: ?::core::marker::Sized> GpuUnmarked for __T {}
                #(#impls)*
            }
        }
    };
    Some(quote!(#allow const _: () = { #items };))
}
