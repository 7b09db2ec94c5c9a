//! What it takes for kernels to hold a type's fields.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::{
    Generics, Ident, Type, TypePath, WherePredicate, parse_quote,
    visit::{self, Visit},
    visit_mut::VisitMut,
};

use super::Data;
use crate::{
    context::Context,
    names,
    signature::bounds::{SetLifetimes, mentions},
};

/// The generics, with `bound` on each type that is not known yet: the type parameters, and their associated types
/// that the fields name.
pub fn bounded(generics: &Generics, data: &Data, bound: &TokenStream) -> Generics {
    struct Projections<'a>(&'a Generics, Vec<Type>);

    impl Visit<'_> for Projections<'_> {
        fn visit_type_path(&mut self, ty: &TypePath) {
            let segments = &ty.path.segments;
            let is_projection = match &ty.qself {
                Some(owner) => mentions(&owner.ty, self.0, &[]),
                None => {
                    segments.len() > 1 && self.0.type_params().any(|owner| owner.ident == segments[0].ident)
                }
            };
            if is_projection { self.1.push(ty.clone().into()) } else { visit::visit_type_path(self, ty) }
        }
    }

    let parameters = generics.type_params().map(|parameter| &parameter.ident).map(|name| parse_quote!(#name));
    let mut unknown = Projections(generics, parameters.collect());
    data.fields().for_each(|field| unknown.visit_type(&field.ty));
    let mut generics = generics.clone();
    let predicates = unknown.1.iter().map(|ty| -> WherePredicate { parse_quote!(#ty: #bound) });
    generics.make_where_clause().predicates.extend(predicates);
    generics
}

/// Makes the fields' types depend on a constant that fails at any of them that kernels cannot hold, so that this is
/// reported once. Returns the constant and its name. Those that mention the generics are left as they are.
pub fn gate(data: &mut Data, generics: &Generics, context: Context) -> (TokenStream, Option<Ident>) {
    let (private, gate, mut checks) = (context.options.private(), format_ident!("__HELD"), Vec::new());
    for field in data.variants.iter_mut().flat_map(|variant| &mut variant.fields) {
        if context.is_library() || is_number(&field.ty) || mentions(&field.ty, generics, &[]) {
            continue;
        }
        let mut ty = field.ty.clone();
        SetLifetimes(parse_quote!('_)).visit_type_mut(&mut ty);
        checks.push(quote!(let _ = <#ty as #private::Value>::IS_MUTABLE_REFERENCE;));
        field.ty = gated(&field.ty, Some(&gate), context);
    }
    if checks.is_empty() {
        return (TokenStream::new(), None);
    }
    (quote!(const #gate: usize = { #(#checks)* 0 };), Some(gate))
}

/// The type, unless the gate's constant failed to compile.
pub fn gated(ty: &Type, gate: Option<&Ident>, context: Context) -> Type {
    let private = context.options.private();
    match gate {
        Some(gate) => parse_quote!(<#private::Gate<#gate> as #private::Through<#ty>>::Passed),
        None => ty.clone(),
    }
}

pub fn is_number(ty: &Type) -> bool {
    matches!(ty, Type::Path(path) if path.path.get_ident().is_some_and(names::is_primitive))
}
