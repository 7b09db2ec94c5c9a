//! Blocks, `let` statements and inner items.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote, quote_spanned};
use syn::{Block, Expr, ExprBlock, Ident, Item, Local, Pat, Stmt, Type, visit::Visit};

use super::{Lowering, Pair, binding, pattern, region::Kind, span_of};
use crate::{marking, signature::RefuseTypes, syntax::is_named};

/// The expression that gives a block its value.
fn tail(statement: &Stmt) -> Option<Expr> {
    match statement {
        Stmt::Expr(expr, None) => Some(expr.clone()),
        Stmt::Macro(call) if call.semi_token.is_none() => Some(macro_expr(call)),
        _ => None,
    }
}

fn macro_expr(call: &syn::StmtMacro) -> Expr {
    Expr::Macro(syn::ExprMacro { attrs: Vec::new(), mac: call.mac.clone() })
}

impl Lowering<'_> {
    /// An inner item, with its twins.
    fn item(&self, item: &Item) -> TokenStream {
        match item {
            Item::Fn(function) => {
                let mut function = function.clone();
                function.attrs.retain(|attribute| !is_named(attribute, "device"));
                super::twin::beside_free_function(&function, self.context)
            }
            Item::Macro(_) => item.to_token_stream(),
            _ => {
                let mut item = item.clone();
                marking::mark(&mut item, self.context);
                item.into_token_stream()
            }
        }
    }

    /// Takes the items out of a function's own block. They are written once, for both copies to see.
    pub(super) fn outer_items(&self, block: &Block) -> (TokenStream, Block) {
        let (mut items, mut rest) =
            (TokenStream::new(), Block { brace_token: block.brace_token, stmts: Vec::new() });
        for statement in &block.stmts {
            match statement {
                Stmt::Item(item) => items.extend(self.item(item)),
                _ => rest.stmts.push(statement.clone()),
            }
        }
        (items, rest)
    }

    /// The statements of a block, and then whatever `finish` makes of its tail.
    fn block(&mut self, block: &Block, finish: impl FnOnce(&mut Self, Option<&Expr>) -> Pair) -> Pair {
        let (mut pair, mut for_constants) = (Pair::default(), TokenStream::new());
        for statement in &block.stmts {
            let Stmt::Item(item) = statement else { continue };
            pair.probe.extend(self.item(item));
            match item {
                Item::Fn(function) if function.sig.constness.is_none() => {}
                Item::Fn(_)
                | Item::Const(_)
                | Item::Static(_)
                | Item::Use(_)
                | Item::Type(_)
                | Item::Macro(_) => item.to_tokens(&mut for_constants),
                _ => drop(self.refuse(
                    item,
                    "a kernel can declare this only in the function's outermost block, or outside it",
                )),
            }
        }
        let has_items = !for_constants.is_empty();
        self.items.extend(has_items.then_some(for_constants));
        self.scoped(|this| {
            let tail = block.stmts.last().and_then(tail);
            let statements = &block.stmts[..block.stmts.len() - usize::from(tail.is_some())];
            pair.extend(this.in_runs(statements, Self::statement));
            pair.extend(finish(this, tail.as_ref()));
        });
        self.items.truncate(self.items.len() - usize::from(has_items));
        let (Pair { probe, live }, span) = (pair, block.brace_token.span.join());
        Pair::new(quote_spanned!(span=> { #probe }), quote!({ #live }))
    }

    pub(super) fn block_value(&mut self, block: &Block) -> Pair {
        self.block(block, |this, tail| match tail {
            Some(tail) => this.value(tail),
            None => this.then_unit(Pair::default()),
        })
    }

    pub(super) fn block_into(&mut self, block: &Block, result: Option<&Ident>) -> Pair {
        self.block(block, |this, tail| tail.map(|tail| this.into(tail, result)).unwrap_or_default())
    }

    pub(super) fn labelled_block(&mut self, block: &ExprBlock, result: Option<&Ident>) -> Pair {
        let Some(label) = &block.label else {
            return self.block_into(&block.block, result);
        };
        let kind = Kind::Labelled { label: label.name.clone(), result: result.cloned() };
        let Pair { probe, live } = self.region(kind, |this, _| this.block_into(&block.block, result));
        Pair::new(quote!(#label #probe), live)
    }

    fn statement(&mut self, statement: &Stmt) -> Pair {
        let (Pair { probe, live }, has_semicolon) = match statement {
            Stmt::Local(local) => return self.local_statement(local),
            Stmt::Item(_) => return Pair::default(),
            Stmt::Expr(expr, semicolon) => (self.into(expr, None), semicolon.is_some()),
            Stmt::Macro(call) => (self.into(&macro_expr(call), None), true),
        };
        Pair::new(if has_semicolon { quote!((#probe);) } else { quote!(let () = #probe;) }, live)
    }

    fn local_statement(&mut self, local: &Local) -> Pair {
        let (pattern, ty) = match &local.pat {
            Pat::Type(typed) => (&*typed.pat, Some(&*typed.ty)),
            pattern => (pattern, None),
        };
        if let Some(ty) = ty {
            RefuseTypes(self.context).visit_type(ty);
        }
        let Some(init) = &local.init else {
            return self.bind_nothing(pattern, ty);
        };
        let otherwise = init.diverge.as_ref().map(|(_, block)| &**block);
        if ty.is_some() || (otherwise.is_none() && binding::simple(pattern).is_some()) {
            let mut value = self.value(&init.expr);
            let admitted = ty.filter(|ty| self.needs_admission(ty));
            if let Some(ty) = admitted {
                value.probe = self.admit_annotation(ty, &init.expr, value.probe);
            }
            return self.bind_value(pattern, ty.filter(|_| admitted.is_none()), value, otherwise);
        }
        let (mut pair, subject) = self.subject(&init.expr, [pattern]);
        pair.extend(self.bind(pattern, &subject, otherwise));
        pair
    }

    /// `let pattern: ty = value else otherwise;`
    pub(super) fn bind_value(
        &mut self,
        pattern: &Pat,
        ty: Option<&Type>,
        value: Pair,
        otherwise: Option<&Expr>,
    ) -> Pair {
        let simple = binding::simple(pattern).filter(|_| otherwise.is_none());
        let name = simple.map_or_else(|| self.name("__value"), |binding| binding.ident.clone());
        let span =
            simple.map_or_else(|| syn::spanned::Spanned::span(pattern), |binding| binding.ident.span());
        let (witness, slot, m) = (self.witness(span), self.slot(span), &self.m);
        let (Pair { probe, live }, ty, text) = (value, ty.map(|ty| quote!(: #ty)), self.variable_name(&name));
        let mut pair = Pair::new(
            quote_spanned!(span=> let #name @ _ #ty = #probe; #witness.behind(&#name);),
            quote_spanned!(span=> let #name = __gpu::declare(__gpu::coerce(#live, #witness, #m), #slot, #text, #m);),
        );
        match simple {
            Some(binding) => self.scope.bind(&name, binding.mutability.is_some()),
            None => pair.extend(self.bind(pattern, &pattern::Subject { place: name, witness }, otherwise)),
        }
        pair
    }

    /// What generated C calls a variable. The library's and the macro's own get no name.
    pub(super) fn variable_name(&self, name: &Ident) -> String {
        let name = syn::ext::IdentExt::unraw(name).to_string();
        if self.is_library() || name.starts_with("__") { String::new() } else { name }
    }

    /// Matches a pattern that cannot fail, unless there is an `otherwise` that does not come back.
    pub(super) fn bind(
        &mut self,
        pattern: &Pat,
        subject: &pattern::Subject,
        otherwise: Option<&Expr>,
    ) -> Pair {
        let (mut pair, bindings) = self.declare_bindings(pattern, subject, otherwise.is_some());
        let Some(otherwise) = otherwise else {
            pair.extend(self.test(pattern, subject, &bindings, None));
            pair.live.extend(self.expose(&bindings));
            return pair;
        };
        let mut otherwise_probe = TokenStream::new();
        pair.extend(self.region(Kind::Plain, |this, matched| {
            let mut tests = this.region(Kind::Plain, |this, failed| {
                let mut tests = this.test(pattern, subject, &bindings, Some(failed));
                tests.live.extend(this.exit(matched));
                tests
            });
            let Pair { probe, live } = this.into(otherwise, None);
            otherwise_probe = quote_spanned!(span_of(otherwise)=> if __gpu::any() { #probe; });
            tests.live.extend(live);
            tests
        }));
        pair.live.extend(self.expose(&bindings));
        let probe = pair.probe;
        Pair::new(quote!(#otherwise_probe #probe), pair.live)
    }
}
