//! Finds what a closure of the host captures: each variable, or each path of fields from one, as in Rust.
//!
//! A name in lower case that the closure does not bind is taken for a variable, unless it is called, or stands where a method
//! of `std` takes a function. A wrong guess does not compile.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::{
    Expr, ExprClosure, Ident, Item, Lit, Macro, Pat, Stmt, Token,
    ext::IdentExt,
    parse::{ParseStream, Parser},
    parse_quote, parse_quote_spanned,
    punctuated::Punctuated,
    visit::Visit,
    visit_mut::{self, VisitMut},
};

use super::closure::located;
use crate::{
    errors::Errors,
    lower::names_in,
    names::is_capitalised,
    syntax::{assigns, bare, hygiene, same_hygiene},
};

/// The methods of `std` whose last argument is a function, besides those that end in `_by`, `_by_key`, `_else`, `_while` or `_with`.
const TAKE_A_FUNCTION: &str = "all and_then any filter filter_map find find_map flat_map fold for_each inspect is_none_or \
    is_ok_and is_some_and map map_err map_or partition_point position reduce rposition scan try_fold try_for_each";

pub struct Capture {
    /// The closure's name for a reference to it.
    pub name: Ident,
    pub place: Expr,
}

/// Replaces each captured place in the closure by the referent of a new variable.
pub fn take(closure: &mut ExprClosure, errors: &Errors) -> Vec<Capture> {
    let mut finder = Finder { bound: Vec::new(), captures: Vec::new(), errors };
    RefuseCfg(errors).visit_expr_closure(closure);
    finder.visit_expr_closure_mut(closure);
    finder.captures.into_iter().map(|(_, capture)| capture).collect()
}

/// An item is expanded again once rustc has settled its `#[cfg]`s, which an expression cannot be.
struct RefuseCfg<'a>(&'a Errors);

impl Visit<'_> for RefuseCfg<'_> {
    fn visit_attribute(&mut self, attribute: &syn::Attribute) {
        if attribute.path().is_ident("cfg") {
            self.0.at(
                attribute,
                "a closure for a device cannot hold `#[cfg]`; use `cfg!`, or a `#[device]` function",
            );
        }
    }
}

/// The variable that a path of fields starts from.
fn root(place: &Expr) -> Option<&Ident> {
    match bare(place) {
        Expr::Field(field) => root(&field.base),
        Expr::Path(syn::ExprPath { qself: None, path, .. }) => {
            path.get_ident().filter(|name| !is_capitalised(name))
        }
        _ => None,
    }
}

struct Finder<'a> {
    bound: Vec<Ident>,
    /// Each with what tells it from the others.
    captures: Vec<(String, Capture)>,
    errors: &'a Errors,
}

