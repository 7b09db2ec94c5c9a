//! The algorithms with a thread for each element.

use super::{Map, check_lengths, executor::Executor, operation::as_index};
use crate::{BufferView, BufferViewMut, Result, prelude::*};

pub(super) fn run_map<T: DeviceCopy, M: Map<T>>(
    on: Executor<'_>,
    input: BufferView<'_, T>,
    output: BufferViewMut<'_, M::Output>,
    op: M,
) -> Result<()> {
    check_lengths(("input", input.len()), ("output", output.len()))?;
    on.run(map(input, output, op), input.len())
}

#[kernel]
fn map<T: DeviceCopy, M: Map<T>>(input: &[T], output: &mut [M::Output], op: M) {
    let i = global_id().x;
    output[i] = op.apply(input[i]);
}

pub(super) fn run_map_in_place<T: DeviceCopy>(
    on: Executor<'_>,
    values: BufferViewMut<'_, T>,
    op: impl Map<T, Output = T>,
) -> Result<()> {
    let len = values.len();
    on.run(map_in_place(values, op), len)
}

#[kernel]
fn map_in_place<T: DeviceCopy, M: Map<T, Output = T>>(values: &mut [T], op: M) {
    let i = global_id().x;
    values[i] = op.apply(values[i]);
}

pub(super) fn run_zip_map<A: DeviceCopy, B: DeviceCopy, M: Map<(A, B)>>(
    on: Executor<'_>,
    a: BufferView<'_, A>,
    b: BufferView<'_, B>,
    output: BufferViewMut<'_, M::Output>,
    op: M,
) -> Result<()> {
    check_lengths(("a", a.len()), ("b", b.len()))?;
    check_lengths(("a", a.len()), ("output", output.len()))?;
    on.run(zip_map(a, b, output, op), a.len())
}

#[kernel]
fn zip_map<A: DeviceCopy, B: DeviceCopy, M: Map<(A, B)>>(a: &[A], b: &[B], output: &mut [M::Output], op: M) {
    let i = global_id().x;
    output[i] = op.apply((a[i], b[i]));
}

pub(super) fn run_zip_map_in_place<A: DeviceCopy, B: DeviceCopy>(
    on: Executor<'_>,
    a: BufferViewMut<'_, A>,
    b: BufferView<'_, B>,
    op: impl Map<(A, B), Output = A>,
) -> Result<()> {
    check_lengths(("a", a.len()), ("b", b.len()))?;
    on.run(zip_map_in_place(a, b, op), b.len())
}

#[kernel]
fn zip_map_in_place<A: DeviceCopy, B: DeviceCopy, M: Map<(A, B), Output = A>>(a: &mut [A], b: &[B], op: M) {
    let i = global_id().x;
    a[i] = op.apply((a[i], b[i]));
}

pub(super) fn run_gather<T: DeviceCopy, I: Int>(
    on: Executor<'_>,
    input: BufferView<'_, T>,
    indices: BufferView<'_, I>,
    output: BufferViewMut<'_, T>,
) -> Result<()> {
    check_lengths(("indices", indices.len()), ("output", output.len()))?;
    on.run(gather(input, indices, output), indices.len())
}

#[kernel]
fn gather<T: DeviceCopy, I: Int>(input: &[T], indices: &[I], output: &mut [T]) {
    let i = global_id().x;
    output[i] = input[as_index(indices[i])];
}

pub(super) fn run_scatter<T: DeviceCopy, I: Int>(
    on: Executor<'_>,
    input: BufferView<'_, T>,
    indices: BufferView<'_, I>,
    output: BufferViewMut<'_, T>,
) -> Result<()> {
    check_lengths(("input", input.len()), ("indices", indices.len()))?;
    on.run(scatter(input, indices, output), indices.len())
}

#[kernel]
fn scatter<T: DeviceCopy, I: Int>(input: &[T], indices: &[I], output: &mut [T]) {
    let i = global_id().x;
    output[as_index(indices[i])] = input[i];
}
