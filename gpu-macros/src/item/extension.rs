//! The library's methods for types of `core`, which have to be in traits.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::{Ident, ImplItemFn, ItemImpl, Path, Visibility, parse_quote, visit_mut::VisitMut};

use super::{
    device::{beside, method_twins, methods},
    marker,
};
use crate::{
    context::Context,
    names,
    signature::{
        self, Header, Owner,
        bounds::{self, SetSelf},
    },
};

/// A trait with the twins of an impl's methods, and its one implementation.
pub fn expand(block: &ItemImpl, name: &Ident, context: Context) -> TokenStream {
    let signatures = methods(block).map(|ImplItemFn { sig, .. }| {
        let mut header = Header::new(sig, context);
        // A path through the trait then needs only the trait's argument to know `Self`.
        if sig.receiver().is_none() {
            let (private, ty) = (context.options.private(), &block.self_ty);
            let is_self = parse_quote!(#private::Unless<false>: #private::Keep<#ty, Kept = Self>);
            header.generics.make_where_clause().predicates.push(is_self);
        }
        let signature = signature::of_twin(&names::twin(&sig.ident), sig, &header, Owner::Trait, context);
        let marker = marker::of(&Visibility::Inherited, sig, None, context);
        quote!(#signature; #marker)
    });
    let generics = bounds::for_twin(&block.generics, context);
    let ((parameters, arguments, clause), attributes) = (generics.split_for_impl(), signature::attributes());
    let twins = method_twins(block, Owner::TraitImpl, context);
    let twins = beside(block, Some(quote!(#name #arguments)), twins, context);
    let through = context.options.through.as_ref().map(|stand_in| through(block, name, stand_in, context));
    quote!(#attributes pub trait #name #parameters #clause { #(#signatures)* } #twins #through)
}

/// A trait that gives the same twins to a stand-in for the receiver.
fn through(block: &ItemImpl, name: &Ident, stand_in: &Path, context: Context) -> TokenStream {
    let (private, attributes, ty) = (context.options.private(), signature::attributes(), &block.self_ty);
    let generics = bounds::for_twin(&block.generics, context);
    let (parameters, arguments, clause) = generics.split_for_impl();
    let twins = methods(block).filter(|method| method.sig.receiver().is_some()).map(|ImplItemFn { sig, .. }| {
        let (twin, mut header) = (names::twin(&sig.ident), Header::new(sig, context));
        header.parameters.iter_mut().for_each(|(_, parameter)| SetSelf(ty).visit_type_mut(parameter));
        let signature = signature::of_twin(&twin, sig, &header, Owner::StandIn, context);
        let values = header.parameters.iter().map(|_| quote!(#private::any()));
        quote! {
            #signature {
                <#ty as #name #arguments>::#twin(#(#values,)* #private::any::<#private::Signature<__M, _, _, #private::NoSpare, _, _>>())
            }
        }
    });
    let through = format_ident!("Through{name}");
    let by_twin = stand_in.is_ident("Number").then(|| by_twin(block, name));
    quote! {
        #by_twin
        #attributes pub trait #through #parameters #clause { #(#twins)* }
        #attributes impl #parameters #through #arguments for #private::#stand_in<#ty> #clause {}
    }
}

/// A module, named as the trait is in snake case, that has the trait under the name of each of its twins.
fn by_twin(block: &ItemImpl, name: &Ident) -> TokenStream {
    let words = name.to_string().chars().fold(String::new(), |mut words, letter| {
        words.extend((letter.is_uppercase() && !words.is_empty()).then_some('_'));
        words.extend(letter.to_lowercase());
        words
    });
    let (module, twins) =
        (format_ident!("{words}"), methods(block).map(|method| names::twin(&method.sig.ident)));
    quote!(pub mod #module { #(pub use super::#name as #twins;)* })
}
