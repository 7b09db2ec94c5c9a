//! Rules out an inherent function that would hide a trait's, wherever it is visible and whatever writes it.
//!
//! A type *reserves* a name with an inherent constant, under a bound that does not hold. No path or call finds that. But
//! coherence must allow for the bound holding one day, and so rejects any other inherent item of the name in the crate.
//!
//! Two reservations would reject each other. So the type makes those that the source shows it to need, and an impl only
//! the rest of its own.

use std::collections::BTreeSet;

use proc_macro2::{Literal, Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::{Generics, Ident, Type, ext::IdentExt, parse_quote, spanned::Spanned};

use super::{Function, Impl, Subject};
use crate::{
    context::Context,
    mirror, names, source,
    syntax::{bare_type, has_word},
};

type Names = BTreeSet<String>;

#[derive(Default)]
pub struct Reservation {
    pub items: TokenStream,
    /// Expressions for the names that no unmarked inherent function of the type can have.
    pub names: Vec<TokenStream>,
}

/// For a struct or an enum: the items, and its `Inherents`.
pub fn of_type(
    name: &Ident,
    generics: &Generics,
    derived: &[Ident],
    context: Context,
) -> (TokenStream, TokenStream) {
    let (private, (_, arguments, _), word) =
        (context.options.private(), generics.split_for_impl(), name.to_string());
    let mut wanted = by_type(&word);
    wanted.extend(derived.iter().flat_map(mirror::functions).map(|function| function.to_string()));
    let Reservation { items, names: reserved } =
        reserve(wanted, &word, &parse_quote!(#name #arguments), generics, true, context);
    let inherents = source::with_crate(|all| {
        let (names, unmarked) = (all.names(&word), all.unmarked(&word));
        let (key, is_sealed) = (source::crate_key(), all.is_sealed(&word));
        quote! {
            #private::Inherents {
                names: &[#(#names),*],
                crate_key: #key,
                reserved: &[#(#reserved),*],
                unmarked: &[#(#unmarked),*],
                is_sealed: #is_sealed,
            }
        }
    });
    (items, inherents)
}

fn by_type(ty: &str) -> Names {
    let standard = |name: &str| {
        let name = syn::parse_str(name).ok()?;
        let functions = mirror::functions(&name).into_iter().map(|function| function.to_string());
        mirror::of_name(&name)
            .map(|_| functions.chain(mirror::provided_methods(&name).map(String::from)).collect())
    };
    source::with_crate(|all| all.names_to_reserve(ty, standard))
}

/// For an impl of one of the iterator traits: the provided methods, which are too many to ask rustc for.
pub fn of_iterator(block: &Impl, of_trait: &Ident, context: Context) -> Reservation {
    // The type reserves these if it derives them, which the source need not show.
    let derived =
        ["PartialEq", "PartialOrd"].map(|name| mirror::functions(&Ident::new(name, of_trait.span())));
    let provided =
        mirror::provided_methods(of_trait).filter(|name| !derived.iter().flatten().any(|it| it == name));
    of_impl(block, |_| provided.map(String::from).collect(), context)
}

/// For an impl of a `#[device]` trait: those of these functions that kernels may call on its type.
pub fn of_functions(block: &Impl, functions: &[Function], context: Context) -> Reservation {
    let is_given = |name: &String| functions.iter().any(|function| function.name.unraw() == name);
    // With other arguments the trait may have another impl, and another crate's type takes no inherent items.
    let is_only = block.path.segments.iter().all(|segment| segment.arguments.is_none());
    let called = |ty: &str| {
        let called = source::with_crate(|all| (is_only && all.defines(ty)).then(|| all.called_on(ty)));
        called.into_iter().flatten().filter(is_given).collect()
    };
    of_impl(block, called, context)
}

fn of_impl(block: &Impl, wanted: impl FnOnce(&str) -> Names, context: Context) -> Reservation {
    let name = match bare_type(block.ty) {
        _ if context.is_library() || context.is_copy => None,
        Type::Path(syn::TypePath { qself: None, path }) => path.segments.last().map(|last| &last.ident),
        _ => None,
    };
    let is_parameter =
        |name: &&Ident| block.generics.type_params().any(|parameter| parameter.ident == **name);
    let Some(name) = name.filter(|name| !is_parameter(name)).map(Ident::to_string) else {
        return Reservation::default();
    };
    // `Self::Item` means nothing in an inherent impl.
    let mut generics = block.generics.clone();
    let predicates = &mut generics.make_where_clause().predicates;
    *predicates =
        std::mem::take(predicates).into_iter().filter(|predicate| !has_word(predicate, "Self")).collect();
    let wanted = wanted(&name);
    match wanted.is_empty() {
        true => Reservation::default(),
        false => reserve(&wanted - &by_type(&name), &name, block.ty, &generics, false, context),
    }
}

/// Reserves the names, but for those of the inherent functions that the type is expected to have.
fn reserve(
    wanted: Names,
    name: &str,
    ty: &Type,
    generics: &Generics,
    is_definition: bool,
    context: Context,
) -> Reservation {
    let (private, allow) = (context.options.private(), names::allow_lints());
    let span = Span::call_site().located_at(ty.span());
    // A macro may write marked functions, which are in order. Only a type without parameters can be asked for those.
    let asked = match Subject::of(ty, generics) {
        Subject::Concrete(ty) if !source::with_crate(|all| all.is_whole(name)) => Some(ty),
        _ => None,
    };
    let under_bound = |bounded: TokenStream, functions: &[Ident]| {
        let (mut generics, never) =
            (generics.clone(), quote!(#private::ATraitsFunctionIsHiddenByAnUnmarkedOne));
        generics.make_where_clause().predicates.push(parse_quote!(for<'__any> #bounded: #never));
        let (parameters, _, clause) = generics.split_for_impl();
        quote_spanned!(span=> #[doc(hidden)] impl #parameters #ty #clause { #(const #functions: () = ();)* })
    };

    let (mut names, mut plain, mut flags, mut impls) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    for word in wanted {
        let function = Ident::new_raw(&word, span);
        let is_own = match source::with_crate(|all| all.owners(name, &word, asked.is_none())) {
            Some(modules) if modules.is_empty() => None,
            Some(modules) if is_definition => {
                let modules = modules.iter().map(|module| Literal::byte_string(module.as_bytes()));
                Some(quote!(::core::matches!(::core::module_path!().as_bytes(), #(#modules)|*)))
            }
            _ => continue,
        };
        names.push(is_own.as_ref().map_or(quote!(#word), |is_own| quote!(if #is_own { "" } else { #word })));
        let is_marked = asked.as_ref().map(|ty| {
            let flag = names::flag(&function);
            flags.push(quote!(const #flag: bool = false;));
            quote!(<#ty>::#flag)
        });
        match Vec::from_iter(is_own.into_iter().chain(is_marked)) {
            excuses if excuses.is_empty() => plain.push(function),
            // Coherence knows that the crate's own type will never meet the bound.
            excuses => impls.push(under_bound(
                quote!(<#private::Unless<{ !(#(#excuses)||*) }> as #private::Keep<#ty>>::Kept),
                &[function],
            )),
        }
    }
    impls.extend((!plain.is_empty()).then(|| under_bound(quote!(()), &plain)));
    let fallback = (!flags.is_empty()).then(|| {
        quote! {
            trait GpuUnmarked { #(#flags)* }
            impl<__T: ?::core::marker::Sized> GpuUnmarked for __T {}
        }
    });
    let items = (!impls.is_empty()).then(|| quote!(#allow const _: () = { #fallback #(#impls)* };));
    Reservation { items: items.unwrap_or_default(), names }
}
