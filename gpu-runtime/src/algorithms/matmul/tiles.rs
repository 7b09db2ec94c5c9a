//! Products on a GPU.
//!
//! A block takes a tile, and each thread has some square *patches* of its sums in registers. The factors pass through shared
//! memory in *strips* of a few terms. While the block multiplies one pair of strips, the next is on its way from global
//! memory, in *quads* of neighbours.

use super::{
    layout::Strides,
    product::{Matrix, Operands, Product, add_product},
};
use crate::{
    Result, Widen,
    algorithms::{Map, executor::Executor, strategy::WARP},
    prelude::*,
};

/// The elements of a quad, and the side of a patch.
const QUAD: usize = 4;
/// The threads side by side in a block, and the columns that each has.
const ACROSS: usize = 16;
const OWN_COLUMNS: usize = 2 * QUAD;
const COLUMNS: usize = ACROSS * OWN_COLUMNS;
/// The most quads of a strip that one thread fetches.
const FETCHES: usize = 2;

/// The shape of a block. A strip has a line for each term, which a quad of padding spreads over the banks.
#[device]
#[derive(Clone, Copy)]
struct Tiling {
    rows: usize,
    depth: usize,
    threads: usize,
}

#[device]
impl Tiling {
    fn new(line: usize, own_rows: usize, depth: usize) -> Self {
        Tiling { rows: line - QUAD, depth, threads: (line - QUAD) / own_rows * ACROSS }
    }

    /// The remainder shows compilers that indices into a strip are in range.
    fn thread(self) -> usize {
        thread_idx().x % self.threads
    }

    /// Where this thread's first patch starts in the tile.
    ///
    /// A warp has 4 by 8 patches, in Z order. Shared memory serves half a warp with quads at once only if each thread reads
    /// the same as its neighbour, or each the same as its next but one.
    fn first_patch(self) -> [usize; 2] {
        let (warp, lane) = (self.thread() / WARP, self.thread() % WARP);
        [(warp / 2 * 4 + lane / 16 * 2 + lane % 2) * QUAD, (warp % 2 * 8 + lane / 2 % 8) * QUAD]
    }

    /// How far one of a thread's sums is from its first.
    fn offset(self, row: usize, column: usize) -> [usize; 2] {
        [
            row / QUAD * (self.threads / ACROSS * QUAD) + row % QUAD,
            column / QUAD * (ACROSS * QUAD) + column % QUAD,
        ]
    }
}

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
    let (layout, shape) = (operands.layout, operands.layout.shape);
    let has_quads = has_quads(layout.a, shape.rows) && has_quads(layout.transposed().a, shape.columns);
    macro_rules! launch {
        (rows: $rows:literal, own_rows: $own_rows:literal, depth: $depth:literal) => {{
            const LINE: usize = $rows + QUAD;
            let grid = shape.grid([$rows, COLUMNS], Tiling::new(LINE, $own_rows, $depth).threads);
            on.run(
                matmul_tiles::<S, A, B, C, F, LINE, $own_rows, $depth>(operands.argument(), has_quads),
                grid,
            )
        }};
    }
    // Large tiles take fewer loads for each term, but it takes nearly two of them to keep a compute unit busy. The depth of
    // small ones is the most that fits shared memory.
    let large_tiles = shape.products() * (shape.rows / 128) * shape.columns.div_ceil(COLUMNS);
    if const { size_of::<S>() > 8 } {
        launch!(rows: 64, own_rows: 4, depth: 4)
    } else if const { size_of::<S>() > 4 } {
        launch!(rows: 64, own_rows: 4, depth: 8)
    } else if 2 * large_tiles >= 3 * on.device().info().compute_units {
        launch!(rows: 128, own_rows: 16, depth: 8)
    } else {
        launch!(rows: 64, own_rows: 4, depth: 16)
    }
}

