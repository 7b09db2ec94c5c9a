//! Products on a CPU through a driver, whose compiler is slow with barriers and vectorises plain loops.

use super::product::{Operands, Product, add_product};
use crate::{
    Result, Widen,
    algorithms::{Map, executor::Executor},
    prelude::*,
};

/// A thread's tile, and the rows of `b` that it copies at once. Both stay in the first-level cache.
const ROWS: usize = 64;
const COLUMNS: usize = 64;
const DEPTH: usize = 64;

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
    let grid = operands.layout.shape.grid([ROWS, COLUMNS], 1);
    on.run(matmul_plain::<S, A, B, C, F>(operands.argument()), grid)
}

#[kernel]
fn matmul_plain<
    S: Scalar,
    A: Widen<Wide = S>,
    B: Widen<Wide = S>,
    C: Widen<Wide = S>,
    F: Map<S, Output = S>,
>(
    mut product: Product<'_, S, A, B, C, F>,
) {
    let (shape, top, left) = (product.shape, block_idx().y * ROWS, block_idx().x * COLUMNS);
    let (rows, columns) = (ROWS.min(shape.rows - top), COLUMNS.min(shape.columns - left));
    let (a, b) = (product.a.matrix(shape), product.b.matrix(shape));
    let (mut sums, mut panel) = ([[S::ZERO; COLUMNS]; ROWS], [[S::ZERO; COLUMNS]; DEPTH]);
    for step in 0..shape.depth.div_ceil(DEPTH) {
        let (first, depth) = (step * DEPTH, DEPTH.min(shape.depth - step * DEPTH));
        for k in 0..depth {
            for column in 0..columns {
                panel[k][column] = B::widen(b.at(first + k, left + column));
            }
        }
        for row in 0..rows {
            for k in 0..depth {
                let factor = A::widen(a.at(top + row, first + k));
                for column in 0..COLUMNS {
                    sums[row][column] = add_product(sums[row][column], factor, panel[k][column]);
                }
            }
        }
    }
    let mut output = product.output();
    for row in 0..rows {
        for column in 0..columns {
            output.finish(top + row, left + column, sums[row][column]);
        }
    }
}
