//! Softmax and layer normalisation, each of which measures a row and then writes it.

use super::{
    super::{check_lengths, executor::Executor, strategy::Strategy},
    check_shapes,
    rows::{Block, Pass, Piece, Plan, Team, Thread},
};
use crate::{
    BufferView, Error, Result, StridedBufferView, StridedBufferViewMut, StridedView, StridedViewMut,
    prelude::*,
};

/// With `IN_PLACE` there is no input.
pub(in super::super) fn run_softmax<T: Float, const N: usize, const IN_PLACE: bool>(
    on: Executor<'_>,
    input: Option<StridedBufferView<'_, T, N>>,
    output: StridedBufferViewMut<'_, T, N>,
) -> Result<()> {
    check_shapes(&input.map_or(output.shape(), |input| input.shape()), &output.shape())?;
    let (input, mut output) = match input {
        Some(input) => output.lifted().simplify_with(input.lifted(), 3),
        None => (output.nothing(), output.lifted().simplify(3)),
    };
    if output.is_empty() {
        return Ok(());
    }
    let plan = Plan::new(if IN_PLACE { output.as_view() } else { input }, Strategy::of(on.device()), true);
    plan.run(on, true, |pass, totals, run| {
        run(if plan.has_blocks() {
            softmax::<T, IN_PLACE, Block>(input, pass, totals, &mut output)
        } else {
            softmax::<T, IN_PLACE, Thread>(input, pass, totals, &mut output)
        })
    })
}

/// The greatest of some numbers, and the sum of `exp` of their distances from it.
#[derive(Clone, Copy, DeviceCopy)]
struct Exponentials<T> {
    greatest: T,
    sum: T,
}

/// What to take off before `exp`, so that it cannot overflow. Where all are masked, infinities must not cancel.
#[device]
fn shift_for<T: Float>(greatest: T) -> T {
    if greatest == T::NEG_INFINITY { T::ZERO } else { greatest }
}

#[kernel]
fn softmax<T: Float, const IN_PLACE: bool, W: Team>(
    input: StridedView<T, 4>,
    pass: Pass,
    totals: &mut [Exponentials<T>],
    output: StridedViewMut<T, 4>,
) {
    let piece = Piece::<W>::own(pass);
    let mut result = piece.row_of_mut(output);
    let apart = if IN_PLACE { None } else { Some(piece.row_of(input)) };
    let row = apart.unwrap_or(result.as_view());
    let measure = || {
        let greatest = piece.fold(T::NEG_INFINITY, |so_far, column| so_far.max(row[column]), |a, b| a.max(b));
        let shift = shift_for(greatest);
        Exponentials { greatest, sum: piece.sum(|column| (row[column] - shift).exp()) }
    };
    let join = |a: Exponentials<T>, b: Exponentials<T>| {
        let greatest = a.greatest.max(b.greatest);
        let shift = shift_for(greatest);
        Exponentials {
            greatest,
            sum: a.sum * (a.greatest - shift).exp() + b.sum * (b.greatest - shift).exp(),
        }
    };
    if let Some(Exponentials { greatest, sum }) = piece.total(totals, measure, join) {
        let (shift, scale) = (shift_for(greatest), if sum == T::ZERO { T::ZERO } else { sum.recip() });
        W::share(piece.columns(), |column| {
            result[column] = (apart.unwrap_or(result.as_view())[column] - shift).exp() * scale
        });
    }
}

pub(in super::super) fn run_layer_norm<T: Float, const N: usize>(
    on: Executor<'_>,
    input: StridedBufferView<'_, T, N>,
    [weight, bias]: [BufferView<'_, T>; 2],
    epsilon: T,
    output: StridedBufferViewMut<'_, T, N>,
) -> Result<()> {
    check_shapes(&input.shape(), &output.shape())?;
    let (input, mut output) = output.lifted().simplify_with(input.lifted(), 3);
    let (len, weights) = (input.shape()[3], weight.len());
    if len != weights {
        return Err(Error::InvalidInput(format!(
            "a row of `input` has {len} elements, but `weight` has {weights}"
        )));
    }
    check_lengths(("weight", weights), ("bias", bias.len()))?;
    if output.is_empty() {
        return Ok(());
    }
    let plan = Plan::new(input, Strategy::of(on.device()), true);
    plan.run(on, true, |pass, totals, run| {
        run(if plan.has_blocks() {
            layer_norm::<T, Block>(input, weight, bias, epsilon, pass, totals, &mut output)
        } else {
            layer_norm::<T, Thread>(input, weight, bias, epsilon, pass, totals, &mut output)
        })
    })
}

/// The count and the mean of some numbers, and the sum of their squared distances from it.
#[derive(Clone, Copy, DeviceCopy)]
struct Moments<T> {
    count: T,
    mean: T,
    squares: T,
}

#[kernel]
fn layer_norm<T: Float, W: Team>(
    input: StridedView<T, 4>,
    weight: &[T],
    bias: &[T],
    epsilon: T,
    pass: Pass,
    totals: &mut [Moments<T>],
    output: StridedViewMut<T, 4>,
) {
    let piece = Piece::<W>::own(pass);
    let (row, mut result) = (piece.row_of(input), piece.row_of_mut(output));
    // The mean comes first, as the difference of two large sums would lose a small variance.
    let measure = || {
        let count = piece.columns().len().cast::<T>();
        let mean = piece.sum(|column| row[column]) / count;
        let squares = piece.sum(|column| (row[column] - mean) * (row[column] - mean));
        Moments { count, mean, squares }
    };
    let join = |a: Moments<T>, b: Moments<T>| {
        let (count, distance) = (a.count + b.count, b.mean - a.mean);
        let step = distance * (b.count / count);
        Moments { count, mean: a.mean + step, squares: a.squares + b.squares + distance * step * a.count }
    };
    if let Some(Moments { count, mean, squares }) = piece.total(totals, measure, join) {
        let scale = (squares / count + epsilon).sqrt().recip();
        W::share(piece.columns(), |column| {
            result[column] = (row[column] - mean) * scale * weight[column] + bias[column]
        });
    }
}
