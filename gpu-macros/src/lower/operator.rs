//! Operators and casts.

use quote::{ToTokens, quote, quote_spanned};
use syn::{BinOp, Expr, ExprBinary, ExprCast, ExprUnary, Ident, Type, UnOp, spanned::Spanned, visit::Visit};

use super::{Lowering, Pair, assigns, bare, place::Access, region::Kind};
use crate::signature::RefuseTypes;

enum Class {
    /// By the mirror of this trait.
    Arithmetic(&'static str),
    Assigning(&'static str),
    /// `negate`
    Equality(bool),
    /// By this operation.
    Ordering(&'static str),
    /// The value of the left side for which the right is evaluated.
    ShortCircuit(bool),
}

fn class(op: BinOp) -> Option<Class> {
    Some(match op {
        BinOp::Add(_) => Class::Arithmetic("Add"),
        BinOp::Sub(_) => Class::Arithmetic("Sub"),
        BinOp::Mul(_) => Class::Arithmetic("Mul"),
        BinOp::Div(_) => Class::Arithmetic("Div"),
        BinOp::Rem(_) => Class::Arithmetic("Rem"),
        BinOp::BitAnd(_) => Class::Arithmetic("BitAnd"),
        BinOp::BitOr(_) => Class::Arithmetic("BitOr"),
        BinOp::BitXor(_) => Class::Arithmetic("BitXor"),
        BinOp::Shl(_) => Class::Arithmetic("Shl"),
        BinOp::Shr(_) => Class::Arithmetic("Shr"),
        BinOp::AddAssign(_) => Class::Assigning("AddAssign"),
        BinOp::SubAssign(_) => Class::Assigning("SubAssign"),
        BinOp::MulAssign(_) => Class::Assigning("MulAssign"),
        BinOp::DivAssign(_) => Class::Assigning("DivAssign"),
        BinOp::RemAssign(_) => Class::Assigning("RemAssign"),
        BinOp::BitAndAssign(_) => Class::Assigning("BitAndAssign"),
        BinOp::BitOrAssign(_) => Class::Assigning("BitOrAssign"),
        BinOp::BitXorAssign(_) => Class::Assigning("BitXorAssign"),
        BinOp::ShlAssign(_) => Class::Assigning("ShlAssign"),
        BinOp::ShrAssign(_) => Class::Assigning("ShrAssign"),
        BinOp::Eq(_) => Class::Equality(false),
        BinOp::Ne(_) => Class::Equality(true),
        BinOp::Lt(_) => Class::Ordering("Lt"),
        BinOp::Le(_) => Class::Ordering("Le"),
        BinOp::Gt(_) => Class::Ordering("Gt"),
        BinOp::Ge(_) => Class::Ordering("Ge"),
        BinOp::And(_) => Class::ShortCircuit(true),
        BinOp::Or(_) => Class::ShortCircuit(false),
        _ => return None,
    })
}

/// The operands of a comparison, borrowed if one is visibly a slice.
pub fn comparable(left: &Expr, right: &Expr) -> [Expr; 2] {
    let is_slice = |expr: &Expr| matches!(bare(expr), Expr::Index(index) if matches!(bare(&index.index), Expr::Range(_)));
    [left, right].map(|expr| {
        if !is_slice(left) && !is_slice(right) {
            return expr.clone();
        }
        let (attrs, and_token, expr) = (Vec::new(), Default::default(), Box::new(expr.clone()));
        Expr::Reference(syn::ExprReference { attrs, and_token, mutability: None, expr })
    })
}

impl Lowering<'_> {
    pub(super) fn unary(&mut self, unary: &ExprUnary) -> Pair {
        let (op, span) = (unary.op, unary.op.span());
        let mirror = Ident::new(if let UnOp::Neg(_) = op { "Neg" } else { "Not" }, span);
        let (Pair { probe, live }, witness, m) = (self.value(&unary.expr), self.witness(span), &self.m);
        let live = if let UnOp::Neg(_) = op { self.at(span, live) } else { live };
        Pair::new(
            quote_spanned!(span=> #witness.see(#op (#probe))),
            quote_spanned!(span=> __gpu::ops::#mirror::apply_operator(#live, #witness, #m)),
        )
    }

    pub(super) fn binary(&mut self, binary: &ExprBinary) -> Pair {
        let (op, span, m) = (binary.op, binary.op.span(), self.m.clone());
        let Some(class) = class(op) else {
            return self.refuse(op, "a kernel cannot use this operator");
        };
        let (left, right) = match class {
            Class::ShortCircuit(goes_on) => return self.short_circuit(binary, goes_on),
            Class::Equality(_) | Class::Ordering(_) => {
                let [left, right] = comparable(&binary.left, &binary.right);
                (self.value(&left), self.value(&right))
            }
            _ => (self.value(&binary.left), self.value(&binary.right)),
        };
        let (a, b, a_probe, b_probe) = (left.live, self.at(span, right.live), left.probe, right.probe);
        let probe = quote_spanned!(span=> ((#a_probe) #op (#b_probe)));
        match class {
            Class::Equality(negate) => {
                Pair::new(probe, quote_spanned!(span=> __gpu::ops::equal(#a, #b, #negate, #m)))
            }
            Class::Ordering(name) => {
                let name = Ident::new(name, span);
                Pair::new(
                    probe,
                    quote_spanned!(span=> __gpu::ops::order::<__gpu::op::#name, _, _, _>(#a, #b, #m)),
                )
            }
            Class::Arithmetic(name) => {
                let (name, witness) = (Ident::new(name, span), self.witness(span));
                let live = quote_spanned!(span=> __gpu::ops::#name::apply_operator(#a, #b, #witness, #m));
                Pair::new(quote_spanned!(span=> #witness.see #probe), live)
            }
            Class::Assigning(_) | Class::ShortCircuit(_) => unreachable!("lowered elsewhere"),
        }
    }

    fn short_circuit(&mut self, binary: &ExprBinary, goes_on: bool) -> Pair {
        let (op, span, m) = (binary.op, binary.op.span(), self.m.clone());
        let (Pair { probe: left_probe, live: left }, result, slot) =
            (self.value(&binary.left), self.name("result"), self.slot(span));
        let Pair { probe, live } = self.region(Kind::Plain, |this, region| {
            let decided =
                this.exit_unless(quote!(__gpu::test(__gpu::read(#result, #m), #goes_on, #m)), region);
            let Pair { probe, live } = this.into(&binary.right, Some(&result));
            Pair::new(probe, quote!(#decided #live))
        });
        Pair::new(
            quote_spanned!(span=> ((#left_probe) #op (#probe))),
            quote_spanned!(span=> { let #result = __gpu::declare(#left, #slot, "", #m); #live __gpu::read(#result, #m) }),
        )
    }

    /// Rust evaluates the right side first for scalars, but the left side first for an overloaded operator.
    /// Which it is shows only in the types, so one side is written out for both, unless that cannot matter.
    pub(super) fn compound_assignment(&mut self, binary: &ExprBinary) -> Pair {
        let (op, span, m) = (binary.op, binary.op.span(), self.m.clone());
        let Some(Class::Assigning(name)) = class(op) else { unreachable!("not a compound assignment") };
        let name = Ident::new(name, span);
        let Pair { probe: value_probe, live: value } = self.value(&binary.right);
        let Pair { probe, live } = self.place(&binary.left, Access::Write);
        let place = self.at(span, live);
        let (left, right) = (Effects::of(&binary.left), Effects::of(&binary.right));
        if !(left.calls || left.assigns || right.assigns || (right.calls && left.indexes)) {
            return Pair::new(
                quote_spanned!(span=> (#probe #op (#value_probe))),
                quote_spanned!(span=> __gpu::ops::#name::apply_operator(#value, #place, #m);),
            );
        }
        // A closure's code is its type, so it can be written only once.
        if left.closures && right.closures {
            return self
                .refuse(op, "a kernel cannot have closures on both sides of this; put one side in a `let`");
        }
        let (a, b, early, other) =
            (self.witness(span), self.witness(span), self.name("early"), self.name("other"));
        let located = self.at(span, quote!(#other));
        // Doubling the smaller side keeps nested assignments from growing exponentially.
        let is_value = left.closures || (!right.closures && right.size < left.size);
        let (twice, once, arguments) = match is_value {
            true => (value, place, quote!(#early, #located)),
            false => (place, value, quote!(#located, #early)),
        };
        Pair::new(
            quote_spanned!(span=> ((*#a.at(&#probe)) #op #b.see(#value_probe))),
            quote_spanned! {span=>
                let #early = if __gpu::ops::Sides(#a, #b).are_built_in() == #is_value {
                    ::core::option::Option::Some(#twice)
                } else {
                    ::core::option::Option::None
                };
                let #other = #once;
                let #early = match #early { ::core::option::Option::Some(#early) => #early, _ => #twice };
                __gpu::ops::#name::apply_operator(#arguments, #m);
            },
        )
    }

    pub(super) fn cast(&mut self, cast: &ExprCast) -> Pair {
        let (span, ty) = (cast.as_token.span, &cast.ty);
        RefuseTypes(self.context).visit_type(ty);
        let (Pair { probe, live }, witness, m) = (self.value(&cast.expr), self.witness(span), &self.m);
        let convert = Ident::new(
            if let Type::Reference(_) = **ty { "coerce" } else { "cast" },
            ty.to_token_stream().span(),
        );
        let live = self.at(span, live);
        Pair::new(
            quote_spanned!(span=> #witness.see((#probe) as #ty)),
            quote_spanned!(span=> __gpu::#convert(#live, #witness, #m)),
        )
    }
}

/// What an expression may do, by its syntax.
#[derive(Default)]
struct Effects {
    calls: bool,
    assigns: bool,
    indexes: bool,
    closures: bool,
    /// The number of expressions in it.
    size: usize,
}

impl Effects {
    fn of(expr: &Expr) -> Self {
        let mut effects = Self::default();
        effects.visit_expr(expr);
        effects
    }
}

impl Visit<'_> for Effects {
    fn visit_expr(&mut self, expr: &Expr) {
        self.size += 1;
        match expr {
            Expr::Call(_) if is_coordinate(expr) => {}
            Expr::Call(_) | Expr::MethodCall(_) | Expr::Macro(_) => self.calls = true,
            Expr::Assign(_) => self.assigns = true,
            Expr::Binary(binary) if assigns(binary.op) => self.assigns = true,
            Expr::Index(_) => self.indexes = true,
            Expr::Closure(_) => self.closures = true,
            _ => {}
        }
        syn::visit::visit_expr(self, expr);
    }
}

fn is_coordinate(call: &Expr) -> bool {
    let Expr::Call(syn::ExprCall { func, .. }) = call else {
        return false;
    };
    let Expr::Path(syn::ExprPath { path, .. }) = &**func else {
        return false;
    };
    ["thread_idx", "block_idx", "block_dim", "grid_dim", "global_id", "global_size"]
        .iter()
        .any(|name| path.is_ident(name))
}
