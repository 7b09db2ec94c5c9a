//! Computes in 32 bits what a proof shows to fit, and marks the arithmetic that cannot overflow.
//!
//! Indices become the `int`s of hand-written code. A GPU takes several instructions for one on 64 bits, and
//! C compilers see that `a[i]` and `a[i + 1]` are neighbours only if they may assume that the sum is exact.

use std::mem::take;

use super::widening::Twins;
use crate::{
    analysis::proof::{Claim, Proof},
    ir::{self, Address, Expr, Function, Stmt, ValueId},
    scalar::{Op, Type, eval},
};

/// Numbers the values anew, so the proof does not apply to the result.
pub fn run(mut old: Function, proof: &Proof) -> Function {
    let mut body = take(&mut old.body);
    let new = Function {
        allocations: take(&mut old.allocations),
        notes: take(&mut old.notes),
        ..Function::default()
    };
    let mut narrower = Narrower {
        old: &old,
        proof,
        new,
        latest: vec![None; old.values.len()],
        twins: Twins::default(),
        out: Vec::new(),
    };
    narrower.block(&mut body);
    Function { body, ..narrower.new }
}

struct Narrower<'a> {
    old: &'a Function,
    proof: &'a Proof,
    new: Function,
    /// What each old value's latest definition has become: as it is computed, and in its holder.
    latest: Vec<Option<[ValueId; 2]>>,
    twins: Twins,
    out: Vec<Stmt>,
}

