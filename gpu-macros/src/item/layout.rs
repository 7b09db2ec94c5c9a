//! Where the host keeps a type's tag and fields, as constant expressions.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::{Attribute, Ident};

use super::data::Data;
use crate::{context::Context, names};

/// A type's `#[repr]`.
#[derive(Default)]
pub struct Repr {
    /// `C` or `transparent`.
    pub c: bool,
    pub integer: Option<Ident>,
}

impl Repr {
    pub fn new(attributes: &[Attribute], context: Context) -> Self {
        let mut repr = Self::default();
        for attribute in attributes.iter().filter(|attribute| attribute.path().is_ident("repr")) {
            // rustc reports a malformed one.
            let _ = attribute.parse_nested_meta(|option| {
                match option.path.get_ident() {
                    Some(name) if name == "C" || name == "transparent" => repr.c = true,
                    Some(name) if names::is_primitive(name) => repr.integer = Some(name.clone()),
                    Some(name) if name == "packed" => {
                        context.errors.at(name, "GPUs cannot load unaligned fields; remove `packed`");
                    }
                    _ => {}
                }
                option.input.parse::<Option<proc_macro2::Group>>().map(drop)
            });
        }
        repr
    }

    pub fn is_fixed(&self) -> bool {
        self.c || self.integer.is_some()
    }
}

pub struct HostLayout {
    /// Types that the expressions mention.
    pub items: TokenStream,
    pub tag_type: TokenStream,
    /// For each variant, a `u64`.
    pub tags: Vec<TokenStream>,
    /// For each field of each variant.
    pub offsets: Vec<TokenStream>,
    /// Whether the offsets are known.
    pub known: bool,
    /// Statements that fail to evaluate if rustc lays the type out otherwise.
    pub checks: TokenStream,
}

pub fn of(data: &Data) -> HostLayout {
    if data.is_enum {
        return of_enum(data);
    }
    let offsets = data.fields().map(|field| {
        let member = &field.member;
        quote!(::core::mem::offset_of!(Self, #member))
    });
    HostLayout {
        items: quote!(),
        tag_type: quote!(u8),
        tags: vec![quote!(0)],
        offsets: offsets.collect(),
        known: true,
        checks: quote!(),
    }
}

/// The Reference defines an enum that has a `#[repr]` by `repr(C)` structs and unions. With `C`, the tag is
/// followed by a union of the variants; with an integer alone, each variant starts with the tag.
fn of_enum(data: &Data) -> HostLayout {
    let repr = &data.repr;
    let numbered = data.variants.iter().any(|variant| variant.discriminant.is_some());
    let tag_type = match &repr.integer {
        Some(integer) => quote!(#integer),
        None if repr.c => quote!(i32),
        None if numbered => quote!(isize),
        None if data.variants.len() == 2 => quote!(bool),
        None => quote!(u32),
    };
    let mut last = quote!(0);
    let mut since = 0u64;
    let tags = data.variants.iter().map(|variant| {
        if let Some(discriminant) = &variant.discriminant {
            let ty = repr.integer.as_ref().map_or(quote!(isize), |integer| quote!(#integer));
            (last, since) = (quote!({ let tag: #ty = #discriminant; tag as #tag_type as u64 }), 0);
        }
        since += 1;
        quote!(u64::wrapping_add(#last, #since - 1))
    });
    let tags = tags.collect();
    if !repr.is_fixed() {
        let offsets = data.fields().map(|_| quote!(0)).collect();
        return HostLayout { items: quote!(), tag_type, tags, offsets, known: false, checks: quote!() };
    }

    let (mut items, mut offsets, mut payloads) = (TokenStream::new(), Vec::new(), Vec::new());
    let inner_tag = if repr.c { quote!(()) } else { tag_type.clone() };
    for (index, variant) in data.variants.iter().enumerate() {
        let name = format_ident!("__Variant{index}");
        let parameters: Vec<_> = (0..variant.fields.len()).map(|index| format_ident!("F{index}")).collect();
        let types = variant.fields.iter().map(|field| &field.ty);
        items.extend(quote!(#[repr(C)] struct #name<#(#parameters),*>(#inner_tag, #(#parameters),*);));
        let payload = quote!(#name<#(#types),*>);
        let positions = (1..=variant.fields.len()).map(syn::Index::from);
        offsets.extend(positions.map(|position| quote!(::core::mem::offset_of!(#payload, #position))));
        payloads.push(payload);
    }
    let most = |of: TokenStream| {
        quote!({
            let mut most = 0;
            #(if ::core::mem::#of::<#payloads>() > most { most = ::core::mem::#of::<#payloads>(); })*
            most
        })
    };
    let (align, size) = (most(quote!(align_of)), most(quote!(size_of)));
    let start = if repr.c {
        quote!(::core::mem::size_of::<#tag_type>().next_multiple_of(#align))
    } else {
        quote!(0usize)
    };
    let checks = quote! {
        ::core::assert!(
            (#start + #size).next_multiple_of(::core::mem::align_of::<Self>()) == ::core::mem::size_of::<Self>(),
            "the host lays this enum out otherwise than a device would; give it an integer `#[repr]`",
        );
    };
    let offsets = offsets.iter().map(|offset| quote!(start + #offset)).collect();
    HostLayout { items, tag_type, tags, offsets, known: true, checks: quote!(let start = #start; #checks) }
}
