//! Where a kernel's own allocations are, and the values that outlive a barrier.

use std::collections::BTreeMap;

use super::Kernel;
use crate::{
    back::cpu::analysis::Shapes,
    ir::{self, AllocationKind, Expr, ValueId},
};

const LINE: usize = 64;

/// Below the frame is the block's shared memory, and below that a record for each gang.
#[derive(Default)]
pub struct Layout {
    /// For each allocation, its start in the shared memory, a record or the tables.
    pub(super) starts: Vec<usize>,
    /// Each saved value's place in a record.
    pub(super) saved: BTreeMap<ValueId, usize>,
    pub(super) record_bytes: usize,
    pub shared_bytes: usize,
    /// Of the shared memory and all records.
    pub bytes: usize,
    pub tables: Vec<u8>,
}

impl Layout {
    /// A thread's array is interleaved with those of its gang, scalar by scalar. `gangs` may be under way at once.
    pub(super) fn new(
        Kernel { function, structure, widths, .. }: Kernel<'_>,
        shapes: &Shapes<'_>,
        gangs: usize,
    ) -> Self {
        let mut is_accessed = vec![false; function.allocations.len()];
        ir::visit(&function.body, &mut |statement| {
            let address = function.accessed(statement);
            if let Some(Expr::Allocation(id)) = address.map(|address| function[address.allocation].expr) {
                is_accessed[id.0 as usize] = true;
            }
        });
        let take =
            |used: &mut usize, bytes: usize| std::mem::replace(used, *used + bytes.next_multiple_of(LINE));
        let (mut layout, width) = (Self::default(), shapes.lanes.count);
        for (allocation, is_accessed) in function.allocations.iter().zip(is_accessed) {
            layout.starts.push(match &allocation.kind {
                AllocationKind::Shared if is_accessed => take(&mut layout.shared_bytes, allocation.size),
                AllocationKind::Local if is_accessed => {
                    take(&mut layout.record_bytes, allocation.size * width)
                }
                AllocationKind::Table(bytes) if is_accessed => {
                    let start = layout.tables.len();
                    layout.tables.extend(&**bytes);
                    layout.tables.resize(layout.tables.len().next_multiple_of(LINE), 0);
                    start
                }
                _ => 0,
            });
        }
        let live =
            structure.barriers.iter().filter(|_| gangs > 1).flat_map(|barrier| structure.live_at(barrier));
        for value in live.filter(|&value| !shapes.is_invariant(value)) {
            let bytes = if shapes[value].linear().is_some() {
                LINE
            } else {
                width * widths.holder(value).size().max(4)
            };
            layout.saved.entry(value).or_insert_with(|| take(&mut layout.record_bytes, bytes));
        }
        layout.bytes = layout.shared_bytes + gangs * layout.record_bytes;
        layout
    }
}
