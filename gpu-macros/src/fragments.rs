//! The invisible groups around what `macro_rules!` substitutes.

use proc_macro2::{Delimiter, Group, TokenStream, TokenTree};
use syn::{
    Expr, Item,
    visit_mut::{self, VisitMut},
};

use crate::limits;

/// Parses an item so that printing it again keeps its meaning. It is `None` if it has a syntax error.
pub fn parse_item(tokens: TokenStream) -> syn::Result<Option<Item>> {
    limits::check_tokens(tokens.clone())?;
    let Ok(mut item) = syn::parse2(ungroup_lets(tokens)) else { return Ok(None) };
    if let Err(error) = limits::check_item(&item) {
        // Even dropping it would recurse.
        std::mem::forget(item);
        return Err(error);
    }
    Parenthesise.visit_item_mut(&mut item);
    Ok(Some(item))
}

pub fn parenthesise_all(file: &mut syn::File) {
    Parenthesise.visit_file_mut(file);
}

/// rustc ignores the invisible groups in a procedural macro's output, so operands get real parentheses.
struct Parenthesise;

impl VisitMut for Parenthesise {
    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        visit_mut::visit_expr_mut(self, expr);
        match expr {
            Expr::Binary(syn::ExprBinary { left, right, op, .. }) => {
                parenthesise(left);
                // The `unused_parens` lint would object, and nothing binds more loosely.
                if !crate::syntax::assigns(*op) {
                    parenthesise(right);
                }
            }
            Expr::Range(syn::ExprRange { start, end, .. }) => {
                start.iter_mut().chain(end).for_each(|bound| parenthesise(bound));
            }
            Expr::Call(syn::ExprCall { func: operand, .. })
            | Expr::Cast(syn::ExprCast { expr: operand, .. })
            | Expr::Field(syn::ExprField { base: operand, .. })
            | Expr::Index(syn::ExprIndex { expr: operand, .. })
            | Expr::MethodCall(syn::ExprMethodCall { receiver: operand, .. })
            | Expr::Reference(syn::ExprReference { expr: operand, .. })
            | Expr::Try(syn::ExprTry { expr: operand, .. })
            | Expr::Unary(syn::ExprUnary { expr: operand, .. }) => parenthesise(operand),
            _ => {}
        }
    }
}

fn parenthesise(operand: &mut Expr) {
    if let Expr::Group(group) = operand
        && has_operator(&group.expr)
    {
        let (paren_token, expr) = (syn::token::Paren(group.group_token.span), group.expr.clone());
        *operand = Expr::Paren(syn::ExprParen { attrs: Vec::new(), paren_token, expr });
    }
}

fn has_operator(expr: &Expr) -> bool {
    match expr {
        Expr::Group(group) => has_operator(&group.expr),
        Expr::Lit(literal) => quote::quote!(#literal).to_string().starts_with('-'),
        Expr::Assign(_)
        | Expr::Binary(_)
        | Expr::Break(_)
        | Expr::Cast(_)
        | Expr::Closure(_)
        | Expr::If(_)
        | Expr::Match(_)
        | Expr::Range(_)
        | Expr::Reference(_)
        | Expr::Return(_)
        | Expr::Unary(_) => true,
        _ => false,
    }
}

/// The same for the arguments of a macro, which have no syntax yet.
pub fn parenthesise_tokens(tokens: TokenStream) -> TokenStream {
    let each = |token| {
        let TokenTree::Group(group) = token else { return token };
        let is_operand = group.delimiter() == Delimiter::None
            && syn::parse2(group.stream()).is_ok_and(|expr| has_operator(&expr));
        let delimiter = if is_operand { Delimiter::Parenthesis } else { group.delimiter() };
        let mut rebuilt = Group::new(delimiter, parenthesise_tokens(group.stream()));
        rebuilt.set_span(if is_operand { proc_macro2::Span::call_site() } else { group.span() });
        TokenTree::Group(rebuilt)
    };
    tokens.into_iter().map(each).collect()
}

fn is_grouped_let(group: &Group) -> bool {
    group.delimiter() == Delimiter::None
        && matches!(group.stream().into_iter().next(), Some(TokenTree::Ident(word)) if word == "let")
}

fn has_grouped_let(group: &Group) -> bool {
    let inside = |token| matches!(token, TokenTree::Group(inner) if has_grouped_let(&inner));
    is_grouped_let(group) || group.stream().into_iter().any(inside)
}

/// Takes `let` statements out of the invisible groups of `macro_rules!`, where syn sees only expressions.
pub fn ungroup_lets(tokens: TokenStream) -> TokenStream {
    let ungroup = |token| {
        let TokenTree::Group(group) = token else { return token.into() };
        if is_grouped_let(&group) {
            return ungroup_lets(group.stream());
        }
        // Rebuilding a group loses the places of its two delimiters.
        if !has_grouped_let(&group) {
            return TokenTree::Group(group).into();
        }
        let mut rebuilt = Group::new(group.delimiter(), ungroup_lets(group.stream()));
        rebuilt.set_span(group.span());
        TokenTree::Group(rebuilt).into()
    };
    tokens.into_iter().map(ungroup).collect()
}
