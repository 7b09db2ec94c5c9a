//! How a struct or an enum crosses from the host to a device.
//!
//! A macro cannot tell whether a type can, so each impl has a bound for each field. With a binder, a bound that can never
//! hold leaves the type without the impl, and is not an error.

use proc_macro2::TokenStream;
use quote::{format_ident, quote, quote_spanned};
use syn::{DeriveInput, Generics, Member, WherePredicate, ext::IdentExt, parse_quote};

use super::{Data, Field};
use crate::{context::Context, inline_all};

/// `Parameter`, and `DeviceCopy` unless the type borrows.
pub fn impls(data: &Data, generics: &Generics, ty: &TokenStream, context: Context) -> TokenStream {
    let device_copy = (generics.lifetimes().count() == 0).then(|| device_copy(data, generics, ty, context));
    let parameter = parameter(data, generics, ty, context);
    quote!(#parameter #device_copy)
}

/// The generics, with `bound` on each type parameter and with `more`.
fn bounded(generics: &Generics, bound: TokenStream, more: impl Iterator<Item = WherePredicate>) -> Generics {
    let own =
        generics.type_params().map(|parameter| &parameter.ident).map(|name| parse_quote!(#name: #bound));
    let mut generics = generics.clone();
    generics.make_where_clause().predicates.extend(own.chain(more));
    generics
}

fn parameter(data: &Data, generics: &Generics, ty: &TokenStream, context: Context) -> TokenStream {
    let (private, inline) = (context.options.private(), inline_all::inline());
    let bounds = (data.fields().enumerate())
        .map(|(index, Field { ty, .. })| parse_quote!(for<'__any> #ty: #private::ParameterField<#index>));
    let generics = bounded(generics, quote!(#private::Value), bounds);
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

fn device_copy(data: &Data, generics: &Generics, ty: &TokenStream, context: Context) -> TokenStream {
    let (root, private) = (&context.options.root, context.options.private());
    let types: Vec<_> = data.fields().map(|field| &field.ty).collect();
    let own = parse_quote!(for<'__any> #ty: ::core::marker::Copy + ::core::marker::Send + ::core::marker::Sync + 'static);
    let bounds = types.iter().map(|ty| parse_quote!(for<'__any> #ty: #root::DeviceCopy)).chain([own]);
    let generics = bounded(generics, quote!(#private::Parameter), bounds);
    let (declared, _, clause) = generics.split_for_impl();
    let is_enum = data.is_enum;
    let read = if is_enum {
        let arms = data.numbered().enumerate().map(|(position, (variant, indices))| {
            let fields = (variant.fields.iter().zip(indices))
                .map(|(Field { ty, .. }, index)| quote!(#private::field_value::<Self, #ty, #index>(__from)));
            let value = data.literal(variant, &fields.collect::<Vec<_>>());
            quote!(#position => #value,)
        });
        quote!(__to.write(match #private::read_variant::<Self>(__from) { #(#arms)* _ => ::core::unreachable!() }))
    } else {
        // In place, since the struct may be too large for the stack.
        let (members, indices) = (data.fields().map(|field| &field.member), 0..types.len());
        quote!(#(#private::read_field::<Self, #types, #indices>(__from, &raw mut (*__to).#members);)*)
    };
    quote! {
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
    let check = quote_spanned!(name.span()=> CHECK);
    quote! {
        const _: () = {
            #[allow(unused_imports)]
            use #private::OnlyHeld as _;
            #[allow(deprecated)]
            type __Derived = #name<#(#lifetimes),*>;
            <#private::Derivation<__Derived>>::#check
        };
    }
}
