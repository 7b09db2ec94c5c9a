//! The one lowering: a function's body becomes calls of `gpu-intrinsics`, which fix evaluation order, scopes,
//! patterns and loops for every back end.
//!
//! Each construct gives a [`Pair`] of token streams. Both keep the user's own identifiers and nesting, so
//! rustc resolves names, hygiene included, the same way in both as in the original.

mod admission;
mod aggregate;
mod binding;
mod block;
mod call;
mod callee;
mod closure;
mod constant;
mod control;
mod crates;
mod expr;
mod functions;
mod looping;
mod macros;
mod message;
mod method;
mod operator;
mod pattern;
mod place;
mod region;
mod scope;
pub mod twin;
mod witness;

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::{Block, Expr, Generics, Ident, Pat, Stmt, Type, parse_quote};

pub use self::message::{MAX_WORDS, names_in};
use self::{region::Regions, scope::Scope, witness::Witness};
use crate::{
    check,
    context::Context,
    inline_all,
    names::{self, hidden, self_variable},
    signature::{Header, bounds},
    syntax::{self, any_token, assigns, bare, span_of},
};

/// One construct, twice over.
#[derive(Default, Clone)]
struct Pair {
    /// Plain Rust of the same type, which passes types to witnesses and is never run.
    probe: TokenStream,
    /// The calls that do the work on a machine.
    live: TokenStream,
}

impl Pair {
    fn new(probe: TokenStream, live: TokenStream) -> Self {
        Self { probe, live }
    }

    fn extend(&mut self, other: Pair) {
        self.probe.extend(other.probe);
        self.live.extend(other.live);
    }
}

/// The probes and the live copies of a list.
fn unzip(pairs: impl IntoIterator<Item = Pair>) -> (Vec<TokenStream>, Vec<TokenStream>) {
    pairs.into_iter().map(|pair| (pair.probe, pair.live)).unzip()
}

/// What a function and each of its closures has to itself.
#[derive(Default)]
struct Body {
    /// The patterns and values that must last to the end of the body, since references to them may.
    prologue: Vec<(TokenStream, TokenStream)>,
    regions: Regions,
}

struct Lowering<'a> {
    context: Context<'a>,
    /// The machine, in the live copy.
    m: Ident,
    /// The constant that fails to compile if the verbatim body does.
    gate: Option<Ident>,
    /// Those that no run of statements has taken for itself.
    witnesses: Vec<Witness>,
    names: usize,
    scope: Scope,
    body: Body,
    /// The items of each enclosing block but the outermost.
    items: Vec<TokenStream>,
    /// How many expressions enclose the current one.
    depth: usize,
    /// Whether an `unsafe` block or function does.
    is_unsafe: bool,
    /// The function's generic parameters, and those of its impl or trait.
    generics: Vec<Generics>,
    /// An expression that says whether the traits of all their bounds are `#[device]`, if that is not known.
    bounds_are_marked: Option<TokenStream>,
    /// The names that the `use`s in its body have.
    imported: Vec<Ident>,
    /// The names of the methods that it calls.
    methods: Vec<Ident>,
    /// For a closure of the host, a pair of witnesses of its parameters and its result.
    inferred: Option<Ident>,
}

