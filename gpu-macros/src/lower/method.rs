//! Method calls. In `gpu-intrinsics`, `semantics::lookup` describes how a probe notices that there is no twin, and
//! `semantics::rival` how it notices that the host would call another method.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::{ExprMethodCall, Ident, ext::IdentExt};

use super::{
    Lowering, Pair,
    call::{Arguments, returned},
    callee::{spelling, turbofish},
    place::Access,
    span_of,
};
use crate::{mirror, names};

/// How many levels of dereferencing may lie before the one on which a method is found.
const LEVELS: usize = 3;

/// Whether a call may be of an operator's method, as `a.add(b)` is.
fn is_operator(call: &ExprMethodCall) -> bool {
    call.turbofish.is_none() && mirror::of_method(&call.method) == Some(call.args.len())
}

impl Lowering<'_> {
    pub(super) fn method_call(&mut self, call: &ExprMethodCall) -> Pair {
        if let Some(pair) = self.expectation(call) {
            return pair;
        }
        let span = call.method.span();
        let (site, m) = (self.call_site(span), self.m.clone());
        let Pair { probe: receiver, live: place } =
            self.located_place(&call.receiver, Access::Receiver(site.clone()));
        let Arguments { probes, mut values, closures } = self.arguments(&call.args);
        values.insert(0, quote_spanned!(span=> __gpu::adjust(#place, #site.receiver(), #m)));
        let (twin, generics, result) =
            (names::twin(&call.method), turbofish(call.turbofish.as_ref()), names::hidden("returned"));
        let [receiver, collected] = self.admit_collection(call, receiver, &result);
        let found = (!self.is_library()).then(|| self.witness(span));
        let (arguments, signature) =
            (self.under_bounds(self.at(span, names::list(&values))), self.signature(&site, found.as_ref()));
        let import = is_operator(call).then(|| {
            quote!(
                use __gpu::library::operators::as_methods::*;
            )
        });
        let (before, receiver, after, lookup) = if self.is_library() {
            (quote!(), receiver, quote!(), quote!(()))
        } else {
            if !self.methods.iter().any(|known| known.unraw() == call.method.unraw()) {
                self.methods.push(call.method.clone());
            }
            let (place, lookup) = (Ident::new("__gpu_place", span), self.witness(span));
            let spelling = spelling(&call.method, None);
            let (before, after) =
                (find_marker(receiver, &place, call, &site), rule_out_rivals(call, &site, &lookup));
            (
                before,
                quote_spanned!(span=> (*#place)),
                after,
                quote_spanned!(span=> __gpu::ByName(#lookup, #found, #spelling)),
            )
        };
        let returned = returned(
            &site,
            call.turbofish.is_some(),
            quote_spanned!(span=> #receiver.#twin #generics(#(#probes,)* #signature)),
        );
        Pair::new(
            quote_spanned!(span=> {
                #import
                #before
                let #result = #returned;
                #closures
                #collected
                #after
                #result
            }),
            quote_spanned!(span=> __gpu::call(#arguments, #site, #lookup, #m)),
        )
    }

    /// The items that the probes of all the function's method calls need. The traits are in a module, so that each
    /// is in scope only where it is imported. rustc shows the module's path if one of the names is misspelt.
    pub(super) fn method_items(&self) -> Option<TokenStream> {
        let names: Vec<_> = self.methods.iter().map(names::at_call_site).collect();
        let (markers, library_markers) =
            (names.iter().map(names::marker), names.iter().map(names::library_marker));
        let (private, allow) = (self.context.options.private(), names::allow_lints());
        (!names.is_empty()).then(|| {
            quote! {
                #allow
                mod gpu_namesakes {
                    pub trait Markers: ::core::marker::Sized {
                        type Level;
                        #(fn #markers(self, _: impl ::core::marker::Sized) -> Self::Level { loop {} })*
                        #(fn #library_markers(self) -> Self::Level { loop {} })*
                    }

                    // rustc's error on an ambiguous call lists this trait beside the user's.
                    pub trait PutDeviceOnTheOtherTrait: ::core::marker::Sized {
                        #(fn #names(self) -> Skip { Skip })*
                    }
                    impl<T> PutDeviceOnTheOtherTrait for T {}

                    pub struct Skip;
                    impl Skip {
                        #(pub fn #names(self) -> Skip { Skip })*
                    }
                }
                #allow
                impl<__T: #private::Fallback> gpu_namesakes::Markers for __T {
                    type Level = #private::Level<Self>;
                }
            }
        })
    }
}

/// Statements that bind `place` to a reference to what the twin is called on, or fail in the user's terms if the
/// method has no twin.
fn find_marker(receiver: TokenStream, place: &Ident, call: &ExprMethodCall, site: &Ident) -> TokenStream {
    let (method, span) = (&call.method, call.method.span());
    let (reference, outcome) = (names::hidden("receiver"), Ident::new("__gpu_outcome", span));
    // Nothing would tell the marker of a conversion its target.
    if ["into", "try_into", "as_ref", "as_mut"].iter().any(|conversion| method == conversion) {
        return quote_spanned!(span=> let #reference = &(#receiver); let #place = __gpu::place_of(#reference););
    }
    let (marker, library_marker) = (names::marker(method), names::library_marker(method));
    let checked = match is_operator(call) {
        true => quote_spanned!(span=> #outcome.or_operator(#reference)),
        false => {
            quote_spanned!(span=> #outcome.deeper().#library_marker().device_method(#outcome.or_number(#reference)))
        }
    };
    let of_crate = super::crates::trait_method(method, &outcome, &reference);
    quote_spanned! {span=>
        let #reference = &(#receiver);
        let #outcome;
        let #place = {
            use gpu_namesakes::Markers as _;
            #outcome = #reference.#marker(#site).deeper().#marker(#site).deeper().#marker(#site);
            #of_crate
            #checked
        };
    }
}

/// Statements that compile only if no other method comes before the one whose twin was found.
fn rule_out_rivals(call: &ExprMethodCall, site: &Ident, lookup: &Ident) -> TokenStream {
    let (method, span) = (&call.method, call.method.span());
    let (reference, search) = (names::hidden("receiver"), names::hidden("search"));
    // With these spans, rustc's advice on an ambiguous call is about the user's own.
    let (start, parentheses) = (span_of(&call.receiver), quote_spanned!(call.paren_token.span.join()=> ()));
    let steps: Vec<_> =
        (0..3 * LEVELS + 2).map(|index| Ident::new(&format!("__gpu_step{index}"), start)).collect();
    let (passed, last) = steps.split_at(3 * LEVELS);
    let passed = passed
        .chunks(3)
        .map(|steps| quote_spanned!(span=> let (#(#steps,)* #search) = #search.pass_level(Skip);));
    let is_imported = is_operator(call).then(|| {
        let (outcome, other) = (Ident::new("__gpu_outcome", span), call.args.first().map(|_| quote!(())));
        let test = quote_spanned!(span=> #outcome.left_operand(#site).scope_test().#method(#other));
        quote_spanned!(span=> __gpu::library::operators::require_import(#test);)
    });
    quote_spanned! {span=>
        {
            use gpu_namesakes::Skip;
            let #search = #site.search(#reference).classify_receiver(#lookup);
            #(#passed)*
            let (#(#last),*) = #search.last_level(Skip);
            {
                use gpu_namesakes::PutDeviceOnTheOtherTrait as _;
                __gpu::unrivalled(Skip, (#(#steps.#method #parentheses),*));
            }
        }
        #is_imported
    }
}
