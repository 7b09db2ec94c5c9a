//! Products on a CPU.
//!
//! A block is one vector of threads, and takes a tile of the product. A thread has every column of the tile whose
//! index is its lane, modulo the lanes. The tile's sums are in shared memory, beside a *slab* of `a` and a *panel* of `b`,
//! which are dense copies in the type of the sums. Only the slab is read by other threads than those that wrote it.

use std::array;

use super::{
    plan::{DOTS, MAX_VECTORS, Method, Plan, ROWS, SLAB_ROWS, strip_vectors},
    product::{Matrix, Operands, Product, add_product},
};
use crate::{
    Result, SharedSlice, Widen,
    algorithms::{Map, executor::Executor},
    prelude::*,
};

/// The neighbours that a thread of a transposing copy reads at once.
const RUN: usize = 8;
/// The rows of `b` that are read side by side for a single row of sums.
const STREAMS: usize = 8;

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
    clear(sums);
    if has_dots {
        clear(panel);
    }
    for step in 0..all_terms.div_ceil(plan.depth) {
        let first = step * plan.depth;
        let (depth, b) = (plan.depth.min(all_terms - first), b.starting_at(first, 0));
        if copied > 0 {
            let b = b.starting_at(0, in_place);
            let done =
                if b.strides[0] == 1 { copy_across(b, [depth, copied], panel, panel_pitch) } else { 0 };
            copy(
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
                copy(source, lines, slab, strides[0].max(strides[1]));
            }
            sync_threads();
            let slab = Matrix { elements: slab, start: 0, strides };
            if has_dots {
                add_dots(slab, b.transposed(), [rows, depth, columns], panel, pitch * lanes);
            } else if matches!(plan.method, Method::Row) {
                add_rows(a, b, [depth, columns], sums);
            } else {
                let panel = Matrix { elements: panel, start: 0, strides: [panel_pitch, 1] };
                if has_slab {
                    add_strips(slab, panel, [rows, depth, columns], sums, pitch);
                } else {
                    add_strips(a, b, [rows, depth, in_place], sums, pitch);
                    add_strips(a, panel, [rows, depth, copied], &mut sums[in_place..], pitch);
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
    if len % lanes != 0 && len / lanes * lanes + lane < len {
        visit(len / lanes * lanes + lane);
    }
}

/// Copies rows to places that are `pitch` apart, with zeros to the end of their last vectors.
#[device]
fn copy<T: Widen>(source: Matrix<'_, T>, [rows, columns]: [usize; 2], target: &mut [T::Wide], pitch: usize) {
    let lanes = block_dim().x;
    for row in 0..rows {
        if columns % lanes != 0 {
            target[row * pitch + columns / lanes * lanes + thread_idx().x] = T::Wide::ZERO;
        }
        let target = &mut target[row * pitch..][..columns];
        if source.strides[1] == 1 {
            let source = source.run(row, columns);
            each_own(columns, |column| target[column] = T::widen(source[column]));
        } else {
            each_own(columns, |column| target[column] = T::widen(source.at(row, column)));
        }
    }
}

/// As [`copy`], for a source whose columns are dense. The last column stands in for those past it. Returns how many
/// rows it has copied, which is all but a few.
#[device]
fn copy_across<T: Widen>(
    source: Matrix<'_, T>,
    [rows, columns]: [usize; 2],
    target: &mut [T::Wide],
    pitch: usize,
) -> usize {
    let lanes = block_dim().x;
    for vector in 0..columns.div_ceil(lanes) {
        let column = vector * lanes + thread_idx().x;
        let run = source.transposed().run(column.min(columns - 1), rows / RUN * RUN);
        for part in 0..rows / RUN {
            let run = &run[part * RUN..][..RUN];
            let terms: [T; RUN] = array::from_fn(|row| run[row]);
            for row in 0..RUN {
                target[(part * RUN + row) * pitch + column] = T::widen(terms[row]);
            }
        }
    }
    rows / RUN * RUN
}

/// Adds a product to `sums`, a strip of a few vectors at a time. The rows of `b` are dense, and whole vectors.
#[device]
fn add_strips<A: Widen, B: Widen<Wide = A::Wide>>(
    a: Matrix<'_, A>,
    b: Matrix<'_, B>,
    [rows, depth, columns]: [usize; 3],
    sums: &mut [A::Wide],
    pitch: usize,
) {
    let (lanes, mut left) = (block_dim().x, 0);
    let vectors = strip_vectors(lanes, const { size_of::<A::Wide>() });
    while left < columns {
        // The arguments are constants in the machine code, so each call keeps its sums in registers.
        let mut add = |most: usize, vectors: usize| {
            for group in 0..rows.div_ceil(ROWS) {
                let top = group * ROWS;
                let (a, b) = (a.starting_at(top, 0), b.starting_at(0, left));
                add_in_registers(
                    a,
                    b,
                    [rows - top, depth],
                    [most, vectors],
                    &mut sums[top * pitch + left..],
                    pitch,
                );
            }
            vectors * lanes
        };
        left += if columns - left > (vectors - 1) * lanes { add(MAX_VECTORS, vectors) } else { add(1, 1) };
    }
}

/// The innermost loop, for `ROWS` rows of sums that are some `vectors` wide. The last row of `a` stands in for those
/// past it.
///
/// Loops are unrolled before the size of a block is known. So they count to `most`, and the vectors past `vectors` are
/// then dead code.
#[device]
fn add_in_registers<A: Widen, B: Widen<Wide = A::Wide>>(
    a: Matrix<'_, A>,
    b: Matrix<'_, B>,
    [rows, depth]: [usize; 2],
    [most, vectors]: [usize; 2],
    sums: &mut [A::Wide],
    pitch: usize,
) {
    let (lanes, lane) = (block_dim().x, thread_idx().x);
    let (step, width) = (a.strides[1], vectors * lanes);
    let own = |vector: usize| vector.min(vectors - 1) * lanes + lane;
    // The rows are equally long, so the loop's own test keeps their index in range.
    let len = (depth - 1) * step + 1;
    let (mut factors, mut totals) = ([a.run(0, len); ROWS], [[A::Wide::ZERO; MAX_VECTORS]; ROWS]);
    for row in 0..ROWS {
        factors[row] = a.run(row.min(rows - 1), len);
        let sums = &sums[row * pitch..][..width];
        for vector in 0..most {
            totals[row][vector] = sums[own(vector)];
        }
    }
    assert!(step > 0);
    let (strip, mut k, mut start) = (b.run(0, (depth - 1) * b.strides[0] + width), 0, 0);
    while k < len {
        let mut terms = [A::Wide::ZERO; MAX_VECTORS];
        for vector in 0..most {
            // SAFETY: there are `depth` passes, and `strip` has `width` elements for each. A check would take the
            // registers that the rows need.
            terms[vector] = B::widen(unsafe { *strip.get_unchecked(start + own(vector)) });
        }
        for row in 0..ROWS {
            let factor = A::widen(factors[row][k]);
            for vector in 0..most {
                totals[row][vector] = add_product(totals[row][vector], factor, terms[vector]);
            }
        }
        (k, start) = (k + step, start + b.strides[0]);
    }
    for row in 0..ROWS {
        let sums = &mut sums[row * pitch..][..width];
        for vector in 0..most {
            if vector < vectors {
                sums[own(vector)] = totals[row][vector];
            }
        }
    }
}

/// Adds multiples of the rows of `b`, which are dense, to one row of sums. Each load follows one row through memory, which
/// is what the processor's prefetching expects.
#[device]
fn add_rows<A: Widen, B: Widen<Wide = A::Wide>>(
    a: Matrix<'_, A>,
    b: Matrix<'_, B>,
    [depth, columns]: [usize; 2],
    sums: &mut [A::Wide],
) {
    let sums = &mut sums[..columns];
    let mut add = |first: usize, count: usize| {
        let (mut factors, mut runs) = ([A::Wide::ZERO; STREAMS], [b.run(first, columns); STREAMS]);
        for k in 0..count {
            (factors[k], runs[k]) = (A::widen(a.at(0, first + k)), b.run(first + k, columns));
        }
        each_own(columns, |column| {
            let mut sum = sums[column];
            for k in 0..count {
                sum = add_product(sum, factors[k], B::widen(runs[k][column]));
            }
            sums[column] = sum;
        });
    };
    for part in 0..depth / STREAMS {
        add(part * STREAMS, STREAMS);
    }
    for k in depth / STREAMS * STREAMS..depth {
        add(k, 1);
    }
}

/// Adds each thread's part of the dot product of each row of `a` and each of `b` to a sum of its own. Both have dense
/// rows, and the last of `b` stands in for those past it.
#[device]
fn add_dots<B: Widen>(
    a: Matrix<'_, B::Wide>,
    b: Matrix<'_, B>,
    [rows, depth, columns]: [usize; 3],
    sums: &mut [B::Wide],
    pitch: usize,
) {
    let (lanes, lane) = (block_dim().x, thread_idx().x);
    for group in 0..columns.div_ceil(DOTS) {
        let runs: [&[B]; DOTS] = array::from_fn(|dot| b.run((group * DOTS + dot).min(columns - 1), depth));
        for row in 0..rows {
            let (factors, sums) =
                (a.run(row, depth), &mut sums[row * pitch + group * DOTS * lanes..][..DOTS * lanes]);
            let mut totals: [B::Wide; DOTS] = array::from_fn(|dot| sums[dot * lanes + lane]);
            each_own(depth, |k| {
                let factor = factors[k];
                for dot in 0..DOTS {
                    totals[dot] = add_product(totals[dot], factor, B::widen(runs[dot][k]));
                }
            });
            for dot in 0..DOTS {
                sums[dot * lanes + lane] = totals[dot];
            }
        }
    }
}