/// Whether the quads of `a` or of the transpose of `b` are dense, start at multiples of their length, and do not reach
/// past the last row.
fn has_quads([outer, inner, row, term]: Strides, rows: usize) -> bool {
    let (step, rest) = if lies_in_rows([row, term]) { (term, row) } else { (row, term | rows) };
    step == 1 && (outer | inner | rest).is_multiple_of(QUAD)
}

/// Whether a quad is part of a row, and not of a column.
#[device]
fn lies_in_rows([row, term]: [usize; 2]) -> bool {
    row == 0 || term < row
}

#[kernel]
fn matmul_tiles<
    S: Scalar,
    A: Widen<Wide = S>,
    B: Widen<Wide = S>,
    C: Widen<Wide = S>,
    F: Map<S, Output = S>,
    const LINE: usize,
    const OWN_ROWS: usize,
    const DEPTH: usize,
>(
    mut product: Product<'_, S, A, B, C, F>,
    has_quads: bool,
) {
    let (shape, tiling) = (product.shape, Tiling::new(LINE, OWN_ROWS, DEPTH));
    let (top, left) = (block_idx().y * tiling.rows, block_idx().x * COLUMNS);
    let a = Factor::new(product.a.matrix(shape), [shape.rows, shape.depth], top, tiling);
    let b = product.b.matrix(shape).transposed();
    let b = Factor::new(b, [shape.columns, shape.depth], left, Tiling { rows: COLUMNS, ..tiling });
    let sums = add_up::<S, A, B, LINE, OWN_ROWS, DEPTH>(a, b, has_quads);
    let ([y, x], mut output) = (tiling.first_patch(), product.output());
    for own_row in 0..OWN_ROWS {
        for own_column in 0..OWN_COLUMNS {
            let [down, across] = tiling.offset(own_row, own_column);
            let (row, column) = (top + y + down, left + x + across);
            if row < shape.rows && column < shape.columns {
                output.finish(row, column, sums[own_row][own_column]);
            }
        }
    }
}

/// This thread's sums.
#[device]
fn add_up<
    S: Scalar,
    A: Widen<Wide = S>,
    B: Widen<Wide = S>,
    const LINE: usize,
    const OWN_ROWS: usize,
    const DEPTH: usize,
>(
    a: Factor<'_, A>,
    b: Factor<'_, B>,
    has_quads: bool,
) -> [[S; OWN_COLUMNS]; OWN_ROWS] {
    let (a_strips, b_strips) =
        (shared::<[[[S; LINE]; DEPTH]; 2]>(), shared::<[[[S; COLUMNS + QUAD]; DEPTH]; 2]>());
    let (mut sums, [y, x]) = ([[S::ZERO; OWN_COLUMNS]; OWN_ROWS], a.tiling.first_patch());
    let mut advance = |step: usize, by_quads: bool| {
        // A term of -0.0 is the one that changes no sum.
        let a_quads = a.fetch(step, by_quads, A::narrow(S::from_f32(-0.0)));
        let b_quads = b.fetch(step, by_quads, B::narrow(S::ZERO));
        if step > 0 {
            let (a_strip, b_strip) = (&a_strips[(step - 1) % 2], &b_strips[(step - 1) % 2]);
            unrolled(DEPTH, |k| {
                for row in 0..OWN_ROWS {
                    for column in 0..OWN_COLUMNS {
                        let [down, across] = a.tiling.offset(row, column);
                        sums[row][column] =
                            add_product(sums[row][column], a_strip[k][y + down], b_strip[k][x + across]);
                    }
                }
            });
        }
        a.put(a_quads, a_strips[step % 2].as_flattened_mut());
        b.put(b_quads, b_strips[step % 2].as_flattened_mut());
        sync_threads();
    };
    let whole_steps = if has_quads { a.shape[1] / DEPTH } else { 0 };
    for step in 0..whole_steps {
        advance(step, true);
    }
    for step in whole_steps..a.shape[1].div_ceil(DEPTH) + 1 {
        advance(step, false);
    }
    // A driver does not unroll the caller's loops, and with this only the copy is in memory.
    let mut copy = [[S::ZERO; OWN_COLUMNS]; OWN_ROWS];
    for row in 0..OWN_ROWS {
        for column in 0..OWN_COLUMNS {
            copy[row][column] = sums[row][column];
        }
    }
    copy
}

