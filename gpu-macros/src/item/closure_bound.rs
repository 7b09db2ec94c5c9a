//! An impl of a trait that has a closure's bound, as in `impl<F: Fn(f32) -> f32> Shape for F`.
//!
//! A probe's closures are `KernelFn`s, which cannot implement `Fn`. So the user's impl stays as it is, for the host,
//! and a copy for `KernelFn`s gets the twins. The two do not overlap.

use quote::quote;
use syn::{
    GenericParam, Ident, ImplItem, ItemImpl, Type, WherePredicate, parse_quote,
    visit_mut::{self, VisitMut},
};

use crate::{context::Context, names, signature::bounds};

/// The copy for kernels, if the impl needs one.
pub fn for_kernels(block: &ItemImpl, context: Context) -> Option<ItemImpl> {
    let closures: Vec<_> = bounds::closures(&block.generics).into_iter().map(|(name, _)| name).collect();
    if closures.is_empty() || block.trait_.is_none() || context.is_library() {
        return None;
    }
    let (mut copy, mut moved) = (block.clone(), Vec::<WherePredicate>::new());
    for parameter in &mut copy.generics.params {
        if let GenericParam::Type(parameter) = parameter
            && closures.contains(&parameter.ident)
        {
            let (name, bounds) = (&parameter.ident, std::mem::take(&mut parameter.bounds));
            moved.push(parse_quote!(#name: #bounds));
        }
    }
    let private = context.options.private();
    let predicates = &mut copy.generics.make_where_clause().predicates;
    predicates.extend(moved);
    for predicate in predicates {
        if let WherePredicate::Type(predicate) = predicate {
            bounds::replace_closures(&mut predicate.bounds, context);
        }
    }
    Wrap(&closures, parse_quote!(#private::KernelFn)).visit_item_impl_mut(&mut copy);
    Some(copy)
}

/// What stands for the impl's own methods in such a copy. Nothing calls them.
pub fn without_bodies(block: &ItemImpl) -> ItemImpl {
    let (mut block, allow) = (block.clone(), names::allow_lints());
    block.attrs.extend([parse_quote!(#[doc(hidden)]), parse_quote!(#allow)]);
    for item in &mut block.items {
        if let ImplItem::Fn(method) = item {
            method.block = syn::parse2(quote!({ loop {} })).expect("it is a block");
        }
    }
    block
}

/// Turns each of these type parameters into a `KernelFn` of it.
struct Wrap<'a>(&'a [Ident], syn::Path);

impl VisitMut for Wrap<'_> {
    fn visit_type_mut(&mut self, ty: &mut Type) {
        match ty {
            Type::Path(name) if self.0.iter().any(|closure| name.path.is_ident(closure)) => {
                let wrapper = &self.1;
                *ty = parse_quote!(#wrapper<#name>);
            }
            _ => visit_mut::visit_type_mut(self, ty),
        }
    }
}
