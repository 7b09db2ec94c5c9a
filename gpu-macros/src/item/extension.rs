//! The library's methods for types of `core`, which have to be in traits.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::{
    Ident, ImplItemFn, ItemImpl, Type, Visibility,
    visit_mut::{self, VisitMut},
};

use super::{
    device::{beside, method_twins, methods},
    marker,
};
use crate::{
    context::Context,
    names,
    signature::{self, Header, Owner, bounds},
};

/// A trait with the twins of an impl's methods, and its one implementation.
pub fn expand(block: &ItemImpl, name: &Ident, context: Context) -> TokenStream {
    let signatures = methods(block).map(|ImplItemFn { sig, .. }| {
        let header = Header::new(sig, context);
        let signature = signature::of_twin(&names::twin(&sig.ident), sig, &header, Owner::Trait, context);
        let marker = marker::of(&Visibility::Inherited, sig, None, context);
        quote!(#signature; #marker)
    });
    let generics = bounds::for_twin(&block.generics, context);
    let ((parameters, arguments, clause), attributes) = (generics.split_for_impl(), signature::attributes());
    let twins = method_twins(block, Owner::TraitImpl, context);
    let twins = beside(block, Some(quote!(#name #arguments)), twins, context);
    let through = context.options.through.as_ref().map(|stand_in| through(block, name, stand_in, context));
    quote!(#attributes pub trait #name #parameters #clause { #(#signatures)* } #twins #through)
}

/// A trait that gives the same twins to a stand-in for the receiver.
fn through(block: &ItemImpl, name: &Ident, stand_in: &Ident, context: Context) -> TokenStream {
    let is_listed = |method: &ImplItemFn| names::number_traits(&method.sig.ident).iter().any(|it| name == it);
    if stand_in == "Number"
        && !(methods(block).all(is_listed) && methods(block).count() == names::count_in(name))
    {
        context.errors.at(name, "`gpu-macros/src/library_names.txt` must name this after just these methods");
    }
    let (private, attributes, ty) = (context.options.private(), signature::attributes(), &block.self_ty);
    let generics = bounds::for_twin(&block.generics, context);
    let (parameters, arguments, clause) = generics.split_for_impl();
    let twins = methods(block).filter(|method| method.sig.receiver().is_some()).map(|ImplItemFn { sig, .. }| {
        let (twin, mut header) = (names::twin(&sig.ident), Header::new(sig, context));
        header.parameters.iter_mut().for_each(|(_, parameter)| SetSelf(ty).visit_type_mut(parameter));
        let signature = signature::of_twin(&twin, sig, &header, Owner::StandIn, context);
        let values = header.parameters.iter().map(|_| quote!(#private::any()));
        quote! {
            #signature {
                <#ty as #name #arguments>::#twin(#(#values,)* #private::any::<#private::Signature<__M, _, _>>())
            }
        }
    });
    let through = format_ident!("Through{name}");
    quote! {
        #attributes pub trait #through #parameters #clause { #(#twins)* }
        #attributes impl #parameters #through #arguments for #private::#stand_in<#ty> #clause {}
    }
}

struct SetSelf<'a>(&'a Type);

impl VisitMut for SetSelf<'_> {
    fn visit_type_mut(&mut self, ty: &mut Type) {
        match ty {
            Type::Path(name) if name.path.is_ident("Self") => *ty = self.0.clone(),
            _ => visit_mut::visit_type_mut(self, ty),
        }
    }
}
