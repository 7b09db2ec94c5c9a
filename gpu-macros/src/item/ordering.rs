//! The mirrors of a derived `PartialOrd` and `Ord`. They hand a list of the fields to `semantics::derived` in
//! `gpu-intrinsics`, which does the work.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::{Generics, Signature, parse_quote};

use super::{data::Data, derives::Derives};
use crate::{
    context::Context,
    inline_all, names,
    signature::{self, Header, Owner},
};

pub fn derived(
    data: &Data,
    derives: &Derives,
    generics: &Generics,
    ty: &TokenStream,
    context: Context,
) -> TokenStream {
    let (private, inline) = (context.options.private(), inline_all::inline());
    let fields = field_tree(data, &private);
    let header = |derive: &'static str, mirror: TokenStream, comparison: TokenStream| {
        let (condition, mut generics) = (derives.condition(derive)?, generics.clone());
        // With a binder, a field that kernels cannot order leaves the type without the impl, and is not an error.
        let bound = parse_quote!(for<'__any> #fields: #private::Fields<#private::#comparison>);
        generics.make_where_clause().predicates.push(bound);
        let (declared, _, clause) = generics.split_for_impl();
        Some(quote! {
            #[cfg(#condition)]
            #[doc(hidden)]
            #[diagnostic::do_not_recommend]
            impl #declared #private::#mirror for #ty #clause
        })
    };
    let partial = header("PartialOrd", quote!(ops::PartialOrd), quote!(Partial)).map(|header| {
        let generics = quote!(__M: #private::Machine, __A: #private::Handle<__M>, __B: #private::Handle<__M>);
        let parameters =
            quote!(__a: #private::Place<__M, Self, __A>, __b: #private::Place<__M, Self, __B>, __machine: &mut __M);
        let outcome =
            quote!(#private::compare_fields::<#private::Partial, #fields, _, _, _, _>(__a, __b, __machine));
        quote! {
            #header {
                #inline
                fn partial_cmp_places<#generics>(#parameters)
                    -> #private::Val<__M, ::core::option::Option<::core::cmp::Ordering>>
                {
                    #outcome.partial_ordering(__machine)
                }

                #inline
                fn order_places<__O: #private::Operation, #generics>(#parameters)
                    -> <__M as #private::Storage>::Reg<bool>
                {
                    #outcome.satisfies::<__O>(__machine)
                }
            }
        }
    });
    let total = header("Ord", quote!(library::Ord), quote!(library::Total)).map(|header| {
        let cmp: Signature = parse_quote!(fn cmp(&self, other: &Self) -> ::core::cmp::Ordering);
        let (name, parameters) = (names::twin(&cmp.ident), Header::new(&cmp, context));
        let twin = signature::of_twin(&name, &cmp, &parameters, Owner::MirrorImpl, context);
        quote!(#header { #twin { #private::library::derived_cmp::<Self, #fields, __M>() } })
    });
    quote!(#partial #total)
}

/// A type that lists the fields in order, as a tree of pairs, since a long list would pass rustc's recursion limit.
fn field_tree(data: &Data, private: &TokenStream) -> TokenStream {
    let fields = data.variants.iter().flat_map(|variant| {
        let of = variant.name.as_ref().map_or(quote!(0), |name| names::key(name).into_token_stream());
        variant.fields.iter().map(move |field| {
            let (ty, key) = (&field.ty, names::member_key(&field.member));
            quote!(#private::Field<#ty, #of, #key>)
        })
    });
    names::tree(&fields.collect::<Vec<_>>(), &|first, second| quote!((#first, #second))).unwrap_or(quote!(()))
}
