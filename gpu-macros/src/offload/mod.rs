//! `offload!` and `device_fn!`. They only find the closures and what those capture: the rest is in `gpu-runtime/src/offload`.

mod captures;
mod chain;
mod closure;

use proc_macro2::{Punct, Spacing, Span, TokenStream, TokenTree};
use quote::quote;
use syn::{Expr, Item, Token, parse::Parser, punctuated::Punctuated, visit_mut::VisitMut};

use crate::{
    context::Context,
    errors::Errors,
    fragments,
    item::macro_rules::{self, Expansions},
    options::{Options, Role},
    syntax::bare,
};

pub fn offload(tokens: TokenStream) -> TokenStream {
    // The arrow before a buffer for the result is read as an assignment.
    let mut tokens = Vec::from_iter(tokens);
    let is = |token: &TokenTree, mark| matches!(token, TokenTree::Punct(punct) if punct.as_char() == mark);
    if let Some(at) = tokens.windows(2).rposition(|pair| is(&pair[0], '=') && is(&pair[1], '>')) {
        tokens.splice(at..at + 2, [Punct::new('=', Spacing::Alone).into()]);
    }
    expand(tokens.into_iter().collect(), quote!(offload), |arguments, context| match arguments {
        [on, Expr::Assign(arrow)] => chain::expand(on, &arrow.left, Some(&arrow.right), context),
        [on, chain] => chain::expand(on, chain, None, context),
        _ => usage("a device and an expression, as in `offload!(&device, x.par_iter().sum())`"),
    })
}

pub fn device_fn(tokens: TokenStream) -> TokenStream {
    expand(tokens, quote!(device_fn), |arguments, context| match arguments {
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

/// The arguments may start with `crate = path`. If their closures call `#[device]` macros, the macro `name` is called again with
/// the expansions. After an error there is nothing but the errors.
fn expand(
    tokens: TokenStream,
    name: TokenStream,
    body: impl FnOnce(&[Expr], Context) -> syn::Result<TokenStream>,
) -> TokenStream {
    let (mut options, errors) = (Options::new(Role::Device), Errors::default());
    let is_called_again = matches!(tokens.clone().into_iter().next(), Some(TokenTree::Literal(_)));
    let expansions = is_called_again.then(|| Expansions::parse(tokens.clone())).flatten();
    let tokens = expansions.as_ref().map_or(tokens, |expansions| expansions.state.clone());
    let output = arguments(tokens).and_then(|mut list| {
        if let Some(expansions) = expansions {
            expansions.fill(|calls| visit_closures(&mut list, calls), &errors);
            list = arguments(quote!(#(#list),*))?;
        }
        let mut given = 0..list.len();
        if let Some(Expr::Assign(option)) = list.first()
            && matches!(&*option.left, Expr::Path(name) if name.path.is_ident("crate"))
            && let Expr::Path(root) = bare(&option.right)
        {
            (options.root, given.start) = (root.path.clone(), 1);
        }
        let (root, state) = (&options.root, quote!(#(#list),*));
        match macro_rules::chain(
            |calls| visit_closures(&mut list, calls),
            quote!(#root::#name),
            state,
            &errors,
        ) {
            Some([copies, chain]) => Ok(quote!({ #copies (#chain) })),
            None => body(&list[given], Context::new(&options, &errors)),
        }
    });
    match errors.check(output) {
        Some(output) if !errors.any() => output,
        _ => quote!({ #errors }),
    }
}

/// Visits the closures that are for the device: those among the arguments, and those of the chains there.
fn visit_closures<'a>(arguments: impl IntoIterator<Item = &'a mut Expr>, visitor: &mut dyn VisitMut) {
    for argument in arguments {
        let is_chain = chain::calls(argument).is_some();
        let inner: Vec<&mut Expr> = match argument {
            Expr::Closure(_) => {
                visitor.visit_expr_mut(argument);
                continue;
            }
            Expr::Group(syn::ExprGroup { expr, .. })
            | Expr::Paren(syn::ExprParen { expr, .. })
            | Expr::Assign(syn::ExprAssign { left: expr, .. }) => vec![expr],
            Expr::MethodCall(call) if is_chain => call.args.iter_mut().chain([&mut *call.receiver]).collect(),
            _ => continue,
        };
        visit_closures(inner, visitor);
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
