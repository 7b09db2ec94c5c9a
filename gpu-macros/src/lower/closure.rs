//! Closures. Each becomes a list of captures, and code like a function's.

use proc_macro2::{TokenStream, TokenTree};
use quote::{ToTokens, quote, quote_spanned};
use syn::{ExprClosure, Pat, visit::Visit};

use super::{Lowering, Pair, message, region::any_token, scope::Binding};
use crate::{
    flatten,
    item::RefuseTypes,
    names::{self, hidden},
};

impl Lowering<'_> {
    /// The variables whose names occur in the closure. Capturing one too many is harmless.
    fn captures(&self, closure: &ExprClosure) -> Vec<Binding> {
        let mut captures: Vec<Binding> = Vec::new();
        let mut after_dot = false;
        any_token(closure.body.to_token_stream(), &mut |token| {
            let names = match token {
                TokenTree::Ident(name) if !after_dot => vec![name.to_string()],
                TokenTree::Literal(text) => message::names_in(&text.to_string()),
                _ => Vec::new(),
            };
            // The second dot of `..` follows a joint one.
            after_dot = matches!(token, TokenTree::Punct(mark) if mark.as_char() == '.' && !after_dot);
            for binding in names.iter().filter_map(|name| self.scope.get(name)) {
                if !captures.iter().any(|captured| captured.name == binding.name) {
                    captures.push(binding.clone());
                }
            }
            false
        });
        captures
    }

    pub(super) fn closure_value(&mut self, closure: &ExprClosure) -> Pair {
        let (Pair { probe, live }, body) = self.closure(closure);
        let name = hidden("closure");
        Pair::new(quote!({ let #name = #probe; #body #name }), live)
    }

    /// The closure, and apart from it the probe of its body.
    pub(super) fn closure(&mut self, closure: &ExprClosure) -> (Pair, TokenStream) {
        if let Some(token) = closure.asyncness {
            return (self.refuse(token, "a kernel cannot use `async` code"), quote!());
        }
        let (span, m, frame) = (closure.or1_token.span, self.m.clone(), hidden("frame"));
        let (site, environment) = (self.call_site(span), self.witness(span));
        let (parameters, result) = (self.witness(span), self.witness(span));
        let inputs: Vec<_> =
            closure.inputs.iter().map(|input| (input, self.witness(span), self.name("argument"))).collect();

        let (captures, by_value) = (self.captures(closure), closure.capture.is_some());
        let mutates = by_value && captures.iter().any(|binding| binding.mutable);
        let (rest, mut packed, mut unpacked) =
            (hidden("captures"), quote!(__gpu::unit(#m)), TokenStream::new());
        for Binding { name, .. } in captures.iter().rev() {
            let take = if by_value { quote!(read) } else { quote!(borrow) };
            packed = quote!(__gpu::capture(__gpu::#take(#name, #m), #packed, #m));
        }
        for Binding { name, .. } in &captures {
            unpacked.extend(quote!(let (#name, #rest) = __gpu::captured(#rest, #m);));
            unpacked.extend((!by_value).then(|| quote!(let #name = __gpu::borrowed(#name, #m);)));
        }

        let Pair { probe, live } = self.code_body(&closure.body, &result, |this| {
            let mut bound = Pair::default();
            for (input, witness, value) in &inputs {
                let (pattern, ty) = match input {
                    Pat::Type(typed) => (&*typed.pat, Some(&*typed.ty)),
                    _ => (*input, None),
                };
                if let Some(ty) = ty {
                    RefuseTypes(this.context).visit_type(ty);
                    bound.probe.extend(quote!(#witness.behind(&__gpu::any::<#ty>());));
                }
                bound.extend(this.bind_value(
                    pattern,
                    ty,
                    Pair::new(quote!(#witness.get()), quote!(#value)),
                    None,
                ));
            }
            bound
        });
        let types = names::list(inputs.iter().map(|(_, witness, _)| quote!(#witness.get())));
        let values = names::list(inputs.iter().map(|(_, _, value)| value));
        let (output, inline) = (&closure.output, flatten::inline());
        let pair = Pair::new(
            quote_spanned!(span=> {
                #parameters.see(#types);
                #site.defines(#parameters, #result);
                __gpu::closure_of::<#mutates, _, _, _, _, _>(#site, #environment)
            }),
            quote_spanned!(span=> __gpu::closure::<#mutates, _, _, _, _, _>(#packed, #environment, #site, #inline move |#m, #frame| {
                let (#rest, #values) = #frame.captures(#environment, #parameters, #m);
                #unpacked
                #live
            })),
        );
        (pair, quote_spanned!(span=> #result.returned_by(|| #output { loop {} #probe });))
    }
}
