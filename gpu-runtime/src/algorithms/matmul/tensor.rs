//! Products of `f16` or `bf16` on tensor cores.
//!
//! A block of four warps takes a square of the product, and each warp has the sums of a quarter in its registers. The factors
//! pass through shared memory in *strips* of 32 terms. While the block multiplies one pair of strips, the next is on its way from
//! global memory, in *chunks* of 16 bytes. A factor that is not made of whole chunks and strips is first copied into that form, so
//! the loop has no tests.

use gpu_compiler::{
    Proof,
    ir::{MatrixOrder, TILE},
};

use super::{
    layout::{Shape, Strides},
    product::{Matrix, Operands, Output, Product},
};
use crate::{
    BufferView, Result, Widen,
    algorithms::{
        Map,
        executor::{Executor, Temporary},
        strategy::WARP,
    },
    mma::{Accumulator, ColumnMajor, Input, Layout, MatrixA, MatrixB, RowMajor},
    prelude::*,
};

/// The tiles along each side of a warp's quarter.
const TILES: usize = 4;
const SIDE: usize = 2 * TILES * TILE;
const WARPS: usize = 4;
const THREADS: usize = WARPS * WARP;
const DEPTH: usize = 2 * TILE;
const CHUNK: usize = 8;
/// The chunks of a strip that each thread fetches.
const FETCHES: usize = SIDE * DEPTH / CHUNK / THREADS;
/// The unused chunks at the start of a strip. NVRTC does not join the stores of a chunk whose index has no constant term.
const LEAD: usize = 2;
/// From one row to the next of a tile of sums in shared memory. Rows that are two apart are in different banks.
const STAGED_STRIDE: usize = TILE + 8;

/// It has room for either layout, with a chunk of padding after each line.
type Strip<T> = [[T; CHUNK]; LEAD + SIDE * (DEPTH / CHUNK + 1)];

/// Whether both factors are of one type of half.
pub(super) const fn takes<A: Widen, B: Widen>() -> bool {
    size_of::<A>() < size_of::<A::Wide>() && A::Tile::KIND as u8 == B::Tile::KIND as u8
}

/// Both factors must be of the type `T`.
pub(super) fn run<T, S, A, B, C, F>(on: Executor<'_>, operands: Operands<'_, S, A, B, C, F>) -> Result<()>
where
    T: Input<Element = T> + Widen,
    S: Scalar,
    A: DeviceCopy,
    B: DeviceCopy,
    C: Widen<Wide = S>,
    F: Map<S, Output = S>,
{
    let (mut layout, transposed) = (operands.layout, operands.layout.transposed());
    let (shape, a, b) = (layout.shape, operands.a.cast::<T>()?, operands.b.cast::<T>()?);
    let as_it_is =
        |elements, strides| in_chunks(elements, strides).filter(|_| shape.depth == whole_strips(shape.depth));
    let row_major_b = as_it_is(b, layout.b).filter(|_| shape.columns.is_multiple_of(CHUNK));
    let (mut a_copy, mut b_copy) = (None, None);
    let a = match as_it_is(a, layout.a) {
        Some(chunks) => chunks,
        None => pack(on, a, shape, layout.a, &mut a_copy)?,
    };
    let b = match row_major_b.or_else(|| as_it_is(b, transposed.a)) {
        Some(chunks) => chunks,
        None => pack(on, b, transposed.shape, transposed.a, &mut b_copy)?,
    };
    (layout.a, layout.b) = (a.1, b.1);
    if row_major_b.is_none() {
        layout.b.swap(2, 3);
    }
    layout.shape.depth = whole_strips(shape.depth);
    let product = operands.with_factors(layout, a.0, b.0).argument();
    let launch = match row_major_b {
        Some(_) => matmul_tensor::<T, S, C, F, _>(product, RowMajor),
        None => matmul_tensor::<T, S, C, F, _>(product, ColumnMajor),
    };
    on.run(launch, shape.grid([SIDE, SIDE], THREADS))
}

#[device]
fn whole_strips(terms: usize) -> usize {
    terms.max(1).next_multiple_of(DEPTH)
}

/// A batch of matrices of chunks, with its strides in chunks.
type Chunks<'a, T> = (BufferView<'a, [T; CHUNK]>, Strides);

