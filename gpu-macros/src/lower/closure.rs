//! Closures. Each becomes a tree of captures, and code like a function's.

use proc_macro2::{TokenStream, TokenTree};
use quote::{ToTokens, quote, quote_spanned};
use syn::{ExprClosure, Ident, Pat, visit::Visit};

use super::{Lowering, Pair, any_token, message, scope::Binding};
use crate::{
    inline_all,
    names::{self, hidden},
    signature::RefuseTypes,
    syntax::is_named,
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
            for name in names {
                let bindings = self.scope.namesakes(&name);
                if bindings
                    .first()
                    .is_some_and(|first| !captures.iter().any(|known| known.name == first.name))
                {
                    captures.extend(bindings);
                }
            }
            false
        });
        captures
    }

    /// Statements that bind the captures, which are in `whole` as `names::tree` has joined them.
    fn unpack(&mut self, whole: &Ident, captures: &[Binding], by_value: bool) -> TokenStream {
        let m = self.m.clone();
        match captures {
            [] => quote!(),
            [Binding { name, .. }] if by_value => quote!(let #name = #whole;),
            [Binding { name, .. }] => quote!(let #name = __gpu::borrowed(#whole, #m);),
            _ => {
                let ((first, second), a, b) =
                    (captures.split_at(captures.len() / 2), self.name("captures"), self.name("captures"));
                let (first, second) = (self.unpack(&a, first, by_value), self.unpack(&b, second, by_value));
                quote!(let (#a, #b) = __gpu::captured(#whole, #m); #first #second)
            }
        }
    }

    pub(super) fn closure_value(&mut self, closure: &ExprClosure) -> Pair {
        let (Pair { probe, live }, body) = self.closure(closure);
        // A closure that a function returns gets its parameters' types from that, before its body is checked.
        let known = closure.attrs.iter().find(|attribute| is_named(attribute, "has_type"));
        let (name, known) =
            (hidden("closure"), known.and_then(|attribute| attribute.parse_args::<Ident>().ok()).into_iter());
        Pair::new(quote!({ let #name = #probe; #(#known.see(#name);)* #body #name }), live)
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
        let take = if by_value { quote!(read) } else { quote!(borrow) };
        let taken: Vec<_> =
            captures.iter().map(|Binding { name, .. }| quote!(__gpu::#take(#name, #m))).collect();
        let packed = names::tree(&taken, &|left, right| quote!(__gpu::capture(#left, #right, #m)));
        // A closure is held as an aggregate, which a lone scalar is not.
        let (all, unit) = (hidden("captures"), quote!(__gpu::unit(#m)));
        let mut unpacked = self.unpack(&all, &captures, by_value);
        let packed = match packed {
            Some(lone) if captures.len() == 1 => {
                unpacked = quote!(let (#all, _) = __gpu::captured(#all, #m); #unpacked);
                quote!(__gpu::capture(#lone, #unit, #m))
            }
            packed => packed.unwrap_or(unit),
        };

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
        let (output, inline) = (&closure.output, inline_all::inline());
        let pair = Pair::new(
            quote_spanned!(span=> {
                #parameters.see(#types);
                #site.defines(#parameters, #result);
                __gpu::closure_of::<#mutates, _, _, _, _, _>(#site, #environment)
            }),
            quote_spanned!(span=> __gpu::closure::<#mutates, _, _, _, _, _>(#packed, #environment, #site, #inline move |#m, #frame| {
                let (#all, #values) = #frame.captures(#environment, #parameters, #m);
                #unpacked
                #live
            })),
        );
        (pair, quote_spanned!(span=> #result.returned_by(|| #output { loop {} #probe });))
    }
}
