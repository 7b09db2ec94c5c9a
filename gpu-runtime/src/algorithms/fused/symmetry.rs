//! Finds the operations that commute although nothing says so, such as the closure `|a, b| (a.0 + b.0, a.1.max(b.1))`.

use std::marker::PhantomData;

use gpu_compiler::{
    ir::{Address, AllocationKind, Expr, Function, Stmt, ValueId},
    scalar::Op,
};

use super::{Array, Block, Body, Fused, Operands, Plain, Reducer, Room};
use crate::{
    Result,
    in_kernels::{Description, Kernel, Machine, assign, element, read},
    memory::Bindings,
};

/// The pairs of values that are compared before an operation is taken not to commute.
const MAX_STEPS: usize = 1000;

/// Whether the operands of `O` may be swapped.
pub(super) fn commutes<O: Reducer>() -> Result<bool> {
    if const { O::COMMUTES } {
        Ok(true)
    } else {
        let kernel: &Kernel = const { &Kernel::new::<Fused<Once<O>, 0, false>>(false) };
        Ok(is_symmetric(kernel.program()?.simplified()))
    }
}

/// A kernel that combines its first two operands. It is only traced.
struct Once<O>(PhantomData<O>);

type Parts<'a, O, T> = ((Plain<T>, Plain<T>), (O, Array<Room<'a, T>>));

impl<O: Reducer> Operands for Once<O> {
    type State<M: Machine> = <Parts<'static, O, O::Total> as Operands>::State<M>;

    fn describe(description: &mut Description) {
        Parts::<O, O::Total>::describe(description);
    }

    fn bind<'k>(&'k mut self, _: &mut Bindings<'k>) {
        unreachable!("it is never launched")
    }

    fn receive<M: Machine>(next: &mut usize, m: &mut M) -> Self::State<M> {
        Parts::<O, O::Total>::receive(next, m)
    }
}

impl<O: Reducer> Body for Once<O> {
    const NAME: &'static str = "combine";

    fn run<M: Machine>(((left, right), (op, results)): Self::State<M>, _: Block, m: &mut M) {
        let (total, first) = (O::combine(op, read(left, m), read(right, m), m), m.constant(0));
        assign(total, element(results, first, m), m);
    }
}

/// Whether the function has no branches, and stores the same values if its first two operands are swapped.
fn is_symmetric(function: &Function) -> bool {
    let mut mirror = Mirror { function, steps: 0 };
    function.body.iter().all(|statement| match *statement {
        Stmt::Let(value) => !function[value].expr.has_effect(),
        Stmt::Store(Address { offset, .. }, value, _) => {
            function.constant(offset).is_some() && mirror.matches(value, value)
        }
        _ => false,
    })
}

struct Mirror<'a> {
    function: &'a Function,
    steps: usize,
}

impl Mirror<'_> {
    /// Whether `x` is what `y` would be with the operands swapped.
    fn matches(&mut self, x: ValueId, y: ValueId) -> bool {
        let function = self.function;
        self.steps += 1;
        if self.steps > MAX_STEPS || function[x].ty != function[y].ty {
            return false;
        }
        match (function[x].expr, function[y].expr) {
            (Expr::Const(a), Expr::Const(b)) => a == b,
            (Expr::Allocation(a), Expr::Allocation(b)) => match (&function[a].kind, &function[b].kind) {
                (&AllocationKind::Argument(own @ (0 | 1), _), &AllocationKind::Argument(other, _)) => {
                    other == 1 - own
                }
                _ => a == b,
            },
            (Expr::Read(a), Expr::Read(b)) => {
                self.matches(a.allocation, b.allocation) && self.matches(a.offset, b.offset)
            }
            (Expr::Cast(a), Expr::Cast(b)) | (Expr::Reinterpret(a), Expr::Reinterpret(b)) => {
                self.matches(a, b)
            }
            (Expr::Unary(op, a), Expr::Unary(other, b)) => op == other && self.matches(a, b),
            (Expr::Binary(op, a, b), Expr::Binary(other, c, d)) if op == other => {
                let commutes =
                    matches!(op, Op::Add | Op::Mul | Op::Min | Op::Max | Op::BitAnd | Op::BitOr | Op::BitXor);
                (commutes && self.matches(a, d) && self.matches(b, c))
                    || (self.matches(a, c) && self.matches(b, d))
            }
            _ => false,
        }
    }
}
