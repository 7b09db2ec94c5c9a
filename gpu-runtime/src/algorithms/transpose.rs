//! Transposition through a square tile, so that both reads and writes go along rows.

use super::{
    executor::Executor,
    strategy::{Strategy, THREADS},
};
use crate::{BufferView, BufferViewMut, Error, Result, View2, View2Mut, prelude::*};

const SIDE: usize = 32;
/// A tile of larger elements would not fit shared memory, and each of those is a long access by itself.
const MAX_TILED_BYTES: usize = 24;

pub(super) fn run_transpose<T: DeviceCopy>(
    on: Executor<'_>,
    input: BufferView<'_, T, 2>,
    output: BufferViewMut<'_, T, 2>,
) -> Result<()> {
    let (shape @ [rows, columns], found) = (input.shape(), output.shape());
    if found != [columns, rows] {
        let text =
            format!("`input` has the shape {shape:?}, so `output` needs [{columns}, {rows}], not {found:?}");
        return Err(Error::InvalidInput(text));
    }
    let tiles = (columns.div_ceil(SIDE), rows.div_ceil(SIDE));
    if const { size_of::<T>() > MAX_TILED_BYTES } {
        on.run(transpose(input, output), (columns, rows))
    } else if Strategy::of(on.device()) == Strategy::Serial {
        on.run(transpose_tiles::<T, 1, 1>(input, output), Grid::new(tiles, 1))
    } else {
        let grid = Grid::new(tiles, (SIDE, THREADS / SIDE));
        on.run(transpose_tiles::<T, SIDE, { THREADS / SIDE }>(input, output), grid)
    }
}

#[kernel]
fn transpose<T: DeviceCopy>(input: View2<T>, mut output: View2Mut<T>) {
    let Dim3 { x, y, .. } = global_id();
    output[[x, y]] = input[[y, x]];
}

/// For blocks of `WIDTH` by `HEIGHT` threads.
#[kernel]
fn transpose_tiles<T: DeviceCopy, const WIDTH: usize, const HEIGHT: usize>(
    input: View2<T>,
    mut output: View2Mut<T>,
) {
    // The spare column puts the elements of a column in different banks.
    let tile = shared::<[[T; SIDE + 1]; SIDE]>();
    let ([rows, columns], top, left) = (input.shape(), block_idx().y * SIDE, block_idx().x * SIDE);
    each_cell::<WIDTH, HEIGHT>(|y, x| {
        if top + y < rows && left + x < columns {
            tile[y][x] = input[[top + y, left + x]];
        }
    });
    sync_threads();
    each_cell::<WIDTH, HEIGHT>(|y, x| {
        if left + y < columns && top + x < rows {
            output[[left + y, top + x]] = tile[x][y];
        }
    });
}

#[device]
fn each_cell<const WIDTH: usize, const HEIGHT: usize>(mut visit: impl FnMut(usize, usize)) {
    for row in 0..SIDE / HEIGHT {
        for column in 0..SIDE / WIDTH {
            visit(row * HEIGHT + thread_idx().y % HEIGHT, column * WIDTH + thread_idx().x % WIDTH);
        }
    }
}
