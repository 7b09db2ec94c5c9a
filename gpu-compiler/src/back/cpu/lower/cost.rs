//! The choices that only speed depends on: how many threads run together, and in which order.

use super::{Kernel, Layout};
use crate::{
    back::cpu::{analysis::Shapes, vir::Class},
    ir::{self, Address, AllocationKind, Expr, Stmt, WARP},
};

/// From so many statements on, a kernel has enough to do in one vector, and is not worth a second version.
pub(super) const LARGE: usize = 1200;
/// What the arrays of a gang's threads may take of the first-level cache, if a narrower gang has less.
const ARRAY_BYTES: usize = 16 << 10;

impl Kernel<'_> {
    /// The widest gang that pays. More vectors hide latency and share the scalar work, until they no longer fit the
    /// registers. A second pays even if it does not. `shapes` is for one vector.
    pub(super) fn widest(self, shapes: &Shapes<'_>) -> usize {
        let isa = self.variant.isa.description();
        let registers = isa.registers(Class::Vector).len();
        let pressure = self.structure.pressure(|value| match self.widths.holder(value) {
            _ if shapes[value].linear().is_some() => 0,
            ty => ty.size().div_ceil(4),
        });
        let arrays = Layout::new(self, shapes, 1).record_bytes;
        let fits = |&vectors: &usize| {
            (vectors == 2 || vectors * pressure <= registers * 5 / 4)
                && vectors * arrays <= ARRAY_BYTES
                && vectors * self.structure.statements <= 2 * LARGE
        };
        isa.lanes() * [4, 2].into_iter().find(fits).unwrap_or(1)
    }

    /// Whether all that the threads repeat is a little work on each element of a run of their own, as in a row of a sparse
    /// matrix. One thread at a time reads a run in order, where vectors would gather it and wait for the longest.
    pub(super) fn walks_runs(self, shapes: &Shapes<'_>) -> bool {
        let (function, mut verdicts) = (self.function, Vec::new());
        ir::visit(&function.body, &mut |statement| match statement {
            Stmt::Region(region) if region.repeats && !ir::contains(&region.body, &Stmt::is_loop) => {
                let (mut statements, mut gathers, mut follows_counter) = (0, 0, false);
                ir::visit(&region.body, &mut |statement| {
                    statements += 1;
                    if let Some(Address { offset, .. }) = function.accessed(statement)
                        && shapes[offset].likely().is_none()
                    {
                        let index =
                            if let Expr::Cast(narrow) = function[offset].expr { narrow } else { offset };
                        follows_counter |= self.structure[region.label].carried.contains(&index)
                            && self.structure.steps.get(&index) == Some(&1);
                        gathers += 1;
                    }
                });
                verdicts
                    .push(shapes.is_divergent(region.label) && follows_counter && statements <= 8 * gathers);
            }
            _ => {}
        });
        !verdicts.is_empty() && !verdicts.contains(&false)
    }

    /// Whether neighbouring threads may access an argument far apart, as when they walk down columns.
    pub(super) fn leaves_rows(self, shapes: &Shapes<'_>) -> bool {
        let function = self.function;
        ir::contains(&function.body, &|statement| {
            function.accessed(statement).is_some_and(|Address { allocation, offset }| {
                shapes[offset].likely().is_none_or(|pattern| !shapes.is_compact(pattern))
                    && matches!(function[allocation].expr, Expr::Allocation(id) if matches!(function[id].kind, AllocationKind::Argument(..)))
            })
        })
    }
}

/// The width of the gangs of a block. Where it can be, a gang is part of one row.
pub(super) fn block_gang(kernel: Kernel<'_>) -> usize {
    let (lanes, block) = (kernel.variant.isa.description().lanes(), kernel.variant.block);
    let threads = block.iter().product::<usize>();
    if kernel.function.has_warp_operations(&kernel.function.body) {
        return WARP;
    }
    if threads == 1 {
        return 1;
    }
    let widest = kernel.widest(&kernel.shapes(lanes, lanes.ilog2(), false));
    match threads.next_power_of_two().max(lanes) {
        // A block that is one gang has no need to stop at its barriers.
        whole if whole <= widest && (block[0] == threads || block[0] % lanes != 0) => whole,
        _ if block[0] == threads && threads >= 4 * widest => widest,
        _ => widest.min(1 << block[0].trailing_zeros()).max(lanes),
    }
}
