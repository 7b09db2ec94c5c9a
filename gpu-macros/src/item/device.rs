//! `#[device]` on functions, impls and traits.

use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::{
    Generics, ImplItem, ImplItemFn, ItemFn, ItemImpl, ItemTrait, Path, TraitItem, Type, Visibility,
    ext::IdentExt, parse_quote, spanned::Spanned, visit_mut::VisitMut,
};

use super::{closure_bound, extension, marker, own_impl};
use crate::{
    context::Context,
    hiding::{self, Function, Kind, Subject},
    lower::{self, twin},
    mirror::{self, Mirror},
    names,
    signature::{self, Header, Owner, bounds},
    standard,
};

pub fn methods(block: &ItemImpl) -> impl Iterator<Item = &ImplItemFn> {
    block.items.iter().filter_map(|item| if let ImplItem::Fn(method) = item { Some(method) } else { None })
}

pub fn method_twins(block: &ItemImpl, owner: Owner, context: Context) -> TokenStream {
    method_twins_after(|_| quote!(), block, owner, context)
}

/// The twins of an impl's methods, each of which starts with its `prologue`.
fn method_twins_after(
    prologue: impl Fn(&syn::Signature) -> TokenStream,
    block: &ItemImpl,
    owner: Owner,
    context: Context,
) -> TokenStream {
    let attributes = signature::attributes();
    let twins = methods(block).map(|ImplItemFn { vis, sig, block: body, .. }| {
        let twin = twin::function(&names::twin(&sig.ident), sig, Some(body), owner, prologue(sig), context);
        let is_inherent = owner == Owner::Inherent;
        let marker = is_inherent.then(|| marker::of(vis, sig, None, context));
        let flags = (is_inherent && !context.is_library()).then(|| hiding::flags(block, vis, sig, context));
        quote!(#attributes #vis #twin #marker #flags)
    });
    quote!(#(#twins)*)
}

/// One provided method of a trait of the library.
pub fn provided(method: &ItemFn, context: Context) -> TokenStream {
    let ItemFn { sig, block, .. } = method;
    let twin = twin::function(&names::twin(&sig.ident), sig, Some(block), Owner::Trait, quote!(), context);
    let (host, attributes) = (context.options.host.then_some(method), signature::attributes());
    let marker = marker::of(&Visibility::Inherited, sig, None, context);
    quote!(#host #attributes #twin #marker)
}

/// Inherent twins for the methods of `Clone`, which rustc finds before the library's.
fn overriding_twins(block: &ItemImpl, prologue: &TokenStream, context: Context) -> TokenStream {
    let (attributes, public) = (signature::attributes(), parse_quote!(pub));
    let twins = methods(block).map(|ImplItemFn { sig, block, .. }| {
        let name = names::twin(&sig.ident);
        let twin = twin::function(&name, sig, Some(block), Owner::MirrorImpl, prologue.clone(), context);
        let marker = marker::of(&public, sig, None, context);
        quote!(#attributes pub #twin #marker)
    });
    quote!(#(#twins)*)
}

pub fn implementation(block: &ItemImpl, context: Context) -> TokenStream {
    for item in &block.items {
        if let ImplItem::Macro(call) = item {
            context.errors.at(call, "put `#[device]` on this macro's `macro_rules!`");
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
    let Some(mirror) = mirror::of(path) else {
        if let Some(why) = mirror::lacking(path).filter(|_| !context.is_library()) {
            context.errors.at(path, why);
            return block.to_token_stream();
        }
        return own_trait_implementation(block, path, context);
    };
    let (header, functions) = (hiding::Impl::new(block, path), mirror::functions(name));
    let functions: Vec<_> = functions.into_iter().map(Function::standard).collect();
    let prologue = header.vouch(&functions, Kind::Standard, context);
    let output = match mirror {
        Mirror::Operator(method) => {
            let code = code_of_method(block, method, &prologue, context);
            let overrides = methods(block).map(|method| method.sig.ident.to_string());
            let overrides = overrides.filter(|other| name == "PartialOrd" && other != method).map(|name| {
                let (flag, twin) =
                    (format_ident!("OVERRIDES_{}", name.to_uppercase()), format_ident!("code_of_{name}"));
                let code = code_of_method(block, &name, &prologue, context);
                quote! {
                    const #flag: bool = true;
                    fn #twin<__M: #private::Machine>() -> impl #private::Code<__M> { #code }
                }
            });
            let alike = (name == "Index" && context.is_library()).then(|| {
                quote!(
                    const INDEX_MUT_IS_ALIKE: bool = true;
                )
            });
            let items = quote! {
                #alike
                #(#overrides)*
                fn operator_code<__M: #private::Machine>() -> impl #private::Code<__M> { #code }
            };
            beside(block, Some(quote!(#private::ops::#name<#arguments>)), items, context)
        }
        Mirror::Library => {
            let mut items = method_twins_after(|_| prologue.clone(), block, Owner::MirrorImpl, context);
            if name == "Iterator" {
                items.extend(
                    quote!(type Cursor = #private::library::OwnCursor<Self>; const IS_OWN: bool = true;),
                );
            }
            let (host, mirror) = (for_host(block, context), quote!(#private::library::#name<#arguments>));
            let mut generics = bounds::for_twin(&block.generics, context);
            let lifetimes = block.generics.lifetimes().map(|parameter| &parameter.lifetime);
            let subjects = lifetimes.map(ToTokens::to_token_stream).chain([quote!(Self)]);
            let lasting = subjects.map(|subject| -> syn::WherePredicate { parse_quote!(#subject: 'static) });
            generics.make_where_clause().predicates.extend(lasting);
            let ((parameters, _, clause), ty, attributes) =
                (generics.split_for_impl(), &block.self_ty, signature::attributes());
            quote!(#host #attributes impl #parameters #mirror for #ty #clause { #items })
        }
        Mirror::Deref => own_impl::deref(block, name == "DerefMut", context),
        Mirror::Equality => own_impl::equality(block, &arguments, &prologue, context),
        Mirror::Clone => {
            let (twins, hook) = (
                beside(block, None, overriding_twins(block, &prologue, context), context),
                own_impl::clone(block, context),
            );
            quote!(#twins #hook)
        }
        Mirror::Implied | Mirror::Closure => return block.to_token_stream(),
        Mirror::Refused(why) => {
            context.errors.at(path, why);
            return block.to_token_stream();
        }
    };
    let (allow, is_standard) = (names::allow_lints(), standard::require(path, context));
    let is_standard = is_standard.map(|check| quote!(#allow const _: () = #check;));
    let (hidden, of_source) = (header.check(&functions, context), source_is_unhidden(block, path, context));
    let reserved = header.reserve(&functions, Kind::Standard, context).items;
    quote!(#output #is_standard #hidden #of_source #reserved)
}

/// An impl of `From` also gives its source an `into`.
fn source_is_unhidden(block: &ItemImpl, path: &Path, context: Context) -> Option<TokenStream> {
    let last = path.segments.last().filter(|last| last.ident == "From")?;
    let mut source: Type = syn::parse2(bounds::type_arguments(&last.arguments)).ok()?;
    let (target, into) = (&block.self_ty, Function::standard(syn::Ident::new("into", last.ident.span())));
    bounds::SetSelf(target).visit_type_mut(&mut source);
    let path = &parse_quote!(::core::convert::Into<#target>);
    hiding::Impl { generics: &block.generics, path, ty: &source }.check(&[into], context)
}

/// The impl itself, unless only its twins are wanted.
fn for_host(block: &ItemImpl, context: Context) -> Option<ItemImpl> {
    context
        .options
        .host
        .then(|| if context.is_copy { closure_bound::without_bodies(block) } else { block.clone() })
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
    let host = for_host(block, context);
    quote! {
        #host
        #attributes impl #parameters #mirror #ty #clause { #items }
    }
}

/// The code of the one method that defines an operator.
pub fn code_of_method(block: &ItemImpl, name: &str, prologue: &TokenStream, context: Context) -> TokenStream {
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
    if name == "deref_mut" {
        let target = parse_quote!(<Self as ::core::ops::Deref>::Target);
        VisitMut::visit_impl_item_fn_mut(&mut Substitute(&parse_quote!(Target), &target), &mut method);
    }
    lower::function(&Header::new(&method.sig, context), Some(&method.block), prologue.clone(), context)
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

/// The function by which an impl tells the trait's default methods about itself.
fn marking(body: TokenStream, sized: Option<TokenStream>, context: Context) -> TokenStream {
    let (private, attributes) = (context.options.private(), signature::attributes());
    quote!(#attributes fn __gpu_marking() -> impl #private::Marking #sized { #body })
}

/// The twins of a `#[device]` trait are methods of the trait itself, as nothing else is sure to be in scope.
fn own_trait_implementation(original: &ItemImpl, path: &Path, context: Context) -> TokenStream {
    let Some(mut block) = for_host(original, context) else {
        let mut block = original.clone();
        // Each twin has its own `Self: 'static`, so a cursor that borrows is one too, if no closure's bound needs more.
        let is_plain = context.options.local_self && bounds::closures(&block.generics).is_empty();
        block.generics = if is_plain {
            bounds::holding(&block.generics, context)
        } else {
            bounds::for_twin(&block.generics, context)
        };
        block.items.retain(|item| !matches!(item, ImplItem::Fn(_)));
        block.items.push(ImplItem::Verbatim(method_twins(original, Owner::TraitImpl, context)));
        return block.into_token_stream();
    };
    let (private, header) = (context.options.private(), hiding::Impl::new(original, path));
    let prologue = |method: &syn::Signature| header.vouch(&[Function::new(method)], Kind::Written, context);
    let twins = method_twins_after(prologue, original, Owner::TraitImpl, context);
    for item in &mut block.items {
        if let ImplItem::Fn(method) = item {
            header.check_inside(method, context);
        }
    }
    // An extension trait's impl has no twins, so it need not ask more of its type than the host does.
    let is_extension = matches!(Subject::of(&block.self_ty, &block.generics), Subject::Unknown)
        && methods(original).next().is_none();
    block.generics = match is_extension {
        true => bounds::for_extension(&block.generics, context),
        false => bounds::holding(&block.generics, context),
    };
    block.attrs.push(bounds::allow_split_bounds());
    let for_slices = matches!(*block.self_ty, Type::Slice(_)).then(|| {
        let reach = quote_spanned!(block.self_ty.span()=> <Self as #path>::__gpu_reach);
        quote_spanned!(block.self_ty.span()=> use #private::require_for_slices; require_for_slices(#reach);)
    });
    let written: Vec<_> = methods(original).map(|method| Function::new(&method.sig)).collect();
    let defaults = hiding::defaults::ask(original, path, &written, context);
    let marking = marking(quote!(#for_slices #private::Impl::<true>(#defaults)), None, context);
    block.items.extend([marking, twins].map(ImplItem::Verbatim));
    let (hidden, reserved) =
        (header.check(&written, context), header.reserve(&written, Kind::Written, context).items);
    quote!(#block #hidden #reserved)
}

/// A trait's supertraits, as bounds on `Self`.
pub fn of_supertraits(definition: &ItemTrait) -> Generics {
    let (supertraits, mut generics) = (&definition.supertraits, Generics::default());
    generics.make_where_clause().predicates.push(parse_quote!(Self: #supertraits));
    generics
}

pub fn definition(mut definition: ItemTrait, context: Context) -> TokenStream {
    let (private, attributes, host) =
        (context.options.private(), signature::attributes(), context.options.host);
    let name = definition.ident.clone();
    let (_, arguments, _) = definition.generics.split_for_impl();
    let (m, defaults) = (names::hidden("m"), host.then(|| hiding::defaults::list(&definition)));
    let prologue = |method: &syn::Signature| {
        let (marking, name) =
            (quote!(<Self as #name #arguments>::__gpu_marking), method.ident.unraw().to_string());
        host.then(|| quote!(#private::inherit::<Self, _, _>(#marking, #name, #m);)).into_token_stream()
    };
    // As a supertrait, an iterator's mirror would keep the host from using the trait on a chain with closures.
    let iterators =
        if host { bounds::take_iterators(&mut definition.supertraits) } else { Default::default() };
    let mut twins = Vec::new();
    for item in &mut definition.items {
        match item {
            TraitItem::Fn(method) => {
                let (name, body) = (names::twin(&method.sig.ident), method.default.as_ref());
                let mut signature = method.sig.clone();
                signature.generics.make_where_clause().predicates.extend::<Option<syn::WherePredicate>>(
                    (!iterators.is_empty()).then(|| parse_quote!(Self: #iterators)),
                );
                let twin =
                    twin::function(&name, &signature, body, Owner::Trait, prologue(&method.sig), context);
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
                    parse_quote!(#private::PlaceType)
                });
            }
            TraitItem::Macro(call) => {
                context.errors.at(call, "put `#[device]` on this macro's `macro_rules!`");
            }
            _ => {}
        }
    }
    let (fallback, supertraits) =
        bounds::are_marked(&[of_supertraits(&definition)]).unwrap_or((quote!(), quote!(true)));
    bounds::add_mirrors(&mut definition.supertraits, context);
    definition.supertraits.extend(iterators);
    definition.generics = bounds::holding(&definition.generics, context);
    if host {
        definition.attrs.push(bounds::allow_split_bounds());
        let unmarked = quote!(#private::Impl::<false>(::core::default::Default::default()));
        let (marking, for_slices) =
            (marking(unmarked, where_sized(context), context), context.options.for_slices);
        let reach = quote!(fn __gpu_reach(&self) -> #private::Reach<#for_slices> { #private::Reach });
        let (flag, sized) = (names::trait_flag(&name), where_sized(context));
        let flag = quote!(fn #flag() -> bool #sized { #fallback #supertraits });
        twins.push(TraitItem::Verbatim(quote!(#marking #attributes #reach #attributes #flag)));
    } else {
        definition.items.retain(|item| !matches!(item, TraitItem::Fn(_)));
    }
    definition.items.extend(twins);
    quote!(#definition #defaults)
}
