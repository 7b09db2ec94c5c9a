//! Matrix products. Every kernel adds an element's terms in order, so all give the same bits.

use super::{
    executor::Executor,
    operation::is_float,
    strategy::{Strategy, THREADS, WARP, tile_thread},
};
use crate::{BufferView, BufferViewMut, Error, Result, View2, View2Mut, prelude::*};

/// The rows of `b` that a warp keeps in the first-level cache.
const PANEL_DEPTH: usize = 128;
/// The rows of the product that it uses them for.
const PANEL_ROWS: usize = 192;

/// A block's threads are a square of this side, and each has a `PATCH` square in each `SQUARE` of the tile.
const SIDE: usize = THREADS.isqrt();
const PATCH: usize = 4;
const SQUARE: usize = SIDE * PATCH;
/// The terms that a block adds between two barriers.
const DEPTH: usize = 8;
/// The elements of a `SQUARE` by `DEPTH` strip that each thread loads.
const LOADS: usize = SQUARE * DEPTH / THREADS;

pub(super) fn run_matmul<T: Scalar>(
    on: Executor<'_>,
    a: BufferView<'_, T, 2>,
    b: BufferView<'_, T, 2>,
    mut product: BufferViewMut<'_, T, 2>,
) -> Result<()> {
    let (left @ [rows, depth], right @ [inner, columns], found) = (a.shape(), b.shape(), product.shape());
    if depth != inner || found != [rows, columns] {
        let text =
            format!("matrices of the shapes {left:?} and {right:?} have no product of the shape {found:?}");
        return Err(Error::InvalidInput(text));
    }
    on.check_owner("a", a.device())?;
    on.check_owner("b", b.device())?;
    on.check_owner("product", product.device())?;
    let tiles = |side: usize| Grid::new((columns.div_ceil(side), rows.div_ceil(side)), THREADS);
    let fills_device = product.len() >= 4 * SQUARE * SQUARE * on.device().info().compute_units;
    if depth == 0 {
        on.zero(&mut product)
    } else if Strategy::of(on.device()) == Strategy::Serial {
        on.run(matmul_panels(a, b, product), Grid::cover((columns, rows.div_ceil(PANEL_ROWS)), WARP))
    } else if const { size_of::<T>() <= 4 } && fills_device {
        on.run(matmul_tiles::<T, 2>(a, b, product), tiles(2 * SQUARE))
    } else {
        on.run(matmul_tiles::<T, 1>(a, b, product), tiles(SQUARE))
    }
}

/// `sum + a * b`, which `f32` and `f64` round once.
#[device]
fn add_product<T: Scalar>(sum: T, a: T, b: T) -> T {
    if const { is_float::<T>() && size_of::<T>() == 4 } {
        a.to_f32().mul_add(b.to_f32(), sum.to_f32()).cast()
    } else if const { is_float::<T>() && size_of::<T>() == 8 } {
        a.to_f64().mul_add(b.to_f64(), sum.to_f64()).cast()
    } else {
        sum + a * b
    }
}

/// A thread has a column, and works on four rows at once to hide the latency of the sums.
#[kernel]
fn matmul_panels<T: Scalar>(a: View2<T>, b: View2<T>, mut product: View2Mut<T>) {
    let ([rows, depth], column, top) = (a.shape(), global_id().x, block_idx().y * PANEL_ROWS);
    if column >= b.shape()[1] {
        return;
    }
    let mut panel = [T::ZERO; PANEL_DEPTH];
    for first in (0..depth).step_by(PANEL_DEPTH) {
        let len = PANEL_DEPTH.min(depth - first);
        for k in 0..len {
            panel[k] = b[[first + k, column]];
        }
        for upper in (top..rows.min(top + PANEL_ROWS)).step_by(4) {
            // The last row stands in for those past it.
            let (i, j, l) = ((upper + 1).min(rows - 1), (upper + 2).min(rows - 1), (upper + 3).min(rows - 1));
            let terms = |row: usize| &a.as_slice()[row * depth + first..][..len];
            let so_far = |row: usize| if first == 0 { T::ZERO } else { product[[row, column]] };
            let terms = (terms(upper), terms(i), terms(j), terms(l));
            let mut sums = (so_far(upper), so_far(i), so_far(j), so_far(l));
            for k in 0..len {
                let add = |sum: T, terms: &[T]| add_product(sum, terms[k], panel[k]);
                sums =
                    (add(sums.0, terms.0), add(sums.1, terms.1), add(sums.2, terms.2), add(sums.3, terms.3));
            }
            (product[[upper, column]], product[[i, column]], product[[j, column]], product[[l, column]]) =
                sums;
        }
    }
}

