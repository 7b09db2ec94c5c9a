//! `==` on users' types: a `#[device]` impl of `PartialEq`, and the samples by which `semantics::sample` in
//! `gpu-intrinsics` notices one that is not marked.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote, quote_spanned};
use syn::{ImplItem, ItemImpl, parse_quote};

use super::{
    data::Data,
    device::{beside, code_of_method},
};
use crate::{
    context::Context,
    flatten,
    signature::{self, bounds},
};

/// Inherent items that take the place of those of `DerivedEquality`.
pub fn marked(mut block: ItemImpl, other: &TokenStream, context: Context) -> TokenStream {
    let spelling = other.to_string();
    if !["", "Self", &block.self_ty.to_token_stream().to_string()].contains(&spelling.as_str()) {
        context.errors.at(other, "a kernel can only compare a type with itself; write a method instead");
    }
    let (private, inline, attributes) =
        (context.options.private(), flatten::inline(), signature::attributes());
    let code = code_of_method(&block, "eq", context);
    let twin = quote!(fn __gpu_equality<__M: #private::Machine>() -> impl #private::Code<__M> { #code });
    if block.generics.type_params().next().is_some() {
        require_visible(&mut block, context);
    }
    let twin = beside(&block, None, twin, context);
    let ((parameters, _, clause), ty) = (block.generics.split_for_impl(), &block.self_ty);
    let (pointer, answer) =
        (quote!(<__M as #private::Storage>::Ptr), quote!(<__M as #private::Storage>::Reg<bool>));
    let mut with_machine = block.generics.clone();
    with_machine.params.push(parse_quote!(__M: #private::Machine));
    let (with_machine, _, _) = with_machine.split_for_impl();
    let compare = match block.generics.params.is_empty() {
        true => quote!(#private::ops::equal_by::<__M, Self, _>(__a, __b, Self::__gpu_equality, __machine)),
        false => quote! {
            struct __Of<T>(::core::marker::PhantomData<T>);
            impl #with_machine #private::ops::StaticEquality<__M> for __Of<#ty> #clause {
                #inline
                fn equal(&self, __a: #pointer, __b: #pointer, __machine: &mut __M) -> #answer where Self: 'static {
                    #private::ops::equal_by::<__M, #ty, _>(__a, __b, <#ty>::__gpu_equality, __machine)
                }
            }
            #private::ops::as_static(&__Of::<Self>(::core::marker::PhantomData)).equal(__a, __b, __machine)
        },
    };
    quote! {
        #twin
        #attributes
        impl #parameters #ty #clause {
            pub const EQUALITY_IS_MARKED: bool = true;

            #inline
            pub fn equal_on_machine<__M: #private::Machine, __A: #private::Handle<__M>, __B: #private::Handle<__M>>(
                __a: #private::Place<__M, Self, __A>,
                __b: #private::Place<__M, Self, __B>,
                __machine: &mut __M,
            ) -> #answer {
                let (__a, __b) = (__a.handle.pointer(__machine), __b.handle.pointer(__machine));
                #compare
            }
        }
    }
}

/// The derive knows only the type's own bounds, and does not see inherent items that need more. A kernel that
/// compares also compiles the host's `eq`, so that is where the build can be stopped.
fn require_visible(block: &mut ItemImpl, context: Context) {
    let private = context.options.private();
    block.generics = bounds::holding(&block.generics, context);
    block.attrs.push(bounds::allow_split_bounds());
    for item in &mut block.items {
        let ImplItem::Fn(method) = item else { continue };
        let why = "kernels cannot see a `#[device]` impl of `PartialEq` that has more bounds than its type; \
                   put the bounds on the type's definition too";
        let check = quote_spanned!(method.sig.ident.span()=> ::core::assert!(<Self as #private::Value>::HAS_MARKED_EQUALITY, #why));
        method.block.stmts.insert(0, parse_quote!(const { #check };));
    }
}

/// Items for a type's impl of `Pointee`.
pub fn sample(data: &Data, is_declared: bool, context: Context) -> TokenStream {
    let (private, count) = (context.options.private(), data.variants.len());
    let variants = data.variants.iter().enumerate().map(|(index, variant)| {
        let members = variant.fields.iter().map(|field| &field.member);
        let values = variant.fields.iter().map(|_| quote!(__sampler.value()?));
        let value = match &variant.name {
            _ if data.is_tuple => quote!((#(#values,)*)),
            Some(name) => quote!(Self::#name { #(#members: #values),* }),
            None => quote!(Self { #(#members: #values),* }),
        };
        quote!(#index => ::core::option::Option::Some(#value))
    });
    quote! {
        fn make_sample(__sampler: &mut #private::Sampler) -> #private::Sample<Self> {
            __sampler.aggregate(#count, #is_declared, |__sampler, __variant| match __variant {
                #(#variants,)*
                _ => ::core::option::Option::None,
            })
        }
    }
}
