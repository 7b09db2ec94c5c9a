//! An impl does not see the default methods that it leaves out. So a `#[device]` trait comes with a macro of the same
//! name, which lists them.

use std::sync::atomic::{AtomicUsize, Ordering};

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::{
    Ident, ItemImpl, ItemTrait, Path, TraitItem, Visibility,
    ext::IdentExt,
    parse::{ParseStream, Parser},
    spanned::Spanned,
};

use super::{Function, Impl, Kind};
use crate::{
    context::Context,
    errors::Errors,
    options::{Options, Role},
    signature,
};

/// The macro that goes wherever the trait is imported, and hands its default methods to [`check`].
pub fn list(definition: &ItemTrait) -> TokenStream {
    // A macro that other crates can use lives in the crate's root, so its name must be unique in the crate.
    static COUNT: AtomicUsize = AtomicUsize::new(0);

    let defaults = definition.items.iter().filter_map(|item| match item {
        TraitItem::Fn(method) if method.default.is_some() => {
            let Function { name, is_generic, shows_self } = Function::new(&method.sig);
            Some(quote!(#name #is_generic #shows_self))
        }
        _ => None,
    });
    let (name, vis, attributes) = (&definition.ident, &definition.vis, signature::attributes());
    let unique = format_ident!("__defaults_of_{}_{}", name.unraw(), COUNT.fetch_add(1, Ordering::Relaxed));
    let export = matches!(vis, Visibility::Public(_)).then(|| quote!(#[macro_export]));
    quote! {
        #attributes #export
        macro_rules! #unique {
            ($root:path; $($rest:tt)*) => {{
                use $root as __root;
                __root::in_kernels::check_defaults! { [#(#defaults)*] $root; $($rest)* }
            }};
        }
        #attributes #vis use #unique as #name;
    }
}

/// A call of the trait's macro, with the impl's header and the names that it has checked itself.
pub fn ask(block: &ItemImpl, path: &Path, written: &[Function], context: Context) -> TokenStream {
    let (colon, segments) = (path.leading_colon, path.segments.iter().map(|segment| &segment.ident));
    let (root, written) = (&context.options.root, written.iter().map(|function| &function.name));
    let header = ItemImpl { attrs: Vec::new(), items: Vec::new(), ..block.clone() };
    quote!(#colon #(#segments)::*! { #root; #header #(#written)* })
}

/// Checks the default methods that an impl leaves out, and gives the `Evidence` for them.
pub fn check(tokens: TokenStream) -> TokenStream {
    let expand = |input: ParseStream| {
        let list;
        syn::bracketed!(list in input);
        let flag = || list.parse().map(|flag: syn::LitBool| flag.value);
        let mut defaults = Vec::new();
        while !list.is_empty() {
            defaults.push(Function { name: list.parse()?, is_generic: flag()?, shows_self: flag()? });
        }
        let options = Options { root: input.parse()?, ..Options::new(Role::Device) };
        let (_, block): (syn::Token![;], ItemImpl) = (input.parse()?, input.parse()?);
        while let Some(written) = input.parse::<Option<Ident>>()? {
            defaults.retain(|function| function.name.unraw() != written.unraw());
        }
        let Some((_, path, _)) = &block.trait_ else {
            return Err(input.error("expected an impl of a trait"));
        };
        defaults.iter_mut().for_each(|function| function.name.set_span(path.span()));
        let errors = Errors::default();
        let (header, context) = (Impl::new(&block, path), Context::new(&options, &errors));
        let (checks, reserved) =
            (header.check(&defaults, context), header.reserve(&defaults, Kind::Inherited, context).items);
        let evidence = header.evidence(&defaults, Kind::Inherited, context);
        Ok(quote!({ #checks #reserved #evidence }))
    };
    expand.parse2(tokens).unwrap_or_else(syn::Error::into_compile_error)
}
