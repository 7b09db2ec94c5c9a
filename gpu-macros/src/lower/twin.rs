//! A function's twin: its signature, around the code that the lowering makes of its body.

use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote};
use syn::{Block, Ident, ItemFn, Signature};

use crate::{
    check,
    context::Context,
    names,
    signature::{self, Header, Owner},
};

/// A whole twin, without its visibility. `prologue` is run before the body.
pub fn function(
    name: &Ident,
    original: &Signature,
    body: Option<&Block>,
    owner: Owner,
    prologue: TokenStream,
    context: Context,
) -> TokenStream {
    let header = Header::new(original, context);
    let signature = signature::of_twin(name, original, &header, owner, context);
    if let Some(body) = body.filter(|_| !context.is_library()) {
        check::recursion::check(original, body, owner, context.errors);
    }
    let is_plain = original.generics.params.is_empty()
        && header.anonymous.is_empty()
        && header.opaque.is_none()
        && original.unsafety.is_none();
    if let Some(body) = body
        && is_plain
        && owner == Owner::Free
        && !context.is_library()
    {
        // rustc checks a twin before the function itself. This copy fails first, in the user's terms.
        let (gate, inputs, output) = (format_ident!("__COMPILES"), &original.inputs, &header.output);
        let (items, code) = super::gated(&header, body, Some(gate.clone()), context);
        let copy = (!context.errors.any())
            .then(|| quote!(const #gate: usize = { let _ = |#inputs| -> #output { loop {} #body }; 0 };));
        return quote!(#signature { #copy #items #code });
    }
    // Only a body can say what type is meant.
    if body.is_none() && header.opaque.is_some() {
        return quote!(#signature;);
    }
    let code = super::function(&header, body, prologue, context);
    quote!(#signature { #code })
}

/// A free function's twin is in a struct of the same name. Structs with braces live in the type namespace
/// alone, so every `use` of the function brings the twin along.
pub fn beside_free_function(item: &ItemFn, context: Context) -> TokenStream {
    let ItemFn { attrs, vis, sig, block } = item;
    let (name, private, attributes) = (&sig.ident, context.options.private(), signature::attributes());
    let twin = function(&names::free_twin(name.span()), sig, Some(block), Owner::Free, quote!(), context);
    let host = match (context.is_library(), context.options.host) {
        (true, false) => quote!(),
        (true, true) => quote! {
            #(#attrs)* #[allow(unused_variables)] #[track_caller]
            #vis #sig { #private::outside_kernel(::core::stringify!(#name)) }
        },
        _ => item.to_token_stream(),
    };
    quote! {
        #host
        #attributes #vis struct #name {}
        #attributes impl #name { #vis #twin }
    }
}
