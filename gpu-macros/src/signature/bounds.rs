//! The bounds of a twin: the function's own, and what it takes to hold, call and operate on its types.

use std::mem::take;

use proc_macro2::{TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::{
    GenericArgument, GenericParam, Generics, Ident, Lifetime, PathArguments, ReturnType, TraitBound,
    TraitBoundModifier, Type, TypeParamBound, WherePredicate, parse_quote,
    punctuated::Punctuated,
    visit_mut::{self, VisitMut},
};

use crate::{
    context::Context,
    mirror::{self, Mirror},
    names, source,
    syntax::any_token,
};

pub type Bounds = Punctuated<TypeParamBound, syn::Token![+]>;

/// Replaces every lifetime in a type, elided ones too, by one.
pub struct SetLifetimes(pub Lifetime);

impl SetLifetimes {
    pub fn to_static() -> Self {
        Self(parse_quote!('static))
    }
}

impl VisitMut for SetLifetimes {
    fn visit_lifetime_mut(&mut self, lifetime: &mut Lifetime) {
        *lifetime = self.0.clone();
    }

    fn visit_type_reference_mut(&mut self, reference: &mut syn::TypeReference) {
        reference.lifetime = Some(self.0.clone());
        visit_mut::visit_type_reference_mut(self, reference);
    }
}

/// Replaces `Self` by a type.
pub struct SetSelf<'a>(pub &'a Type);

impl VisitMut for SetSelf<'_> {
    fn visit_type_mut(&mut self, ty: &mut Type) {
        match ty {
            Type::Path(name) if name.path.is_ident("Self") => *ty = self.0.clone(),
            _ => visit_mut::visit_type_mut(self, ty),
        }
    }
}

/// Whether the type names a type or const parameter, or has one of the words.
pub fn mentions(ty: &Type, generics: &Generics, words: &[&str]) -> bool {
    any_token(ty.to_token_stream(), &mut |token| {
        let TokenTree::Ident(word) = token else { return false };
        words.iter().any(|other| word == other)
            || generics.params.iter().any(|parameter| match parameter {
                GenericParam::Type(parameter) => parameter.ident == *word,
                GenericParam::Const(parameter) => parameter.ident == *word,
                GenericParam::Lifetime(_) => false,
            })
    })
}

/// The type parameters that are closures, each with the function pointer that meets its bound.
pub fn closures(generics: &Generics) -> Vec<(Ident, Type)> {
    let declared = generics.type_params().map(|parameter| (&parameter.ident, None, &parameter.bounds));
    let predicates = generics.where_clause.iter().flat_map(|clause| &clause.predicates);
    let in_clause = predicates.filter_map(|predicate| match predicate {
        WherePredicate::Type(syn::PredicateType {
            bounded_ty: Type::Path(ty), lifetimes, bounds, ..
        }) => Some((ty.path.get_ident()?, lifetimes.as_ref(), bounds)),
        _ => None,
    });
    let pointer = |outer: Option<&syn::BoundLifetimes>, bound: &TypeParamBound| {
        let TypeParamBound::Trait(TraitBound { path, lifetimes, .. }) = bound else { return None };
        let PathArguments::Parenthesized(signature) = &path.segments.last()?.arguments else { return None };
        let binder = lifetimes.as_ref().or(outer);
        Some(parse_quote!(#binder fn #signature))
    };
    (declared.chain(in_clause))
        .filter_map(|(name, outer, bounds)| {
            Some((name.clone(), bounds.iter().find_map(|bound| pointer(outer, bound))?))
        })
        .collect()
}

/// Gives a twin's generics their bounds.
pub fn for_twin(generics: &Generics, context: Context) -> Generics {
    let mut generics = holding(generics, context);
    // Twins are not borrow-checked, so they may take every type to be `'static`. That lets a closure's
    // bound name the references among its parameters.
    let names: Vec<_> = generics.type_params().map(|parameter| parameter.ident.clone()).collect();
    // So may the lifetimes that bounds have.
    let bounds = generics.type_params().map(|parameter| &parameter.bounds);
    let (clause, lifetimes) =
        (&generics.where_clause, generics.lifetimes().map(|parameter| &parameter.lifetime));
    let bounds = quote!(#(#bounds)* #clause);
    let is_bound = |lifetime: &&Lifetime| {
        any_token(
            bounds.clone(),
            &mut |token| matches!(token, TokenTree::Ident(word) if *word == lifetime.ident),
        )
    };
    let lifetimes: Vec<_> = lifetimes.filter(is_bound).cloned().collect();
    let predicates = &mut generics.make_where_clause().predicates;
    predicates.extend(names.iter().map(|name| -> WherePredicate { parse_quote!(#name: 'static) }));
    predicates.extend(lifetimes.iter().map(|name| -> WherePredicate { parse_quote!(#name: 'static) }));
    generics
}

/// For an item of the user's that gets these generics, whose bounds are then in two places.
pub fn allow_split_bounds() -> syn::Attribute {
    parse_quote!(#[allow(clippy::multiple_bound_locations)])
}

fn is_maybe(bound: &TypeParamBound) -> bool {
    matches!(bound, TypeParamBound::Trait(TraitBound { modifier: TraitBoundModifier::Maybe(_), .. }))
}

/// Each list of bounds on a name, whether it is at a parameter or in the `where` clause.
fn by_name(generics: &Generics) -> impl Iterator<Item = (&Ident, &Bounds)> {
    let predicates = generics.where_clause.iter().flat_map(|clause| &clause.predicates);
    let in_clause = predicates.filter_map(|predicate| match predicate {
        WherePredicate::Type(syn::PredicateType { bounded_ty: Type::Path(ty), bounds, .. }) => {
            Some((ty.path.get_ident()?, bounds))
        }
        _ => None,
    });
    generics.type_params().map(|parameter| (&parameter.ident, &parameter.bounds)).chain(in_clause)
}

/// The parameters that are sized in kernels even if they say `?Sized`, as one of their traits has twins for no others.
fn sized_by_traits(generics: &Generics) -> Vec<&Ident> {
    let needs_size = |bound: &TypeParamBound| {
        matches!(bound, TypeParamBound::Trait(TraitBound { path, .. }) if path.segments.last().is_some_and(|last| {
            source::with_crate(|all| all.sized_traits.get(&last.ident.to_string()) == Some(&true))
        }))
    };
    by_name(generics).filter(|(_, bounds)| bounds.iter().any(needs_size)).map(|(name, _)| name).collect()
}

/// The same as [`for_twin`] without `'static`, for an impl that the host uses too.
pub fn holding(generics: &Generics, context: Context) -> Generics {
    let private = context.options.private();
    let sized = if context.is_library() { Vec::new() } else { sized_by_traits(generics) };
    let mut generics = generics.clone();
    let (mut held, clause) =
        (Vec::<WherePredicate>::new(), generics.where_clause.to_token_stream().to_string());
    for parameter in &mut generics.params {
        if let GenericParam::Type(parameter) = parameter {
            let name = &parameter.ident;
            if sized.contains(&name) {
                parameter.bounds =
                    take(&mut parameter.bounds).into_iter().filter(|bound| !is_maybe(bound)).collect();
            }
            let maybe_unsized = parameter.bounds.iter().any(is_maybe);
            let bound = if maybe_unsized { quote!(PlaceType) } else { quote!(Value) };
            // The library passes operations as types, and has no values of them.
            let is_operation =
                context.is_library() && parameter.bounds.to_token_stream().to_string() == "Operation";
            // Nor are there values of what a `KernelFn` wraps.
            let is_wrapped = context.is_copy && clause.contains(&quote!(KernelFn<#name>).to_string());
            if !is_operation && !is_wrapped {
                held.push(parse_quote!(#name: #private::#bound));
            }
            add_mirrors(&mut parameter.bounds, context);
        }
    }
    let clause = generics.make_where_clause();
    for predicate in &mut clause.predicates {
        if let WherePredicate::Type(predicate) = predicate {
            add_mirrors(&mut predicate.bounds, context);
        }
    }
    clause.predicates.extend(held);
    generics
}

/// The mirrors that a trait's supertraits may need of an impl that has no twins.
pub fn for_extension(generics: &Generics, context: Context) -> Generics {
    let mut generics = generics.clone();
    let mirror = |bounds: &mut Bounds| {
        let iterators = take_iterators(bounds);
        add_mirrors(bounds, context);
        bounds.extend(iterators);
    };
    generics.type_params_mut().for_each(|parameter| mirror(&mut parameter.bounds));
    for predicate in &mut generics.make_where_clause().predicates {
        if let WherePredicate::Type(predicate) = predicate {
            mirror(&mut predicate.bounds);
        }
    }
    generics
}

/// Whether a trait of `core` has an `Item`.
fn has_items(name: &Ident) -> bool {
    name != "FromIterator" && name.to_string().ends_with("Iterator")
}

/// Removes the bounds on the traits of iterators, and returns them.
pub fn take_iterators(bounds: &mut Bounds) -> Bounds {
    let is_iterator = |bound: &TypeParamBound| {
        matches!(bound, TypeParamBound::Trait(TraitBound { path, .. })
            if mirror::of(path).is_some() && path.segments.last().is_some_and(|last| has_items(&last.ident)))
    };
    let iterators;
    (iterators, *bounds) = take(bounds).into_iter().partition(is_iterator);
    iterators
}

/// Adds the mirror of each bound on an operator, and turns each bound on a closure into `DeviceFn`.
pub fn add_mirrors(bounds: &mut Bounds, context: Context) {
    let private = context.options.private();
    let mut added: Vec<TypeParamBound> = Vec::new();
    let names_item = bounds.iter().any(|bound| {
        let TypeParamBound::Trait(TraitBound { path, .. }) = bound else { return false };
        let Some(PathArguments::AngleBracketed(given)) = path.segments.last().map(|last| &last.arguments)
        else {
            return false;
        };
        given
            .args
            .iter()
            .any(|argument| matches!(argument, GenericArgument::AssocType(ty) if ty.ident == "Item"))
    });
    for bound in bounds.iter() {
        let TypeParamBound::Trait(TraitBound { path, lifetimes, .. }) = bound else {
            continue;
        };
        let Some(last) = path.segments.last() else {
            continue;
        };
        let (name, arguments) = (&last.ident, type_arguments(&last.arguments));
        match (mirror::of(path), &last.arguments) {
            (Some(Mirror::Operator(_)), _) => {
                added.push(parse_quote!(#lifetimes #private::ops::#name<#arguments>))
            }
            (Some(Mirror::Library), _) => {
                added.push(parse_quote!(#lifetimes #private::library::#name<#arguments>));
                // A bound on the item's type would guide inference, so it is only there if that is unknown.
                if has_items(name) && !names_item {
                    let real = if name == "IntoIterator" {
                        name.clone()
                    } else {
                        Ident::new("Iterator", name.span())
                    };
                    added.push(parse_quote!(#lifetimes ::core::iter::#real<Item: #private::Value>));
                }
                if name == "Ord" {
                    added.push(parse_quote!(#lifetimes #private::ops::PartialOrd));
                }
            }
            (Some(Mirror::Deref), _) => added.push(parse_quote!(#lifetimes #private::Deref)),
            _ => {}
        }
    }
    replace_closures(bounds, context);
    bounds.extend(added);
}

/// Turns each bound on a closure into `DeviceFn`.
pub fn replace_closures(bounds: &mut Bounds, context: Context) {
    let private = context.options.private();
    for bound in bounds {
        if let TypeParamBound::Trait(TraitBound { path, .. }) = bound
            && mirror::of(path) == Some(Mirror::Closure)
            && let Some(PathArguments::Parenthesized(signature)) =
                path.segments.last_mut().map(|last| &mut last.arguments)
        {
            SetLifetimes::to_static().visit_parenthesized_generic_arguments_mut(signature);
            let (parameters, output) = (names::list(&signature.inputs), output_type(&signature.output));
            *bound = parse_quote!(#private::DeviceFn<#parameters, Output = #output>);
        }
    }
}

/// The arguments of a trait, without `Output = ..`.
pub fn type_arguments(arguments: &PathArguments) -> TokenStream {
    let PathArguments::AngleBracketed(arguments) = arguments else {
        return TokenStream::new();
    };
    let types = arguments.args.iter().filter(|argument| matches!(argument, GenericArgument::Type(_)));
    quote!(#(#types),*)
}

pub fn output_type(output: &ReturnType) -> Type {
    match output {
        ReturnType::Default => parse_quote!(()),
        ReturnType::Type(_, ty) => (**ty).clone(),
    }
}

/// The traits that are known to have no function that a `#[device]` trait could be confused with.
const HARMLESS: &str = "Sized Send Sync Unpin Debug Display Hash Any Pod Zeroable Scalar Int Float DeviceCopy Atomic AtomicInt Value";

/// An expression that says whether the traits that bound the type parameters are all `#[device]`, after an item that it
/// needs. Each such trait has a function named after it, which a bound brings along and which comes before the item's.
pub fn are_marked(generics: &[Generics]) -> Option<(TokenStream, TokenStream)> {
    let parameters: Vec<_> = generics.iter().flat_map(Generics::type_params).collect();
    let is_parameter =
        |name: &&Ident| *name == "Self" || parameters.iter().any(|parameter| parameter.ident == **name);
    let all: Vec<_> = generics.iter().flat_map(by_name).filter(|(name, _)| is_parameter(name)).collect();
    let sized: Vec<_> = generics.iter().flat_map(sized_by_traits).collect();
    let (mut names, mut tests) = (Vec::new(), Vec::new());
    for (parameter, bounds) in &all {
        let may_be_unsized = !sized.contains(parameter)
            && all.iter().any(|(other, bounds)| other == parameter && bounds.iter().any(is_maybe));
        for bound in *bounds {
            let TypeParamBound::Trait(TraitBound { path, .. }) = bound else { continue };
            let name = &path.segments.last().expect("a path has a segment").ident;
            if mirror::of(path).is_none() && !HARMLESS.split_whitespace().any(|known| name == known) {
                let name = names::trait_flag(name);
                tests.push(if may_be_unsized { quote!(false) } else { quote!(<#parameter>::#name()) });
                names.extend((!names.contains(&name)).then_some(name));
            }
        }
    }
    let fallback = quote! {
        trait __UnmarkedBounds { #(fn #names() -> bool { false })* }
        impl<__T: ?::core::marker::Sized> __UnmarkedBounds for __T {}
    };
    (!tests.is_empty()).then(|| (fallback, quote!(#(#tests)&&*)))
}
