//! The part of `narrowing` that keeps 64 bits in the addresses that step from thread to thread, on a CPU.
//!
//! Its OpenCL driver runs neighbouring threads in one vector, but gathers their elements one by one unless it sees the
//! thread's own `size_t` position in the address. All else keeps its 32 bits, of which a vector holds twice as many.

use std::collections::HashMap;

use crate::{
    ir::{self, Coordinate, Expr, Function, Stmt, ValueId},
    scalar::Type,
};

/// The `i64` that equals each `i32` which is exact arithmetic on a thread's position along x.
#[derive(Default)]
pub struct Twins(HashMap<ValueId, ValueId>);

impl Twins {
    pub fn get(&self, value: ValueId) -> Option<ValueId> {
        self.0.get(&value).copied()
    }

    /// Defines the twin of a value that was just defined, if it has one. Those that no address uses are dead code.
    pub fn follow(&mut self, function: &mut Function, value: ValueId, out: &mut Vec<Stmt>) {
        let ir::Value { expr, ty, site, .. } = function[value];
        let mut define = |function: &mut Function, expr: Expr| {
            let twin = function.add(expr, Type::I64, site);
            out.extend((!expr.is_leaf()).then_some(Stmt::Let(twin)));
            twin
        };
        let wide = match expr {
            Expr::Coordinate(Coordinate::GlobalId | Coordinate::ThreadIdx, 0) if ty == Type::I32 => expr,
            Expr::Exact(_, a, b) if self.get(a).or(self.get(b)).is_some() => expr.map(|operand| {
                let extended = function.constant(operand).map_or(Expr::Cast(operand), Expr::Const);
                self.get(operand).unwrap_or_else(|| define(function, extended))
            }),
            _ => return,
        };
        self.0.insert(value, define(function, wide));
    }
}
