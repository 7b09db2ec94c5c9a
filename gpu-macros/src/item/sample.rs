//! The code that tries a type's `==` on samples, as `form::sample` in `gpu-intrinsics` describes.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};

use super::{Context, data::Data};

/// An item for the type's impl of `Value`.
pub fn equality_check(data: &Data, context: Context) -> TokenStream {
    let private = context.options.private();
    let (mut made, mut compared) = (Vec::new(), Vec::new());
    for (index, (variant, indices)) in data.numbered().enumerate() {
        let path = variant.name.as_ref().map_or(quote!(Self), |name| quote!(Self::#name));
        let (members, types): (Vec<_>, Vec<_>) =
            variant.fields.iter().map(|field| (&field.member, &field.ty)).unzip();
        let [a, b] = ["a", "b"]
            .map(|side| indices.clone().map(|field| format_ident!("__{side}{field}")).collect::<Vec<_>>());
        let indices = indices.into_iter();
        made.push(quote!(#index => #path { #(#members: #private::OnHost::<#types>::filled_with(__byte(#indices))?),* }));
        compared.push(quote! {
            (#path { #(#members: #a),* }, #path { #(#members: #b),* }) => true #(& #private::OnHost::<#types>::equal(#a, #b)?)*
        });
    }
    quote! {
        fn has_unlike_equality_on_host() -> bool {
            use #private::NotOnHost as _;
            #private::equalities_differ::<Self>(
                |__variant, __byte| ::core::option::Option::Some(match __variant { #(#made,)* _ => return ::core::option::Option::None }),
                #private::OnHost::<Self>::equal,
                |__a, __b| ::core::option::Option::Some(match (__a, __b) { #(#compared,)* _ => false }),
            )
        }
    }
}
