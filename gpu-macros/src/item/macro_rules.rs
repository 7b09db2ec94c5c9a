//! `#[device]` on a `macro_rules!`, and the calls of such macros.
//!
//! A procedural macro cannot expand another. So a marked macro gets a second form of each rule, which hands its
//! expansion on to another macro. An item that has calls becomes a chain of these, whose last link fills the expansions
//! in and goes on with the item. rustc does all the matching, and keeps the hygiene.

use proc_macro2::{Delimiter, Group, Literal, Span, TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::{
    Block, Expr, ImplItem, Item, ItemMacro, Macro, Pat, Stmt, Token, TraitItem,
    parse::{Parse, ParseStream, Parser},
    punctuated::Punctuated,
    spanned::Spanned,
    visit_mut::{self, VisitMut},
};

use super::local_macros::Scope;
use crate::{errors::Errors, fragments, names::is_capitalised, source, standard};

/// What starts the second form of a rule. A macro that is not marked shows it in its error: the first of the two may
/// pass for an expression.
fn password(span: Span) -> TokenStream {
    let mut text = Literal::string("a kernel can only use a macro that has #[device] on its macro_rules!");
    text.set_span(span);
    quote!(#text #text)
}

/// What each rule matches, and what it expands to.
pub fn rules(definition: &ItemMacro) -> impl Iterator<Item = (TokenStream, TokenStream)> {
    let mut groups = definition.mac.tokens.clone().into_iter().filter_map(|token| match token {
        TokenTree::Group(group) => Some(group.stream()),
        _ => None,
    });
    std::iter::from_fn(move || groups.next().zip(groups.next()))
}

/// The macro, with the second forms of its rules before the first.
pub fn definition(mut original: ItemMacro) -> TokenStream {
    let (password, mut added) = (password(Span::call_site()), TokenStream::new());
    for (matcher, body) in rules(&original) {
        added.extend(quote! {
            (#password (#matcher) [$($__done:tt)*] [$($__next:tt)*] $__arguments:tt $($__rest:tt)*) => {
                $($__next)*! { #password $__arguments [$($__done)* { #body }] $($__rest)* }
            };
        });
    }
    original.mac.tokens = added.into_iter().chain(original.mac.tokens).collect();
    original.into_token_stream()
}

/// Goes through the calls of users' macros in code that a kernel runs, and replaces those that `expand` knows.
pub struct Calls<'a, F> {
    expand: F,
    errors: &'a Errors,
    /// How many have been replaced.
    filled: usize,
    scope: Scope,
}

/// The chain for the calls that `visit` meets, if there are any, after the copies of local macros that it needs. It ends in a
/// call of the macro `last`, which passes its tokens to [`Expansions::parse`].
pub fn chain(
    visit: impl FnOnce(&mut dyn VisitMut),
    last: TokenStream,
    state: TokenStream,
    errors: &Errors,
) -> Option<[TokenStream; 2]> {
    let mut calls = Vec::new();
    let note = |call: &Macro| {
        calls.push(call.clone());
        None
    };
    let mut visitor = Calls { expand: note, errors, filled: 0, scope: Scope::default() };
    visit(&mut visitor);
    let Scope { copies, refusals, .. } = visitor.scope;
    let arguments = |call: &Macro| {
        let mut group =
            Group::new(Delimiter::Parenthesis, fragments::parenthesise_tokens(call.tokens.clone()));
        group.set_span(call.delimiter.span().join());
        group
    };
    let Some((first, rest)) = calls.split_first() else {
        // Only now are all the variables in sight.
        refusals.into_iter().for_each(|refusal| errors.push(refusal));
        return None;
    };
    let (path, given, password) = (&first.path, arguments(first), password(first.path.span()));
    let (paths, arguments) = (rest.iter().map(|call| &call.path), rest.iter().map(arguments));
    Some([
        copies.into_iter().map(definition).collect(),
        quote!(#path! { #password #given [] #([#paths] #arguments)* [#last] (#state) }),
    ])
}

/// What the last link of a chain is given.
pub struct Expansions {
    pub state: TokenStream,
    bodies: Vec<TokenStream>,
}

impl Expansions {
    pub fn parse(tokens: TokenStream) -> Option<Self> {
        let [_, _, TokenTree::Group(state), TokenTree::Group(bodies)] = &Vec::from_iter(tokens)[..] else {
            return None;
        };
        let body = |token| {
            if let TokenTree::Group(body) = token {
                Some(fragments::ungroup_lets(body.stream()))
            } else {
                None
            }
        };
        Some(Self {
            state: state.stream(),
            bodies: bodies.stream().into_iter().map(body).collect::<Option<_>>()?,
        })
    }

    /// Replaces the calls that `visit` meets, which must be those that it met for the chain.
    pub fn fill(self, visit: impl FnOnce(&mut dyn VisitMut), errors: &Errors) {
        let mut bodies = self.bodies.into_iter();
        visit(&mut Calls { expand: |_: &Macro| bodies.next(), errors, filled: 0, scope: Scope::default() });
    }
}

fn is_standard(call: &Macro) -> bool {
    call.path.segments.last().is_some_and(|last| standard::is_macro(&last.ident.to_string()))
}

fn all<T: Parse>(input: ParseStream) -> syn::Result<Vec<T>> {
    std::iter::from_fn(|| (!input.is_empty()).then(|| input.parse())).collect()
}

impl<F: FnMut(&Macro) -> Option<TokenStream>> Calls<'_, F> {
    fn expansion<T>(&mut self, call: &Macro, parser: impl Parser<Output = T>) -> Option<T> {
        // A macro that is seen to lack the attribute gets a plainer error from the lowering.
        let name = call.path.segments.last()?.ident.to_string();
        let local = self.scope.redirect(call);
        if local.is_none()
            && (is_standard(call) || source::with_crate(|all| all.macros.get(&name) == Some(&false)))
        {
            return None;
        }
        let expansion = (self.expand)(local.as_ref().unwrap_or(call))?;
        self.filled += 1;
        self.errors.check(parser.parse2(expansion))
    }

    fn scoped(&mut self, visit: impl FnOnce(&mut Self)) {
        let depth = self.scope.depth();
        visit(self);
        self.scope.leave_to(depth);
    }

    /// Replaces each element of a list that is a call by what that expands to, and visits the others.
    fn splice<T>(
        &mut self,
        list: &mut Vec<T>,
        expand: impl Fn(&mut Self, &T) -> Option<Vec<T>>,
        visit: impl Fn(&mut Self, &mut T),
    ) {
        for mut element in std::mem::take(list) {
            match expand(self, &element) {
                Some(expansion) => list.extend(expansion),
                None => {
                    visit(self, &mut element);
                    list.push(element);
                }
            }
        }
    }
}

impl<F: FnMut(&Macro) -> Option<TokenStream>> VisitMut for Calls<'_, F> {
    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        match expr {
            Expr::Macro(call) if let Some(inner) = self.expansion(&call.mac, Expr::parse) => {
                let group_token = syn::token::Group(Span::call_site());
                *expr = Expr::Group(syn::ExprGroup { attrs: Vec::new(), group_token, expr: Box::new(inner) });
            }
            // The host evaluates these.
            Expr::Const(_) => {}
            Expr::Repeat(repeat) => self.visit_expr_mut(&mut repeat.expr),
            // What a condition binds lasts to the end of its `if`.
            Expr::Let(_) | Expr::Binary(_) => visit_mut::visit_expr_mut(self, expr),
            _ => self.scoped(|this| visit_mut::visit_expr_mut(this, expr)),
        }
    }

    fn visit_macro_mut(&mut self, call: &mut Macro) {
        if is_standard(call)
            && let Ok(mut arguments) = call.parse_body_with(Punctuated::<Expr, Token![,]>::parse_terminated)
        {
            let before = self.filled;
            arguments.iter_mut().for_each(|argument| self.visit_expr_mut(argument));
            if self.filled > before {
                call.tokens = fragments::parenthesise_tokens(arguments.into_token_stream());
            }
        }
    }

    fn visit_pat_mut(&mut self, pattern: &mut Pat) {
        match pattern {
            Pat::Macro(call)
                if let Some(inner) = self.expansion(&call.mac, Pat::parse_multi_with_leading_vert) =>
            {
                *pattern = if let Pat::Or(_) = inner { syn::parse_quote!((#inner)) } else { inner };
            }
            _ => visit_mut::visit_pat_mut(self, pattern),
        }
    }

    fn visit_pat_ident_mut(&mut self, binding: &mut syn::PatIdent) {
        if !is_capitalised(&binding.ident) {
            self.scope.bind(&binding.ident);
        }
        visit_mut::visit_pat_ident_mut(self, binding);
    }

    fn visit_block_mut(&mut self, block: &mut Block) {
        let expand = |this: &mut Self, statement: &Stmt| {
            let Stmt::Macro(call) = statement else { return None };
            let mut statements = this.expansion(&call.mac, Block::parse_within)?;
            if let Some(Stmt::Expr(_, end) | Stmt::Macro(syn::StmtMacro { semi_token: end, .. })) =
                statements.last_mut()
            {
                *end = end.or(call.semi_token);
            }
            Some(statements)
        };
        self.scoped(|this| this.splice(&mut block.stmts, expand, Self::visit_stmt_mut));
    }

    fn visit_item_impl_mut(&mut self, block: &mut syn::ItemImpl) {
        let expand = |this: &mut Self, item: &ImplItem| {
            if let ImplItem::Macro(call) = item { this.expansion(&call.mac, all) } else { None }
        };
        let visit = |this: &mut Self, item: &mut ImplItem| {
            if let ImplItem::Fn(method) = item {
                this.scoped(|this| this.visit_impl_item_fn_mut(method))
            }
        };
        self.splice(&mut block.items, expand, visit);
    }

    fn visit_item_trait_mut(&mut self, definition: &mut syn::ItemTrait) {
        let expand = |this: &mut Self, item: &TraitItem| {
            if let TraitItem::Macro(call) = item { this.expansion(&call.mac, all) } else { None }
        };
        let visit = |this: &mut Self, item: &mut TraitItem| {
            if let TraitItem::Fn(method) = item {
                this.scoped(|this| this.visit_trait_item_fn_mut(method))
            }
        };
        self.splice(&mut definition.items, expand, visit);
    }

    /// The impls and traits in a body have attributes of their own.
    fn visit_stmt_mut(&mut self, statement: &mut Stmt) {
        match statement {
            Stmt::Item(Item::Macro(local)) if let Some(name) = local.ident.clone() => {
                // It is left for the calls that the host evaluates, and there may be none.
                local.attrs = vec![syn::parse_quote!(#[allow(unused_macros)])];
                self.scope.define(&name, local);
            }
            Stmt::Item(Item::Fn(function)) => self.scoped(|this| this.visit_item_fn_mut(function)),
            Stmt::Item(_) => {}
            _ => visit_mut::visit_stmt_mut(self, statement),
        }
    }

    fn visit_file_mut(&mut self, file: &mut syn::File) {
        let expand = |this: &mut Self, item: &Item| {
            if let Item::Macro(call) = item { this.expansion(&call.mac, all) } else { None }
        };
        let visit = |this: &mut Self, item: &mut Item| {
            if matches!(item, Item::Fn(_) | Item::Impl(_) | Item::Trait(_)) {
                this.visit_item_mut(item)
            }
        };
        self.splice(&mut file.items, expand, visit);
    }

    fn visit_type_mut(&mut self, _: &mut syn::Type) {}

    fn visit_attribute_mut(&mut self, _: &mut syn::Attribute) {}
}
