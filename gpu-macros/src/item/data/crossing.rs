//! How a struct or an enum crosses from the host to a device.
//!
//! A macro cannot tell whether a type can, so each impl has a bound for each field. With a binder, a bound that can never
//! hold leaves the type without the impl, and is not an error.

use std::collections::HashSet;

use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::{DeriveInput, Generics, Member, WherePredicate, ext::IdentExt, parse_quote};

use super::{Data, Field, fields};
use crate::{context::Context, inline_all};

pub fn parameter(data: &Data, generics: &Generics, ty: &TokenStream, context: Context) -> TokenStream {
    let (private, inline) = (context.options.private(), inline_all::inline());
    let bounds = (data.fields().enumerate()).map(|(index, Field { ty, .. })| -> WherePredicate {
        parse_quote!(for<'__any> #ty: #private::ParameterField<#index>)
    });
    let mut generics = generics.clone();
    generics.make_where_clause().predicates.extend(bounds);
    let (declared, _, clause) = generics.split_for_impl();
    let visits = data.numbered().filter(|(_, indices)| !indices.is_empty()).map(|(variant, indices)| {
        let bindings: Vec<_> = indices.clone().map(|index| format_ident!("__field{index}")).collect();
        let (pattern, types) = (data.literal(variant, &bindings), variant.fields.iter().map(|field| &field.ty));
        let prefix = variant.name.as_ref().map_or(String::new(), |name| format!("{}.", name.unraw()));
        let names = variant.fields.iter().map(|field| match &field.member {
            Member::Named(name) => format!("{prefix}{}", name.unraw()),
            Member::Unnamed(position) => format!("{prefix}{}", position.index),
        });
        let (some, absent) = (quote!(::core::option::Option::Some), indices.clone().map(|_| quote!(::core::option::Option::None)));
        quote! {
            let (#(#bindings,)*) = match __value {
                #some(#pattern) => (#(#some(#bindings),)*),
                _ => (#(#absent,)*),
            };
            #(<#types as #private::ParameterField<#indices>>::visit_field::<Self>(#names, #bindings, __visitor);)*
        }
    });
    quote! {
        #[doc(hidden)]
        #[diagnostic::do_not_recommend]
        unsafe impl #declared #private::Parameter for #ty #clause {
            type ParameterKind = #private::Whole;

            #inline
            fn visit_parameter_parts(__value: ::core::option::Option<&Self>, __visitor: &mut impl #private::OperandVisitor) {
                #(#visits)*
            }
        }
    }
}

/// Nothing for a type that borrows.
pub fn device_copy(data: &Data, generics: &Generics, ty: &TokenStream, context: Context) -> TokenStream {
    if generics.lifetimes().count() > 0 {
        return TokenStream::new();
    }
    let (root, private) = (&context.options.root, context.options.private());
    let types: Vec<_> = data.fields().map(|field| &field.ty).collect();
    let mut generics = fields::bounded(generics, data, &quote!(#private::Parameter));
    let mut seen = HashSet::new();
    let distinct = types.iter().filter(|ty| seen.insert(ty.to_token_stream().to_string()));
    let predicates = &mut generics.make_where_clause().predicates;
    predicates
        .extend(distinct.map(|ty| -> WherePredicate { parse_quote!(for<'__any> #ty: #root::DeviceCopy) }));
    predicates.push(parse_quote!(for<'__any> #ty: ::core::marker::Copy + ::core::marker::Send + ::core::marker::Sync + 'static));
    let (declared, _, clause) = generics.split_for_impl();
    let is_enum = data.is_enum;
    let read = if is_enum {
        let arms = data.numbered().enumerate().map(|(position, (variant, indices))| {
            let parts = (variant.fields.iter().zip(indices))
                .map(|(Field { ty, .. }, index)| quote!(#private::field_value::<Self, #ty, #index>(__from)));
            let value = data.literal(variant, &parts.collect::<Vec<_>>());
            quote!(#position => #value,)
        });
        quote!(__to.write(match #private::read_variant::<Self>(__from) { #(#arms)* _ => ::core::unreachable!() }))
    } else {
        // In place, since the struct may be too large for the stack.
        let (members, indices) = (data.fields().map(|field| &field.member), 0..types.len());
        quote!(#(#private::read_field::<Self, #types, #indices>(__from, &raw mut (*__to).#members);)*)
    };
    quote! {
        #[diagnostic::do_not_recommend]
        unsafe impl #declared #root::DeviceCopy for #ty #clause {
            const NEEDS_REPAIR: bool = #is_enum #(|| <#types as #root::DeviceCopy>::NEEDS_REPAIR)*;

            #[inline]
            unsafe fn read_from_device(__from: *const u8, __to: *mut Self) {
                unsafe { #read }
            }
        }
    }
}

/// Warns at the type's name if its derive gives no `DeviceCopy`. Kernels can hold it all the same, so this is no error.
/// With type or const parameters, it depends on them.
pub fn check_derive(input: &DeriveInput, context: Context) -> TokenStream {
    if input.generics.params.len() > input.generics.lifetimes().count() {
        return TokenStream::new();
    }
    let (private, name) = (context.options.private(), &input.ident);
    let lifetimes = input.generics.lifetimes().map(|_| quote!('static));
    let why = "this type is not `DeviceCopy`, since it is not `Copy` or a field is not plain data; derive `Clone` and `Copy` \
               too if it is to be in a buffer, and otherwise mark it `#[device]` instead";
    let alias = format_ident!("__Derived", span = name.span());
    // rustc does not warn of what a derive has written, so all of the use has the user's span.
    let check = quote_spanned!(name.span()=> #alias::DEVICE_COPY);
    quote! {
        const _: () = {
            #[allow(dead_code)]
            trait DeviceCopyDerive {
                #[deprecated = #why]
                const DEVICE_COPY: () = ();
            }
            impl<T> DeviceCopyDerive for T {}
            #[allow(deprecated)]
            type #alias = #private::Derivation<#name<#(#lifetimes),*>>;
            #check
        };
    }
}
