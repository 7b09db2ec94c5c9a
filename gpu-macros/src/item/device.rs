//! `#[device]` on functions, impls and traits.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote, quote_spanned};
use syn::{
    ImplItem, ImplItemFn, ItemImpl, ItemTrait, TraitItem, Type, Visibility, parse_quote, spanned::Spanned,
    visit_mut::VisitMut,
};

use super::{equality, extension, marker, shadow};
use crate::{
    context::Context,
    lower::{self, twin},
    mirror::{self, Mirror},
    names,
    signature::{self, Header, Owner, bounds},
};

pub fn methods(block: &ItemImpl) -> impl Iterator<Item = &ImplItemFn> {
    block.items.iter().filter_map(|item| if let ImplItem::Fn(method) = item { Some(method) } else { None })
}

pub fn method_twins(block: &ItemImpl, owner: Owner, context: Context) -> TokenStream {
    let attributes = signature::attributes();
    let twins = methods(block).map(|ImplItemFn { vis, sig, block, .. }| {
        let twin = twin::function(&names::twin(&sig.ident), sig, Some(block), owner, quote!(), context);
        let marker = (owner == Owner::Inherent).then(|| marker::of(vis, sig, None, context));
        let flag = (owner == Owner::Inherent && !context.is_library()).then(|| {
            let flag = names::flag(&sig.ident);
            quote!(#attributes #vis const #flag: bool = true;)
        });
        quote!(#attributes #vis #twin #marker #flag)
    });
    quote!(#(#twins)*)
}

/// Inherent twins for the methods of a trait of `core`, which rustc finds before the library's.
fn overriding_twins(block: &ItemImpl, context: Context) -> TokenStream {
    let (attributes, public) = (signature::attributes(), parse_quote!(pub));
    let twins = methods(block).map(|ImplItemFn { sig, block, .. }| {
        let name = names::twin(&sig.ident);
        let twin = twin::function(&name, sig, Some(block), Owner::TraitImpl, quote!(), context);
        let marker = marker::of(&public, sig, None, context);
        quote!(#attributes pub #twin #marker)
    });
    quote!(#(#twins)*)
}

pub fn implementation(block: &ItemImpl, context: Context) -> TokenStream {
    for item in &block.items {
        if let ImplItem::Macro(call) = item {
            context
                .errors
                .at(call, "`#[device]` cannot see into a macro; let the macro write the whole impl");
        }
    }
    let private = context.options.private();
    if let Some(name) = &context.options.extension {
        return extension::expand(block, name, context);
    }
    let Some((_, path, _)) = &block.trait_ else {
        return beside(block, None, method_twins(block, Owner::Inherent, context), context);
    };
    let last = path.segments.last().expect("a path has a segment");
    let (name, arguments) = (&last.ident, bounds::type_arguments(&last.arguments));
    let shadows = shadow::check(block, context);
    let output = match mirror::of(path) {
        None => own_trait_implementation(block.clone(), context),
        Some(Mirror::Operator(method)) => {
            let code = code_of_method(block, method, context);
            let alike = (name == "Index" && context.is_library()).then(|| {
                quote!(
                    const INDEX_MUT_IS_ALIKE: bool = true;
                )
            });
            let items = quote! {
                #alike
                fn operator_code<__M: #private::Machine>() -> impl #private::Code<__M> { #code }
            };
            beside(block, Some(quote!(#private::ops::#name<#arguments>)), items, context)
        }
        Some(Mirror::Library) => {
            let items = method_twins(block, Owner::TraitImpl, context);
            beside(block, Some(quote!(#private::library::#name<#arguments>)), items, context)
        }
        Some(Mirror::Equality) => equality::marked(block.clone(), &arguments, context),
        Some(Mirror::Overridable) => beside(block, None, overriding_twins(block, context), context),
        Some(Mirror::Implied | Mirror::Closure) => block.to_token_stream(),
        Some(Mirror::Refused(why)) => {
            context.errors.at(path, why);
            block.to_token_stream()
        }
    };
    quote!(#output #shadows)
}

/// The impl itself, and another for the same type that holds `items`.
pub fn beside(
    block: &ItemImpl,
    mirror: Option<TokenStream>,
    items: TokenStream,
    context: Context,
) -> TokenStream {
    let generics = bounds::for_twin(&block.generics, context);
    let (parameters, _, clause) = generics.split_for_impl();
    let (ty, attributes) = (&block.self_ty, signature::attributes());
    let mirror = mirror.map(|mirror| quote!(#mirror for));
    let host = context.options.host.then_some(block);
    quote! {
        #host
        #attributes impl #parameters #mirror #ty #clause { #items }
    }
}

/// The code of the one method that defines an operator.
pub fn code_of_method(block: &ItemImpl, name: &str, context: Context) -> TokenStream {
    // rustc reports a missing method.
    let Some(method) = methods(block).find(|method| method.sig.ident == name) else {
        return quote!(|_: &mut __M, _| ());
    };
    let mut method = method.clone();
    // The mirror's impl does not have the associated types.
    for item in &block.items {
        if let ImplItem::Type(alias) = item {
            VisitMut::visit_impl_item_fn_mut(&mut Substitute(&alias.ident, &alias.ty), &mut method);
        }
    }
    if let (Some((_, path, _)), "index_mut") = (&block.trait_, name) {
        let index = bounds::type_arguments(&path.segments.last().expect("a path has a segment").arguments);
        let output = parse_quote!(<Self as ::core::ops::Index<#index>>::Output);
        VisitMut::visit_impl_item_fn_mut(&mut Substitute(&parse_quote!(Output), &output), &mut method);
    }
    lower::function(&Header::new(&method.sig, context), Some(&method.block), quote!(), context)
}

/// Replaces `Self::name` by a type.
struct Substitute<'a>(&'a syn::Ident, &'a Type);

impl VisitMut for Substitute<'_> {
    fn visit_type_mut(&mut self, ty: &mut Type) {
        match ty {
            Type::Path(syn::TypePath { qself: None, path })
                if path.segments.len() == 2
                    && path.segments[0].ident == "Self"
                    && path.segments[1].ident == *self.0 =>
            {
                *ty = self.1.clone();
            }
            _ => syn::visit_mut::visit_type_mut(self, ty),
        }
    }
}

/// What keeps a hidden method of a trait out of the host's `dyn`.
pub fn where_sized(context: Context) -> Option<TokenStream> {
    (!context.options.for_slices).then(|| quote!(where Self: ::core::marker::Sized))
}

/// Says whether an impl has twins of its own.
fn marking(marked: bool, checks: Option<TokenStream>, context: Context) -> TokenStream {
    let (private, attributes) = (context.options.private(), signature::attributes());
    let sized = where_sized(context).filter(|_| !marked);
    quote! {
        #attributes
        fn __gpu_marking() -> impl #private::Marking #sized { #checks #private::Impl::<#marked> }
    }
}

/// The twins of a `#[device]` trait are methods of the trait itself, as nothing else is sure to be in scope.
fn own_trait_implementation(mut block: ItemImpl, context: Context) -> TokenStream {
    let twins = method_twins(&block, Owner::TraitImpl, context);
    if context.options.host {
        block.generics = bounds::holding(&block.generics, context);
        block.attrs.push(bounds::allow_split_bounds());
        let for_slices = block.trait_.as_ref().filter(|_| matches!(*block.self_ty, Type::Slice(_))).map(|(_, path, _)| {
            let private = context.options.private();
            let reach = quote_spanned!(block.self_ty.span()=> <Self as #path>::__gpu_reach);
            quote_spanned!(block.self_ty.span()=> use #private::require_for_slices; require_for_slices(#reach);)
        });
        block.items.push(ImplItem::Verbatim(marking(true, for_slices, context)));
    } else {
        block.generics = bounds::for_twin(&block.generics, context);
        block.items.retain(|item| !matches!(item, ImplItem::Fn(_)));
    }
    block.items.push(ImplItem::Verbatim(twins));
    block.into_token_stream()
}

pub fn definition(mut definition: ItemTrait, context: Context) -> TokenStream {
    let (private, attributes, host) =
        (context.options.private(), signature::attributes(), context.options.host);
    let name = definition.ident.clone();
    let (_, arguments, _) = definition.generics.split_for_impl();
    let prologue = if host {
        quote!(#private::require_marked(<Self as #name #arguments>::__gpu_marking);)
    } else {
        quote!()
    };
    let mut twins = Vec::new();
    for item in &mut definition.items {
        match item {
            TraitItem::Fn(method) => {
                let (name, body) = (names::twin(&method.sig.ident), method.default.as_ref());
                let twin = twin::function(&name, &method.sig, body, Owner::Trait, prologue.clone(), context);
                let marker =
                    marker::of(&Visibility::Inherited, &method.sig, Some(&definition.generics), context);
                twins.push(TraitItem::Verbatim(quote!(#attributes #twin #marker)));
            }
            TraitItem::Type(alias) => {
                bounds::add_mirrors(&mut alias.bounds, context);
                let sized = !alias.bounds.to_token_stream().to_string().contains('?');
                alias.bounds.push(if sized {
                    parse_quote!(#private::Value)
                } else {
                    parse_quote!(#private::Pointee)
                });
            }
            TraitItem::Macro(call) => {
                context
                    .errors
                    .at(call, "`#[device]` cannot see into a macro; let the macro write the whole trait");
            }
            _ => {}
        }
    }
    bounds::add_mirrors(&mut definition.supertraits, context);
    definition.generics = bounds::holding(&definition.generics, context);
    if host {
        definition.attrs.push(bounds::allow_split_bounds());
        let (marking, for_slices) = (marking(false, None, context), context.options.for_slices);
        let reach = quote!(fn __gpu_reach(&self) -> #private::Reach<#for_slices> { #private::Reach });
        twins.push(TraitItem::Verbatim(quote!(#marking #attributes #reach)));
    } else {
        definition.items.retain(|item| !matches!(item, TraitItem::Fn(_)));
    }
    definition.items.extend(twins);
    definition.into_token_stream()
}
