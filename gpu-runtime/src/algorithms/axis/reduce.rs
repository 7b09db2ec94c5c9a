//! Reductions along an axis.

use super::{
    super::{Combine, Map, executor::Executor, operation::Same, reduce::Best, strategy::Strategy},
    rows::{Block, Pass, Piece, Plan, Team, Thread},
};
use crate::{
    Error, Result, StridedBufferView, StridedBufferViewMut, StridedView, StridedViewMut, prelude::*,
};

/// What makes one result of a row.
#[device]
pub(in super::super) trait Reduction<T>: DeviceCopy {
    type Total: DeviceCopy;
    type Output: DeviceCopy;
    const COMMUTES: bool;

    fn takes_empty_rows(&self) -> bool;
    fn empty(&self) -> Self::Total;
    /// Takes in an element that comes after all those of `total`.
    fn extend(&self, total: Self::Total, column: usize, value: T) -> Self::Total;
    fn join(&self, left: Self::Total, right: Self::Total) -> Self::Total;
    fn result(&self, total: Self::Total) -> Self::Output;
}

/// Combines `map` of each element by `op`.
#[derive(Clone, Copy, DeviceCopy)]
pub(in super::super) struct Fold<F, O> {
    map: F,
    op: O,
    has_identity: bool,
}

impl<F, O> Fold<F, O> {
    pub fn new(map: F, op: O) -> Self {
        Self { map, op, has_identity: true }
    }
}

impl<O> Fold<Same, O> {
    /// For an operation whose identity is no answer for a row.
    pub fn without_identity(op: O) -> Self {
        Self { map: Same, op, has_identity: false }
    }
}

#[device]
impl<T: DeviceCopy, F: Map<T>, O: Combine<F::Output>> Reduction<T> for Fold<F, O> {
    type Total = F::Output;
    type Output = F::Output;
    const COMMUTES: bool = O::COMMUTES;

    fn takes_empty_rows(&self) -> bool {
        self.has_identity
    }

    fn empty(&self) -> F::Output {
        self.op.identity()
    }

    fn extend(&self, total: F::Output, _: usize, value: T) -> F::Output {
        self.op.combine(total, self.map.apply(value))
    }

    fn join(&self, left: F::Output, right: F::Output) -> F::Output {
        self.op.combine(left, right)
    }

    fn result(&self, total: F::Output) -> F::Output {
        total
    }
}

/// Finds the first column of the `Min` or the `Max`.
#[derive(Clone, Copy, DeviceCopy)]
pub(in super::super) struct Find<O>(pub O);

#[device]
impl<T: Scalar, O: Combine<T>> Reduction<T> for Find<O> {
    type Total = (usize, T);
    type Output = usize;
    const COMMUTES: bool = true;

    fn takes_empty_rows(&self) -> bool {
        false
    }

    fn empty(&self) -> (usize, T) {
        // If no element is better than the identity, they all tie, and the first wins.
        (0, self.0.identity())
    }

    fn extend(&self, total: (usize, T), column: usize, value: T) -> (usize, T) {
        let best = self.0.combine(total.1, value);
        (if (best == value) & (best != total.1) { column } else { total.0 }, best)
    }

    fn join(&self, left: (usize, T), right: (usize, T)) -> (usize, T) {
        Best(self.0).combine(left, right)
    }

    fn result(&self, total: (usize, T)) -> usize {
        total.0
    }
}

pub(in super::super) fn run_reduce_axis<T: DeviceCopy, R: Reduction<T>, const N: usize, const M: usize>(
    on: Executor<'_>,
    input: StridedBufferView<'_, T, N>,
    axis: usize,
    output: StridedBufferViewMut<'_, R::Output, M>,
    reduction: R,
) -> Result<()> {
    check_axis(&input.shape(), axis, &output.shape(), reduction.takes_empty_rows())?;
    on.check_owner("input", input.device())?;
    on.check_owner("output", output.device())?;
    if output.is_empty() {
        return Ok(());
    }
    let order = std::array::from_fn(|new| if new == N - 1 { axis } else { new + usize::from(new >= axis) });
    let input = input.permuted_axes(order)?.lifted();
    let [volumes, planes, neighbours, _] = input.shape();
    let (input, mut output) = output.reshape([volumes, planes, neighbours, 1])?.simplify_with(input, 3);
    // A block's totals meet in shared memory.
    let may_reorder = R::COMMUTES && size_of::<R::Total>() <= 128;
    let plan = Plan::new(input, Strategy::of(on.device()), may_reorder);
    plan.run(on, false, |pass, totals, run| {
        run(if R::COMMUTES && plan.has_blocks() {
            reduce_rows::<T, R, Block>(input, reduction, pass, totals, &mut output)
        } else {
            reduce_rows::<T, R, Thread>(input, reduction, pass, totals, &mut output)
        })
    })
}

fn check_axis(input: &[usize], axis: usize, output: &[usize], may_be_empty: bool) -> Result<()> {
    let Some((before, [len, after @ ..])) = input.split_at_checked(axis) else {
        return Err(Error::InvalidInput(format!("`input` has the shape {input:?}, and so no axis {axis}")));
    };
    let (without, with_one) = ([before, after].concat(), [before, &[1], after].concat());
    if output != without && output != with_one {
        return Err(Error::InvalidInput(format!(
            "`input` has the shape {input:?}, so along axis {axis} `output` needs {without:?} or {with_one:?}, not {output:?}"
        )));
    }
    if *len == 0 && !may_be_empty {
        return Err(Error::InvalidInput(format!(
            "axis {axis} of `input` is empty, so it has no least or greatest element"
        )));
    }
    Ok(())
}

#[kernel]
fn reduce_rows<T: DeviceCopy, R: Reduction<T>, W: Team>(
    input: StridedView<T, 4>,
    reduction: R,
    pass: Pass,
    totals: &mut [R::Total],
    output: StridedViewMut<R::Output, 4>,
) {
    let piece = Piece::<W>::own(pass);
    let (row, join) = (piece.row_of(input), |left, right| reduction.join(left, right));
    let measure =
        || piece.fold(reduction.empty(), |total, column| reduction.extend(total, column, row[column]), join);
    if let Some(total) = piece.total(totals, measure, join)
        && W::leads()
    {
        piece.row_of_mut(output)[0] = reduction.result(total);
    }
}
