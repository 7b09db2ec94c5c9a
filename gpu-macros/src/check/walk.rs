//! Follows a body in the order in which it runs, and notes which values come from `thread_idx()` or `global_id()`.
//! What it cannot see through, such as a function's result, counts as the same in all threads.

use std::mem::take;

use syn::{BinOp, Block, Expr, ExprCall, Macro, Pat, Stmt, Token, punctuated::Punctuated, visit::Visit};

use super::{
    control::Target,
    dependence::{Cause, Dependence},
    flow::{Exit, Reach, State, Variable},
};
use crate::{
    names,
    syntax::{assigns, bare},
};

/// Why some threads miss a barrier.
#[derive(Clone, Copy)]
pub enum Reason {
    Branch,
    Loop,
    Exit(Exit),
}

/// Each barrier that only some threads reach.
pub fn find(body: &Block) -> Vec<(ExprCall, Reason, Cause)> {
    let mut walk = Walk::default();
    walk.state.reach = Reach::Live;
    walk.targets.push(Target::default());
    walk.block(body);
    walk.found
}

#[derive(Default)]
pub struct Walk {
    pub state: State,
    pub targets: Vec<Target>,
    /// The innermost enclosing condition on which threads disagree.
    pub split: Option<(Reason, Cause)>,
    assignments: usize,
    /// How many loops are settling.
    pub loops: usize,
    pub found: Vec<(ExprCall, Reason, Cause)>,
}

/// For the expressions that only evaluate their operands in order.
impl Visit<'_> for Walk {
    fn visit_expr(&mut self, expr: &Expr) {
        self.expr(expr);
    }

    fn visit_block(&mut self, block: &Block) {
        self.block(block);
    }
}

impl Walk {
    pub(super) fn scoped<T>(&mut self, inside: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.state.variables.len();
        let result = inside(self);
        self.state.variables.truncate(outer);
        result
    }

    pub(super) fn under<T>(
        &mut self,
        reason: Reason,
        cause: Option<Cause>,
        inside: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let outer = self.split;
        self.split = cause.map(|cause| (reason, cause)).or(outer);
        let result = inside(self);
        self.split = outer;
        result
    }

    pub(super) fn block(&mut self, block: &Block) -> Dependence {
        self.scoped(|this| {
            block.stmts.iter().fold(Dependence::Unseen, |_, statement| this.statement(statement))
        })
    }

    fn statement(&mut self, statement: &Stmt) -> Dependence {
        match statement {
            Stmt::Local(local) => {
                let Some(init) = &local.init else {
                    self.bind(&local.pat, &Dependence::Unseen);
                    return Dependence::Unseen;
                };
                let value = self.subject(&init.expr, [&local.pat]);
                if let Some((_, otherwise)) = &init.diverge {
                    let cause = value.destructure(&local.pat, &mut |_, _| ());
                    self.branches(cause, |_| Dependence::Unseen, |this| this.expr(otherwise));
                }
                self.bind(&local.pat, &value);
            }
            Stmt::Expr(expr, None) => return self.expr(expr),
            Stmt::Expr(expr, Some(_)) => drop(self.expr(expr)),
            Stmt::Macro(call) => self.macro_call(&call.mac),
            Stmt::Item(_) => {}
        }
        Dependence::Unseen
    }

