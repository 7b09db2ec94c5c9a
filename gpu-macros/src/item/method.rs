//! `#[device]` on one function of an impl. The attribute is not told that it stands in one, so it looks at the source.

use proc_macro2::TokenStream;
use quote::quote;
use syn::{ImplItem, ItemFn, ItemImpl, TypeParamBound, WherePredicate, parse_quote};

use super::device;
use crate::{
    context::Context,
    signature::Owner,
    source::{self, Surroundings},
    syntax::has_word,
};

/// The function and its twins, if it is not a free one.
pub fn expand(function: &ItemFn, context: Context) -> Option<TokenStream> {
    let (signature, body) = (&function.sig, &function.block);
    let shows_impl = signature.receiver().is_some() || has_word(signature, "Self");
    let header = match source::surroundings() {
        Some(Surroundings::Impl(header)) if header.as_ref().is_none_or(|block| block.trait_.is_none()) => {
            header
        }
        Some(Surroundings::Impl(_) | Surroundings::Trait) => {
            let why = "a trait and its impls are `#[device]` as a whole; move the attribute there";
            context.errors.at(&signature.ident, why);
            return Some(quote!(#function));
        }
        None if has_word(body, "Self") => None,
        _ if shows_impl => None,
        _ => return None,
    };
    let mut block: ItemImpl = header.map_or_else(|| parse_quote!(impl Self {}), |header| *header);
    let mut method: syn::ImplItemFn = parse_quote!(#function);
    method.sig.generics.make_where_clause().predicates.extend(predicates(&block, context));
    block.items.push(ImplItem::Fn(method));
    let context = Context { self_type: Some(&block.self_ty), generics: Some(&block.generics), ..context };
    let twins = device::method_twins(&block, Owner::Inherent, context);
    Some(quote!(#function #twins))
}

/// The bounds of the impl's parameters, which the twin repeats so that they get their mirrors.
fn predicates(block: &ItemImpl, context: Context) -> Vec<WherePredicate> {
    let private = context.options.private();
    let own = block.generics.type_params().map(|parameter| {
        let is_maybe = |bound: &&TypeParamBound| quote!(#bound).to_string().starts_with('?');
        let (maybe, bounds): (Vec<_>, Vec<_>) = parameter.bounds.iter().partition(is_maybe);
        let (name, held) =
            (&parameter.ident, if maybe.is_empty() { quote!(Value) } else { quote!(PlaceType) });
        parse_quote!(#name: #(#bounds +)* #private::#held + 'static)
    });
    own.chain(block.generics.where_clause.iter().flat_map(|clause| clause.predicates.clone())).collect()
}
