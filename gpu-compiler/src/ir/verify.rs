//! Checks the rules that every pass and back end relies on: scopes, types, labels, and the nodes of each stage.

use std::collections::HashSet;

use super::{
    Address, Expr, FRAGMENT_WORDS, Function, Label, MatrixOp, Region, Stage, Stmt, Value, ValueId, WarpOp,
};
use crate::scalar::{AtomicOp, Op, Type};

/// Says which rule a function breaks at this stage, if any.
pub fn verify(function: &Function, stage: Stage) -> Result<(), String> {
    let mut verifier = Verifier {
        function,
        stage,
        in_scope: vec![false; function.values.len()],
        defined: Vec::new(),
        open: Vec::new(),
        labels: HashSet::new(),
    };
    verifier.scope(&function.body)
}

type Verdict = Result<(), String>;

fn require(holds: bool, rule: &str) -> Verdict {
    if holds { Ok(()) } else { Err(rule.into()) }
}

struct Verifier<'a> {
    function: &'a Function,
    stage: Stage,
    in_scope: Vec<bool>,
    /// The values in scope, in the order of their definitions.
    defined: Vec<ValueId>,
    open: Vec<Label>,
    labels: HashSet<Label>,
}

impl Verifier<'_> {
    fn since(&self, stage: Stage) -> Verdict {
        require(self.stage >= stage, "it may not exist at this stage")
    }

    fn scope(&mut self, block: &[Stmt]) -> Verdict {
        let outer = self.defined.len();
        self.block(block)?;
        self.defined.drain(outer..).for_each(|value| self.in_scope[value.0 as usize] = false);
        Ok(())
    }

    fn block(&mut self, block: &[Stmt]) -> Verdict {
        for (index, statement) in block.iter().enumerate() {
            self.statement(statement)
                .and_then(|()| self.on_an_edge(statement, &block[index + 1..]))
                .map_err(|rule| match *statement {
                    Stmt::Let(value) => {
                        format!("{rule}, in {value:?} = {:?}", self.function.values.get(value.0 as usize))
                    }
                    Stmt::Region(ref region) => format!("{rule}, in the region {:?}", region.label),
                    Stmt::If { test, .. } => format!("{rule}, in the branch on {test:?}"),
                    Stmt::Guarded(_) => format!("{rule}, in a guard"),
                    _ => format!("{rule}, in {statement:?}"),
                })?;
            match statement {
                Stmt::Region(region) => {
                    self.open.push(region.label);
                    self.scope(&region.body)?;
                    self.open.pop();
                }
                // What a guard defines may be used after it.
                Stmt::Guarded(body) => self.block(body)?,
                _ => statement.blocks().into_iter().try_for_each(|inner| self.scope(inner))?,
            }
        }
        Ok(())
    }

    /// Until regions become branches, the CPU back end takes an assignment as part of the exit, the loop or the end that follows.
    fn on_an_edge(&self, statement: &Stmt, rest: &[Stmt]) -> Verdict {
        if self.stage != Stage::Simplified || !matches!(statement, Stmt::Assign(moves) if !moves.is_empty()) {
            return Ok(());
        }
        let declares =
            |next: &&Stmt| matches!(next, &&Stmt::Let(value) if self.function[value].expr == Expr::Phi);
        let next = rest.iter().find(|next| !declares(next));
        let is_edge =
            matches!(next, None | Some(Stmt::Exit { .. } | Stmt::Region(Region { repeats: true, .. })));
        require(is_edge, "an assignment is on no way into or out of a region")
    }

    /// A value's type, if it can be used here.
    fn used(&self, id: ValueId) -> Result<Type, String> {
        let &Value { expr, ty, .. } =
            self.function.values.get(id.0 as usize).ok_or("a value does not exist")?;
        if expr.is_leaf() {
            self.expr(expr, ty)?;
        }
        require(expr.is_leaf() || self.in_scope[id.0 as usize], "a value is not in scope")?;
        Ok(ty)
    }

    /// An undefined value can stand for any type.
    fn typed(&self, id: ValueId, ty: Type) -> Verdict {
        require(
            self.used(id)? == ty || self.function[id].expr == Expr::Undefined,
            "an operand has the wrong type",
        )
    }

    fn variable(&self, id: ValueId) -> Result<Type, String> {
        let ty = self.used(id)?;
        require(self.function[id].expr == Expr::Phi, "only a variable can be set").map(|()| ty)
    }

    fn is_index(&self, ty: Type) -> bool {
        ty == Type::U64 || self.stage >= Stage::Narrowed && matches!(ty, Type::I32 | Type::U32 | Type::I64)
    }

    fn address(&self, Address { allocation, offset }: Address) -> Verdict {
        self.typed(allocation, Type::U32)?;
        let is_index = self.is_index(self.used(offset)?) || self.function[offset].expr == Expr::Undefined;
        require(is_index, "an offset has the wrong type")?;
        let is_known = self.stage == Stage::Traced
            || self.function[allocation].expr.is_leaf()
            || self.function.points_to.contains_key(&allocation);
        require(is_known, "an allocation that is chosen at run time has no points-to set")
    }

    fn note(&self, note: usize, words: &[ValueId]) -> Verdict {
        let note = self.function.notes.get(note).ok_or("the note does not exist")?;
        require(note.words == words.len(), "the note takes another number of words")?;
        words.iter().try_for_each(|&word| self.typed(word, Type::U64))
    }

    fn statement(&mut self, statement: &Stmt) -> Verdict {
        match *statement {
            Stmt::Let(id) => {
                let &Value { expr, ty, .. } =
                    self.function.values.get(id.0 as usize).ok_or("a value does not exist")?;
                self.expr(expr, ty)?;
                require(
                    expr.operands().iter().all(|&operand| operand < id),
                    "an operand is made after its user",
                )?;
                if !std::mem::replace(&mut self.in_scope[id.0 as usize], true) {
                    self.defined.push(id);
                } else {
                    require(expr.is_pure(), "only a pure value can be defined twice")?;
                }
                Ok(())
            }
            Stmt::Assign(ref moves) => {
                self.since(Stage::Simplified)?;
                moves
                    .iter()
                    .try_for_each(|&(variable, value)| self.typed(value, self.variable(variable)?))?;
                let variables: HashSet<_> = moves.iter().map(|&(variable, _)| variable).collect();
                require(variables.len() == moves.len(), "a variable is set twice at once")
            }
            Stmt::Store(address, value, _) => self.address(address).and(self.used(value).map(drop)),
            Stmt::Region(ref region) => {
                require(self.labels.insert(region.label), "two regions have one label")
            }
            Stmt::Exit { label, unless } => {
                require(self.open.contains(&label), "an exit is outside its region")?;
                unless.map_or(Ok(()), |test| self.typed(test, Type::Bool))
            }
            Stmt::If { test, .. } => self.since(Stage::Structured).and(self.typed(test, Type::Bool)),
            Stmt::Check { test, note, ref words } => self.typed(test, Type::Bool).and(self.note(note, words)),
            Stmt::Print { note, ref words } => self.note(note, words),
            Stmt::Barrier(_) | Stmt::Fence => Ok(()),
            Stmt::Matrix(op, input, ref operands) => {
                let types = match op {
                    MatrixOp::Positions(..) => Vec::new(),
                    MatrixOp::Load(..) => vec![Type::U32, Type::U64, Type::U64],
                    MatrixOp::Multiply(..) => vec![Type::U32; 2 * input.words() + FRAGMENT_WORDS],
                };
                require(types.len() == operands.len(), "it takes another number of operands")?;
                operands.iter().zip(types).try_for_each(|(&operand, ty)| self.typed(operand, ty))
            }
            Stmt::Lockstep { op, result, operands } => {
                self.since(Stage::Predicated)?;
                // A result that nothing uses need not be declared.
                let variable = self.function.values.get(result.0 as usize).filter(|it| it.expr == Expr::Phi);
                self.warp(op, operands, variable.ok_or("only a variable can be set")?.ty)?;
                let is_held =
                    |&id: &ValueId| self.function[id].expr.is_leaf() || self.function[id].expr == Expr::Phi;
                require(operands.iter().all(is_held), "an operand is neither a variable nor a leaf")
            }
            Stmt::Guarded(_) | Stmt::Vote => self.since(Stage::Guarded),
        }
    }

    fn expr(&self, expr: Expr, ty: Type) -> Verdict {
        let all = |ty| expr.operands().into_iter().try_for_each(|operand| self.typed(operand, ty));
        let gives = |holds| require(holds, "the result has the wrong type");
        let applies = |holds| require(holds, "the operation does not apply to this type");
        match expr {
            Expr::Undefined => Ok(()),
            Expr::Const(word) => require(ty.wrap(word) == word, "a constant is out of its type's range"),
            Expr::Allocation(id) => {
                require((id.0 as usize) < self.function.allocations.len(), "an allocation does not exist")?;
                gives(ty == Type::U32)
            }
            Expr::Coordinate(_, axis) => {
                require(axis < 3, "there are three axes").and(gives(self.is_index(ty)))
            }
            Expr::Extent(_, axis) => require(axis < 3, "there are three axes").and(gives(ty == Type::U64)),
            Expr::Phi => self.since(Stage::Simplified),
            Expr::Unary(op, _) => all(ty).and(applies(op.is_unary() && op.applies_to(ty))),
            Expr::Binary(op, ..) => {
                all(ty).and(applies(!op.is_unary() && !op.is_comparison() && op.applies_to(ty)))
            }
            Expr::Exact(op, ..) => {
                self.since(Stage::Narrowed)?;
                all(ty).and(applies(ty.is_signed() && matches!(op, Op::Add | Op::Sub | Op::Mul)))
            }
            Expr::Compare(op, a, b) => {
                let own = self.used(a)?;
                all(if self.function[a].expr == Expr::Undefined { self.used(b)? } else { own })?;
                applies(op.is_comparison()).and(gives(ty == Type::Bool))
            }
            Expr::MulAdd(..) => all(ty).and(applies(ty.is_float())),
            Expr::Select(test, a, b) => {
                self.typed(test, Type::Bool).and(self.typed(a, ty)).and(self.typed(b, ty))
            }
            Expr::Cast(a) => self.used(a).map(drop),
            Expr::Reinterpret(a) => {
                let from = self.used(a)?;
                applies(from.size() == ty.size() && from.is_float() != ty.is_float())
            }
            Expr::IsLocal(_) => all(Type::U32).and(gives(ty == Type::Bool)),
            Expr::Read(address) => {
                self.since(Stage::Simplified).and(self.address(address))?;
                let is_fixed = matches!(self.function[address.allocation].expr,
                    Expr::Allocation(id) if !self.function[id].is_writable());
                require(is_fixed, "only what nothing writes can be read")
            }
            Expr::Load(address) => self.address(address),
            Expr::Atomic(op, address, a, b) => {
                self.address(address)?;
                if op == AtomicOp::Load { self.used(a).map(drop) } else { self.typed(a, ty) }?;
                if op == AtomicOp::CompareExchange { self.typed(b, ty) } else { self.used(b).map(drop) }?;
                let has_half_width =
                    ty == Type::U16 && matches!(op, AtomicOp::Load | AtomicOp::CompareExchange);
                applies(ty.size() >= 4 || has_half_width)
            }
            Expr::Healthy => self.since(Stage::Structured).and(gives(ty == Type::Bool)),
            Expr::MatrixResult(index) => {
                require(index <= FRAGMENT_WORDS, "there is no such result").and(gives(ty == Type::U32))
            }
            Expr::Warp(op, value, by) => {
                require(op != WarpOp::AnyInBlock, "it must be in lockstep")?;
                self.warp(op, [value, by], ty)
            }
        }
    }

    fn warp(&self, op: WarpOp, [value, by]: [ValueId; 2], ty: Type) -> Verdict {
        let (operand, result) = match op {
            WarpOp::Shuffle(_) => (ty, ty),
            WarpOp::Ballot => (Type::Bool, Type::U32),
            WarpOp::Barrier => (Type::U32, Type::U32),
            WarpOp::IsWhole => self.since(Stage::Structured).map(|()| (Type::U32, Type::Bool))?,
            WarpOp::Converged | WarpOp::BlockConverged => {
                self.since(Stage::Structured)?;
                require(self.stage < Stage::Predicated, "predication must replace it")?;
                (Type::U32, Type::Bool)
            }
            WarpOp::AnyInBlock => (Type::Bool, Type::Bool),
        };
        self.typed(value, operand).and(self.typed(by, Type::U32))?;
        require(ty == result, "the result has the wrong type")
    }
}
