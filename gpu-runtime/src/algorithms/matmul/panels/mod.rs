//! Products on the CPU.
//!
//! A block is one vector of threads, and takes a tile of the product. A thread has every column of the tile whose
//! index is its lane, modulo the lanes. The tile's sums are in shared memory, beside a *slab* of `a` and a *panel* of `b`,
//! which are dense copies in the type of the sums. Only the slab is read by other threads than those that wrote it.

mod add;
mod copy;
mod plan;

use add::{add_dots, add_rows, add_strips};
use copy::{copy_across, copy_rows};
use plan::{Method, Plan, SLAB_ROWS};

use super::product::{Matrix, Operands, Product};
use crate::{
    Result, SharedSlice, Widen,
    algorithms::{Map, executor::Executor},
    prelude::*,
};

pub(super) fn run<
    S: Scalar,
    A: Widen<Wide = S>,
    B: Widen<Wide = S>,
    C: Widen<Wide = S>,
    F: Map<S, Output = S>,
>(
    on: Executor<'_>,
    operands: Operands<'_, S, A, B, C, F>,
    is_in_order: bool,
) -> Result<()> {
    let plan = Plan::new(
        on.device(),
        &operands.layout,
        [size_of::<S>(), size_of::<A>(), size_of::<B>()],
        is_in_order,
    );
    let (grid, [slab, panel, sums]) =
        (operands.layout.shape.grid([plan.rows, plan.columns], plan.lanes), plan.lengths());
    on.run(matmul_panels::<S, A, B, C, F>(operands.argument(), plan, slab, panel, sums), grid)
}

#[kernel]
fn matmul_panels<
    S: Scalar,
    A: Widen<Wide = S>,
    B: Widen<Wide = S>,
    C: Widen<Wide = S>,
    F: Map<S, Output = S>,
>(
    mut product: Product<'_, S, A, B, C, F>,
    plan: Plan,
    mut slab: SharedSlice<S>,
    mut panel: SharedSlice<S>,
    mut sums: SharedSlice<S>,
) {
    let (shape, top, left) = (product.shape, block_idx().y * plan.rows, block_idx().x * plan.columns);
    let (rows, columns) = (plan.rows.min(shape.rows - top), plan.columns.min(shape.columns - left));
    let (a, b) = (product.a.matrix(shape).starting_at(top, 0), product.b.matrix(shape).starting_at(0, left));
    add_up(a, b, [rows, shape.depth, columns], plan, &mut slab, &mut panel, &mut sums);
    let mut output = product.output();
    for row in 0..rows {
        let sums = &sums[row * plan.pitch..][..columns];
        each_own(columns, |column| output.finish(top + row, left + column, sums[column]));
    }
}

/// Sets `sums` to the product of `a` and `b`.
#[device]
fn add_up<S: Scalar, A: Widen<Wide = S>, B: Widen<Wide = S>>(
    a: Matrix<'_, A>,
    b: Matrix<'_, B>,
    [rows, all_terms, columns]: [usize; 3],
    plan: Plan,
    slab: &mut [S],
    panel: &mut [S],
    sums: &mut [S],
) {
    let (lanes, pitch, has_dots) = (block_dim().x, plan.pitch, matches!(plan.method, Method::Dots));
    // The first so many columns of `b` are read where they are, and the rest from the panel.
    let (has_slab, in_place) = match plan.method {
        Method::InPlace => (false, columns / lanes * lanes),
        Method::Row => (false, columns),
        Method::CopyB => (false, 0),
        Method::CopyBoth => (true, 0),
        Method::Dots => (true, columns),
    };
    let (copied, panel_pitch) = (columns - in_place, panel.len() / plan.depth);
    // The slab lies as `a` does, which spares a transposition.
    let by_columns = a.strides[0] == 1 && !has_dots;
    let strides = if by_columns { [1, slab.len() / plan.depth] } else { [plan.depth, 1] };
    if has_dots {
        clear(panel);
    } else if all_terms == 0 || matches!(plan.method, Method::Row) {
        clear(sums);
    }
    for step in 0..all_terms.div_ceil(plan.depth) {
        let first = step * plan.depth;
        let (depth, b) = (plan.depth.min(all_terms - first), b.starting_at(first, 0));
        if copied > 0 {
            let b = b.starting_at(0, in_place);
            let done =
                if b.strides[0] == 1 { copy_across(b, [depth, copied], panel, panel_pitch) } else { 0 };
            copy_rows(
                b.starting_at(done, 0),
                [depth - done, copied],
                &mut panel[done * panel_pitch..],
                panel_pitch,
            );
        }
        for part in 0..rows.div_ceil(SLAB_ROWS) {
            let top = part * SLAB_ROWS;
            let (rows, a, sums) =
                (SLAB_ROWS.min(rows - top), a.starting_at(top, first), &mut sums[top * pitch..]);
            if has_slab {
                let (source, lines) =
                    if by_columns { (a.transposed(), [depth, rows]) } else { (a, [rows, depth]) };
                copy_rows(source, lines, slab, strides[0].max(strides[1]));
            }
            sync_threads();
            let slab = Matrix { elements: slab, start: 0, strides };
            if has_dots {
                add_dots(slab, b.transposed(), [rows, depth, columns], panel, pitch * lanes);
            } else if matches!(plan.method, Method::Row) {
                add_rows(a, b, [depth, columns], sums);
            } else {
                let panel = Matrix { elements: panel, start: 0, strides: [panel_pitch, 1] };
                let into = (pitch, step == 0);
                if has_slab {
                    add_strips(slab, panel, [rows, depth, columns], sums, into);
                } else {
                    add_strips(a, b, [rows, depth, in_place], sums, into);
                    add_strips(a, panel, [rows, depth, copied], &mut sums[in_place..], into);
                }
            }
            sync_threads();
        }
    }
    sync_threads();
    for row in 0..if has_dots { rows } else { 0 } {
        each_own(columns, |column| {
            let at = row * pitch + column;
            sums[at] = panel[at * lanes..][..lanes].iter().fold(S::ZERO, |sum, &part| sum + part);
        });
    }
}

/// The length is whole vectors.
#[device]
fn clear<S: Scalar>(sums: &mut [S]) {
    for vector in 0..sums.len() / block_dim().x {
        sums[vector * block_dim().x + thread_idx().x] = S::ZERO;
    }
}

/// Visits this thread's indices below `len`. The whole vectors among them need no mask.
#[device]
fn each_own(len: usize, mut visit: impl FnMut(usize)) {
    let (lanes, lane) = (block_dim().x, thread_idx().x);
    for vector in 0..len / lanes {
        visit(vector * lanes + lane);
    }
    if !len.is_multiple_of(lanes) && len / lanes * lanes + lane < len {
        visit(len / lanes * lanes + lane);
    }
}
