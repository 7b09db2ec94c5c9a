//! Method calls. `semantics::lookup` in `gpu-intrinsics` describes how a probe notices that there is no twin.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::{Expr, ExprMethodCall, Ident, Lit, parse_quote_spanned};

use super::{Lowering, Pair, bare, call::Arguments, callee::turbofish, place::Access};
use crate::{mirror, names};

/// Whether a call may be of an operator's method, as `a.add(b)` is.
fn is_operator(call: &ExprMethodCall) -> bool {
    call.turbofish.is_none() && mirror::of_method(&call.method) == Some(call.args.len())
}

impl Lowering<'_> {
    pub(super) fn method_call(&mut self, call: &ExprMethodCall) -> Pair {
        let span = call.method.span();
        if let (true, Some(Expr::Lit(text @ syn::ExprLit { lit: Lit::Str(_), .. }))) =
            (call.method == "expect", call.args.first().map(bare))
        {
            return self.unwrap_or(
                &call.receiver,
                parse_quote_spanned!(span=> ::core::panic!("{}", #text)),
                span,
            );
        }
        let (site, m) = (self.call_site(span), self.m.clone());
        let Pair { probe: receiver, live: place } =
            self.located_place(&call.receiver, Access::Receiver(site.clone()));
        let receiver = self.with_marker_check(receiver, call, &site);
        let Arguments { probes, mut values, closures } = self.arguments(&call.args);
        values.insert(0, quote_spanned!(span=> __gpu::adjust(#place, #site.receiver(), #m)));
        let (twin, generics, result) =
            (names::twin(&call.method), turbofish(call.turbofish.as_ref()), names::hidden("returned"));
        let arguments = self.at(span, names::list(&values));
        let import = is_operator(call).then(|| {
            quote!(
                use __gpu::library::operators::as_methods::*;
            )
        });
        Pair::new(
            quote_spanned!(span=> {
                #import
                let #result = #site.returned(#receiver.#twin #generics(#(#probes,)* #site.signature()));
                #closures
                #result
            }),
            quote_spanned!(span=> __gpu::call(#arguments, #site, #m)),
        )
    }

    /// The probe of a receiver, which fails in the user's terms if the method has no twin.
    fn with_marker_check(&self, receiver: TokenStream, call: &ExprMethodCall, site: &Ident) -> TokenStream {
        let (method, span) = (&call.method, call.method.span());
        // Every type has a twin of `into`, and nothing would tell a marker its target.
        if self.is_library() || method == "into" {
            return receiver;
        }
        let (marker, reference, outcome) =
            (names::marker(method), names::hidden("receiver"), Ident::new("__gpu_outcome", span));
        let library_marker = names::is_in_library(method).then(|| names::library_marker(method));
        let library_marker = library_marker.as_slice();
        let place = match names::number_traits(method) {
            _ if is_operator(call) => quote_spanned!(span=> #outcome.or_operator(#reference)),
            [] => quote_spanned!(span=> __gpu::place_of(#reference)),
            _ => quote_spanned!(span=> #outcome.or_number(#reference)),
        };
        let checked = match is_operator(call) {
            true => place,
            false => quote_spanned!(span=> #outcome #(.deeper().#library_marker())*.device_method(#place)),
        };
        quote_spanned!(span=> (*{
            let #reference = &(#receiver);
            {
                trait __Lookup: ::core::marker::Sized {
                    fn #marker(self, _: impl ::core::marker::Sized) -> __gpu::Level<Self> { __gpu::any() }
                    #(fn #library_marker(self) -> __gpu::Level<Self> { __gpu::any() })*
                }
                impl<__T: __gpu::Fallback> __Lookup for __T {}
                let #outcome = #reference.#marker(#site).deeper().#marker(#site).deeper().#marker(#site);
                #checked
            }
        }))
    }
}
