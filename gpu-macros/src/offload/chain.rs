//! The chain of calls in `offload!`. Each stays a call, of the method that stands for rayon's.

use proc_macro2::{Span, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use syn::{Expr, ExprMethodCall, Ident, Lit};

use super::closure;
use crate::{
    context::Context,
    names::hidden,
    syntax::{bare, span_of},
};

#[derive(Clone, Copy, PartialEq)]
enum Role {
    /// It takes a slice or a buffer, and gives items or, if it `sorts`, ends at once.
    Elements {
        is_mutable: bool,
        sorts: bool,
    },
    IntoIterator,
    Adapter,
    /// It waits for a result.
    End,
    /// It does the same, or can leave its result in a buffer.
    Fold,
    /// It has no result, so it can be queued as it is.
    Action,
}

#[derive(Clone, Copy)]
enum Argument {
    /// A closure or a path, with so many parameters.
    Function(usize),
    /// A number, which becomes a constant of the kernel if it is a literal.
    Size,
    Iterator,
    Value,
}

/// A method's role, the name of its stand-in if that is another, and its arguments.
fn method(name: &Ident) -> Option<(Role, Option<&'static str>, &'static [Argument])> {
    use {Argument::*, Role::*};
    let [shared, mutable, sorts] = [(false, false), (true, false), (true, true)]
        .map(|(is_mutable, sorts)| Elements { is_mutable, sorts });
    Some(match name.to_string().as_str() {
        "par_iter" => (shared, None, &[]),
        "par_iter_mut" => (mutable, Some("par_iter"), &[]),
        "par_chunks" | "par_chunks_exact" | "par_windows" => (shared, None, &[Size]),
        "par_chunks_mut" => (mutable, Some("par_chunks"), &[Size]),
        "par_chunks_exact_mut" => (mutable, Some("par_chunks_exact"), &[Size]),
        "par_sort" | "par_sort_unstable" => (sorts, Some("par_sort"), &[]),
        "par_sort_by_key" | "par_sort_unstable_by_key" => (sorts, Some("par_sort_by_key"), &[Function(1)]),
        "into_par_iter" => (IntoIterator, Some("into_range_or_elements"), &[]),
        "map" | "filter" | "filter_map" => (Adapter, None, &[Function(1)]),
        "enumerate" | "copied" | "cloned" | "rev" => (Adapter, None, &[]),
        "zip" => (Adapter, None, &[Iterator]),
        "skip" | "take" => (Adapter, None, &[Value]),
        "step_by" => (Adapter, None, &[Size]),
        "with_min_len" | "with_max_len" | "by_uniform_blocks" => (Adapter, Some("sized_hint"), &[Value]),
        "by_exponential_blocks" | "panic_fuse" => (Adapter, Some("hint"), &[]),
        "for_each" => (Action, None, &[Function(1)]),
        "sum" | "product" | "count" | "collect" => (Fold, None, &[]),
        "reduce" => (Fold, None, &[Function(0), Function(2)]),
        "min" | "max" => (End, None, &[]),
        "min_by" | "max_by" => (End, None, &[Function(2)]),
        "try_for_each" | "min_by_key" | "max_by_key" | "any" | "all" | "find_first" | "position_first" => {
            (End, None, &[Function(1)])
        }
        _ => return None,
    })
}

/// What to write in the place of a method of rayon's that is missing.
fn advice(name: &str) -> &'static str {
    match name {
        "find_any" | "find" => "use `find_first`",
        "position_any" | "position" => "use `position_first`",
        "zip_eq" => "use `zip`",
        "reduce_with" | "fold" | "fold_with" | "try_fold" | "try_reduce" => "use `map` and then `reduce`",
        "flat_map" | "flat_map_iter" | "flatten" | "flatten_iter" => {
            "loop inside a closure, or start from a range of all the items"
        }
        "par_sort_by" | "par_sort_unstable_by" | "par_sort_by_cached_key" => "use `par_sort_by_key`",
        "collect_into_vec" => "use `collect`",
        _ => "its documentation lists those that it has",
    }
}

/// Whether rayon's parallel iterators start at this method.
fn starts_chain(name: &Ident) -> bool {
    name == "into_par_iter" || name.to_string().starts_with("par_")
}

/// The calls from the one that starts a chain on, if there is one.
pub fn calls(mut expr: &Expr) -> Option<Vec<&ExprMethodCall>> {
    let mut calls = Vec::new();
    while let Expr::MethodCall(call) = bare(expr) {
        calls.insert(0, call);
        if starts_chain(&call.method) {
            return Some(calls);
        }
        expr = &call.receiver;
    }
    None
}

