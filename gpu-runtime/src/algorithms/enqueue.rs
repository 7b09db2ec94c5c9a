//! The same algorithms on a stream. Each queues its work and returns, and a fault comes at the next wait.
//!
//! A single result goes to a [`Buffer<T, 0>`](crate::Buffer), which later kernels can take as `&T`.
//!
//! ```
//! use gpu_runtime::{algorithms::enqueue, prelude::*};
//!
//! let device = Device::best()?;
//! let (mut values, mut total) = (device.upload(&[1, 2, 3])?, device.upload_value(0)?);
//! let stream = device.stream()?;
//! enqueue::inclusive_sum(&stream, &mut values)?;
//! enqueue::sum(&stream, &values, &mut total)?;
//! assert_eq!(total.get()?, 10);
//! # Ok::<(), gpu_runtime::Error>(())
//! ```

use super::{
    Combine, Map, Max, Min, Sum,
    elementwise::{run_gather, run_map, run_map_in_place, run_scatter, run_zip_map, run_zip_map_in_place},
    executor::Executor,
    histogram::run_histogram,
    matmul::run_matmul,
    operation::{AsIndex, Same},
    reduce::{run_dot, run_position, terms},
    scan::{Own, run_scan},
    select::run_select,
    sort::{run_sort, run_sort_by_key},
    transpose::run_transpose,
};
use crate::{
    Argument, AtomicInt, BufferView, BufferViewMut, DeviceCopy, Error, Int, Result, Scalar, Stream,
    launch::Resident,
};

/// An argument as a view. It returns an error for host memory.
macro_rules! view {
    ($argument:ident) => {
        Resident::new($argument).into_view(stringify!($argument))?
    };
}

/// Queues [`sum`](fn@super::sum).
pub fn sum<'a, T: Scalar>(
    stream: &Stream,
    values: impl Argument<'a, &'a [T]>,
    result: impl Into<BufferViewMut<'a, T, 0>>,
) -> Result<()> {
    reduce(stream, values, Sum, result)
}

/// Queues [`dot`](fn@super::dot).
pub fn dot<'a, T: Scalar>(
    stream: &Stream,
    a: impl Argument<'a, &'a [T]>,
    b: impl Argument<'a, &'a [T]>,
    result: impl Into<BufferViewMut<'a, T, 0>>,
) -> Result<()> {
    run_dot(Executor::Stream(stream), view!(a), view!(b), result.into())
}

/// Queues [`min`](fn@super::min). No elements are an [`Error::InvalidInput`].
pub fn min<'a, T: Scalar>(
    stream: &Stream,
    values: impl Argument<'a, &'a [T]>,
    result: impl Into<BufferViewMut<'a, T, 0>>,
) -> Result<()> {
    reduce(stream, not_empty(view!(values))?, Min, result)
}

/// Queues [`max`](fn@super::max). No elements are an [`Error::InvalidInput`].
pub fn max<'a, T: Scalar>(
    stream: &Stream,
    values: impl Argument<'a, &'a [T]>,
    result: impl Into<BufferViewMut<'a, T, 0>>,
) -> Result<()> {
    reduce(stream, not_empty(view!(values))?, Max, result)
}

/// Queues [`argmin`](fn@super::argmin). No elements are an [`Error::InvalidInput`].
pub fn argmin<'a, T: Scalar>(
    stream: &Stream,
    values: impl Argument<'a, &'a [T]>,
    result: impl Into<BufferViewMut<'a, usize, 0>>,
) -> Result<()> {
    run_position(Executor::Stream(stream), not_empty(view!(values))?, Min, result.into())
}

/// Queues [`argmax`](fn@super::argmax). No elements are an [`Error::InvalidInput`].
pub fn argmax<'a, T: Scalar>(
    stream: &Stream,
    values: impl Argument<'a, &'a [T]>,
    result: impl Into<BufferViewMut<'a, usize, 0>>,
) -> Result<()> {
    run_position(Executor::Stream(stream), not_empty(view!(values))?, Max, result.into())
}

