//! Expressions: the two ways to ask for one, and which module lowers each kind.

use quote::{quote, quote_spanned};
use syn::{Expr, Ident, UnOp};

use super::{Lowering, Pair, bare, place::Access, span_of};
use crate::limits;

impl Lowering<'_> {
    /// The expression's value: the live copy is a `Val`.
    pub(super) fn value(&mut self, expr: &Expr) -> Pair {
        self.nested(expr, |this| this.value_of(bare(expr)))
    }

    fn nested(&mut self, expr: &Expr, lower: impl FnOnce(&mut Self) -> Pair) -> Pair {
        if self.depth == limits::DEPTH {
            self.context.errors.push(limits::too_deep(span_of(expr)));
            return Pair::default();
        }
        self.depth += 1;
        let pair = lower(self);
        self.depth -= 1;
        pair
    }

    fn value_of(&mut self, expr: &Expr) -> Pair {
        let (m, span) = (self.m.clone(), span_of(expr));
        if self.is_constant_value(expr) {
            return self.constant(expr);
        }
        match expr {
            Expr::Path(path) if self.local(expr).is_none() => self.function_value(path),
            Expr::Path(_)
            | Expr::Field(_)
            | Expr::Index(_)
            | Expr::Unary(syn::ExprUnary { op: UnOp::Deref(_), .. }) => {
                let Pair { probe, live } = self.located_place(expr, Access::Read);
                Pair::new(probe, quote_spanned!(span=> __gpu::read(#live, #m)))
            }
            Expr::Reference(reference) => self.reference(reference),
            Expr::Unary(unary) => self.unary(unary),
            Expr::Binary(binary) if !super::assigns(binary.op) => self.binary(binary),
            Expr::Cast(cast) => self.cast(cast),
            Expr::Array(array) => self.array(array),
            Expr::Repeat(repeat) => self.repeat(repeat),
            Expr::Tuple(tuple) => self.tuple(tuple),
            Expr::Struct(literal) => self.structure(literal),
            Expr::Range(range) => self.range(range),
            Expr::Call(call) => self.call(call),
            Expr::MethodCall(call) => self.method_call(call),
            Expr::Closure(closure) => self.closure_value(closure),
            Expr::Try(question) => self.question_mark(question),
            Expr::Macro(call) => self.macro_value(&call.mac),
            Expr::Block(syn::ExprBlock { label: None, block, .. }) => self.block_value(block),
            Expr::Unsafe(block) => self.unsafe_block(|this| this.block_value(&block.block)),
            Expr::If(_) | Expr::Match(_) | Expr::Loop(_) | Expr::Block(_) => {
                let (witness, result, slot) = (self.witness(span), self.name("result"), self.slot(span));
                let Pair { probe, live } = self.into(expr, Some(&result));
                let live = quote_spanned!(span=> {
                    let #result = __gpu::variable(#witness, #slot, "", #m);
                    #live
                    __gpu::read(#result, #m)
                });
                Pair::new(quote_spanned!(span=> #witness.see(#probe)), live)
            }
            Expr::Assign(_)
            | Expr::Binary(_)
            | Expr::Break(_)
            | Expr::Continue(_)
            | Expr::Return(_)
            | Expr::While(_)
            | Expr::ForLoop(_) => {
                let statements = self.into(expr, None);
                self.then_unit(statements)
            }
            Expr::Lit(literal) => self.refuse_literal(&literal.lit),
            Expr::Async(_) | Expr::Await(_) | Expr::Yield(_) => {
                self.refuse(expr, "a kernel cannot use `async` code")
            }
            Expr::RawAddr(_) => {
                self.refuse(expr, "a kernel cannot use raw pointers; use a reference or a slice")
            }
            Expr::Let(_) => {
                self.refuse(expr, "`let` is only an expression in the condition of `if` or `while`")
            }
            _ => self.refuse(expr, "a kernel cannot use this kind of expression"),
        }
    }

    /// Neither copy has the keyword. Twins are safe to name, and a `static mut` is then an error that no option
    /// of rustc turns off.
    fn unsafe_block(&mut self, lower: impl FnOnce(&mut Self) -> Pair) -> Pair {
        let outer = std::mem::replace(&mut self.is_unsafe, true);
        let pair = lower(self);
        self.is_unsafe = outer;
        pair
    }

    /// The value of statements that have none.
    pub(super) fn then_unit(&self, Pair { probe, live }: Pair) -> Pair {
        let m = &self.m;
        Pair::new(probe, quote!({ #live __gpu::unit(#m) }))
    }

    /// The live copy is statements, which leave the value in the variable `result` if there is one.
    pub(super) fn into(&mut self, expr: &Expr, result: Option<&Ident>) -> Pair {
        self.nested(expr, |this| match bare(expr) {
            Expr::Block(block) => this.labelled_block(block, result),
            Expr::Unsafe(block) => this.unsafe_block(|this| this.block_into(&block.block, result)),
            Expr::If(branch) => this.branch(branch, result),
            Expr::Match(choice) => this.choice(choice, result),
            Expr::Loop(endless) => this.endless_loop(endless, result),
            Expr::While(conditional) => this.while_loop(conditional),
            Expr::ForLoop(iteration) => this.for_loop(iteration),
            Expr::Break(exit) => this.break_out(exit),
            Expr::Continue(exit) => this.continue_loop(exit),
            Expr::Return(exit) => this.return_from(exit),
            Expr::Assign(assignment) => this.assignment(&assignment.left, &assignment.right),
            Expr::Binary(binary) if super::assigns(binary.op) => this.compound_assignment(binary),
            Expr::Macro(call) => this.macro_into(&call.mac, result),
            expr => {
                let value = this.value_of(expr);
                this.deliver(value, result, span_of(expr))
            }
        })
    }

    /// Statements that put a value in `result`, or drop it.
    pub(super) fn deliver(
        &self,
        Pair { probe, live }: Pair,
        result: Option<&Ident>,
        span: proc_macro2::Span,
    ) -> Pair {
        let m = &self.m;
        let live = match result {
            Some(result) => quote_spanned!(span=> __gpu::assign(#live, #result, #m);),
            None => quote!(let _ = #live;),
        };
        Pair::new(probe, live)
    }
}
