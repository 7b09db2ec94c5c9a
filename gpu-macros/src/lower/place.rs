//! Place expressions, and what reads, borrows or assigns to them.

use proc_macro2::{Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::{Expr, ExprReference, Ident, Pat, UnOp, parse_quote};

use super::{Lowering, Pair, bare, span_of, variable};
use crate::names;

/// What is about to be done with a place.
#[derive(Clone)]
pub enum Access {
    Read,
    Borrow,
    Write,
    /// It is the receiver of this call, whose signature tells.
    Receiver(Ident),
}

impl Access {
    pub fn live(&self) -> TokenStream {
        match self {
            Access::Read => quote!(__gpu::Access::READ),
            Access::Borrow => quote!(__gpu::Access::BORROW),
            Access::Write => quote!(__gpu::Access::WRITE),
            Access::Receiver(call) => quote!(#call.receiver_access()),
        }
    }
}

impl Lowering<'_> {
    /// The live copy is a `Place`. An expression that is not one gets a temporary.
    pub(super) fn place(&mut self, expr: &Expr, access: Access) -> Pair {
        let (expr, m, span) = (bare(expr), self.m.clone(), span_of(expr));
        if let Some(name) = self.local(expr) {
            return Pair::new(quote!(#name), quote!(#name));
        }
        if self.is_constant_place(expr, &access) {
            return self.constant_place(expr, &access);
        }
        match expr {
            Expr::Field(field) => {
                let (Pair { probe, live }, witness) =
                    (self.located_place(&field.base, access.clone()), self.witness(span));
                let (member, key) = (&field.member, names::member_key(&field.member));
                Pair::new(
                    quote_spanned!(span=> (*#witness.at(&(#probe).#member))),
                    match (self.is_library(), access.live()) {
                        (true, _) => {
                            quote_spanned!(span=> __gpu::field::<0, #key, _, _, _, _>(__gpu::peel(#live, #m), #witness, #m))
                        }
                        (_, how) => {
                            quote_spanned!(span=> __gpu::Base(#live, ::core::module_path!()).member::<#key, _>(#witness, #how, #m))
                        }
                    },
                )
            }
            Expr::Index(index) => {
                let Pair { probe: base_probe, live: base } = self.place(&index.expr, access.clone());
                let (Pair { probe, live }, witness) = (self.value(&index.index), self.witness(span));
                let (live, how) = (self.at(span, live), access.live());
                let index = |base, index| match access {
                    Access::Write => {
                        quote_spanned!(span=> __gpu::ops::index_mut(#base, #index, #witness, #m))
                    }
                    _ => quote_spanned!(span=> __gpu::ops::index(#base, #index, #how, #witness, #m)),
                };
                let sides = names::hidden("sides");
                let live = if self.is_library() {
                    index(base, live)
                } else {
                    let element = index(quote_spanned!(span=> #sides.0), quote_spanned!(span=> #sides.1));
                    quote_spanned!(span=> { let #sides = __gpu::Indexing(#base, #live).resolve(#how, #m); #element })
                };
                Pair::new(quote_spanned!(span=> (*#witness.at(&(#base_probe)[#probe]))), live)
            }
            Expr::Unary(syn::ExprUnary { op: UnOp::Deref(_), expr: reference, .. }) => {
                let (Pair { probe, live }, how) = (self.place(reference, Access::Read), access.live());
                let live = match self.is_library() {
                    true => quote_spanned!(span=> __gpu::deref(#live, #m)),
                    false => quote_spanned!(span=> __gpu::Deref::target_place(#live, #how, #m)),
                };
                Pair::new(quote_spanned!(span=> (*#probe)), live)
            }
            _ => {
                let value = self.value(expr);
                self.temporary(value, span)
            }
        }
    }

    pub(super) fn temporary(&mut self, Pair { probe, live }: Pair, span: Span) -> Pair {
        let (slot, m) = (self.slot(span), &self.m);
        Pair::new(quote!((#probe)), quote_spanned!(span=> __gpu::declare(#live, #slot, "", #m)))
    }

    /// A place whose accesses are put down to its line, unless it is just a variable.
    pub(super) fn located_place(&mut self, expr: &Expr, access: Access) -> Pair {
        let Pair { probe, live } = self.place(expr, access);
        let located = matches!(bare(expr), Expr::Field(_) | Expr::Unary(_));
        Pair::new(probe, if located { self.at(span_of(expr), live) } else { live })
    }

    pub(super) fn reference(&mut self, reference: &ExprReference) -> Pair {
        let access = if reference.mutability.is_some() { Access::Write } else { Access::Borrow };
        let place = self.place(&reference.expr, access);
        self.borrow(reference, place)
    }

    /// `reference`, given the place of its operand.
    pub(super) fn borrow(&self, reference: &ExprReference, Pair { probe, live }: Pair) -> Pair {
        let (m, span, mutability) = (self.m.clone(), reference.and_token.span, reference.mutability);
        let borrow = if mutability.is_some() { quote!(borrow_mut) } else { quote!(borrow) };
        Pair::new(
            quote_spanned!(span=> (&#mutability #probe)),
            quote_spanned!(span=> __gpu::#borrow(#live, #m)),
        )
    }

    pub(super) fn assignment(&mut self, left: &Expr, right: &Expr) -> Pair {
        let (m, span) = (self.m.clone(), span_of(left));
        if let Expr::Tuple(_) | Expr::Array(_) | Expr::Call(_) | Expr::Struct(_) | Expr::Infer(_) = bare(left)
        {
            // As in rustc: bind the parts to temporaries, then assign each.
            let mut assignments = Vec::new();
            let pattern = self.assignee(left, &mut assignments);
            let mut block: syn::Block = parse_quote!({ let #pattern = (); #(#assignments;)* });
            if let Some(syn::Stmt::Local(syn::Local { init: Some(init), .. })) = block.stmts.first_mut() {
                *init.expr = right.clone();
            }
            return self.block_into(&block, None);
        }
        let Pair { probe: value_probe, live: value } = self.value(right);
        let Pair { probe, live } = self.located_place(left, Access::Write);
        Pair::new(
            quote_spanned!(span=> (#probe = #value_probe)),
            quote_spanned!(span=> __gpu::assign(#value, #live, #m);),
        )
    }

    /// The pattern for the left side of a destructuring assignment.
    fn assignee(&mut self, expr: &Expr, assignments: &mut Vec<Expr>) -> Pat {
        let mut each = |this: &mut Self, parts: &mut dyn Iterator<Item = &Expr>| -> Vec<Pat> {
            parts.map(|part| this.assignee(part, assignments)).collect()
        };
        match bare(expr) {
            Expr::Infer(_) => parse_quote!(_),
            Expr::Range(syn::ExprRange { start: None, end: None, .. }) => parse_quote!(..),
            Expr::Tuple(tuple) => {
                let parts = each(self, &mut tuple.elems.iter());
                parse_quote!((#(#parts,)*))
            }
            Expr::Array(array) => {
                let parts = each(self, &mut array.elems.iter());
                parse_quote!([#(#parts),*])
            }
            Expr::Call(call) if matches!(bare(&call.func), Expr::Path(_)) => {
                let (path, parts) = (bare(&call.func), each(self, &mut call.args.iter()));
                parse_quote!(#path(#(#parts),*))
            }
            Expr::Struct(literal) => {
                let parts = each(self, &mut literal.fields.iter().map(|field| &field.expr));
                let (path, members) = (&literal.path, literal.fields.iter().map(|field| &field.member));
                parse_quote!(#path { #(#members: #parts,)* .. })
            }
            place => {
                let part = self.name("__part");
                assignments.push(Expr::Assign(syn::ExprAssign {
                    attrs: Vec::new(),
                    left: Box::new(place.clone()),
                    eq_token: Default::default(),
                    right: Box::new(variable(&part)),
                }));
                parse_quote!(#part)
            }
        }
    }
}
