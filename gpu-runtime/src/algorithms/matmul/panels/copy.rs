//! The copies that make a slab and a panel.

use std::array;

use super::{Matrix, each_own};
use crate::{Widen, prelude::*};

/// The neighbours that a thread of a transposing copy reads at once.
const RUN: usize = 8;

/// Copies rows to places that are `pitch` apart, with zeros to the end of their last vectors.
#[device]
pub(super) fn copy_rows<T: Widen>(
    source: Matrix<'_, T>,
    [rows, columns]: [usize; 2],
    target: &mut [T::Wide],
    pitch: usize,
) {
    let lanes = block_dim().x;
    for row in 0..rows {
        if !columns.is_multiple_of(lanes) {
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

/// As [`copy_rows`], for a source whose columns are dense. The last column stands in for those past it. Returns how many
/// rows it has copied, which is all but a few.
#[device]
pub(super) fn copy_across<T: Widen>(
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
