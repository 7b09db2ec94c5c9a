//! Expressions that the host evaluates: literals, constants, statics, and tables of them.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::{BinOp, Expr, Lit, UnOp};

use super::{Lowering, Pair, aggregate::variant_key, bare, place::Access, span_of};
use crate::{names, standard};

/// The macros of `std` that give a literal.
const CONSTANT_MACROS: &str = "cfg line column file module_path concat stringify include_bytes include_str";

/// Whether a path is spelled as a constant's, a static's or a constructor's.
pub fn is_capitalised(path: &syn::Path) -> bool {
    path.segments.last().is_some_and(|last| names::is_capitalised(&last.ident))
}

/// Whether a capitalised path is spelled as a tuple struct's or a variant's.
fn may_be_constructor(path: &syn::Path) -> bool {
    let name = path.segments.last().expect("a path has a segment").ident.to_string();
    name != "None" && name.contains(char::is_lowercase)
}

/// Whether a constant has a name, and a type that is no number's and not `Option`.
fn is_named(expr: &Expr) -> bool {
    matches!(bare(expr), Expr::Path(name) if !name.path.is_ident("None") && !name.path.segments.iter().any(|it| names::is_primitive(&it.ident)))
}

/// A literal, perhaps negated. A cast gives such an operand its type, so the two must stay together.
fn is_literal(expr: &Expr) -> bool {
    match bare(expr) {
        Expr::Lit(literal) => !matches!(literal.lit, Lit::CStr(_)),
        Expr::Unary(unary) => !matches!(unary.op, UnOp::Deref(_)) && is_literal(&unary.expr),
        Expr::Block(syn::ExprBlock { block, .. }) => {
            matches!(&block.stmts[..], [syn::Stmt::Expr(tail, None)] if is_literal(tail))
        }
        _ => false,
    }
}

impl Lowering<'_> {
    /// A literal or a named constant.
    pub(super) fn is_constant_leaf(&self, expr: &Expr) -> bool {
        match bare(expr) {
            Expr::Path(path) => {
                let mut parameters = self.generics.iter().flat_map(syn::Generics::const_params);
                (is_capitalised(&path.path) || parameters.any(|it| path.path.is_ident(&it.ident)))
                    && self.local(expr).is_none()
            }
            Expr::Cast(cast) => is_literal(&cast.expr),
            Expr::Const(_) => true,
            Expr::Macro(call) => CONSTANT_MACROS.split(' ').any(|name| super::macros::is(&call.mac, name)),
            expr => is_literal(expr),
        }
    }

    /// What Rust would promote to a static if it were borrowed.
    fn is_promotable(&self, expr: &Expr) -> bool {
        let all = |mut parts: &mut dyn Iterator<Item = &Expr>| {
            Iterator::all(&mut parts, |part| self.is_promotable(part))
        };
        self.is_constant_leaf(expr)
            || match bare(expr) {
                Expr::Array(array) => all(&mut array.elems.iter()),
                Expr::Tuple(tuple) => all(&mut tuple.elems.iter()),
                Expr::Repeat(repeat) => self.is_promotable(&repeat.expr),
                Expr::Struct(literal) => {
                    literal.rest.is_none() && all(&mut literal.fields.iter().map(|field| &field.expr))
                }
                Expr::Call(call) => self.is_constant_leaf(&call.func) && all(&mut call.args.iter()),
                Expr::Reference(reference) => {
                    reference.mutability.is_none() && self.is_promotable(&reference.expr)
                }
                Expr::Cast(cast) => self.is_promotable(&cast.expr),
                Expr::Unary(unary) => !matches!(unary.op, UnOp::Deref(_)) && self.is_promotable(&unary.expr),
                Expr::Binary(binary) => {
                    let may_fault =
                        matches!(binary.op, BinOp::Div(_) | BinOp::Rem(_)) && !is_literal(&binary.right);
                    !may_fault
                        && !super::assigns(binary.op)
                        && all(&mut [&*binary.left, &*binary.right].into_iter())
                }
                _ => false,
            }
    }

    pub(super) fn is_constant_value(&self, expr: &Expr) -> bool {
        // A long list of literals is a table. A short one is better left to become separate variables.
        self.is_constant_leaf(expr)
            || matches!(expr, Expr::Array(array) if array.elems.len() > 16 && array.elems.iter().all(is_literal))
    }

    pub(super) fn is_constant_place(&self, expr: &Expr, access: &Access) -> bool {
        match (access, expr) {
            (Access::Write, _) => false,
            (Access::Borrow, _) | (_, Expr::Array(_) | Expr::Repeat(_) | Expr::Struct(_)) => {
                self.is_promotable(expr)
            }
            _ => matches!(expr, Expr::Path(_) | Expr::Const(_)) && self.is_constant_leaf(expr),
        }
    }

    /// A reference to the constant, with the items that it may name in scope.
    pub(super) fn host_reference(&self, expr: impl quote::ToTokens, span: proc_macro2::Span) -> TokenStream {
        self.items
            .iter()
            .rev()
            .fold(quote_spanned!(span=> &(#expr)), |inner, items| quote!({ #items #inner }))
    }

    pub(super) fn constant(&mut self, expr: &Expr) -> Pair {
        let (span, is_named) = (span_of(expr), is_named(expr));
        let expr = match bare(expr) {
            Expr::Path(path) if may_be_constructor(&path.path) => {
                let key = variant_key(&path.path);
                quote_spanned!(span=> __gpu::Capitalised(#path).held::<#key>())
            }
            Expr::Macro(call) => {
                let is_standard = standard::require(&call.mac.path, self.context);
                quote!({ #is_standard #expr })
            }
            _ => quote!(#expr),
        };
        let (witness, value) = (self.witness(span), self.host_reference(&expr, span));
        let (Pair { probe, live }, m) = (self.admit_constant(&witness, expr, is_named, value), &self.m);
        Pair::new(probe, quote_spanned!(span=> __gpu::constant(#live, #witness, #m)))
    }

    pub(super) fn constant_place(&mut self, expr: &Expr, access: &Access) -> Pair {
        let span = span_of(expr);
        let (witness, name, slot) = (self.witness(span), self.name("constant"), self.slot(span));
        self.body.prologue.push((quote!(#name), self.host_reference(expr, span)));
        let Pair { probe, live } = self.admit_constant(&witness, expr, is_named(expr), quote!(#name));
        let (m, access) = (&self.m, access.live());
        Pair::new(
            probe,
            quote_spanned!(span=> __gpu::constant_place(#live, #witness, #access, __gpu::mark_of(|| ()), #slot, #m)),
        )
    }

    pub(super) fn refuse_literal(&self, literal: &Lit) -> Pair {
        self.refuse(literal, "a kernel cannot hold a C string; use bytes such as `b\"abc\\0\"`")
    }
}
