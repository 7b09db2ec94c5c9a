//! Items: each is kept verbatim, so that rustc, clippy and editors speak of the user's own code, and gets
//! hidden twins beside it.

mod closure_bound;
mod data;
mod derives;
mod device;
mod extension;
mod kernel;
mod layout;
mod local_macros;
pub mod macro_rules;
mod marker;
mod method;
mod module;
mod ordering;
mod own_impl;

use proc_macro2::{TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::{DeriveInput, Item, parse::Parser};

pub use self::data::foreign;
use crate::{
    cfg,
    context::Context,
    errors::Errors,
    lower, marking,
    options::{Options, Role},
};

pub fn expand(role: Role, arguments: TokenStream, tokens: TokenStream) -> TokenStream {
    let item = match crate::fragments::parse_item(tokens.clone()) {
        Ok(Some(item)) => item,
        // rustc explains a syntax error better than syn does.
        Ok(None) => return tokens,
        Err(past_limit) => return past_limit.into_compile_error(),
    };
    if role == Role::Device && arguments.to_string() == "skip" {
        return tokens;
    }
    let (mut options, errors) = (Options::new(role), Errors::default());
    errors.check(syn::meta::parser(|option| options.parse(option)).parse2(arguments.clone()));

    let root = &options.root;
    let attribute = if role == Role::Kernel { quote!(kernel) } else { quote!(device) };
    let (context, private) = (Context::new(&options, &errors), options.private());
    let mut file = match item {
        Item::Mod(module) if role == Role::Device => {
            return [errors.to_token_stream(), module::expand(module, context)].into_iter().collect();
        }
        Item::Macro(rules) if role == Role::Device && rules.ident.is_some() => {
            return macro_rules::definition(rules);
        }
        item if let Some(copies) = cfg::split(&item, &quote!(#[#root::#attribute(#arguments)])) => {
            return copies;
        }
        item => syn::File { shebang: None, attrs: Vec::new(), items: vec![item] },
    };
    let skipped = match &mut file.items[0] {
        Item::Impl(block) => module::take_skipped(block, context),
        _ => None,
    };
    if role != Role::Library && !errors.any() {
        let (last, state) = (quote!(#private::with_expansions), quote!(#attribute(#arguments) #file));
        if let Some([copies, chain]) =
            macro_rules::chain(|calls| calls.visit_file_mut(&mut file), last, state, &errors)
        {
            return quote!(#skipped #copies #chain);
        }
    }

    let item = file.items.remove(0);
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
        (Role::Device, Item::Fn(function)) if let Some(output) = method::expand(&function, context) => output,
        (_, Item::Fn(function)) => lower::twin::beside_free_function(&function, context),
        (_, Item::Impl(block)) => {
            let copy = closure_bound::for_kernels(&block, context);
            let (original, marked) = (copy.is_some().then_some(&block), copy.as_ref().unwrap_or(&block));
            let (self_type, generics, is_copy) =
                (Some(&*marked.self_ty), Some(&marked.generics), copy.is_some());
            let twins = device::implementation(marked, Context { self_type, generics, is_copy, ..context });
            quote!(#original #twins)
        }
        (_, Item::Trait(definition)) => {
            let mut generics = definition.generics.clone();
            let supertraits = device::of_supertraits(&definition).where_clause.into_iter();
            generics.make_where_clause().predicates.extend(supertraits.flat_map(|clause| clause.predicates));
            device::definition(definition, Context { generics: Some(&generics), ..context })
        }
        (_, Item::Struct(_) | Item::Enum(_)) => {
            let input = errors.check(syn::parse2(tokens.clone()));
            let impls = input.map(|input| data::expand(&input, false, context));
            quote!(#tokens #impls)
        }
        _ => {
            errors.at(
                quote!(#[device]),
                "`#[device]` goes on a function, an impl, a trait, a struct, an enum, a module or a `macro_rules!`",
            );
            tokens
        }
    };
    quote!(#errors #skipped #output)
}

/// The last link of an item's chain of macros.
pub fn with_expansions(tokens: TokenStream) -> TokenStream {
    let expansions = macro_rules::Expansions::parse(tokens).expect("only a chain calls this");
    let state = Vec::from_iter(expansions.state.clone());
    let [attribute, TokenTree::Group(arguments), item @ ..] = &state[..] else {
        unreachable!("`expand` wrote the state")
    };
    let role = if attribute.to_string() == "kernel" { Role::Kernel } else { Role::Device };
    let (mut options, errors) = (Options::new(role), Errors::default());
    let Some(mut file) =
        errors.check(syn::parse2::<syn::File>(crate::fragments::ungroup_lets(quote!(#(#item)*))))
    else {
        return errors.into_token_stream();
    };
    let is_call = matches!(file.items[..], [Item::Macro(_)]);
    expansions.fill(|calls| calls.visit_file_mut(&mut file), &errors);
    if errors.any() {
        return errors.into_token_stream();
    } else if !is_call {
        return expand(role, arguments.stream(), file.into_token_stream());
    }
    errors.check(syn::meta::parser(|option| options.parse(option)).parse2(arguments.stream()));
    crate::fragments::parenthesise_all(&mut file);
    file.items.iter_mut().for_each(|item| marking::mark(item, Context::new(&options, &errors)));
    file.into_token_stream()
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
