//! A closure of the host, as its captures, its own code, and a twin of that for each machine.

use proc_macro2::{Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::{
    Block, Expr, ExprClosure, ExprPath, Ident, Lifetime, Pat, Stmt, Type, parse_quote, parse_quote_spanned,
};

use super::captures::{self, Capture};
use crate::{
    context::Context,
    lower,
    names::{self, hidden},
    signature::Header,
    syntax::{bare, span_of},
};

/// The argument of a method in `offload!`, where rayon takes a function with so many parameters.
pub fn argument(function: &Expr, arity: usize, context: Context) -> syn::Result<TokenStream> {
    Ok(Parts::of_closure(as_closure(function, Some(arity))?, false, context).assemble(quote!(), context))
}

/// What `device_fn!` makes of a closure or a path.
pub fn value(function: &Expr, arity: Option<usize>, context: Context) -> syn::Result<TokenStream> {
    let parts = match (bare(function), arity) {
        (Expr::Path(path), None) => Parts::of_path(path, context),
        _ => Parts::of_closure(as_closure(function, arity)?, true, context),
    };
    Ok(parts.assemble(quote!(.into_value()), context))
}

fn as_closure(function: &Expr, arity: Option<usize>) -> syn::Result<ExprClosure> {
    let span = span_of(function);
    match (bare(function), arity) {
        (Expr::Closure(closure), Some(arity)) if closure.inputs.len() != arity => {
            let text = format!(
                "this closure must take {}",
                ["no parameters", "one parameter", "two parameters"][arity]
            );
            Err(syn::Error::new(closure.or1_token.span, text))
        }
        (Expr::Closure(ExprClosure { asyncness: Some(token), .. }), _) => {
            Err(syn::Error::new(token.span, "a kernel cannot use `async` code"))
        }
        (Expr::Closure(closure), _) => Ok(closure.clone()),
        (Expr::Path(path), Some(arity)) => {
            let inputs: Vec<_> = (0..arity).map(|index| located(&format!("argument{index}"), span)).collect();
            Ok(parse_quote_spanned!(span=> |#(#inputs),*| #path(#(#inputs),*)))
        }
        _ => Err(syn::Error::new(
            span,
            "expected a closure that is written here, or the path of a `#[device]` function",
        )),
    }
}

/// A variable that the user's code cannot name, and that errors show at `span`.
pub fn located(name: &str, span: Span) -> Ident {
    Ident::new(name, Span::mixed_site().located_at(span))
}

struct Parts {
    span: Span,
    captures: Vec<Capture>,
    /// The type of the list of parameters, as far as the syntax tells it.
    shape: TokenStream,
    /// A closure that captures nothing. It takes a list of the captures, the last one first, and of the parameters.
    host: TokenStream,
    /// Items for all the twins, and an expression for each, which can name the witnesses `inferred`.
    items: TokenStream,
    twins: TokenStream,
}

impl Parts {
    /// Unless the closure `may_leave` its expression, no kernel that is `no_simd` gets it.
    fn of_closure(mut closure: ExprClosure, may_leave: bool, context: Context) -> Self {
        let (private, inferred, span) =
            (context.options.private(), hidden("inferred"), closure.or1_token.span);
        let captures = captures::take(&mut closure, context.errors);
        let parameters: Vec<(Pat, Type)> = (closure.inputs.iter())
            .map(|input| match input {
                Pat::Type(typed) => ((*typed.pat).clone(), (*typed.ty).clone()),
                _ => (input.clone(), parse_quote!(_)),
            })
            .collect();
        let captured: Vec<_> = captures.iter().rev().map(|capture| &capture.name).collect();
        let values: Vec<_> =
            (0..parameters.len()).map(|index| located(&format!("value{index}"), span)).collect();
        let (list, inputs) = (names::list(captured.iter().copied().chain(&values)), closure.inputs.iter());
        let (output, body) = (&closure.output, as_block(&closure.body));
        let statements = &body.stmts;
        let host = quote!(|#list| #output { #(let #inputs = #values;)* #(#statements)* });

        let captured = captured.iter().map(|name| (parse_quote!(#name), parse_quote!(_)));
        let (items, code) = twin(captured.chain(parameters.clone()).collect(), &body, &inferred, context);
        let twins =
            for_each_machine(quote!(#private::offload::twin_of(#inferred, { #code })), may_leave, context);
        Self { span, captures, shape: names::list(parameters.iter().map(|_| quote!(_))), host, items, twins }
    }

    /// The number of parameters is not known, so each twin is code that returns the function.
    fn of_path(path: &ExprPath, context: Context) -> Self {
        let (private, inferred, returns) = (context.options.private(), hidden("inferred"), hidden("returns"));
        let (function, list) = (Expr::Path(path.clone()), hidden("list"));
        let (items, code) = twin(Vec::new(), &as_block(&function), &returns, context);
        let each = quote!({
            let #returns = #private::offload::returned_by();
            let function = #private::offload::function_of(#inferred, #returns);
            { #code };
            function
        });
        let host = quote!(|#list| #private::offload::Spread::spread(#path, #list));
        let twins = for_each_machine(each, true, context);
        Self { span: span_of(&function), captures: Vec::new(), shape: quote!(_), host, items, twins }
    }

    /// The `break` is never taken. It gives the expression its type early, so that rustc knows the parameters when it comes to
    /// the code, as it does for a plain closure.
    fn assemble(self, finish: TokenStream, context: Context) -> TokenStream {
        let Self { span, captures, shape, host, items, twins } = self;
        let (private, allow, inferred) =
            (context.options.private(), names::allow_lints(), hidden("inferred"));
        let captures = names::list(captures.iter().map(|Capture { name, place }| {
            quote_spanned!(Span::mixed_site().located_at(name.span())=> #private::offload::captured(&#place))
        }));
        let (closure, label) = (located("closure", span), Lifetime::new("'closure", Span::mixed_site()));
        quote_spanned! {Span::call_site().located_at(span)=>
            #label: {
                let #closure = #private::offload::Closure::capturing(#captures, #private::witness::<#shape>());
                if false {
                    break #label #closure #finish;
                }
                #closure.defined_as(#host, #allow |#inferred| { use #private::Machine as _; loop {} #items #twins }) #finish
            }
        }
    }
}

fn as_block(body: &Expr) -> Block {
    match bare(body) {
        Expr::Block(syn::ExprBlock { label: None, block, .. }) => block.clone(),
        _ => Block {
            brace_token: syn::token::Brace(span_of(body)),
            stmts: vec![Stmt::Expr(body.clone(), None)],
        },
    }
}

fn twin(
    parameters: Vec<(Pat, Type)>,
    body: &Block,
    inferred: &Ident,
    context: Context,
) -> (TokenStream, TokenStream) {
    let header = Header { parameters, ..Header::new(&parse_quote!(fn closure() -> _), context) };
    lower::inferred(&header, body, inferred.clone(), context)
}

/// A tuple of `twin` for the three machines. The last stands in for the one before, unless it `is_needed`.
fn for_each_machine(twin: TokenStream, is_needed: bool, context: Context) -> TokenStream {
    let (private, watched) = (context.options.private(), hidden("watched"));
    let on = |machine: TokenStream| quote!({ type __M = #private::offload::#machine; #twin });
    let unwatched = if is_needed { on(quote!(Unwatched)) } else { quote!(#watched) };
    let (traced, native) = (on(quote!(Traced)), on(quote!(Watched)));
    quote!({ let #watched = #native; (#traced, #watched, #unwatched) })
}