/// `DEPTH` columns of `a` or rows of `b`, along `N` squares. The padding spreads a column over the banks.
type Strip<T, const N: usize> = [[[T; SQUARE + PATCH]; DEPTH]; N];

/// A block has `N` by `N` squares. While it multiplies one pair of strips, the next is on its way.
#[kernel]
fn matmul_tiles<T: Scalar, const N: usize>(a: View2<T>, b: View2<T>, mut product: View2Mut<T>) {
    let (strips, thread) = (shared::<[[Strip<T, N>; 2]; 2]>(), tile_thread());
    let (top, left) = (block_idx().y * N * SQUARE, block_idx().x * N * SQUARE);
    let (y, x) = (thread / SIDE * PATCH, thread % SIDE * PATCH);
    // Where in a strip a load goes. Neighbouring threads take neighbouring elements of each matrix.
    let in_a = |load: usize| (thread % DEPTH, thread / DEPTH + load * (THREADS / DEPTH));
    let in_b = |load: usize| (thread / SQUARE + load * (THREADS / SQUARE), thread % SQUARE);
    let mut sums = [[[[T::ZERO; PATCH]; PATCH]; N]; N];
    let mut loaded = [[(T::ZERO, T::ZERO); LOADS]; N];
    let steps = a.shape()[1].div_ceil(DEPTH);
    for step in 0..steps + 1 {
        for n in 0..N {
            for load in 0..LOADS {
                let ((a_k, row), (b_k, column), first) = (in_a(load), in_b(load), step * DEPTH);
                // A term of -0.0 is the one that changes no sum.
                loaded[n][load] = (
                    element_or(a, top + n * SQUARE + row, first + a_k, T::from_f32(-0.0)),
                    element_or(b, first + b_k, left + n * SQUARE + column, T::ZERO),
                );
            }
        }
        if step > 0 {
            let [a_strip, b_strip] = &strips[(step - 1) % 2];
            for k in 0..DEPTH {
                each_sum(&mut sums, |sum, [m, n, i, j]| {
                    *sum = add_product(*sum, a_strip[m][k][y + i], b_strip[n][k][x + j]);
                });
            }
        }
        let [a_strip, b_strip] = &mut strips[step % 2];
        for n in 0..N {
            for load in 0..LOADS {
                let ((a_k, row), (b_k, column)) = (in_a(load), in_b(load));
                (a_strip[n][a_k][row], b_strip[n][b_k][column]) = loaded[n][load];
            }
        }
        sync_threads();
    }
    let [rows, columns] = product.shape();
    each_sum(&mut sums, |sum, [m, n, i, j]| {
        let (row, column) = (top + m * SQUARE + y + i, left + n * SQUARE + x + j);
        if row < rows && column < columns {
            product[[row, column]] = *sum;
        }
    });
}

#[device]
fn element_or<T: Scalar>(matrix: View2<T>, row: usize, column: usize, outside: T) -> T {
    let [rows, columns] = matrix.shape();
    if row < rows && column < columns { matrix[[row, column]] } else { outside }
}

/// Visits a thread's sums, each with its square's row and column, and its own in the patch.
#[device]
fn each_sum<T: Scalar, const N: usize>(
    sums: &mut [[[[T; PATCH]; PATCH]; N]; N],
    mut visit: impl FnMut(&mut T, [usize; 4]),
) {
    for m in 0..N {
        for n in 0..N {
            for i in 0..PATCH {
                for j in 0..PATCH {
                    visit(&mut sums[m][n][i][j], [m, n, i, j]);
                }
            }
        }
    }
}