/// `result` is the buffer after a `=>`.
pub fn expand(on: &Expr, chain: &Expr, result: Option<&Expr>, context: Context) -> syn::Result<TokenStream> {
    let calls = calls(chain).ok_or_else(|| {
        let text = "`offload!` takes one chain of rayon's methods, which starts at one such as `par_iter` or `into_par_iter`";
        syn::Error::new(span_of(chain), text)
    })?;
    let (private, target) = (context.options.private(), hidden("on"));
    let chain = lower(&calls, Some((&target, span_of(on), result)), context)?;
    Ok(quote!({
        #[allow(unused_imports)]
        use #private::offload::{AsSliceOrBuffer as _, DeviceOrStream as _, IntoParallel as _};
        match &(#on) {
            #target => #chain,
        }
    }))
}

/// Only a chain that has an end has a `target`: the device or the stream, its place, and the buffer for the result.
fn lower(
    calls: &[&ExprMethodCall],
    target: Option<(&Ident, Span, Option<&Expr>)>,
    context: Context,
) -> syn::Result<TokenStream> {
    let (mut chain, mut end) = (TokenStream::new(), None);
    for &ExprMethodCall { receiver, method: name, turbofish, args, .. } in calls {
        let refuse = |why: String| Err(syn::Error::new(name.span(), why));
        if let Some(end) = end {
            return refuse(format!("`offload!` ends at `{end}`; call `{name}` on what it returns"));
        }
        let Some((role, stand_in, kinds)) = method(name) else {
            return refuse(format!("`offload!` has no `{name}`; {}", advice(&name.to_string())));
        };
        if args.len() != kinds.len() {
            return refuse(format!(
                "`{name}` takes {} argument{}",
                kinds.len(),
                if kinds.len() == 1 { "" } else { "s" }
            ));
        }
        let arguments = args.iter().zip(kinds).map(|(given, &kind)| argument(given, kind, context));
        let mut arguments = arguments.collect::<syn::Result<Vec<_>>>()?;
        let (span, mut called) =
            (name.span(), stand_in.map_or(name.clone(), |other| Ident::new(other, name.span())));
        let mut turbofish = turbofish.as_ref();
        match role {
            Role::Elements { is_mutable: false, .. } => {
                chain = quote_spanned!(span=> #receiver.as_slice_or_buffer())
            }
            Role::Elements { .. } => chain = quote_spanned!(span=> #receiver.as_mut_slice_or_buffer()),
            Role::IntoIterator => chain = quote!(#receiver),
            _ => {}
        }
        if matches!(role, Role::Elements { sorts: true, .. } | Role::End | Role::Fold | Role::Action) {
            let Some((on, place, result)) = target else {
                return refuse(format!("`zip` takes an iterator, and `{name}` ends one"));
            };
            let on = Ident::new(&on.to_string(), on.span().located_at(place));
            let executor = quote_spanned!(place=> #on.as_device_or_stream());
            match (role, result) {
                (Role::Fold, Some(result)) => {
                    turbofish = turbofish.filter(|_| name != "collect");
                    called = format_ident!("{name}_into", span = span);
                    arguments.extend([executor, quote!(#result)]);
                }
                (_, Some(_)) => {
                    return refuse("only `sum`, `product`, `count`, `reduce` and `collect` can leave a result in a buffer".into());
                }
                (Role::Fold | Role::End, None) => arguments.push(quote!(#on)),
                _ => arguments.push(executor),
            }
            end = Some(name);
        }
        chain = quote_spanned!(span=> #chain.#called #turbofish(#(#arguments),*));
    }
    match calls.last() {
        Some(last) if target.is_some() && end.is_none() => Err(syn::Error::new(
            last.method.span(),
            "nothing runs this iterator; end it with a method such as `for_each`, `sum` or `collect`",
        )),
        _ => Ok(chain),
    }
}

fn argument(given: &Expr, kind: Argument, context: Context) -> syn::Result<TokenStream> {
    let private = context.options.private();
    match (kind, bare(given)) {
        (Argument::Function(arity), _) => closure::argument(given, arity, context),
        (Argument::Size, Expr::Lit(syn::ExprLit { lit: size @ Lit::Int(_), .. })) => {
            Ok(quote!(#private::offload::Literal::<#size>))
        }
        (Argument::Size, _) => Ok(quote!(::core::convert::identity::<usize>(#given))),
        (Argument::Iterator, _) if let Some(calls) = calls(given) => lower(&calls, None, context),
        _ => Ok(quote!(#given)),
    }
}