/// An expression for the code of a function. A trait's method may have no `body`.
pub fn function(
    header: &Header,
    body: Option<&Block>,
    prologue: TokenStream,
    context: Context,
) -> TokenStream {
    let (items, code) = Lowering::new(context, None).function(header, body, prologue);
    quote!(#items #code)
}

/// The same for a body that is only checked if the constant `gate` compiles. It comes apart from some items, which
/// go in any block around it.
pub fn gated(
    header: &Header,
    body: &Block,
    gate: Option<Ident>,
    context: Context,
) -> (TokenStream, TokenStream) {
    Lowering::new(context, gate).function(header, Some(body), TokenStream::new())
}

/// The same for a closure of the host, whose types are not written but told by the pair of witnesses `inferred`.
pub fn inferred(
    header: &Header,
    body: &Block,
    inferred: Ident,
    context: Context,
) -> (TokenStream, TokenStream) {
    Lowering { inferred: Some(inferred), ..Lowering::new(context, None) }.function(
        header,
        Some(body),
        quote!(),
    )
}

impl<'a> Lowering<'a> {
    fn new(context: Context<'a>, gate: Option<Ident>) -> Self {
        Self {
            context,
            m: hidden("m"),
            gate,
            witnesses: Vec::new(),
            names: 0,
            scope: Scope::default(),
            body: Body::default(),
            items: Vec::new(),
            depth: 0,
            is_unsafe: false,
            generics: context.generics.into_iter().cloned().collect(),
            bounds_are_marked: None,
            imported: Vec::new(),
            methods: Vec::new(),
            inferred: None,
        }
    }

    fn is_library(&self) -> bool {
        self.context.is_library()
    }

    /// Reports what cannot be translated. Lowering goes on, to find the rest.
    fn refuse(&self, tokens: impl ToTokens, why: impl std::fmt::Display) -> Pair {
        self.context.errors.at(tokens, why);
        Pair::default()
    }

    /// A name that nothing else has.
    fn name(&mut self, stem: &str) -> Ident {
        self.names += 1;
        hidden(&format!("{stem}{}", self.names))
    }

    /// Evaluates `live`, and puts what follows down to the line of `span`. The library has no lines.
    fn at(&self, span: Span, live: TokenStream) -> TokenStream {
        let m = &self.m;
        if self.is_library() { live } else { quote_spanned!(span=> __gpu::at(#live, #m)) }
    }

    fn function(
        mut self,
        header: &Header,
        body: Option<&Block>,
        prologue: TokenStream,
    ) -> (TokenStream, TokenStream) {
        let (private, inline, m) = (self.context.options.private(), inline_all::inline(), self.m.clone());
        let frame = hidden("frame");
        self.is_unsafe = header.is_unsafe;
        self.generics.push(header.generics.clone());
        let (fallback, test) = bounds::are_marked(&self.generics).filter(|_| !self.is_library()).unzip();
        self.bounds_are_marked = test;
        if let Some(body) = body.filter(|_| !self.is_library()) {
            check::barrier::check(body, self.context.errors);
            self.imported = syntax::imported(body);
        }
        let (items, code) = match body {
            None => (quote!(), quote!()),
            Some(body) => match self.machine_code(header, body) {
                Some(code) => (quote!(), code),
                None => {
                    let (items, body) = self.outer_items(body);
                    (items, self.lowered_code(header, &body))
                }
            },
        };
        let wrap = |code: TokenStream| match (&header.opaque, hidden("opaque")) {
            (Some(_), opaque) => quote!(
            let #opaque = #private::witness();
            // The bounds of the result are to be known before the probe is checked.
            if false { return #private::Opaque(#opaque, #private::any()); }
            #private::Opaque(#opaque, #code)
            ),
            _ if header.diverges() => quote!(#private::Diverges(#code)),
            _ => code,
        };
        match self.context.errors {
            errors if !errors.any() => {}
            // With a value that is an error, rustc says no more about the result's type.
            errors if header.opaque.is_some() => return (quote!(), quote!(#errors)),
            _ => return (quote!(), wrap(quote!(#private::code(|_: &mut __M, _| ())))),
        }
        let code = wrap(quote!(__gpu::code(#inline move |#m: &mut __M, #frame| { #prologue #code })));
        let code = quote! {
            use #private as __gpu;
            use #private::methods::*;
            #items
            #fallback
            #code
        };
        (self.method_items().into_token_stream(), code)
    }

    /// A library function whose body is `machine!(|m| ..)` has its live copy written out.
    fn machine_code(&self, header: &Header, body: &Block) -> Option<TokenStream> {
        let [Stmt::Expr(Expr::Macro(syn::ExprMacro { mac, .. }), None)] = &body.stmts[..] else {
            return None;
        };
        if !(self.is_library() && mac.path.is_ident("machine")) {
            return None;
        }
        let syn::ExprClosure { inputs, body, .. } = self.context.errors.check(mac.parse_body())?;
        let (m, frame, output) = (&self.m, hidden("frame"), &header.output);
        let patterns = names::list(header.parameters.iter().map(|(pattern, _)| pattern));
        let types = names::list(header.parameters.iter().map(|(_, ty)| ty));
        Some(quote! {
            let #patterns = #frame.arguments(__gpu::witness::<#types>(), #m);
            let result: __gpu::Val<__M, #output> = { let #inputs = &mut *#m; #body };
            #frame.finish(result, __gpu::witness::<#output>(), #m);
        })
    }

    fn lowered_code(&mut self, header: &Header, body: &Block) -> TokenStream {
        let (m, frame, span) = (self.m.clone(), hidden("frame"), body.brace_token.span.open());
        let (parameters, result) = (self.witness(span), self.witness(span));
        let values: Vec<_> = header.parameters.iter().map(|_| self.name("argument")).collect();
        let mut block = body.clone();
        if let (Some(_), Some(Stmt::Expr(Expr::Closure(closure), None))) =
            (&header.opaque, block.stmts.last_mut())
        {
            closure.attrs.push(parse_quote!(#[has_type(#result)]));
        }
        let body = Expr::Block(syn::ExprBlock { attrs: Vec::new(), label: None, block });
        let Pair { probe, live } = self.code_body(&body, &result, |this| {
            let mut bound = Pair::default();
            for (index, ((pattern, ty), value)) in header.parameters.iter().zip(&values).enumerate() {
                let earlier = std::iter::repeat_n(quote!(.1), index);
                let probe = quote!(#parameters.get() #(#earlier)* .0);
                bound.extend(this.parameter(pattern, ty, probe, value));
            }
            bound
        });
        let types = names::list(header.parameters.iter().map(|(_, ty)| ty));
        let (witnesses, values, output) =
            (self.declare_witnesses(header), names::list(&values), &header.output);
        let held = header.held_output(self.context);
        // Code after `loop {}` is type-checked but not borrow-checked.
        let probe = match &self.inferred {
            Some(inferred) => quote! {
                __gpu::same((#parameters, #result), #inferred);
                #result.returned_by(|| { loop {} #probe })
            },
            None if header.opaque.is_some() => {
                let opaque = hidden("opaque");
                quote! {
                    __gpu::same(#result, #opaque);
                    #result.returned_by(|| { loop {} #parameters.behind(&__gpu::any::<#types>()); #probe })
                }
            }
            None => quote! {
                let _ = || -> #output {
                    loop {}
                    #parameters.behind(&__gpu::any::<#types>());
                    #result.behind(&__gpu::any::<#held>());
                    #probe
                }
            },
        };
        quote! {
            #witnesses
            #probe;
            let #values = #frame.arguments(#parameters, #m);
            #live
        }
    }

    fn parameter(&mut self, pattern: &Pat, ty: &Type, probe: TokenStream, value: &Ident) -> Pair {
        let m = self.m.clone();
        if self.context.options.local_self
            && let (Pat::Ident(binding), Type::Reference(_)) = (pattern, ty)
            && binding.ident == self_variable()
        {
            let name = &binding.ident;
            self.scope.bind(name, true);
            return Pair::new(
                quote!(let #name: Self = __gpu::any();),
                quote!(let #name = __gpu::local_referent(#value, #m);),
            );
        }
        // A written type would outlast a witness that is lost.
        let ty = self.inferred.as_ref().map(|_| ty);
        self.bind_value(pattern, ty, Pair::new(probe, quote!(#value)), None)
    }

    /// The statements of a function or a closure, from binding its parameters to handing over its result.
    fn code_body(&mut self, body: &Expr, result: &Ident, parameters: impl FnOnce(&mut Self) -> Pair) -> Pair {
        let (m, frame, span) = (self.m.clone(), hidden("frame"), result.span());
        let outer = std::mem::take(&mut self.body);
        let Pair { probe, live } = self.scoped(|this| {
            this.outermost_region(|this| {
                if !region::may_return(body) {
                    let (mut pair, value) = (parameters(this), this.value(body));
                    let live = value.live;
                    pair.extend(Pair::new(value.probe, quote!(#frame.finish(#live, #result, #m);)));
                    return pair;
                }
                let (variable, slot) = (this.name("result"), this.slot(span));
                let Pair { probe, live } = this.region(region::Kind::Return(variable.clone()), |this, _| {
                    let mut pair = parameters(this);
                    pair.extend(this.into(body, Some(&variable)));
                    pair
                });
                let live = quote! {
                    let #variable = __gpu::variable(#result, #slot, "", #m);
                    #live
                    #frame.finish(__gpu::read(#variable, #m), #result, #m);
                };
                Pair::new(probe, live)
            })
        });
        let prologue = std::mem::replace(&mut self.body, outer).prologue;
        let (patterns, values): (Vec<_>, Vec<_>) = prologue.into_iter().unzip();
        Pair::new(probe, quote!(#(let #patterns = #values;)* #live))
    }
}

/// A variable as an expression.
fn variable(name: &Ident) -> Expr {
    parse_quote!(#name)
}
