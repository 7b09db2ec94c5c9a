//! `loop`, `while` and `for`.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::{
    Block, Expr, ExprForLoop, ExprLoop, ExprRange, ExprWhile, Ident, Label, RangeLimits, parse_quote,
    parse_quote_spanned,
};

use super::{
    Lowering, Pair, bare,
    region::{self, Kind, RegionId},
    span_of, variable,
};

impl Lowering<'_> {
    /// A loop's region. Each pass runs `head`, which may leave, then `body`, then `step`.
    fn repeat_region(
        &mut self,
        label: Option<&Label>,
        result: Option<&Ident>,
        head: impl FnOnce(&mut Self, RegionId) -> Pair,
        body: &Block,
        step: TokenStream,
    ) -> Pair {
        let kind = Kind::Loop { label: label.map(|label| label.name.clone()), result: result.cloned() };
        self.region(kind, |this, region| {
            this.scoped(|this| {
                let mut pair = head(this, region);
                pair.extend(if region::may_continue(body) {
                    this.region(Kind::Continue, |this, _| this.block_into(body, None))
                } else {
                    this.block_into(body, None)
                });
                pair.live.extend(step);
                pair
            })
        })
    }

    pub(super) fn endless_loop(&mut self, endless: &ExprLoop, result: Option<&Ident>) -> Pair {
        let (label, token) = (endless.label.as_ref(), endless.loop_token);
        let Pair { probe, live } =
            self.repeat_region(label, result, |_, _| Pair::default(), &endless.body, quote!());
        Pair::new(quote!(#label #token #probe), live)
    }

    pub(super) fn while_loop(&mut self, conditional: &ExprWhile) -> Pair {
        let (label, token) = (conditional.label.as_ref(), conditional.while_token);
        let head = |this: &mut Self, region| this.condition(&conditional.cond, region);
        let Pair { probe, live } = self.repeat_region(label, None, head, &conditional.body, quote!());
        Pair::new(quote!(#label #token __gpu::any() { #probe }), live)
    }

    pub(super) fn for_loop(&mut self, iteration: &ExprForLoop) -> Pair {
        let (label, span, m) = (iteration.label.as_ref(), span_of(&iteration.expr), self.m.clone());
        let state = self.name("__state");
        self.scoped(|this| {
            let (mut pair, ready, item, step): (_, Expr, Expr, _) = match bare(&iteration.expr) {
                // Counting needs no calls, which matters to debug builds and to build times.
                Expr::Range(ExprRange {
                    start: Some(start),
                    end: Some(end),
                    limits: RangeLimits::HalfOpen(_),
                    ..
                }) => {
                    let limit = this.name("__end");
                    let mut pair = this.let_hidden(&state, start);
                    pair.extend(this.let_hidden(&limit, end));
                    pair.probe.extend(quote_spanned!(span=> __gpu::same(#state, #limit);));
                    let counter = this.at(span, quote!(#state));
                    let step = quote_spanned!(span=> __gpu::ops::step(#counter, #m););
                    (pair, parse_quote_spanned!(span=> #state < #limit), variable(&state), step)
                }
                iterable => {
                    let mut start: syn::ExprCall = parse_quote_spanned!(span=> __gpu::library::cursor_over());
                    start.args.push(iterable.clone());
                    let ready = parse_quote_spanned!(span=> __gpu::library::Cursor::has_item(&mut #state));
                    let item = parse_quote_spanned!(span=> __gpu::library::Cursor::take_item(&mut #state));
                    (this.let_hidden(&state, &Expr::Call(start)), ready, item, quote!())
                }
            };
            let head = |this: &mut Self, region| {
                let mut head = this.condition(&ready, region);
                let item = this.value(&item);
                head.extend(this.bind_value(&iteration.pat, None, item, None));
                head
            };
            let Pair { probe, live } = this.repeat_region(label, None, head, &iteration.body, step);
            pair.extend(Pair::new(quote!(#label while __gpu::any() { #probe }), live));
            let Pair { probe, live } = pair;
            Pair::new(quote!({ #probe }), quote!({ #live }))
        })
    }

    /// `let mut name = value;`
    pub(super) fn let_hidden(&mut self, name: &Ident, value: &Expr) -> Pair {
        let value = self.value(value);
        self.bind_value(&parse_quote!(mut #name), None, value, None)
    }
}
