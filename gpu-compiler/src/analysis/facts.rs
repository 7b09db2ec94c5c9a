//! What a kernel uses, and so what a device must offer and a launch must supply.

use crate::{
    ir::{self, AllocationKind, Expr, Function, Stmt},
    scalar::Type,
    signature::Site,
};

/// What a kernel and everything that it calls turn out to use.
#[derive(Clone, Debug, Default)]
pub struct Facts {
    /// The first thing reached that only makes sense in whole blocks, such as `"sync_threads"`.
    pub needs_whole_blocks: Option<&'static str>,
    /// Whether threads wait for one another.
    pub has_barriers: bool,
    /// Whether it has warp operations, which limit a block to 1024 threads.
    pub uses_warps: bool,
    /// Whether it has matrix tiles, and so another trace for a target with matrix instructions.
    pub uses_tiles: bool,
    /// Whether it has a [spin loop](super::spin_loops), which may wait for another thread.
    pub waits_on_atomics: bool,
    /// Whether it calls `memory_fence`.
    pub has_fences: bool,
    /// Whether the kernel prints.
    pub prints: bool,
    /// Bytes of shared memory a block, besides the slices that the launch sizes.
    pub shared_bytes: usize,
    /// Bytes of variables a thread.
    pub local_bytes: usize,
    /// Bytes of other values that a thread keeps across a barrier or into a loop. A CPU's driver stores those
    /// for all threads of a block.
    pub live_bytes: usize,
    /// The bytes of all variables and temporaries, before any simplification.
    pub traced_bytes: usize,
    /// The number of operations, before any simplification.
    pub traced_statements: usize,
    /// The number of `shared` allocations.
    pub shared_allocations: usize,
    /// The first `file:line` that computes with `f64`.
    pub uses_f64: Option<String>,
    /// The first `file:line` with a 64-bit atomic.
    pub uses_atomic64: Option<String>,
}

pub(crate) fn place(site: Site) -> String {
    format!("{}:{}", site.file(), site.line())
}

/// The facts that the simplified function shows.
pub fn survey(function: &Function) -> Facts {
    let (mut facts, mut accessed) = (Facts::default(), std::collections::BTreeSet::new());
    ir::visit(&function.body, &mut |statement| {
        facts.has_barriers |= matches!(statement, Stmt::Barrier(_));
        facts.has_fences |= matches!(statement, Stmt::Fence);
        facts.prints |= matches!(statement, Stmt::Print { .. });
        let defined = if let &Stmt::Let(value) = statement { Some(value) } else { None };
        for value in defined.into_iter().chain(statement.uses()).map(|value| function[value]) {
            if value.ty == Type::F64
                || value.expr.operands().iter().any(|&operand| function[operand].ty == Type::F64)
            {
                facts.uses_f64.get_or_insert_with(|| place(value.site));
            }
            if let (Expr::Atomic(..), 8) = (value.expr, value.ty.size()) {
                facts.uses_atomic64.get_or_insert_with(|| place(value.site));
            }
        }
        if let &Stmt::Store(address, value, _) = statement {
            accessed.extend(function.targets(address, function[value].ty, true));
        }
    });
    facts.live_bytes = live_bytes(function);
    let locals = accessed
        .iter()
        .map(|&allocation| &function[allocation])
        .filter(|allocation| allocation.kind == AllocationKind::Local);
    facts.local_bytes = locals.clone().map(|allocation| allocation.size).sum();
    // The source names the types of what it declares, even where it computes nothing with them.
    if locals
        .chain(function.allocations.iter().filter(|allocation| {
            allocation.kind != AllocationKind::Local && !matches!(allocation.kind, AllocationKind::Table(_))
        }))
        .any(|allocation| allocation.types.contains(&Type::F64))
    {
        facts.uses_f64.get_or_insert_with(|| place(function.values[0].site));
    }
    facts
}

fn live_bytes(function: &Function) -> usize {
    // Each value has the number of the stretch that defines it, until a use in a later one counts it.
    let (mut stretch, mut defined_in, mut bytes) = (0, vec![None; function.values.len()], 0);
    ir::visit(&function.body, &mut |statement| {
        for value in function.operands(statement) {
            if defined_in[value.0 as usize].take_if(|defined| *defined < stretch).is_some() {
                bytes += function[value].ty.size();
            }
        }
        match *statement {
            Stmt::Barrier(_) | Stmt::Region(ir::Region { repeats: true, .. }) => stretch += 1,
            Stmt::Let(value) => {
                stretch += usize::from(matches!(function[value].expr, Expr::Warp(..)));
                defined_in[value.0 as usize] = Some(stretch);
            }
            _ => {}
        }
    });
    bytes
}
