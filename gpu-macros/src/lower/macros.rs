//! The macros of `std` that kernels can use, and a few for the library.

use proc_macro2::Span;
use quote::{quote, quote_spanned};
use syn::{Expr, Ident, Macro, Pat, Token, parse::ParseStream, parse_quote, punctuated::Punctuated};

use super::{Lowering, Pair, message::Text, operator::comparable, region::Kind, variable};
use crate::standard;

/// Whether the macro is spelled as the one of `std` that has this name.
pub fn is(call: &Macro, name: &str) -> bool {
    let segments = &call.path.segments;
    let from_std = segments.len() == 1 || segments[0].ident == "std" || segments[0].ident == "core";
    from_std && segments.last().is_some_and(|last| last.ident == name)
}

impl Lowering<'_> {
    pub(super) fn macro_value(&mut self, call: &Macro) -> Pair {
        if !is(call, "matches") {
            let statements = self.macro_into(call, None);
            return self.then_unit(statements);
        }
        let parse = |input: ParseStream| {
            let (subject, _, pattern) = (
                input.parse::<Expr>()?,
                input.parse::<Token![,]>()?,
                Pat::parse_multi_with_leading_vert(input)?,
            );
            let guard = input
                .parse::<Option<Token![if]>>()?
                .map(|token| Ok::<_, syn::Error>((token, input.parse()?)))
                .transpose()?;
            input.parse::<Option<Token![,]>>()?;
            let mut choice: syn::ExprMatch = parse_quote!(match () {
                _ => true,
                _ => false,
            });
            (*choice.expr, choice.arms[0].pat, choice.arms[0].guard) = (subject, pattern, guard);
            Ok(Expr::Match(choice))
        };
        let choice = self.context.errors.check(call.parse_body_with(parse));
        let pair = choice.map(|choice| self.value(&choice)).unwrap_or_default();
        self.if_standard(call, pair)
    }

    /// Makes the probe fail if the macro is a user's own.
    fn if_standard(&self, call: &Macro, Pair { probe, live }: Pair) -> Pair {
        let is_standard = standard::require(&call.path, self.context);
        Pair::new(quote!({ #is_standard #probe }), live)
    }

    pub(super) fn macro_into(&mut self, call: &Macro, result: Option<&Ident>) -> Pair {
        let last = &call.path.segments.last().expect("a path has a segment").ident;
        let (span, name, m) = (last.span(), last.to_string(), self.m.clone());
        let expr = Expr::Macro(syn::ExprMacro { attrs: Vec::new(), mac: call.clone() });
        if is(call, "matches") || self.is_constant_leaf(&expr) {
            let value = self.value(&expr);
            return self.deliver(value, result, span);
        }
        let arguments = call.parse_body_with(Punctuated::<Expr, Token![,]>::parse_terminated);
        let arguments: Vec<_> = arguments.into_iter().flatten().collect();
        let debug = name.starts_with("debug_assert");
        let mut text = Text::new();
        let pair =
            match (if is(call, &name) { name.trim_start_matches("debug_") } else { "" }, &arguments[..]) {
                ("panic", []) => self.panic(text, "explicit panic", &[], span),
                ("panic", _) => self.panic(text, "", &arguments, span),
                ("unreachable", _) => {
                    self.panic(text, "internal error: entered unreachable code", &arguments, span)
                }
                ("unimplemented", _) => self.panic(text, "not implemented", &arguments, span),
                ("todo", _) => self.panic(text, "not yet implemented", &arguments, span),
                ("assert", [condition, message @ ..]) => self.in_profile(debug, |this| {
                    if message.is_empty() {
                        text.write(quote!("assertion failed: {}", ::core::stringify!(#condition)));
                    }
                    this.unless(condition, |this| this.panic(text, "", message, span))
                }),
                (kind @ ("assert_eq" | "assert_ne"), [left, right, message @ ..]) => {
                    self.in_profile(debug, |this| {
                        this.assert_comparison(kind == "assert_eq", comparable(left, right), message, span)
                    })
                }
                (kind @ ("print" | "println"), _) => {
                    text.is_printed = true;
                    self.format(&mut text, &arguments);
                    text.write(if kind == "println" { quote!("\n") } else { quote!("") });
                    let Pair { probe, live } = self.message(text, quote!(Panic), span);
                    Pair::new(quote!({ #probe }), quote_spanned!(span=> __gpu::print(#live, #m);))
                }
                // `check!(kind, condition, message)` faults without a branch, and `assume!` only in the emulator.
                (action @ ("check" | "assume"), [kind, condition, message @ ..]) if self.is_library() => {
                    let (Pair { probe: condition_probe, live: condition }, action) =
                        (self.value(condition), Ident::new(action, span));
                    self.format(&mut text, message);
                    let Pair { probe, live } = self.message(text, quote!(#kind), span);
                    Pair::new(
                        quote!({ let _: bool = #condition_probe; #probe }),
                        quote!(__gpu::#action(#condition, #live, #m);),
                    )
                }
                ("assert" | "assert_eq" | "assert_ne", _) => {
                    self.refuse(&call.path, format!("`{name}!` is missing an argument"))
                }
                ("vec" | "format", _) => {
                    self.refuse(&call.path, "a kernel cannot allocate; use an array, or a slice parameter")
                }
                ("eprintln" | "eprint" | "dbg", _) => {
                    self.refuse(&call.path, "a kernel can only write to standard output; use `println!`")
                }
                _ => self.refuse(
                    &call.path,
                    format!(
                        "a kernel cannot use `{name}!`; if it is yours, put `#[device]` on its `macro_rules!`"
                    ),
                ),
            };
        self.if_standard(call, pair)
    }

    /// Panics with `text`, then `lead`, then the message.
    fn panic(&mut self, mut text: Text, lead: &str, message: &[Expr], span: Span) -> Pair {
        let colon = if lead.is_empty() || message.is_empty() { "" } else { ": " };
        text.write(quote!("{}{}", #lead, #colon));
        self.format(&mut text, message);
        self.panic_with(text, span)
    }

    fn panic_with(&mut self, text: Text, span: Span) -> Pair {
        let Pair { probe, live } = self.message(text, quote!(Panic), span);
        Pair::new(quote!({ #probe loop {} }), self.fail(live))
    }

    /// Runs `failure` in the threads for which the condition is false.
    fn unless(&mut self, condition: &Expr, failure: impl FnOnce(&mut Self) -> Pair) -> Pair {
        let (Pair { probe: condition_probe, live: condition }, m) = (self.value(condition), self.m.clone());
        let Pair { probe, live } = self.region(Kind::Plain, |this, holds| {
            let exit = this.exit_unless(quote!(__gpu::test(#condition, false, #m)), holds);
            let Pair { probe, live } = failure(this);
            Pair::new(probe, quote!(#exit #live))
        });
        Pair::new(quote!(if { let holds: bool = #condition_probe; holds } #probe), live)
    }

    /// With `debug`, the live copy only runs in a crate that has debug assertions.
    fn in_profile(&mut self, debug: bool, assertion: impl FnOnce(&mut Self) -> Pair) -> Pair {
        let Pair { probe, live } = assertion(self);
        Pair::new(probe, if debug { quote!(if ::core::cfg!(debug_assertions) { #live }) } else { live })
    }

    fn assert_comparison(&mut self, equal: bool, sides: [Expr; 2], message: &[Expr], span: Span) -> Pair {
        let (m, names) = (self.m.clone(), [self.name("__left"), self.name("__right")]);
        self.scoped(|this| {
            let mut pair = Pair::default();
            for (name, side) in names.iter().zip(&sides) {
                pair.extend(this.let_hidden(name, side));
            }
            let ([left, right], op) =
                (names.each_ref().map(variable), if equal { quote!(==) } else { quote!(!=) });
            pair.extend(this.unless(&syn::parse_quote_spanned!(span=> #left #op #right), |this| {
                let mut text = Text::new();
                text.write(quote!("assertion `left {} right` failed", ::core::stringify!(#op)));
                text.write(if message.is_empty() { quote!("") } else { quote!(": ") });
                this.format(&mut text, message);
                for (name, label) in names.iter().zip(["\n  left: {:?}", "\n right: {:?}"]) {
                    let shown = this.name("shown");
                    text.scalar(&shown, quote!(__gpu::loosely_formatted(__gpu::borrow(#name, #m), #m)));
                    text.write(quote!(#label, #shown));
                }
                this.panic_with(text, span)
            }));
            let Pair { probe, live } = pair;
            Pair::new(quote!({ #probe }), quote!({ #live }))
        })
    }
}
