//! Items: each is kept verbatim, so that rustc, clippy and editors speak of the user's own code, and gets
//! hidden twins beside it.

mod data;
mod derives;
mod device;
mod extension;
mod hiding;
mod kernel;
mod layout;
mod marker;
mod ordering;
mod own_impl;

use proc_macro2::TokenStream;
use quote::quote;
use syn::{DeriveInput, Item, parse::Parser};

pub use self::{data::foreign, hiding::check_defaults};
use crate::{
    cfg,
    context::Context,
    errors::Errors,
    lower,
    options::{Options, Role},
};

pub fn expand(role: Role, arguments: TokenStream, tokens: TokenStream) -> TokenStream {
    let item = match crate::fragments::parse_item(tokens.clone()) {
        Ok(Some(item)) => item,
        // rustc explains a syntax error better than syn does.
        Ok(None) => return tokens,
        Err(past_limit) => return past_limit.into_compile_error(),
    };
    let (mut options, errors) = (Options::new(role), Errors::default());
    errors.check(syn::meta::parser(|option| options.parse(option)).parse2(arguments.clone()));

    let root = &options.root;
    let attribute = if role == Role::Kernel { quote!(kernel) } else { quote!(device) };
    if let Some(copies) = cfg::split(&item, &quote!(#[#root::#attribute(#arguments)])) {
        return copies;
    }

    let context = Context::new(&options, &errors);
    let output = match (role, item) {
        (Role::Kernel, Item::Fn(function)) => kernel::expand(&function, context),
        (Role::Kernel, _) => {
            errors.at(
                quote!(#[kernel]),
                "`#[kernel]` goes on a function; use `#[device]` for what kernels call",
            );
            tokens
        }
        (_, Item::Fn(method)) if options.provided => device::provided(&method, context),
        (_, Item::Fn(function)) => lower::twin::beside_free_function(&function, context),
        (_, Item::Impl(block)) => device::implementation(
            &block,
            Context { self_type: Some(&block.self_ty), generics: Some(&block.generics), ..context },
        ),
        (_, Item::Trait(definition)) => device::definition(
            definition.clone(),
            Context { generics: Some(&definition.generics), ..context },
        ),
        (_, Item::Struct(_) | Item::Enum(_)) => {
            let input = errors.check(syn::parse2(tokens.clone()));
            let impls = input.map(|input| data::expand(&input, false, context));
            quote!(#tokens #impls)
        }
        _ => {
            errors.at(
                quote!(#[device]),
                "`#[device]` goes on a function, an impl, a trait, a struct or an enum",
            );
            tokens
        }
    };
    quote!(#errors #output)
}

pub fn derive(tokens: TokenStream) -> TokenStream {
    let (mut options, errors) = (Options::new(Role::Device), Errors::default());
    let impls = errors.check(syn::parse2::<DeriveInput>(tokens)).map(|input| {
        for attribute in input.attrs.iter().filter(|attribute| attribute.path().is_ident("device_copy")) {
            errors.check(attribute.parse_nested_meta(|option| options.parse(option)));
        }
        data::expand(&input, true, Context::new(&options, &errors))
    });
    quote!(#errors #impls)
}
