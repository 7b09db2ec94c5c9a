//! The algorithms that take strided views as they are: a copy, and those that work along one axis.

mod normalise;
mod reduce;
mod rows;

pub(super) use self::{
    normalise::{run_layer_norm, run_softmax},
    reduce::{Find, Fold, run_reduce_axis},
};
use super::executor::Executor;
use crate::{Error, Result, StridedBufferView, StridedBufferViewMut, launch::copying, prelude::*};

pub(super) fn run_copy<T: DeviceCopy, const N: usize>(
    on: Executor<'_>,
    input: StridedBufferView<'_, T, N>,
    output: StridedBufferViewMut<'_, T, N>,
) -> Result<()> {
    check_shapes(&input.shape(), &output.shape())?;
    on.run(copying(input, output), Grid::per_element())
}

fn check_shapes(input: &[usize], output: &[usize]) -> Result<()> {
    if input == output {
        return Ok(());
    }
    Err(Error::InvalidInput(format!("`input` has the shape {input:?}, but `output` has {output:?}")))
}