impl Narrower<'_> {
    fn holder(&self, value: ValueId) -> Type {
        self.proof.holder(self.old, value)
    }

    /// The best type that holds all of these, which have one type in Rust.
    fn common_holder(&self, values: &[ValueId]) -> Type {
        let holders = values.iter().map(|&value| self.holder(value));
        holders.max_by_key(|&ty| (ty.size(), !ty.is_signed())).expect("there are operands")
    }

    /// Defines a new value, which stands for the old value `origin` or is a step towards it.
    fn add(&mut self, expr: Expr, ty: Type, origin: ValueId) -> ValueId {
        let value = self.new.add(expr, ty, self.old[origin].site);
        self.out.extend((!expr.is_leaf()).then_some(Stmt::Let(value)));
        if self.proof.has(Claim::OnCpu) {
            self.twins.follow(&mut self.new, value, &mut self.out);
        }
        value
    }

    fn convert(&mut self, value: ValueId, ty: Type, origin: ValueId) -> ValueId {
        match self.new[value] {
            ir::Value { ty: own, .. } if own == ty => value,
            ir::Value { expr: Expr::Const(word), .. } => self.add(Expr::Const(ty.wrap(word)), ty, origin),
            _ => self.add(Expr::Cast(value), ty, origin),
        }
    }

    /// An old value as a new one of type `ty`.
    fn get(&mut self, value: ValueId, ty: Type) -> ValueId {
        let ir::Value { expr, ty: own, .. } = self.old[value];
        let [computed, held] = self.latest[value.0 as usize].unwrap_or_else(|| {
            debug_assert!(expr.is_leaf(), "{expr:?} is used before it is defined");
            [self.add(expr, if let Expr::Coordinate(..) = expr { self.holder(value) } else { own }, value); 2]
        });
        self.latest[value.0 as usize] = Some([computed, held]);
        if self.new[computed].ty == ty { computed } else { self.convert(held, ty, value) }
    }

    fn unchanged(&mut self, value: ValueId) -> ValueId {
        self.get(value, self.old[value].ty)
    }

    fn narrowed(&mut self, value: ValueId) -> ValueId {
        self.get(value, self.holder(value))
    }

    fn address(&mut self, Address { allocation, offset }: Address) -> Address {
        let (allocation, offset) = (self.unchanged(allocation), self.narrowed(offset));
        Address { allocation, offset: self.twins.get(offset).unwrap_or(offset) }
    }

    /// The value's new definition, and the type of that.
    fn definition(&mut self, value: ValueId) -> (Expr, Type) {
        let (ir::Value { expr, ty, .. }, holder) = (self.old[value], self.holder(value));
        match expr {
            Expr::Binary(op, a, b) if self.proof.has(Claim::Exact(value)) => {
                (Expr::Exact(op, self.unchanged(a), self.unchanged(b)), ty)
            }
            Expr::Binary(op, a, b) if holder != ty => self.binary(op, a, b, value),
            Expr::Compare(op, a, b) => {
                let common = self.common_holder(&[a, b]);
                // Such as the test of whether a counter is about to wrap.
                if let (Some(limit), Type::U64, 4) = (self.old.constant(b), common, self.holder(a).size()) {
                    return (Expr::Const(eval::compare(op, common, 0, limit).into()), ty);
                }
                (Expr::Compare(op, self.get(a, common), self.get(b, common)), ty)
            }
            Expr::Select(test, a, b) => {
                (Expr::Select(self.unchanged(test), self.get(a, holder), self.get(b, holder)), holder)
            }
            Expr::Cast(a) if !self.old[a].ty.is_float() => (Expr::Cast(self.narrowed(a)), holder),
            Expr::Phi => (expr, holder),
            Expr::Read(address) => (Expr::Read(self.address(address)), ty),
            Expr::Load(address) => (Expr::Load(self.address(address)), ty),
            Expr::Atomic(op, address, a, b) => {
                (Expr::Atomic(op, self.address(address), self.unchanged(a), self.unchanged(b)), ty)
            }
            _ => (expr.map(|operand| self.unchanged(operand)), ty),
        }
    }

    fn binary(&mut self, op: Op, a: ValueId, b: ValueId, value: ValueId) -> (Expr, Type) {
        let (own, common) = (self.old[value].ty, self.common_holder(&[a, b, value]));
        let ty = match (op, self.old.constant(b)) {
            _ if common == own => own,
            (Op::Shl, Some(count @ ..=30)) if common == Type::I32 => {
                let factor = self.add(Expr::Const(1 << count), common, value);
                return (Expr::Exact(Op::Mul, self.get(a, common), factor), common);
            }
            (Op::Add | Op::Sub | Op::Mul, _) if common == Type::I32 => {
                return (Expr::Exact(op, self.get(a, common), self.get(b, common)), common);
            }
            // A count wraps at the width, and the upper half of a product depends on it.
            (Op::Shl | Op::Shr, None | Some(31..)) | (Op::MulHigh, _) => own,
            // Signs cost extra instructions here.
            (Op::Div | Op::Rem, _) if !own.is_signed() => Type::U32,
            _ => common,
        };
        (Expr::Binary(op, self.get(a, ty), self.get(b, ty)), ty)
    }

    fn define(&mut self, value: ValueId) {
        let (expr, ty) = self.definition(value);
        let computed = match expr {
            Expr::Cast(operand) => self.convert(operand, ty, value),
            _ => self.add(expr, ty, value),
        };
        let new = self.convert(computed, self.holder(value), value);
        let name = &mut self.new.values[new.0 as usize].name;
        *name = if name.is_empty() { self.old[value].name } else { name };
        self.latest[value.0 as usize] = Some([computed, new]);
        if let Some(allocations) = self.old.points_to.get(&value) {
            self.new.points_to.insert(new, allocations.clone());
        }
    }

    fn block(&mut self, block: &mut Vec<Stmt>) {
        let outer = take(&mut self.out);
        for mut statement in take(block) {
            match &mut statement {
                &mut Stmt::Let(value) => {
                    self.define(value);
                    continue;
                }
                Stmt::Assign(moves) => {
                    for (phi, value) in moves {
                        (*phi, *value) = (self.narrowed(*phi), self.get(*value, self.holder(*phi)));
                    }
                }
                Stmt::Store(address, value, _) => {
                    (*address, *value) = (self.address(*address), self.unchanged(*value))
                }
                other => other.uses_mut().into_iter().for_each(|value| *value = self.unchanged(*value)),
            }
            statement.blocks_mut().into_iter().for_each(|inner| self.block(inner));
            self.out.push(statement);
        }
        *block = std::mem::replace(&mut self.out, outer);
    }
}