/// The same memory, if each row is dense and starts where one access can read a chunk.
fn in_chunks<T: DeviceCopy>(
    elements: BufferView<'_, T>,
    [outer, inner, row, column]: Strides,
) -> Option<Chunks<'_, T>> {
    let access = elements.access(false);
    let start = access.allocation.start.plus(access.bytes.start).pointer().addr();
    let is_aligned = (outer | inner | row).is_multiple_of(CHUNK) && start.is_multiple_of(Proof::ALIGNMENT);
    let chunks = (column == 1 && is_aligned).then(|| elements.cast())?.ok()?;
    Some((chunks, [outer / CHUNK, inner / CHUNK, row / CHUNK, 1]))
}

/// Makes a `copy` of a left factor in rows of whole strips. A matrix that the batch repeats is copied once.
fn pack<'a, 'on, T: Widen>(
    on: Executor<'on>,
    elements: BufferView<'_, T>,
    mut shape: Shape,
    strides: Strides,
    copy: &'a mut Option<Temporary<'on, Buffer<[T; CHUNK]>>>,
) -> Result<Chunks<'a, T>> {
    shape.batches = [0, 1].map(|axis| if strides[axis] == 0 { 1 } else { shape.batches[axis] });
    let row = whole_strips(shape.depth) / CHUNK;
    let matrix = row.saturating_mul(shape.rows);
    let packed = copy.insert(on.temporary(matrix.saturating_mul(shape.products()))?);
    let grid = Grid::cover((row, shape.rows, shape.products()), (DEPTH / CHUNK, 2 * WARP));
    on.run(pack_factor(elements, shape, strides, &mut **packed), grid)?;
    let step = |axis: usize, step: usize| if strides[axis] == 0 { 0 } else { step };
    Ok((packed.as_view(), [step(0, matrix * shape.batches[1]), step(1, matrix), row, 1]))
}

/// A thread writes one chunk. A warp has 8 rows of 4, so that it reads whole sectors of a factor in rows, and half ones in columns.
#[kernel]
fn pack_factor<T: Widen>(elements: &[T], shape: Shape, strides: Strides, packed: &mut [[T; CHUNK]]) {
    let (at, chunks) = (global_id(), whole_strips(shape.depth) / CHUNK);
    if at.y >= shape.rows {
        return;
    }
    let start =
        at.z / shape.batches[1] * strides[0] + at.z % shape.batches[1] * strides[1] + at.y * strides[2];
    let chunk: [T; CHUNK] = std::array::from_fn(|index| {
        let term = at.x * CHUNK + index;
        if term < shape.depth { elements[start + term * strides[3]] } else { T::narrow(T::Wide::ZERO) }
    });
    packed[(at.z * shape.rows + at.y) * chunks + at.x] = chunk;
}

#[kernel]
fn matmul_tensor<T: Input<Element = T>, S: Scalar, C: Widen<Wide = S>, F: Map<S, Output = S>, L: Layout>(
    mut product: Product<'_, S, [T; CHUNK], [T; CHUNK], C, F>,
    b_layout: L,
) {
    let (shape, top, left) = (product.shape, block_idx().y * SIDE, block_idx().x * SIDE);
    let a = Factor { matrix: product.a.matrix(shape), rows: shape.rows, first_row: top, is_by_rows: true };
    let is_by_rows = const { matches!(L::ORDER, MatrixOrder::Column) };
    let b = Factor {
        matrix: product.b.matrix(shape).transposed(),
        rows: shape.columns,
        first_row: left,
        is_by_rows,
    };
    let (a_strips, b_strips) = (shared::<[Strip<T>; 2]>(), shared::<[Strip<T>; 2]>());
    let (y, x) = (own_warp() / 2 * TILES * TILE, own_warp() % 2 * TILES * TILE);
    let mut sums = [[Accumulator::<T>::splat(T::Sum::ZERO); TILES]; TILES];

    a.put(a.fetch(0), &mut a_strips[0]);
    b.put(b.fetch(0), &mut b_strips[0]);
    let steps = shape.depth / DEPTH;
    for step in 0..steps {
        // The last strip is fetched twice, which is cheaper than a test.
        let next = (step + 1).min(steps - 1);
        let (a_chunks, b_chunks) = (a.fetch(next), b.fetch(next));
        sync_threads();
        for part in 0..DEPTH / TILE {
            let b_tiles: [MatrixB<T, L>; TILES] = std::array::from_fn(|column| {
                let (elements, stride) = b.tile(&b_strips[step % 2], x + column * TILE, part * TILE);
                MatrixB::load(elements, stride, b_layout)
            });
            for row in 0..TILES {
                let (elements, stride) = a.tile(&a_strips[step % 2], y + row * TILE, part * TILE);
                let a_tile = MatrixA::load(elements, stride, RowMajor);
                for column in 0..TILES {
                    sums[row][column].add_product(a_tile, b_tiles[column]);
                }
            }
        }
        a.put(a_chunks, &mut a_strips[(step + 1) % 2]);
        b.put(b_chunks, &mut b_strips[(step + 1) % 2]);
    }

    // The tiles go through shared memory one by one, so that the last step is compiled once. Only constants index `sums`, which
    // keeps it in registers.
    let (staged, mut output) =
        (&mut shared::<[[T::Sum; TILE * STAGED_STRIDE]; WARPS]>()[own_warp()], product.output());
    for tile in 0..TILES * TILES {
        let mut chosen = sums[0][0];
        for other in 1..TILES * TILES {
            if other == tile {
                chosen = sums[other / TILES][other % TILES];
            }
        }
        chosen.store(staged, STAGED_STRIDE, RowMajor);
        finish(staged, [top + y + tile / TILES * TILE, left + x + tile % TILES * TILE], shape, &mut output);
    }
}

