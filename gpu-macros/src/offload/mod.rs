//! `offload!` and `device_fn!`. They only find the closures and what those capture: the rest is in `gpu-runtime/src/offload`.

mod captures;
mod chain;
mod closure;

use proc_macro2::{Punct, Spacing, Span, TokenStream, TokenTree};
use quote::quote;
use syn::{Expr, Item, Token, parse::Parser, punctuated::Punctuated};

use crate::{
    context::Context,
    errors::Errors,
    fragments,
    options::{Options, Role},
    syntax::bare,
};

pub fn offload(tokens: TokenStream) -> TokenStream {
    // The arrow before a buffer for the result is read as a comma.
    let mut tokens = Vec::from_iter(tokens);
    let is = |token: &TokenTree, mark| matches!(token, TokenTree::Punct(punct) if punct.as_char() == mark);
    let arrow = tokens.windows(2).rposition(|pair| is(&pair[0], '=') && is(&pair[1], '>'));
    if let Some(at) = arrow {
        tokens.splice(at..at + 2, [Punct::new(',', Spacing::Alone).into()]);
    }
    expand(tokens.into_iter().collect(), |arguments, context| match (arguments, arrow) {
        ([on, chain], None) => chain::expand(on, chain, None, context),
        ([on, chain, result], Some(_)) => chain::expand(on, chain, Some(result), context),
        _ => usage("a device and an expression, as in `offload!(&device, x.par_iter().sum())`"),
    })
}

pub fn device_fn(tokens: TokenStream) -> TokenStream {
    expand(tokens, |arguments, context| match arguments {
        [function] => closure::value(function, None, context),
        [identity, op] => {
            let (private, op) = (context.options.private(), closure::value(op, Some(2), context)?);
            Ok(quote!(#private::offload::with_identity(#identity, #op)))
        }
        _ => usage("a closure or a path, or an identity and then one of those"),
    })
}

fn usage(expected: &str) -> syn::Result<TokenStream> {
    Err(syn::Error::new(Span::call_site(), format!("expected {expected}")))
}

/// The arguments may start with `crate = path`. After an error there is nothing but the errors.
fn expand(
    tokens: TokenStream,
    body: impl FnOnce(&[Expr], Context) -> syn::Result<TokenStream>,
) -> TokenStream {
    let (mut options, errors) = (Options::new(Role::Device), Errors::default());
    let output = arguments(tokens).and_then(|mut arguments| {
        if let Some(Expr::Assign(option)) = arguments.first()
            && matches!(&*option.left, Expr::Path(name) if name.path.is_ident("crate"))
            && let Expr::Path(root) = bare(&option.right)
        {
            options.root = root.path.clone();
            arguments.remove(0);
        }
        body(&arguments, Context::new(&options, &errors))
    });
    match errors.check(output) {
        Some(output) if !errors.any() => output,
        _ => quote!({ #errors }),
    }
}

/// They are parsed inside an item, to which the limits on nesting apply.
fn arguments(tokens: TokenStream) -> syn::Result<Vec<Expr>> {
    let list = match &fragments::parse_item(quote!(const _: () = [#tokens];))? {
        Some(Item::Const(item)) if let Expr::Array(list) = &*item.expr => list.elems.clone(),
        _ => Punctuated::<Expr, Token![,]>::parse_terminated.parse2(tokens)?,
    };
    Ok(list.into_iter().collect())
}
