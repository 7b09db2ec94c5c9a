//! The loops that add up terms, one for each way in which the factors can lie.

use std::array;

use super::{
    super::product::add_product,
    Matrix, each_own,
    plan::{DOTS, MAX_VECTORS, ROWS, strip_vectors},
};
use crate::{Widen, prelude::*};

/// The rows of `b` that are read side by side for a single row of sums.
const STREAMS: usize = 8;

/// Adds a product to `sums`, or if it `is_first` sets them to it, a strip of a few vectors at a time. The rows of `b`
/// are dense, and whole vectors.
#[device]
pub(super) fn add_strips<A: Widen, B: Widen<Wide = A::Wide>>(
    a: Matrix<'_, A>,
    b: Matrix<'_, B>,
    [rows, depth, columns]: [usize; 3],
    sums: &mut [A::Wide],
    (pitch, is_first): (usize, bool),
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
                    (pitch, is_first),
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
    (pitch, is_first): (usize, bool),
) {
    let (lanes, lane) = (block_dim().x, thread_idx().x);
    let (step, width) = (a.strides[1], vectors * lanes);
    let own = |vector: usize| vector.min(vectors - 1) * lanes + lane;
    // The rows are equally long, so the loop's own test keeps their index in range.
    let len = (depth - 1) * step + 1;
    let (mut factors, mut totals) = ([a.run(0, len); ROWS], [[A::Wide::ZERO; MAX_VECTORS]; ROWS]);
    for row in 0..ROWS {
        factors[row] = a.run(row.min(rows - 1), len);
    }
    if !is_first {
        for row in 0..ROWS {
            let sums = &sums[row * pitch..][..width];
            for vector in 0..most {
                totals[row][vector] = sums[own(vector)];
            }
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
pub(super) fn add_rows<A: Widen, B: Widen<Wide = A::Wide>>(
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
pub(super) fn add_dots<B: Widen>(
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