/// Queues [`reduce`](fn@super::reduce).
pub fn reduce<'a, T: DeviceCopy>(
    stream: &Stream,
    values: impl Argument<'a, &'a [T]>,
    op: impl Combine<T>,
    result: impl Into<BufferViewMut<'a, T, 0>>,
) -> Result<()> {
    map_reduce(stream, values, Same, op, result)
}

/// Queues [`map_reduce`](fn@super::map_reduce).
pub fn map_reduce<'a, T: DeviceCopy, M: Map<T>>(
    stream: &Stream,
    values: impl Argument<'a, &'a [T]>,
    map: M,
    op: impl Combine<M::Output>,
    result: impl Into<BufferViewMut<'a, M::Output, 0>>,
) -> Result<()> {
    terms(view!(values), map).reduce(Executor::Stream(stream), op, result.into())
}

/// Queues [`inclusive_sum`](fn@super::inclusive_sum).
pub fn inclusive_sum<'a, T: Scalar>(stream: &Stream, values: impl Argument<'a, &'a mut [T]>) -> Result<()> {
    inclusive_scan(stream, values, Sum)
}

/// Queues [`exclusive_sum`](fn@super::exclusive_sum).
pub fn exclusive_sum<'a, T: Scalar>(stream: &Stream, values: impl Argument<'a, &'a mut [T]>) -> Result<()> {
    exclusive_scan(stream, values, Sum)
}

/// Queues [`inclusive_scan`](fn@super::inclusive_scan).
pub fn inclusive_scan<'a, T: DeviceCopy>(
    stream: &Stream,
    values: impl Argument<'a, &'a mut [T]>,
    op: impl Combine<T>,
) -> Result<()> {
    run_scan(Executor::Stream(stream), view!(values), op, Own::Included)
}

/// Queues [`exclusive_scan`](fn@super::exclusive_scan).
pub fn exclusive_scan<'a, T: DeviceCopy>(
    stream: &Stream,
    values: impl Argument<'a, &'a mut [T]>,
    op: impl Combine<T>,
) -> Result<()> {
    run_scan(Executor::Stream(stream), view!(values), op, Own::Excluded)
}

/// Queues [`map`](fn@super::map).
pub fn map<'a, T: DeviceCopy, M: Map<T>>(
    stream: &Stream,
    input: impl Argument<'a, &'a [T]>,
    output: impl Argument<'a, &'a mut [M::Output]>,
    op: M,
) -> Result<()> {
    run_map(Executor::Stream(stream), view!(input), view!(output), op)
}

/// Queues [`map_in_place`](fn@super::map_in_place).
pub fn map_in_place<'a, T: DeviceCopy>(
    stream: &Stream,
    values: impl Argument<'a, &'a mut [T]>,
    op: impl Map<T, Output = T>,
) -> Result<()> {
    run_map_in_place(Executor::Stream(stream), view!(values), op)
}

/// Queues [`zip_map`](fn@super::zip_map).
pub fn zip_map<'a, A: DeviceCopy, B: DeviceCopy, M: Map<(A, B)>>(
    stream: &Stream,
    a: impl Argument<'a, &'a [A]>,
    b: impl Argument<'a, &'a [B]>,
    output: impl Argument<'a, &'a mut [M::Output]>,
    op: M,
) -> Result<()> {
    run_zip_map(Executor::Stream(stream), view!(a), view!(b), view!(output), op)
}

/// Queues [`zip_map_in_place`](fn@super::zip_map_in_place).
pub fn zip_map_in_place<'a, A: DeviceCopy, B: DeviceCopy>(
    stream: &Stream,
    a: impl Argument<'a, &'a mut [A]>,
    b: impl Argument<'a, &'a [B]>,
    op: impl Map<(A, B), Output = A>,
) -> Result<()> {
    run_zip_map_in_place(Executor::Stream(stream), view!(a), view!(b), op)
}