    /// The value that patterns take apart. Through `ref mut` they may change it.
    pub(super) fn subject<'p>(
        &mut self,
        expr: &Expr,
        patterns: impl IntoIterator<Item = &'p Pat>,
    ) -> Dependence {
        let value = self.expr(expr);
        for pattern in patterns {
            value.destructure(pattern, &mut |binding, _| {
                if binding.by_ref.and(binding.mutability).is_some() {
                    self.forget(expr);
                }
            });
        }
        value
    }

    pub(super) fn bind(&mut self, pattern: &Pat, value: &Dependence) -> Option<Cause> {
        value.destructure(pattern, &mut |binding, value| {
            let name = binding.ident.to_string();
            self.state.variables.push(Variable { name, value, assignment: 0 });
        })
    }

    fn variable(&mut self, expr: &Expr) -> Option<&mut Variable> {
        let Expr::Path(path) = bare(expr) else { return None };
        self.state.variable(&path.path.get_ident()?.to_string())
    }

    /// Gives up on the variables that a write to this place may change.
    fn forget(&mut self, place: &Expr) {
        match bare(place) {
            Expr::Field(syn::ExprField { base: whole, .. })
            | Expr::Index(syn::ExprIndex { expr: whole, .. })
            | Expr::Unary(syn::ExprUnary { expr: whole, .. }) => self.forget(whole),
            Expr::Tuple(syn::ExprTuple { elems: parts, .. })
            | Expr::Array(syn::ExprArray { elems: parts, .. })
            | Expr::Call(ExprCall { args: parts, .. }) => parts.iter().for_each(|part| self.forget(part)),
            Expr::Struct(parts) => parts.fields.iter().for_each(|part| self.forget(&part.expr)),
            _ => drop(self.variable(place).map(|variable| take(&mut variable.value))),
        }
    }

    fn assign(&mut self, place: &Expr, value: Dependence) -> Dependence {
        self.assignments += 1;
        let assignment = self.assignments;
        match self.variable(place) {
            Some(variable) => (variable.value, variable.assignment) = (value, assignment),
            None => self.forget(place),
        }
        Dependence::Unseen
    }

    pub(super) fn expr(&mut self, expr: &Expr) -> Dependence {
        match bare(expr) {
            Expr::Path(_) => {
                return self.variable(expr).map(|variable| variable.value.clone()).unwrap_or_default();
            }
            Expr::Field(field) => return self.expr(&field.base).part(&field.member),
            Expr::Cast(cast) => return self.expr(&cast.expr),
            Expr::Unary(unary) => return Dependence::derived(self.expr(&unary.expr).cause()),
            Expr::Reference(reference) => {
                let value = self.expr(&reference.expr);
                if reference.mutability.is_some() {
                    self.forget(&reference.expr);
                }
                return value;
            }
            Expr::Index(index) => {
                let (base, index) = (self.expr(&index.expr), self.expr(&index.index));
                return Dependence::derived(base.cause().or(index.cause()));
            }
            Expr::Tuple(tuple) => {
                let parts = tuple.elems.iter().enumerate();
                return Dependence::Parts(
                    parts.map(|(index, part)| (index.into(), self.expr(part))).collect(),
                );
            }
            Expr::Struct(literal) => {
                let parts = literal
                    .fields
                    .iter()
                    .map(|field| (field.member.clone(), self.expr(&field.expr)))
                    .collect();
                self.optional(&literal.rest);
                return Dependence::Parts(parts);
            }
            Expr::Range(range) => {
                return Dependence::range(&self.optional(&range.start), &self.optional(&range.end));
            }
            Expr::Assign(assignment) => {
                let value = self.expr(&assignment.right);
                self.expr(&assignment.left);
                self.assign(&assignment.left, value);
            }
            Expr::Binary(binary) => return self.binary(binary),
            Expr::Call(call) => return self.call(call),
            Expr::MethodCall(call) => {
                let receiver = self.expr(&call.receiver);
                let arguments: Vec<_> = call.args.iter().map(|argument| self.expr(argument)).collect();
                match Dependence::method(&call.method.to_string(), &receiver, &arguments) {
                    Some(result) => return result,
                    None => self.forget(&call.receiver),
                }
            }
            Expr::Macro(call) => self.macro_call(&call.mac),
            Expr::Closure(closure) => self.closure(closure),
            Expr::Let(test) => {
                let value = self.subject(&test.expr, [&*test.pat]);
                return Dependence::derived(self.bind(&test.pat, &value));
            }
            Expr::If(branch) => {
                let outer = self.state.variables.len();
                let cause = self.expr(&branch.cond).cause();
                let value = self.branches(
                    cause,
                    |this| this.block(&branch.then_branch),
                    |this| {
                        this.state.variables.truncate(outer);
                        branch
                            .else_branch
                            .as_ref()
                            .map(|(_, otherwise)| this.expr(otherwise))
                            .unwrap_or_default()
                    },
                );
                self.state.variables.truncate(outer);
                return value;
            }
            Expr::Match(choice) => return self.choice(choice),
            Expr::Unsafe(syn::ExprUnsafe { block, .. })
            | Expr::Block(syn::ExprBlock { label: None, block, .. }) => return self.block(block),
            Expr::Block(block) => {
                self.target(block.label.as_ref(), false, |this| drop(this.block(&block.block)))
            }
            Expr::Loop(endless) => self.repeat(endless.label.as_ref(), &endless.body, false, |_| None),
            Expr::While(each) => {
                self.repeat(each.label.as_ref(), &each.body, true, |this| this.expr(&each.cond).cause())
            }
            Expr::ForLoop(each) => {
                let (items, count) = match self.expr(&each.expr) {
                    Dependence::Sequence { items, count } => (items, count),
                    _ => (None, None),
                };
                self.repeat(each.label.as_ref(), &each.body, true, |this| {
                    this.bind(&each.pat, &Dependence::derived(items));
                    count
                });
            }
            Expr::Return(exit) => {
                self.optional(&exit.expr);
                self.exit("return", exit.return_token.span, Some(0));
            }
            Expr::Break(exit) => {
                self.optional(&exit.expr);
                self.exit("break", exit.break_token.span, self.named(exit.label.as_ref()));
            }
            Expr::Continue(exit) => {
                let pass = self.named(exit.label.as_ref()).map(|target| target + 1);
                self.exit("continue", exit.continue_token.span, pass);
            }
            Expr::Try(question) => {
                let value = self.expr(&question.expr);
                self.branches(
                    value.cause(),
                    |_| Dependence::Unseen,
                    |this| {
                        this.exit("?", question.question_token.span, Some(0));
                        Dependence::Unseen
                    },
                );
                return value;
            }
            other => syn::visit::visit_expr(self, other),
        }
        Dependence::Unseen
    }

    fn optional(&mut self, expr: &Option<Box<Expr>>) -> Dependence {
        expr.as_ref().map(|expr| self.expr(expr)).unwrap_or_default()
    }

    fn binary(&mut self, binary: &syn::ExprBinary) -> Dependence {
        let left = self.expr(&binary.left);
        let skipped = left.cause().filter(|_| matches!(binary.op, BinOp::And(_) | BinOp::Or(_)));
        let right = self.under(Reason::Branch, skipped, |this| this.expr(&binary.right));
        let value = Dependence::binary(binary.op, &left, &right, &binary.right);
        if assigns(binary.op) { self.assign(&binary.left, value) } else { value }
    }

    fn call(&mut self, call: &ExprCall) -> Dependence {
        if let Expr::Path(function) = bare(&call.func)
            && call.args.is_empty()
            && self.variable(&call.func).is_none()
            && !function.path.segments.iter().any(|part| names::is_capitalised(&part.ident))
            && let Some(last) = function.path.segments.last()
        {
            let exited = self.state.partial_exits.first().map(|&(exit, cause)| (Reason::Exit(exit), cause));
            if last.ident == "sync_threads"
                && self.state.is_live()
                && let Some((reason, cause)) = self.split.or(exited)
            {
                self.found.push((call.clone(), reason, cause));
            }
            return Cause::of(&last.ident).map_or(Dependence::Unseen, Dependence::Varies);
        }
        syn::visit::visit_expr_call(self, call);
        Dependence::Unseen
    }

    fn macro_call(&mut self, call: &Macro) {
        let arguments = call.parse_body_with(Punctuated::<Expr, Token![,]>::parse_terminated);
        for argument in arguments.iter().flatten() {
            self.expr(argument);
        }
        let name = call.path.segments.last().map(|last| last.ident.to_string());
        if let Some("panic" | "unreachable" | "todo" | "unimplemented") = name.as_deref() {
            self.state.reach = Reach::Never;
        }
    }
}
