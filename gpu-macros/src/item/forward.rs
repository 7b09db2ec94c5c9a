//! A trait's method on a number that forwards to the number's own, as `fn sqrt(self) { self.sqrt() }` does.
//!
//! On the host the inherent method wins. Its twin is in a trait, and would be ambiguous with the user's.

use quote::{ToTokens, format_ident};
use syn::{
    Block, Expr, ExprPath, Ident, ImplItemFn, Type, parse_quote, parse_quote_spanned,
    visit_mut::{self, VisitMut},
};

use crate::{lower::bare, names};

/// The method's body, in which calls of its own name on the number go to the library. Were the number
/// without such a method, they would be recursion.
pub fn to_library(ty: &Type, method: &ImplItemFn) -> Block {
    let mut body = method.block.clone();
    if let Ok(number) = syn::parse2::<Ident>(ty.to_token_stream())
        && names::is_primitive(&number)
        && number != "bool"
        && names::is_in_library(&method.sig.ident)
    {
        Forward { number, name: &method.sig.ident }.visit_block_mut(&mut body);
    }
    body
}

struct Forward<'a> {
    number: Ident,
    name: &'a Ident,
}

impl Forward<'_> {
    fn library_path(&self, name: &Ident) -> Expr {
        let (number, text) = (&self.number, name.to_string());
        let checked = ["checked_", "saturating_", "overflowing_", "carrying_", "borrowing_"];
        let owner = if number == "f32" || number == "f64" {
            format_ident!("FloatMethods")
        } else if checked.iter().any(|family| text.starts_with(family)) {
            format_ident!("IntCheckedMethods")
        } else {
            format_ident!("IntMethods")
        };
        parse_quote_spanned!(name.span()=> <#number as __gpu::library::#owner<#number>>::#name)
    }

    /// Whether the path is `f32::name`, `<f32>::name` or `Self::name`.
    fn is_own(&self, ExprPath { qself, path, .. }: &ExprPath) -> bool {
        let names: Vec<_> = path.segments.iter().map(|part| &part.ident).collect();
        let (owner, name) = match (qself, &names[..]) {
            (None, &[owner, name]) => (owner.to_string(), name),
            (Some(owner), &[name]) => (owner.ty.to_token_stream().to_string(), name),
            _ => return false,
        };
        name == self.name && (owner == "Self" || self.number == owner.trim())
    }
}

impl VisitMut for Forward<'_> {
    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        visit_mut::visit_expr_mut(self, expr);
        match expr {
            Expr::Path(path) if self.is_own(path) => {
                *expr = self.library_path(&path.path.segments.last().expect("a path has a segment").ident);
            }
            Expr::MethodCall(call)
                if call.method == *self.name
                    && matches!(bare(&call.receiver), Expr::Path(receiver) if receiver.path.is_ident("self")) =>
            {
                let (function, receiver, arguments) =
                    (self.library_path(&call.method), &call.receiver, &call.args);
                *expr = parse_quote!(#function(#receiver, #arguments));
            }
            _ => {}
        }
    }
}
