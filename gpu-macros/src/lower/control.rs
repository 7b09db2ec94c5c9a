//! `if`, `match`, `?` and the jumps.

use proc_macro2::Span;
use quote::{quote, quote_spanned};
use syn::{
    BinOp, Expr, ExprBreak, ExprCall, ExprContinue, ExprIf, ExprLit, ExprMatch, ExprMethodCall, ExprReturn,
    ExprTry, Ident, Lifetime, Lit, Pat, parse_quote_spanned,
};

use super::{
    Lowering, Pair, bare, binding,
    pattern::Subject,
    region::{Kind, RegionId},
    span_of,
};
use crate::syntax::same_hygiene;

impl Lowering<'_> {
    /// Statements that send the threads for which a condition is false to the end of `failed`.
    pub(super) fn condition(&mut self, condition: &Expr, failed: RegionId) -> Pair {
        match bare(condition) {
            Expr::Binary(syn::ExprBinary { op: BinOp::And(_), left, right, .. }) => {
                let mut pair = self.condition(left, failed);
                pair.extend(self.condition(right, failed));
                pair
            }
            // What such a condition rules out need not make sense for the types at hand, so not even a
            // recorder may go there.
            Expr::Const(constant) if self.is_library() => {
                let exit = self.exit(failed);
                Pair::new(quote!(let _: bool = #constant;), quote!(if !#constant { #exit }))
            }
            Expr::Let(matching) => {
                let (mut pair, subject) = self.subject(&matching.expr, [&*matching.pat]);
                pair.extend(self.refutable(&matching.pat, &subject, failed));
                pair
            }
            condition => {
                let (Pair { probe, live }, m) = (self.value(condition), self.m.clone());
                let span = span_of(condition);
                let exit = self.exit_unless(quote_spanned!(span=> __gpu::test(#live, true, #m)), failed);
                Pair::new(quote_spanned!(span=> let _: bool = #probe;), exit)
            }
        }
    }

    fn refutable(&mut self, pattern: &Pat, subject: &Subject, failed: RegionId) -> Pair {
        let (mut pair, bindings) = self.declare_bindings(pattern, subject, true);
        pair.extend(self.test(pattern, subject, &bindings, Some(failed)));
        pair.live.extend(self.expose(&bindings));
        pair
    }

    /// One of several alternatives: the threads that pass `tests` run `body` and are then `done`.
    fn alternative(
        &mut self,
        tests: impl FnOnce(&mut Self, RegionId) -> Pair,
        body: impl FnOnce(&mut Self) -> Pair,
        done: Option<RegionId>,
    ) -> Pair {
        self.region(Kind::Plain, |this, failed| {
            this.scoped(|this| {
                let mut pair = tests(this, failed);
                pair.extend(body(this));
                pair.live.extend(done.map(|done| this.exit(done)));
                pair
            })
        })
    }

    pub(super) fn branch(&mut self, branch: &ExprIf, result: Option<&Ident>) -> Pair {
        let chain = |this: &mut Self, done: Option<RegionId>| {
            let (mut pair, mut branch) = (Pair::default(), branch);
            loop {
                let Pair { probe, live } = this.alternative(
                    |this, failed| this.condition(&branch.cond, failed),
                    |this| this.block_into(&branch.then_branch, result),
                    done.filter(|_| branch.else_branch.is_some()),
                );
                pair.extend(Pair::new(
                    quote_spanned!(branch.if_token.span=> if __gpu::any() { #probe }),
                    live,
                ));
                let Some((token, otherwise)) = &branch.else_branch else {
                    return pair;
                };
                pair.probe.extend(quote!(#token));
                match &**otherwise {
                    Expr::If(next) => branch = next,
                    otherwise => {
                        let Pair { probe, live } = this.into(otherwise, result);
                        pair.extend(Pair::new(quote!({ #probe }), live));
                        return pair;
                    }
                }
            }
        };
        match branch.else_branch {
            Some(_) => self.region(Kind::Plain, |this, done| chain(this, Some(done))),
            None => chain(self, None),
        }
    }

    pub(super) fn choice(&mut self, choice: &ExprMatch, result: Option<&Ident>) -> Pair {
        let span = choice.match_token.span;
        let (Pair { probe: subject_probe, live: evaluate }, subject) =
            self.subject(&choice.expr, choice.arms.iter().map(|arm| &arm.pat));
        let Pair { probe, live } = self.region(Kind::Plain, |this, done| {
            let (mut pair, mut may_fail) = (Pair::default(), true);
            for arm in &choice.arms {
                let patterns =
                    if arm.guard.is_some() { binding::alternatives(&arm.pat) } else { vec![arm.pat.clone()] };
                for pattern in &patterns {
                    let tests = |this: &mut Self, failed| {
                        let mut tests = this.refutable(pattern, &subject, failed);
                        if let Some((_, guard)) = &arm.guard {
                            tests.extend(this.condition(guard, failed));
                        }
                        may_fail &= this.body.regions.is_exited(failed);
                        tests
                    };
                    let body = |this: &mut Self| {
                        let Pair { probe, live } = this.into(&arm.body, result);
                        Pair::new(quote!((#probe)), live)
                    };
                    let Pair { probe, live } = this.alternative(tests, body, Some(done));
                    pair.extend(Pair::new(quote!(_ => { #probe }), live));
                }
            }
            // The arms are exhaustive, but they read memory that another thread could change between them.
            if may_fail {
                let message = this.at(span, quote!((__gpu::Message::NO_ARM, [])));
                pair.live.extend(this.fail(message));
            }
            pair
        });
        Pair::new(
            quote_spanned!(span=> { #subject_probe match () { #probe _ => loop {} } }),
            quote!(#evaluate #live),
        )
    }

    /// `expect` with a literal, which stays on the host. `library::containers::expect` in `gpu-intrinsics` says how.
    pub(super) fn expectation(&mut self, call: &ExprMethodCall) -> Option<Pair> {
        let Expr::Lit(ExprLit { lit: Lit::Str(text), .. }) = bare(call.args.first()?) else { return None };
        (call.method == "expect" || call.method == "expect_err").then(|| {
            let (span, mut call) = (call.method.span(), call.clone());
            call.args[0] = parse_quote_spanned!(text.span()=> ());
            let (Pair { probe, live }, m) = (self.method_call(&call), &self.m);
            Pair::new(
                quote_spanned!(span=> __gpu::library::Wrapper::inner(#probe)),
                quote_spanned!(span=> __gpu::library::Wrapper::inner_or_fault(#live, || #text, #m)),
            )
        })
    }

    pub(super) fn question_mark(&mut self, question: &ExprTry) -> Pair {
        let (span, part) = (question.question_token.span, self.name("__part"));
        // Nothing need infer what `Err(..)?` would give, and rustc then takes `!`, which kernels cannot hold.
        if let Expr::Call(ExprCall { func, args, .. }) = bare(&question.expr)
            && matches!(&**func, Expr::Path(name) if name.path.is_ident("Err"))
        {
            let broken = quote_spanned!(span=> __gpu::library::branch(#func::<(), _>(#args)));
            return self.value(&parse_quote_spanned!(span=> return __gpu::library::from_residual(#broken)));
        }
        let mut branch: ExprCall = parse_quote_spanned!(span=> __gpu::library::branch(()));
        branch.args[0] = (*question.expr).clone();
        let mut choice: ExprMatch = parse_quote_spanned!(span=> match () {
            ::core::ops::ControlFlow::Continue(#part) => #part,
            #part => return __gpu::library::from_residual(#part),
        });
        *choice.expr = Expr::Call(branch);
        self.value(&Expr::Match(choice))
    }

    /// The loop or block that a `break` or `continue` means, and the variable for its value.
    fn target(&self, label: Option<&Lifetime>) -> Option<(RegionId, Option<Ident>)> {
        let mut targets = self.body.regions.open().filter_map(|(id, kind)| match (kind, label) {
            (Kind::Loop { result, .. }, None) => Some((id, result.clone())),
            (
                Kind::Loop { label: Some(own), result } | Kind::Labelled { label: own, result },
                Some(label),
            ) if own == label && same_hygiene(own.ident.span(), label.ident.span()) => {
                Some((id, result.clone()))
            }
            _ => None,
        });
        let innermost = targets.next();
        // Of two labels that are truly alike the inner is meant, but this rustc may not show hygiene at all.
        if let (Some(label), Some(_)) = (label, targets.next())
            && same_hygiene(Span::call_site(), Span::mixed_site())
        {
            self.refuse(label, "two enclosing labels have this name; rename one");
        }
        innermost
    }

    /// Leaves a region, with a value or without.
    fn leave_with(&mut self, value: Option<&Expr>, region: RegionId, result: Option<&Ident>) -> Pair {
        let Pair { probe, mut live } = value.map(|value| self.into(value, result)).unwrap_or_default();
        live.extend(self.exit(region));
        Pair::new(value.map(|_| quote!((#probe))).unwrap_or_default(), live)
    }

    pub(super) fn break_out(&mut self, exit: &ExprBreak) -> Pair {
        let (token, label) = (exit.break_token, &exit.label);
        let Some((region, result)) = self.target(label.as_ref()) else {
            return self.refuse(exit, "`break` has no loop or block to leave");
        };
        let Pair { probe, live } = self.leave_with(exit.expr.as_deref(), region, result.as_ref());
        Pair::new(quote!((#token #label #probe)), live)
    }

    pub(super) fn continue_loop(&mut self, exit: &ExprContinue) -> Pair {
        let (token, label) = (exit.continue_token, &exit.label);
        match self.target(label.as_ref()).and_then(|(region, _)| self.body.regions.pass_of(region)) {
            Some(pass) => Pair::new(quote!((#token #label)), self.exit(pass)),
            None => self.refuse(exit, "`continue` must be in the body of a loop"),
        }
    }

    pub(super) fn return_from(&mut self, exit: &ExprReturn) -> Pair {
        let function = self.body.regions.open().find_map(|(id, kind)| match kind {
            Kind::Return(result) => Some((id, result.clone())),
            _ => None,
        });
        let (region, result) = function.expect("a body that has `return` in it has a region for it");
        let (token, Pair { probe, live }) =
            (exit.return_token, self.leave_with(exit.expr.as_deref(), region, Some(&result)));
        Pair::new(quote!((#token #probe)), live)
    }
}
