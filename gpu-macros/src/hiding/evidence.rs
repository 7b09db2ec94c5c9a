//! What an impl tells a recorder of its checks. `semantics/inherent.rs` in `gpu-intrinsics` weighs it.

use proc_macro2::TokenStream;
use quote::quote;
use syn::{Ident, Type, ext::IdentExt};

use super::{
    Function, Impl, Subject,
    reservation::{self, Reservation},
};
use crate::{context::Context, names, source};

/// What an impl's functions are.
#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Written,
    /// The default methods that it leaves out.
    Inherited,
    /// Those of a trait of `std`.
    Standard,
}

impl Impl<'_> {
    fn trait_name(&self) -> &Ident {
        &self.path.segments.last().expect("a path has a segment").ident
    }

    /// What the impl reserves, since its type has not.
    pub fn reserve(&self, functions: &[Function], kind: Kind, context: Context) -> Reservation {
        match kind {
            Kind::Standard => reservation::of_iterator(self, self.trait_name(), context),
            Kind::Written | Kind::Inherited => reservation::of_functions(self, functions, context),
        }
    }

    /// The statement that starts the code of the first function, and of the others if the trait is one of `std`.
    pub fn vouch(&self, functions: &[Function], kind: Kind, context: Context) -> TokenStream {
        if context.is_library() {
            return TokenStream::new();
        }
        let name = functions.first().map(|function| function.name.unraw().to_string()).unwrap_or_default();
        let (evidence, m) = (self.evidence(functions, kind, context), names::hidden("m"));
        quote!((#evidence).vouch::<Self, _>(#name, #m);)
    }

    /// The `Evidence` that the checks and the reservation for these functions give.
    pub(super) fn evidence(&self, functions: &[Function], kind: Kind, context: Context) -> TokenStream {
        let (private, subject) = (context.options.private(), Subject::of(self.ty, self.generics));
        let (asked, unasked): (Vec<_>, Vec<_>) = functions.iter().partition(|function| match subject {
            Subject::Concrete(_) => true,
            Subject::Generic(_) => !(function.is_generic && kind == Kind::Inherited),
            Subject::Unknown => false,
        });
        let is_own = |ty: &Type| {
            let last = if let Type::Path(ty) = ty { ty.path.segments.last() } else { None };
            last.is_some_and(|last| source::with_crate(|all| all.defines(&last.ident.to_string())))
        };
        let unasked = unasked.iter().filter(|_| kind != Kind::Standard).map(|Function { name, .. }| {
            let (word, name) = (name.unraw().to_string(), names::at_call_site(name));
            // Asking takes time. If the type is another crate's after all, the call is refused.
            match &subject {
                Subject::Generic(ty) if is_own(ty) => quote!((#word, |_| ::core::option::Option::Some(true))),
                _ => quote!((#word, #private::ask_samples!(#name))),
            }
        });
        let asked = asked.iter().map(|function| function.name.unraw().to_string());
        let (of_trait, reserved) =
            (self.trait_name().unraw().to_string(), self.reserve(functions, kind, context).names);
        quote! {
            #private::Evidence {
                of_trait: #of_trait,
                reserved: &[#(#reserved),*],
                asked: &[#(#asked),*],
                module: ::core::module_path!(),
                unasked: &[#(#unasked),*],
            }
        }
    }
}