/// Counts to 4, 8 or 16. NVIDIA's compiler would not unroll so long a body, and so not load ahead.
#[device]
fn unrolled(count: usize, mut visit: impl FnMut(usize)) {
    let mut four = |first: usize| {
        if first < count {
            _ = (visit(first), visit(first + 1), visit(first + 2), visit(first + 3));
        }
    };
    _ = (four(0), four(4), four(8), four(12));
}

/// A thread's part in copying `a`, or the transpose of `b`. Both have a row for each sum, and a column for each term.
#[device]
struct Factor<'a, T> {
    matrix: Matrix<'a, T>,
    shape: [usize; 2],
    /// The block's first row.
    top: usize,
    tiling: Tiling,
    /// Where the thread's first quad starts in a strip, and how many rows further on its next one is.
    row: usize,
    term: usize,
    leap: usize,
}

#[device]
impl<'a, T: Widen> Factor<'a, T> {
    /// A warp reads whole sectors of 32 bytes, and writes to all banks.
    fn new(matrix: Matrix<'a, T>, shape: [usize; 2], top: usize, tiling: Tiling) -> Self {
        let (thread, leap, pair) =
            (tiling.thread(), tiling.threads * QUAD / tiling.depth, (tiling.depth / QUAD).min(2));
        let (row, term) = if lies_in_rows(matrix.strides) {
            (thread / pair % leap, (thread / pair / leap * pair + thread % pair) * QUAD)
        } else {
            (thread % (leap / QUAD) * QUAD, thread / (leap / QUAD))
        };
        Factor { matrix, shape, top, tiling, row, term, leap }
    }

    fn has_quad(&self, fetch: usize) -> bool {
        (fetch + 1) * self.leap <= self.tiling.rows || fetch == 0 && self.row < self.tiling.rows
    }

    /// This thread's quads of a strip. Terms past the last are `outside`, and rows past the last are anything.
    fn fetch(&self, step: usize, by_quads: bool, outside: T) -> [[T; QUAD]; FETCHES] {
        let (matrix, [rows, terms], mut quads) = (self.matrix, self.shape, [[outside; QUAD]; FETCHES]);
        let (down, along) = if lies_in_rows(matrix.strides) { (0, 1) } else { (1, 0) };
        for fetch in 0..FETCHES {
            let row = self.top + self.row + fetch * self.leap;
            if self.has_quad(fetch) && by_quads {
                // The multiple shows the driver that one load will do.
                let first = matrix.position(row.min(rows - 1 - down * (QUAD - 1)), self.term) / QUAD;
                let quad = first + step * (self.tiling.depth / QUAD * matrix.strides[1]);
                for index in 0..QUAD {
                    quads[fetch][index] = matrix.elements[quad * QUAD + index];
                }
            } else if self.has_quad(fetch) {
                for index in 0..QUAD {
                    let (row, term) =
                        (row + index * down, step * self.tiling.depth + self.term + index * along);
                    if row < rows && term < terms {
                        quads[fetch][index] = matrix.at(row, term);
                    }
                }
            }
        }
        quads
    }

    fn put(&self, quads: [[T; QUAD]; FETCHES], strip: &mut [T::Wide]) {
        let line = self.tiling.rows + QUAD;
        let mut put_from = |first: usize, stride: usize| {
            for fetch in 0..FETCHES {
                for index in 0..if self.has_quad(fetch) { QUAD } else { 0 } {
                    strip[first + fetch * self.leap + index * stride] = T::widen(quads[fetch][index]);
                }
            }
        };
        let first = self.term * line + self.row;
        if lies_in_rows(self.matrix.strides) {
            put_from(first, line)
        } else {
            put_from(first / QUAD * QUAD, 1)
        }
    }
}
