//! Products of a few rows on a GPU. They have too few elements to fill it, so many threads share each one's terms.

use super::product::{Operands, Product, add_product};
use crate::{
    Result, Widen,
    algorithms::{
        Map,
        executor::Executor,
        strategy::{THREADS, WARP, tile_thread},
    },
    prelude::*,
};

/// The columns of a block, and the threads that each has.
const COLUMNS: usize = THREADS / PARTS;
const PARTS: usize = WARP;

pub(super) fn run<
    S: Scalar,
    A: Widen<Wide = S>,
    B: Widen<Wide = S>,
    C: Widen<Wide = S>,
    F: Map<S, Output = S>,
>(
    on: Executor<'_>,
    operands: Operands<'_, S, A, B, C, F>,
) -> Result<()> {
    let shape = operands.layout.shape;
    let grid = Grid::new((shape.columns.div_ceil(COLUMNS) * shape.rows, 1, shape.products()), THREADS);
    on.run(matmul_thin::<S, A, B, C, F>(operands.argument()), grid)
}

/// A block has some columns of one row. Its neighbours have the other rows, and find those columns of `b` in the cache.
#[kernel]
fn matmul_thin<
    S: Scalar,
    A: Widen<Wide = S>,
    B: Widen<Wide = S>,
    C: Widen<Wide = S>,
    F: Map<S, Output = S>,
>(
    mut product: Product<'_, S, A, B, C, F>,
) {
    let (parts, shape, thread) = (shared::<[[S; COLUMNS + 1]; PARTS]>(), product.shape, tile_thread());
    let (row, left) = (block_idx().x % shape.rows, block_idx().x / shape.rows * COLUMNS);
    let (a, b) = (product.a.matrix(shape), product.b.matrix(shape));
    // Neighbouring threads read neighbouring elements of `b`.
    let (part, own) = if b.strides[0] < b.strides[1] {
        (thread % PARTS, thread / PARTS)
    } else {
        (thread / COLUMNS, thread % COLUMNS)
    };
    let (column, mut sum, mut k) = ((left + own).min(shape.columns - 1), S::ZERO, part);
    while k < shape.depth {
        sum = add_product(sum, A::widen(a.at(row, k)), B::widen(b.at(k, column)));
        k += PARTS;
    }
    parts[part][own] = sum;
    sync_threads();
    if thread < COLUMNS && left + thread < shape.columns {
        product.output().finish(
            row,
            left + thread,
            parts.iter().fold(S::ZERO, |sum, part| sum + part[thread]),
        );
    }
}
