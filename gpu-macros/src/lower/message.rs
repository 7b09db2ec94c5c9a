//! Format strings. The kernel hands over the scalars, and a closure formats them on the host.

use proc_macro2::{Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::{Expr, Ident, Lit};

use super::{Lowering, Pair, bare, variable};
use crate::names::{self, hidden};

/// The most scalars that one message can show.
pub const MAX_WORDS: usize = 12;

/// The names between the braces of a format string: implicit arguments, widths and precisions.
pub fn names_in(text: &str) -> Vec<String> {
    let mut names = Vec::new();
    for hole in text.replace("{{", "").split('{').skip(1) {
        let hole = hole.split('}').next().unwrap_or_default();
        let (argument, style) = hole.split_once(':').unwrap_or((hole, ""));
        let counts = style.split_inclusive('$').filter_map(|piece| piece.strip_suffix('$'));
        let counts =
            counts.filter_map(|piece| piece.rsplit(|c: char| !c.is_alphanumeric() && c != '_').next());
        let counts = counts.map(|name| name.trim_start_matches('0'));
        for name in counts.chain([argument.trim()]) {
            if syn::parse_str::<Ident>(name).is_ok() && !names.iter().any(|known| known == name) {
                names.push(name.to_string());
            }
        }
    }
    names
}

/// A message that is being put together.
pub struct Text {
    /// The probe's statements.
    probe: TokenStream,
    /// Each scalar's name in the closure, and its live value.
    scalars: Vec<(Ident, TokenStream)>,
    /// Statements that write to `out`.
    writes: TokenStream,
    /// Whether it is output, which must be just what Rust would print.
    pub is_printed: bool,
}

impl Text {
    pub fn new() -> Self {
        Self { probe: quote!(), scalars: Vec::new(), writes: quote!(), is_printed: false }
    }

    /// Appends `format_args!(arguments)`.
    pub fn write(&mut self, arguments: TokenStream) {
        let out = hidden("out");
        self.writes.extend(quote!(::core::fmt::Write::write_fmt(#out, ::core::format_args!(#arguments))?;));
    }

    pub fn scalar(&mut self, name: &Ident, live: TokenStream) {
        self.scalars.push((name.clone(), live));
    }
}

impl Lowering<'_> {
    fn show(&mut self, text: &mut Text, name: &Ident, expr: &Expr) {
        let (Pair { probe, live }, m) = (self.value(expr), &self.m);
        text.probe.extend(quote!(let _ = &#probe;));
        let span = super::span_of(expr);
        let shown = match self.is_library() {
            true => quote_spanned!(span=> __gpu::loosely_formatted(#live, #m)),
            false if text.is_printed => quote_spanned!(span=> __gpu::Shown(#live).formatted(#m)),
            false => quote_spanned!(span=> __gpu::Shown(#live).formatted_for_fault(#m)),
        };
        text.scalar(name, shown);
    }

    /// Appends a format string and its arguments, if there are any.
    pub(super) fn format(&mut self, text: &mut Text, arguments: &[Expr]) {
        let [format, arguments @ ..] = arguments else {
            return;
        };
        let (mut passed, mut named) = (Vec::new(), Vec::new());
        for argument in arguments {
            let (key, value) = match argument {
                Expr::Assign(syn::ExprAssign { left, right, .. }) => {
                    named.push(quote!(#left).to_string());
                    (quote!(#left =), &**right)
                }
                _ => (quote!(), argument),
            };
            if matches!(bare(value), Expr::Lit(_)) || self.is_constant_leaf(value) {
                let value = self.host_reference(value, super::span_of(value));
                passed.push(quote!(#key *#value));
            } else {
                let name = self.name("shown");
                self.show(text, &name, value);
                passed.push(quote!(#key #name));
            }
        }
        if let Expr::Lit(syn::ExprLit { lit: Lit::Str(format), .. }) = bare(format) {
            for name in names_in(&format.value()).iter().filter(|name| !named.contains(name)) {
                let captured = Ident::new(name, format.span());
                if self.scope.get(name).is_some() && !text.scalars.iter().any(|(known, _)| *known == captured)
                {
                    self.show(text, &captured, &variable(&captured));
                }
            }
        }
        text.write(quote!(#format #(, #passed)*));
    }

    /// The probe is statements, and the live copy a message with its words.
    pub(super) fn message(
        &mut self,
        Text { probe, scalars, writes, .. }: Text,
        kind: TokenStream,
        span: Span,
    ) -> Pair {
        if scalars.len() > MAX_WORDS {
            let why = format!("a message in a kernel can show {MAX_WORDS} values; split this one");
            self.context.errors.push(syn::Error::new(span, why));
        }
        let (m, count, out) = (&self.m, scalars.len(), hidden("out"));
        let pattern = names::list(scalars.iter().map(|(name, _)| name));
        let values = self.at(span, names::list(scalars.iter().map(|(_, live)| live)));
        let write = quote!(|#pattern, #out| { #writes ::core::result::Result::Ok(()) });
        let write = self.items.iter().rev().fold(write, |inner, items| quote!({ #items #inner }));
        Pair::new(
            probe,
            quote_spanned!(span=> __gpu::message::<#count, _, _, _>(#values, __gpu::FaultKind::#kind, #write, #m)),
        )
    }

    /// Statements that end the kernel with a message.
    pub(super) fn fail(&self, message: TokenStream) -> TokenStream {
        let (m, abandon) = (&self.m, self.body.regions.abandon());
        quote!(__gpu::fail(#message, #m); #abandon)
    }
}
