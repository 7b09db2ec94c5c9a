//! Calls. The probe calls the callee's twin in its place, so rustc finds it as it would the original.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::{Expr, ExprCall, ExprPath, Ident};

use super::{Lowering, Pair, bare, callee::Callee, constant::is_capitalised, place::Access, span_of};
use crate::names;

/// The arguments of a call.
#[derive(Default)]
pub struct Arguments {
    pub probes: Vec<TokenStream>,
    pub values: Vec<TokenStream>,
    /// The bodies of closures, which rustc checks after the other arguments have told it their parameters.
    pub closures: TokenStream,
}

/// What the function gives, from a call of its twin that has a [`Lowering::signature`].
pub fn returned(site: &Ident, has_turbofish: bool, mut call: TokenStream) -> TokenStream {
    let (result, code) = (names::hidden("declared"), names::hidden("code"));
    // The twin has reported a type argument that kernels lack.
    if has_turbofish {
        call = quote_spanned!(site.span()=> { let #code = #call; #result.if_admitted().pass(#code) });
    }
    quote_spanned!(site.span()=> { let #result = __gpu::witness(); __gpu::Returned(#call).result(#site, #result) })
}

impl Lowering<'_> {
    pub(super) fn arguments<'e>(&mut self, exprs: impl IntoIterator<Item = &'e Expr>) -> Arguments {
        let mut arguments = Arguments::default();
        for expr in exprs {
            let Pair { probe, live } = match bare(expr) {
                Expr::Closure(closure) => {
                    let (pair, body) = self.closure(closure);
                    arguments.closures.extend(body);
                    pair
                }
                Expr::Reference(reference) if let Expr::Closure(closure) = bare(&reference.expr) => {
                    let (pair, body) = self.closure(closure);
                    arguments.closures.extend(body);
                    let place = self.temporary(pair, span_of(expr));
                    self.borrow(reference, place)
                }
                _ => self.value(expr),
            };
            arguments.probes.push(probe);
            arguments.values.push(live);
        }
        arguments
    }

    pub(super) fn call(&mut self, call: &ExprCall) -> Pair {
        let path = match bare(&call.func) {
            Expr::Path(path) if self.local(&call.func).is_none() => path,
            _ => return self.closure_call(call),
        };
        if is_capitalised(&path.path) {
            return self.constructor(path, call);
        }
        let span = path.path.segments.last().expect("a path has a segment").ident.span();
        let (site, m) = (self.call_site(span), self.m.clone());
        let has_turbofish = path.path.segments.iter().any(|segment| !segment.arguments.is_none());
        let callee = Callee::new(path, Some(call.args.len()), &site, self);
        let Arguments { probes, values, closures } = self.arguments(&call.args);
        let (twin, lookup, signature) =
            (&callee.twin, &callee.lookup, self.signature(&site, callee.pointer.as_ref()));
        let probe = callee.around(
            returned(&site, has_turbofish, quote_spanned!(span=> #twin(#(#probes,)* #signature))),
            closures,
            span,
        );
        let mut arguments = self.at(span, names::list(&values));
        if callee.is_of_parameter {
            arguments = self.under_bounds(arguments);
        }
        let live = quote_spanned!(span=> __gpu::call(#arguments, #site, #lookup, #m));
        // It may be `shared`, under any name.
        let marked = callee.is_free && call.args.is_empty();
        Pair::new(probe, if marked { quote!({ #m.mark(__gpu::mark_of(|| ())); #live }) } else { live })
    }

    /// The arguments of a call whose callee may be a bound's.
    pub(super) fn under_bounds(&self, arguments: TokenStream) -> TokenStream {
        let (Some(test), m) = (&self.bounds_are_marked, &self.m) else { return arguments };
        quote!(__gpu::under_bounds(#arguments, || #test, #m))
    }

    /// The last argument of a twin. `pointer` is a witness for the last argument of its type.
    pub(super) fn signature(&self, site: &Ident, pointer: Option<&Ident>) -> TokenStream {
        let span = site.span();
        let method =
            Ident::new(if self.is_unsafe || self.is_library() { "any_signature" } else { "signature" }, span);
        let pointer =
            pointer.map_or_else(|| quote_spanned!(span=> __gpu::witness()), |pointer| quote!(#pointer));
        let result = names::hidden("declared");
        quote_spanned!(span=> #site.#method(#result, #pointer))
    }

    fn closure_call(&mut self, call: &ExprCall) -> Pair {
        let span = span_of(&call.func);
        let (site, m) = (self.call_site(span), self.m.clone());
        let Pair { probe: closure, live: place } = self.place(&call.func, Access::Read);
        let Arguments { probes, values, closures } = self.arguments(&call.args);
        let (probes, arguments) = (names::list(&probes), self.at(span, names::list(&values)));
        Pair::new(
            quote_spanned!(span=> { #site.closure(&#closure).see(#probes); #closures #site.result() }),
            quote_spanned!(span=> __gpu::call_closure((#place, #arguments), #site, #m)),
        )
    }

    /// A function's name that is not called there and then.
    pub(super) fn function_value(&mut self, path: &ExprPath) -> Pair {
        let span = path.path.segments.last().expect("a path has a segment").ident.span();
        let (site, m) = (self.call_site(span), self.m.clone());
        let callee = Callee::new(path, None, &site, self);
        let Callee { twin, lookup, pointer, .. } = &callee;
        let pointer = pointer
            .as_ref()
            .map_or_else(|| quote_spanned!(span=> __gpu::witness()), |pointer| quote!(#pointer));
        let result = names::hidden("declared");
        let returned = returned(&site, false, quote_spanned!(span=> #site.named(#result, #twin, #pointer)));
        let probe = callee.around(
            quote_spanned!(span=> { if false { #returned; } #site.function(#lookup) }),
            quote!(),
            span,
        );
        Pair::new(probe, quote_spanned!(span=> __gpu::function(#site, #lookup, #m)))
    }
}