impl Finder<'_> {
    fn bind(&mut self, pattern: &Pat) {
        struct Names<'a>(&'a mut Vec<Ident>);

        impl Visit<'_> for Names<'_> {
            fn visit_pat_ident(&mut self, binding: &syn::PatIdent) {
                self.0.push(binding.ident.clone());
                syn::visit::visit_pat_ident(self, binding);
            }
        }

        Names(&mut self.bound).visit_pat(pattern);
    }

    fn scoped(&mut self, visit: impl FnOnce(&mut Self)) {
        let outer = self.bound.len();
        visit(self);
        self.bound.truncate(outer);
    }

    fn namesakes<'s>(&'s self, name: &'s Ident) -> impl Iterator<Item = &'s Ident> {
        self.bound.iter().filter(move |bound| bound.unraw() == name.unraw())
    }

    fn is_free(&self, name: &Ident) -> bool {
        !self.namesakes(name).any(|bound| same_hygiene(bound.span(), name.span()))
    }

    /// The name of the capture of a place. If it `keeps_name` the place is a variable, and rustc decides what that name means.
    fn capture(&mut self, place: &Expr, root: &Ident, keeps_name: bool) -> Ident {
        let key = format!("{} {} {keeps_name}", place.to_token_stream(), hygiene(root.span()));
        if let Some((_, known)) = self.captures.iter().find(|(known, _)| *known == key) {
            let mut name = known.name.clone();
            name.set_span(name.span().located_at(root.span()));
            return name;
        }
        let last = match bare(place) {
            Expr::Field(syn::ExprField { member: syn::Member::Named(field), .. }) => field,
            _ => root,
        };
        let fresh = located(&format!("{}_{}", last.unraw(), self.captures.len()), last.span());
        let name = if keeps_name { root.clone() } else { fresh };
        self.captures.push((key, Capture { name: name.clone(), place: place.clone() }));
        name
    }

    /// Reports a write to a capture, for which rustc's own advice could not be followed.
    fn refuse_write(&self, mut place: &Expr) {
        loop {
            place = match bare(place) {
                Expr::Field(syn::ExprField { base: inner, .. })
                | Expr::Index(syn::ExprIndex { expr: inner, .. })
                | Expr::Unary(syn::ExprUnary { op: syn::UnOp::Deref(_), expr: inner, .. }) => inner,
                _ => break,
            };
        }
        if let Some(name) = root(place).filter(|name| self.namesakes(name).next().is_none()) {
            let why = format!(
                "this closure runs in many threads at once, so it cannot write to `{name}`, which it captures; \
                 write to the items of `par_iter_mut`, or return the values"
            );
            self.errors.at(name, why);
        }
    }

    /// The arguments of `matches!`.
    fn matching(&mut self, input: ParseStream) -> syn::Result<TokenStream> {
        let (mut subject, _, pattern) =
            (input.parse::<Expr>()?, input.parse::<Token![,]>()?, Pat::parse_multi_with_leading_vert(input)?);
        let mut guard = input.parse::<Option<Token![if]>>()?.map(|_| input.parse::<Expr>()).transpose()?;
        input.parse::<Option<Token![,]>>()?;
        self.visit_expr_mut(&mut subject);
        self.scoped(|this| {
            this.bind(&pattern);
            guard.iter_mut().for_each(|guard| this.visit_expr_mut(guard));
        });
        let guard = guard.iter();
        Ok(quote!(#subject, #pattern #(if #guard)*))
    }
}

impl VisitMut for Finder<'_> {
    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        match &*expr {
            Expr::Assign(syn::ExprAssign { left: place, .. })
            | Expr::Reference(syn::ExprReference { mutability: Some(_), expr: place, .. }) => {
                self.refuse_write(place)
            }
            Expr::Binary(binary) if assigns(binary.op) => self.refuse_write(&binary.left),
            _ => {}
        }
        if let Some(root) = root(expr).filter(|root| self.is_free(root)).cloned() {
            // Hygiene may tell names apart that rustc does not.
            let has_namesake = self.namesakes(&root).next().is_some();
            if !has_namesake || matches!(expr, Expr::Path(_)) {
                let name = self.capture(expr, &root, has_namesake);
                *expr = parse_quote_spanned!(Span::mixed_site().located_at(root.span())=> (*#name));
                return;
            }
        }
        match expr {
            Expr::If(branch) => {
                self.scoped(|this| {
                    this.visit_expr_mut(&mut branch.cond);
                    this.visit_block_mut(&mut branch.then_branch);
                });
                branch.else_branch.iter_mut().for_each(|(_, otherwise)| self.visit_expr_mut(otherwise));
            }
            Expr::While(repeated) => self.scoped(|this| visit_mut::visit_expr_while_mut(this, repeated)),
            Expr::Let(matching) => {
                self.visit_expr_mut(&mut matching.expr);
                self.bind(&matching.pat);
            }
            Expr::ForLoop(iteration) => {
                self.visit_expr_mut(&mut iteration.expr);
                self.scoped(|this| {
                    this.bind(&iteration.pat);
                    this.visit_block_mut(&mut iteration.body);
                });
            }
            Expr::Call(call) if matches!(bare(&call.func), Expr::Path(_)) => {
                call.args.iter_mut().for_each(|argument| self.visit_expr_mut(argument));
            }
            Expr::MethodCall(call) => {
                let name = call.method.to_string();
                let takes_function = TAKE_A_FUNCTION.split(' ').any(|known| known == name)
                    || ["_by", "_by_key", "_else", "_while", "_with"].iter().any(|end| name.ends_with(end))
                        && !["step_by", "starts_with", "ends_with"].contains(&name.as_str());
                let is_function = takes_function && matches!(call.args.last().map(bare), Some(Expr::Path(_)));
                let values = call.args.len() - usize::from(is_function);
                self.visit_expr_mut(&mut call.receiver);
                call.args.iter_mut().take(values).for_each(|argument| self.visit_expr_mut(argument));
            }
            Expr::Repeat(repeat) => self.visit_expr_mut(&mut repeat.expr),
            Expr::Const(_) => {}
            _ => visit_mut::visit_expr_mut(self, expr),
        }
    }

    fn visit_expr_closure_mut(&mut self, closure: &mut ExprClosure) {
        self.scoped(|this| {
            closure.inputs.iter().for_each(|input| this.bind(input));
            this.visit_expr_mut(&mut closure.body);
        });
    }

    fn visit_arm_mut(&mut self, arm: &mut syn::Arm) {
        self.scoped(|this| {
            this.bind(&arm.pat);
            visit_mut::visit_arm_mut(this, arm);
        });
    }

    fn visit_block_mut(&mut self, block: &mut syn::Block) {
        self.scoped(|this| {
            for statement in &block.stmts {
                if let Stmt::Item(Item::Fn(function)) = statement {
                    this.bound.push(function.sig.ident.clone());
                }
            }
            visit_mut::visit_block_mut(this, block);
        });
    }

    fn visit_local_mut(&mut self, local: &mut syn::Local) {
        visit_mut::visit_local_mut(self, local);
        self.bind(&local.pat);
    }

    fn visit_field_value_mut(&mut self, field: &mut syn::FieldValue) {
        self.visit_expr_mut(&mut field.expr);
        if !matches!(field.expr, Expr::Path(_)) {
            field.colon_token.get_or_insert_default();
        }
    }

    fn visit_macro_mut(&mut self, call: &mut Macro) {
        let name = call.path.segments.last().expect("a path has a segment").ident.clone();
        if name == "matches" {
            // The lowering reports malformed arguments.
            if let Ok(tokens) = (|input: ParseStream| self.matching(input)).parse2(call.tokens.clone()) {
                call.tokens = tokens;
            }
            return;
        }
        let parsed = call.parse_body_with(Punctuated::<Expr, Token![,]>::parse_terminated);
        let Some(mut arguments) = parsed.ok().filter(|_| name != "cfg") else { return };
        let (before, mut named) = (arguments.to_token_stream().to_string(), Vec::new());
        for argument in &mut arguments {
            match argument {
                Expr::Assign(syn::ExprAssign { left, right, .. }) => {
                    named.push(left.to_token_stream().to_string());
                    self.visit_expr_mut(right);
                }
                _ => self.visit_expr_mut(argument),
            }
        }
        for argument in &arguments {
            let Expr::Lit(syn::ExprLit { lit: Lit::Str(text), .. }) = bare(argument) else { continue };
            for shown in names_in(&text.value()).iter().filter(|shown| !named.contains(shown)) {
                let shown = Ident::new(shown, text.span());
                if self.is_free(&shown) && !is_capitalised(&shown) {
                    self.capture(&parse_quote!(#shown), &shown, true);
                }
            }
        }
        if arguments.to_token_stream().to_string() == before {
            return;
        }
        // The message is to show the condition as it was written.
        if (name == "assert" || name == "debug_assert") && arguments.len() == 1 {
            let text = format!("assertion failed: {}", call.tokens);
            arguments.extend([parse_quote!("{}"), parse_quote!(#text)] as [Expr; 2]);
        }
        call.tokens = quote_spanned!(name.span()=> #arguments);
    }

    // These name no variables.
    fn visit_item_mut(&mut self, _: &mut Item) {}

    fn visit_pat_mut(&mut self, _: &mut Pat) {}

    fn visit_type_mut(&mut self, _: &mut syn::Type) {}

    fn visit_generic_argument_mut(&mut self, _: &mut syn::GenericArgument) {}

    fn visit_attribute_mut(&mut self, _: &mut syn::Attribute) {}
}