#[device]
fn own_warp() -> usize {
    thread_idx().x % THREADS / WARP
}

/// Makes the elements of a tile that a warp has staged. It writes runs of two rows at a time.
#[device]
fn finish<T: Scalar, S: Scalar, C: Widen<Wide = S>, F: Map<S, Output = S>>(
    staged: &[T; TILE * STAGED_STRIDE],
    [top, left]: [usize; 2],
    shape: Shape,
    output: &mut Output<'_, S, C, F>,
) {
    let lane = thread_idx().x % WARP;
    for pair in 0..TILE / 2 {
        let (y, x) = (pair / 2 * 4 + pair % 2 + lane / TILE * 2, lane % TILE);
        let (row, column) = (top + y, left + x);
        if row < shape.rows && column < shape.columns {
            output.finish(row, column, staged[y * STAGED_STRIDE + x].cast());
        }
    }
}

/// The rows that a block reads of `a`, or of the transpose of `b`, which both have a column for each term.
#[device]
struct Factor<'a, T> {
    matrix: Matrix<'a, [T; CHUNK]>,
    rows: usize,
    first_row: usize,
    /// Whether a *line* of neighbouring elements is a row, and not a column. A strip lies in the same way.
    is_by_rows: bool,
}

#[device]
impl<T: DeviceCopy> Factor<'_, T> {
    /// The chunks from one line of a strip to the next. They are an odd number, so that the eight lines which a tile's load reads at
    /// once are in different banks.
    fn pitch(&self) -> usize {
        1 + if self.is_by_rows { DEPTH / CHUNK } else { SIDE / CHUNK }
    }

    /// The elements of a strip from a row and a term on, and their stride.
    fn tile<'s>(&self, strip: &'s Strip<T>, row: usize, term: usize) -> (&'s [T], usize) {
        let stride = self.pitch() * CHUNK;
        let start = if self.is_by_rows { row * stride + term } else { term * stride + row };
        (&strip[LEAD..].as_flattened()[start..], stride)
    }

    /// The line of a strip that one of this thread's chunks is in, and its number there. Eight threads write at once, and to
    /// different banks if they take one column, or two rows that are four apart.
    fn own_chunk(&self, fetch: usize) -> [usize; 2] {
        let thread = thread_idx().x % THREADS;
        if self.is_by_rows {
            [thread / WARP * 8 + thread / 4 % 2 * 4 + thread / 8 % 4 + fetch * (SIDE / FETCHES), thread % 4]
        } else {
            [thread / (SIDE / CHUNK) + fetch * (DEPTH / FETCHES), thread % (SIDE / CHUNK)]
        }
    }

    /// This thread's chunks of a strip. The last rows stand in for those past them.
    fn fetch(&self, step: usize) -> [[T; CHUNK]; FETCHES] {
        std::array::from_fn(|fetch| {
            let [line, number] = self.own_chunk(fetch);
            if self.is_by_rows {
                self.matrix.at((self.first_row + line).min(self.rows - 1), step * (DEPTH / CHUNK) + number)
            } else {
                self.matrix
                    .at((self.first_row / CHUNK + number).min(self.rows / CHUNK - 1), step * DEPTH + line)
            }
        })
    }

    fn put(&self, chunks: [[T; CHUNK]; FETCHES], strip: &mut Strip<T>) {
        for fetch in 0..FETCHES {
            let [line, number] = self.own_chunk(fetch);
            strip[line * self.pitch() + number + LEAD] = chunks[fetch];
        }
    }
}
