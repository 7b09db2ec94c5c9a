//! Questions about syntax that both the checks and the lowering ask.

use proc_macro2::{Span, TokenStream, TokenTree};
use syn::{BinOp, Expr, Type, spanned::Spanned, visit::Visit};

/// Looks through parentheses, and the invisible ones around what `macro_rules!` substitutes.
pub fn bare(mut expr: &Expr) -> &Expr {
    while let Expr::Paren(syn::ExprParen { expr: inner, .. })
    | Expr::Group(syn::ExprGroup { expr: inner, .. }) = expr
    {
        expr = inner;
    }
    expr
}

/// The same for a type.
pub fn bare_type(mut ty: &Type) -> &Type {
    while let Type::Group(syn::TypeGroup { elem, .. }) | Type::Paren(syn::TypeParen { elem, .. }) = ty {
        ty = elem;
    }
    ty
}

/// One token of an expression. `Spanned` would print all of it, at every level of nesting.
pub fn span_of(expr: &Expr) -> Span {
    match bare(expr) {
        Expr::Array(expr) => expr.bracket_token.span.join(),
        Expr::Binary(expr) => expr.op.span(),
        Expr::Block(expr) => expr.block.brace_token.span.join(),
        Expr::Call(expr) => span_of(&expr.func),
        Expr::Cast(expr) => expr.as_token.span,
        Expr::Field(expr) => expr.member.span(),
        Expr::If(expr) => expr.if_token.span,
        Expr::Index(expr) => expr.bracket_token.span.join(),
        Expr::Match(expr) => expr.match_token.span,
        Expr::MethodCall(expr) => expr.method.span(),
        Expr::Tuple(expr) => expr.paren_token.span.join(),
        Expr::Try(expr) => expr.question_token.span,
        Expr::Unary(expr) => expr.op.span(),
        expr => expr.span(),
    }
}

/// Whether the operator is a compound assignment, such as `+=`.
pub fn assigns(op: BinOp) -> bool {
    use BinOp::*;
    matches!(
        op,
        AddAssign(_)
            | SubAssign(_)
            | MulAssign(_)
            | DivAssign(_)
            | RemAssign(_)
            | BitAndAssign(_)
            | BitOrAssign(_)
            | BitXorAssign(_)
            | ShlAssign(_)
            | ShrAssign(_)
    )
}

/// Whether any token passes `test`. What macros are given counts too, which a syntax tree would hide.
pub fn any_token(tokens: TokenStream, test: &mut impl FnMut(&TokenTree) -> bool) -> bool {
    tokens.into_iter().any(|token| match &token {
        TokenTree::Group(group) => any_token(group.stream(), test),
        _ => test(&token),
    })
}

/// Whether the identifier occurs, at any depth.
pub fn has_word(tokens: &impl quote::ToTokens, word: &str) -> bool {
    any_token(tokens.to_token_stream(), &mut |token| matches!(token, TokenTree::Ident(name) if name == word))
}

/// Differs for names that `macro_rules!` keeps apart. Spans cannot be compared, but what they print as can, once they are in one
/// place.
pub fn hygiene(span: Span) -> String {
    format!("{:?}", span.located_at(Span::call_site()))
}

/// Whether two names were written in one expansion of a macro, or both outside any.
pub fn same_hygiene(a: Span, b: Span) -> bool {
    hygiene(a) == hygiene(b)
}

/// Whether the attribute's path ends in this name.
pub fn is_named(attribute: &syn::Attribute, name: &str) -> bool {
    attribute.path().segments.last().is_some_and(|last| last.ident == name)
}

/// Every name in the `use`s of a body.
pub fn imported(body: &syn::Block) -> Vec<syn::Ident> {
    struct Names(Vec<syn::Ident>);

    impl Visit<'_> for Names {
        fn visit_use_name(&mut self, name: &syn::UseName) {
            self.0.push(name.ident.clone());
        }

        fn visit_use_rename(&mut self, name: &syn::UseRename) {
            self.0.push(name.rename.clone());
        }
    }

    let mut names = Names(Vec::new());
    names.visit_block(body);
    names.0
}
