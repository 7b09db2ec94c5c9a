//! Refuses an inherent function without `#[device]` that has the name of one in a `#[device]` impl of a trait.
//! The host would call the first, and a kernel the second.
//!
//! Only where the trait is out of scope can rustc be asked whether there is an inherent function, and that
//! takes a module of its own. No name from outside reaches that module, so the type gets there as an associated
//! type, and cannot have parameters, whose bounds it would have to name.

use proc_macro2::TokenStream;
use quote::{format_ident, quote, quote_spanned};
use syn::{ItemImpl, Type, ext::IdentExt, visit_mut::VisitMut};

use super::device::methods;
use crate::{
    context::Context,
    mirror::{self, Mirror},
    names,
    signature::bounds::SetLifetimes,
};

pub fn check(block: &ItemImpl, context: Context) -> Option<TokenStream> {
    let generics = &block.generics;
    if context.is_library() || generics.params.len() > generics.lifetimes().count() {
        return None;
    }
    let mut ty: Type = (*block.self_ty).clone();
    SetLifetimes::to_static().visit_type_mut(&mut ty);
    let (private, mirror) = (context.options.private(), mirror::of(&block.trait_.as_ref()?.1));
    let names = methods(block).map(|method| &method.sig.ident).filter(|name| match mirror {
        Some(Mirror::Operator(_)) => mirror::of_method(name).is_some(),
        _ => true,
    });
    let checks = names.map(|name| {
        let (flag, module) = (names::flag(name), format_ident!("__inherent"));
        // What the library has for a type of `core` comes before a trait's, as on the host.
        let in_library = names::is_in_library(name).then(|| quote!(|| !#private::Origin::<#ty>::IS_DECLARED));
        let text = name.unraw();
        let message = format!("this type has another function named `{text}`, which is not `#[device]`");
        let note = format!(
            "`value.{text}()` would mean that one on the host; put `#[device]` on its impl, or rename one"
        );
        let found = quote_spanned!(name.span()=> super::unique(<<Key as Subject>::Type>::#name));
        quote! {{
            use #private::NotDeclared as _;
            trait __Unmarked { const #flag: bool = false; }
            impl<__T: ?::core::marker::Sized> __Unmarked for __T {}
            impl #module::lookup::Subject for #module::lookup::Key {
                type Type = <#private::Unless<{ <#ty>::#flag #in_library }> as #private::Keep<#ty>>::Kept;
            }
            mod #module {
                pub struct Absent;
                #[diagnostic::on_unimplemented(message = #message, label = "it hides this one", note = #note)]
                pub trait Unique {}
                #[diagnostic::do_not_recommend]
                impl Unique for Absent {}
                pub fn unique(_: impl Unique) {}

                #[no_implicit_prelude]
                pub mod lookup {
                    pub(in super::super) struct Key;
                    pub(in super::super) trait Subject { type Type: ?::core::marker::Sized; }
                    trait Otherwise { const #name: super::Absent = super::Absent; }
                    impl<T: ?::core::marker::Sized> Otherwise for T {}
                    fn look() { #found }
                }
            }
        }}
    });
    let allow = names::allow_lints();
    Some(quote!(#allow const _: () = { #(#checks)* };))
}
