//! `#[device]` impls of `PartialEq`, `Clone` and `Deref`. They get inherent functions, which take the place of those of
//! `semantics::Derived` and `semantics::NoDeref` in `gpu-intrinsics`.

use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote};
use syn::{ItemImpl, parse_quote};

use super::device::{beside, code_of_method, methods};
use crate::{
    context::Context,
    inline_all,
    signature::{self, bounds},
};

pub fn equality(
    block: &ItemImpl,
    other: &TokenStream,
    prologue: &TokenStream,
    context: Context,
) -> TokenStream {
    let spelling = other.to_string();
    if !["", "Self", &block.self_ty.to_token_stream().to_string()].contains(&spelling.as_str()) {
        context.errors.at(other, "a kernel can only compare a type with itself; write a method instead");
    }
    if let Some(method) = methods(block).find(|method| method.sig.ident == "ne") {
        context.errors.at(&method.sig.ident, "in a kernel `!=` is the opposite of `==`; leave `ne` out");
    }
    let (private, ty) = (context.options.private(), &block.self_ty);
    let code = code_of_method(block, "eq", prologue, context);
    let twin = quote!(fn __gpu_equality<__M: #private::Machine>() -> impl #private::Code<__M> { #code });
    let twin = beside(block, None, twin, context);
    let run = quote!(#private::equal_by::<__M, #ty, _>(__a, __b, <#ty>::__gpu_equality, __machine));
    let hook =
        hook(block, quote!(equal_on_machine), quote!(<__M as #private::Storage>::Reg<bool>), run, context);
    quote!(#twin #hook)
}

/// The hook of an impl of `Clone`, whose twin is inherent.
pub fn clone(block: &ItemImpl, context: Context) -> TokenStream {
    let (private, ty) = (context.options.private(), &block.self_ty);
    let twin = quote!(|| <#ty>::clone_in_kernels::<__M>(#private::any(), #private::any()));
    let run = quote!(#private::clone_by::<__M, #ty, _>(__a, __b, #twin, __machine));
    hook(block, quote!(clone_on_machine), quote!(()), run, context)
}

pub fn deref(block: &ItemImpl, is_mutable: bool, context: Context) -> TokenStream {
    let (private, ty, method) =
        (context.options.private(), &block.self_ty, if is_mutable { "deref_mut" } else { "deref" });
    let (name, code) = (format_ident!("__gpu_{method}"), code_of_method(block, method, &quote!(), context));
    let twin = beside(
        block,
        None,
        quote!(fn #name<__M: #private::Machine>() -> impl #private::Code<__M> { #code }),
        context,
    );
    let run = quote!(#private::target_by::<__M, #ty, _>(__a, <#ty>::#name, __machine));
    let output = quote!(::core::option::Option<#private::Target<__M>>);
    let hook = hook(block, format_ident!("{method}_on_machine").into_token_stream(), output, run, context);
    let (generics, attributes) = (bounds::holding(&block.generics, context), signature::attributes());
    let (parameters, _, clause) = generics.split_for_impl();
    let mirror = (!is_mutable).then(|| {
        quote! {
            #attributes impl #parameters #private::Deref for #ty #clause {}
            #attributes impl #parameters #ty #clause { pub const HAS_DEREF_ON_MACHINE: bool = true; }
        }
    });
    quote!(#twin #hook #mirror)
}

/// An inherent function of two places, whose pointers `run` has as `__a` and `__b`.
fn hook(
    block: &ItemImpl,
    name: TokenStream,
    output: TokenStream,
    run: TokenStream,
    context: Context,
) -> TokenStream {
    let (private, inline, attributes) =
        (context.options.private(), inline_all::inline(), signature::attributes());
    let mut generics = bounds::holding(&block.generics, context);
    let ((parameters, _, clause), ty) = (generics.split_for_impl(), &block.self_ty);
    let header = quote!(impl #parameters #ty #clause);
    let pointer = quote!(<__M as #private::Storage>::Ptr);
    generics.params.push(parse_quote!(__M: #private::Machine));
    let (with_machine, _, clause) = generics.split_for_impl();
    let run = match block.generics.params.is_empty() {
        true => run,
        false => quote! {
            struct __Of<T>(::core::marker::PhantomData<T>);
            impl #with_machine #private::StaticImpl<__M, #output> for __Of<#ty> #clause {
                #inline
                fn run(&self, __a: #pointer, __b: #pointer, __machine: &mut __M) -> #output where Self: 'static {
                    #run
                }
            }
            #private::as_static(&__Of::<Self>(::core::marker::PhantomData)).run(__a, __b, __machine)
        },
    };
    quote! {
        #attributes
        #header {
            #inline
            pub fn #name<__M: #private::Machine, __A: #private::Handle<__M>, __B: #private::Handle<__M>>(
                __a: __A,
                __b: __B,
                _: bool,
                __machine: &mut __M,
            ) -> #output {
                let (__a, __b) = (__a.pointer(__machine), __b.pointer(__machine));
                #run
            }
        }
    }
}