/// Queues [`sort`](fn@super::sort).
pub fn sort<'a, T: Scalar>(stream: &Stream, keys: impl Argument<'a, &'a mut [T]>) -> Result<()> {
    run_sort(Executor::Stream(stream), view!(keys))
}

/// Queues [`sort_by_key`](fn@super::sort_by_key).
pub fn sort_by_key<'a, K: Scalar, V: DeviceCopy>(
    stream: &Stream,
    keys: impl Argument<'a, &'a mut [K]>,
    values: impl Argument<'a, &'a mut [V]>,
) -> Result<()> {
    run_sort_by_key(Executor::Stream(stream), view!(keys), view!(values))
}

/// Queues [`select`](fn@super::select). `result` gets the number of elements selected.
pub fn select<'a, T: DeviceCopy>(
    stream: &Stream,
    input: impl Argument<'a, &'a [T]>,
    flags: impl Argument<'a, &'a [bool]>,
    output: impl Argument<'a, &'a mut [T]>,
    result: impl Into<BufferViewMut<'a, usize, 0>>,
) -> Result<()> {
    run_select(Executor::Stream(stream), view!(input), view!(flags), view!(output), result.into())
}

/// Queues [`histogram`](fn@super::histogram).
pub fn histogram<'a, T: Int, C: AtomicInt>(
    stream: &Stream,
    values: impl Argument<'a, &'a [T]>,
    counts: impl Argument<'a, &'a mut [C]>,
) -> Result<()> {
    histogram_by(stream, values, counts, AsIndex)
}

/// Queues [`histogram_by`](fn@super::histogram_by).
pub fn histogram_by<'a, T: DeviceCopy, C: AtomicInt>(
    stream: &Stream,
    values: impl Argument<'a, &'a [T]>,
    counts: impl Argument<'a, &'a mut [C]>,
    bin: impl Map<T, Output = usize>,
) -> Result<()> {
    run_histogram(Executor::Stream(stream), view!(values), view!(counts), bin)
}

/// Queues [`gather`](fn@super::gather).
pub fn gather<'a, T: DeviceCopy, I: Int>(
    stream: &Stream,
    input: impl Argument<'a, &'a [T]>,
    indices: impl Argument<'a, &'a [I]>,
    output: impl Argument<'a, &'a mut [T]>,
) -> Result<()> {
    run_gather(Executor::Stream(stream), view!(input), view!(indices), view!(output))
}

/// Queues [`scatter`](fn@super::scatter).
pub fn scatter<'a, T: DeviceCopy, I: Int>(
    stream: &Stream,
    input: impl Argument<'a, &'a [T]>,
    indices: impl Argument<'a, &'a [I]>,
    output: impl Argument<'a, &'a mut [T]>,
) -> Result<()> {
    run_scatter(Executor::Stream(stream), view!(input), view!(indices), view!(output))
}

/// Queues [`transpose`](fn@super::transpose).
pub fn transpose<'a, T: DeviceCopy>(
    stream: &Stream,
    input: impl Into<BufferView<'a, T, 2>>,
    output: impl Into<BufferViewMut<'a, T, 2>>,
) -> Result<()> {
    run_transpose(Executor::Stream(stream), input.into(), output.into())
}

/// Queues [`matmul`](fn@super::matmul).
pub fn matmul<'a, T: Scalar>(
    stream: &Stream,
    a: impl Into<BufferView<'a, T, 2>>,
    b: impl Into<BufferView<'a, T, 2>>,
    product: impl Into<BufferViewMut<'a, T, 2>>,
) -> Result<()> {
    run_matmul(Executor::Stream(stream), a.into(), b.into(), product.into())
}

fn not_empty<T: DeviceCopy>(values: BufferView<'_, T>) -> Result<BufferView<'_, T>> {
    if values.is_empty() {
        return Err(Error::InvalidInput("`values` is empty, so it has no least or greatest element".into()));
    }
    Ok(values)
}
