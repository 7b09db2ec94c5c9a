//! The marker beside each method's twin, by which a probe sees that there is one. `semantics::lookup` in
//! `gpu-intrinsics` describes the search.

use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote};
use syn::{Generics, Signature, Type, Visibility};

use crate::{
    context::Context,
    names,
    signature::{
        self,
        bounds::{self, mentions},
    },
};

/// The marker of a method, with its attributes. `of_trait` is the generics of the trait that declares it.
pub fn of(
    vis: &Visibility,
    method: &Signature,
    of_trait: Option<&Generics>,
    context: Context,
) -> TokenStream {
    // An impl asks by the marker whether the library has a function for a type of `std`.
    if !context.options.markers || (method.receiver().is_none() && context.options.extension.is_none()) {
        return TokenStream::new();
    }
    let (private, attributes) = (context.options.private(), signature::attributes());
    if context.is_library() {
        let name = names::library_marker(&method.ident);
        return quote!(#attributes #vis fn #name(&self) -> #private::LibraryMethod { #private::any() });
    }
    let name = names::marker(&method.ident);

    // A trait's generic arguments have to be inferred, so the marker takes them from the call's types.
    let mut fresh = Vec::new();
    let mut tie = |ty: Option<&Type>| match (ty, of_trait) {
        (Some(ty), Some(generics))
            if mentions(ty, generics, &[]) && !mentions(ty, &method.generics, &["impl", "Self"]) =>
        {
            quote!(#ty)
        }
        _ => {
            fresh.push(format_ident!("__Any{}", fresh.len()));
            fresh.last().to_token_stream()
        }
    };
    let parameters = method.inputs.iter().map(|input| match input {
        syn::FnArg::Receiver(_) => tie(None),
        syn::FnArg::Typed(typed) => tie(Some(&typed.ty)),
    });
    let parameters = names::list(parameters.collect::<Vec<_>>());
    let output = tie(Some(&bounds::output_type(&method.output)));
    let lifetimes = method.generics.lifetimes().map(|parameter| &parameter.lifetime);
    let sized = of_trait.and(super::device::where_sized(context));
    let by_value = method.receiver().is_some_and(|receiver| matches!(*receiver.ty, Type::Path(_)));
    let taken = if by_value && sized.is_some() { quote!(Self) } else { quote!(()) };
    quote! {
        #attributes
        #vis fn #name<#(#lifetimes,)* __M, __C, #(#fresh),*>(&self, _: #private::Call<__M, #parameters, #output, __C>)
            -> #private::Level<#private::Found<#taken>>
        #sized
        {
            #private::any()
        }
    }
}
