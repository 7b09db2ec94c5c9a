//! Expressions that build tuples, structs, variants, arrays and ranges.

use proc_macro2::{Literal, Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::{
    Expr, ExprArray, ExprCall, ExprPath, ExprRange, ExprRepeat, ExprStruct, ExprTuple, Ident, Path,
    RangeLimits, parse_quote_spanned, spanned::Spanned,
};

use super::{Lowering, Pair, unzip};
use crate::names;

/// The key of the variant that a path names. A struct ignores it.
pub fn variant_key(path: &Path) -> Literal {
    names::key(&path.segments.last().expect("a path has a segment").ident)
}

fn positions() -> impl Iterator<Item = Literal> {
    (0..).map(Literal::u64_unsuffixed)
}

impl Lowering<'_> {
    /// Evaluates the fields in order, and then builds the aggregate, starting from `base` if there is one.
    /// Returns the probes of the fields, and the live copy of the whole.
    fn construct<'e>(
        &mut self,
        whole: &Ident,
        variant: Literal,
        fields: impl Iterator<Item = (Literal, &'e Expr)>,
        base: impl FnOnce(&mut Self) -> Option<TokenStream>,
        span: Span,
    ) -> (Vec<TokenStream>, TokenStream) {
        let (m, slot, place) = (self.m.clone(), self.name("slot"), self.name("whole"));
        let (mut probes, mut values, mut stores) = (Vec::new(), TokenStream::new(), TokenStream::new());
        for (key, expr) in fields {
            let (Pair { probe, live }, witness, name) =
                (self.value(expr), self.witness(span), self.name("field"));
            probes.push(quote_spanned!(span=> #witness.see(#probe)));
            values.extend(quote!(let #name = #live;));
            stores.extend(quote_spanned!(span=> __gpu::set_field::<#variant, #key, _, _, _, _>(#name, #place, #witness, #m);));
        }
        let start = match base(self) {
            Some(base) => quote_spanned!(span=> __gpu::declare(#base, &mut #slot, "", #m)),
            None => quote_spanned!(span=> __gpu::construct::<#variant, _, _>(#whole, &mut #slot, #m)),
        };
        let live = quote_spanned!(span=> {
            #values
            let mut #slot = __gpu::slot();
            let #place = #start;
            #stores
            __gpu::constructed(#place, &mut #slot)
        });
        (probes, live)
    }

    pub(super) fn tuple(&mut self, tuple: &ExprTuple) -> Pair {
        let span = tuple.paren_token.span.join();
        let witness = self.witness(span);
        let (probes, live) = self.construct(
            &witness,
            Literal::u64_unsuffixed(0),
            positions().zip(&tuple.elems),
            |_| None,
            span,
        );
        Pair::new(quote_spanned!(span=> #witness.see((#(#probes,)*))), live)
    }

    pub(super) fn structure(&mut self, literal: &ExprStruct) -> Pair {
        let (path, span) = (&literal.path, literal.path.span());
        if let Some(qself) = &literal.qself {
            return self.refuse(&qself.ty, "a kernel must name a struct by a plain path");
        }
        let (witness, mut rest) = (self.witness(span), None);
        let fields = literal.fields.iter().map(|field| (names::member_key(&field.member), &field.expr));
        let base = |this: &mut Self| {
            let Pair { probe, live } = this.value(literal.rest.as_ref()?);
            rest = Some(quote!(..#probe));
            Some(live)
        };
        let (probes, live) = self.construct(&witness, variant_key(path), fields, base, span);
        let members = literal.fields.iter().map(|field| &field.member);
        let value = quote_spanned!(span=> #path { #(#members: #probes,)* #rest });
        Pair::new(self.admit_literal(&witness, path, quote_spanned!(span=> #path { .. }), value), live)
    }

    /// A call of a tuple struct or variant. Using the path as a pattern proves that it is one.
    pub(super) fn constructor(&mut self, path: &ExprPath, call: &ExprCall) -> Pair {
        let span = path.path.span();
        let witness = self.witness(span);
        let (probes, live) =
            self.construct(&witness, variant_key(&path.path), positions().zip(&call.args), |_| None, span);
        let (pattern, value) = (quote_spanned!(span=> #path(..)), quote_spanned!(span=> #path(#(#probes),*)));
        Pair::new(self.admit_literal(&witness, &path.path, pattern, value), live)
    }

    pub(super) fn array(&mut self, array: &ExprArray) -> Pair {
        let span = array.bracket_token.span.join();
        let (witness, slot, place) = (self.witness(span), self.name("slot"), self.name("array"));
        let (probes, values) = unzip(array.elems.iter().map(|element| self.value(element)));
        let (m, indices) = (&self.m, 0..values.len());
        let live = quote_spanned!(span=> {
            let mut #slot = __gpu::slot();
            let #place = __gpu::variable(#witness, &mut #slot, "", #m);
            #(__gpu::set_element(#values, #place, #indices, #m);)*
            __gpu::constructed(#place, &mut #slot)
        });
        Pair::new(quote_spanned!(span=> #witness.see([#(#probes),*])), live)
    }

    pub(super) fn repeat(&mut self, repeat: &ExprRepeat) -> Pair {
        let (span, len) = (repeat.bracket_token.span.join(), &repeat.len);
        let (Pair { probe, live }, witness, m) = (self.value(&repeat.expr), self.witness(span), &self.m);
        // A constant may be repeated though it is not `Copy`, but only if it is written right there.
        let element = &repeat.expr;
        let probe = if self.is_constant_leaf(element) {
            quote_spanned!(span=> { #witness.element().see(#probe); #witness.see([#element; #len]) })
        } else {
            quote_spanned!(span=> #witness.see([#probe; #len]))
        };
        Pair::new(probe, quote_spanned!(span=> __gpu::repeat(#live, #witness, #m)))
    }

    pub(super) fn range(&mut self, range: &ExprRange) -> Pair {
        let span = range.limits.span();
        let closed = matches!(range.limits, RangeLimits::Closed(_));
        let mut literal: Expr = match (&range.start, &range.end) {
            (Some(_), Some(_)) if closed => parse_quote_spanned!(span=> __gpu::library::inclusive((), ())),
            (Some(_), Some(_)) => parse_quote_spanned!(span=> ::core::ops::Range { start: (), end: () }),
            (Some(_), None) => parse_quote_spanned!(span=> ::core::ops::RangeFrom { start: () }),
            (None, Some(_)) if closed => {
                parse_quote_spanned!(span=> ::core::ops::RangeToInclusive { end: () })
            }
            (None, Some(_)) => parse_quote_spanned!(span=> ::core::ops::RangeTo { end: () }),
            (None, None) => parse_quote_spanned!(span=> ::core::ops::RangeFull {}),
        };
        let holes: Vec<_> = match &mut literal {
            Expr::Struct(literal) => literal.fields.iter_mut().map(|field| &mut field.expr).collect(),
            Expr::Call(call) => call.args.iter_mut().collect(),
            _ => Vec::new(),
        };
        for (hole, bound) in holes.into_iter().zip(range.start.iter().chain(&range.end)) {
            *hole = (**bound).clone();
        }
        self.value(&literal)
    }
}
