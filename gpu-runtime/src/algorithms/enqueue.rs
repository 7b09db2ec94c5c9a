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

pub use super::matmul::enqueue_gemm as gemm;
use super::{
    Combine, Map, Max, Min, Sum,
    axis::{Find, Fold, run_copy, run_layer_norm, run_reduce_axis, run_softmax},
    elementwise::{run_gather, run_map, run_map_in_place, run_scatter, run_zip_map, run_zip_map_in_place},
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
    Argument, AtomicInt, BufferView, BufferViewMut, DeviceCopy, Error, Float, Int, Result, Scalar, Stream,
    StridedView, StridedViewMut, View2, View2Mut,
};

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
    on_stream!(|on = stream, a, b| run_dot(on, a, b, result.into()))
}

/// Queues [`min`](fn@super::min). No elements are an [`Error::InvalidInput`].
pub fn min<'a, T: Scalar>(
    stream: &Stream,
    values: impl Argument<'a, &'a [T]>,
    result: impl Into<BufferViewMut<'a, T, 0>>,
) -> Result<()> {
    on_stream!(|on = stream, values| terms(not_empty(values)?, Same).reduce(on, Min, result.into()))
}

/// Queues [`max`](fn@super::max). No elements are an [`Error::InvalidInput`].
pub fn max<'a, T: Scalar>(
    stream: &Stream,
    values: impl Argument<'a, &'a [T]>,
    result: impl Into<BufferViewMut<'a, T, 0>>,
) -> Result<()> {
    on_stream!(|on = stream, values| terms(not_empty(values)?, Same).reduce(on, Max, result.into()))
}

/// Queues [`argmin`](fn@super::argmin). No elements are an [`Error::InvalidInput`].
pub fn argmin<'a, T: Scalar>(
    stream: &Stream,
    values: impl Argument<'a, &'a [T]>,
    result: impl Into<BufferViewMut<'a, usize, 0>>,
) -> Result<()> {
    on_stream!(|on = stream, values| run_position(on, not_empty(values)?, Min, result.into()))
}

/// Queues [`argmax`](fn@super::argmax). No elements are an [`Error::InvalidInput`].
pub fn argmax<'a, T: Scalar>(
    stream: &Stream,
    values: impl Argument<'a, &'a [T]>,
    result: impl Into<BufferViewMut<'a, usize, 0>>,
) -> Result<()> {
    on_stream!(|on = stream, values| run_position(on, not_empty(values)?, Max, result.into()))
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
    on_stream!(|on = stream, values| terms(values, map).reduce(on, op, result.into()))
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
    on_stream!(|on = stream, values| run_scan(on, values, op, Own::Included))
}

/// Queues [`exclusive_scan`](fn@super::exclusive_scan).
pub fn exclusive_scan<'a, T: DeviceCopy>(
    stream: &Stream,
    values: impl Argument<'a, &'a mut [T]>,
    op: impl Combine<T>,
) -> Result<()> {
    on_stream!(|on = stream, values| run_scan(on, values, op, Own::Excluded))
}

/// Queues [`map`](fn@super::map).
pub fn map<'a, T: DeviceCopy, M: Map<T>>(
    stream: &Stream,
    input: impl Argument<'a, &'a [T]>,
    output: impl Argument<'a, &'a mut [M::Output]>,
    op: M,
) -> Result<()> {
    on_stream!(|on = stream, input, output| run_map(on, input, output, op))
}

/// Queues [`map_in_place`](fn@super::map_in_place).
pub fn map_in_place<'a, T: DeviceCopy>(
    stream: &Stream,
    values: impl Argument<'a, &'a mut [T]>,
    op: impl Map<T, Output = T>,
) -> Result<()> {
    on_stream!(|on = stream, values| run_map_in_place(on, values, op))
}

/// Queues [`zip_map`](fn@super::zip_map).
pub fn zip_map<'a, A: DeviceCopy, B: DeviceCopy, M: Map<(A, B)>>(
    stream: &Stream,
    a: impl Argument<'a, &'a [A]>,
    b: impl Argument<'a, &'a [B]>,
    output: impl Argument<'a, &'a mut [M::Output]>,
    op: M,
) -> Result<()> {
    on_stream!(|on = stream, a, b, output| run_zip_map(on, a, b, output, op))
}

/// Queues [`zip_map_in_place`](fn@super::zip_map_in_place).
pub fn zip_map_in_place<'a, A: DeviceCopy, B: DeviceCopy>(
    stream: &Stream,
    a: impl Argument<'a, &'a mut [A]>,
    b: impl Argument<'a, &'a [B]>,
    op: impl Map<(A, B), Output = A>,
) -> Result<()> {
    on_stream!(|on = stream, a, b| run_zip_map_in_place(on, a, b, op))
}

/// Queues [`sort`](fn@super::sort).
pub fn sort<'a, T: Scalar>(stream: &Stream, keys: impl Argument<'a, &'a mut [T]>) -> Result<()> {
    on_stream!(|on = stream, keys| run_sort(on, keys))
}

/// Queues [`sort_by_key`](fn@super::sort_by_key).
pub fn sort_by_key<'a, K: Scalar, V: DeviceCopy>(
    stream: &Stream,
    keys: impl Argument<'a, &'a mut [K]>,
    values: impl Argument<'a, &'a mut [V]>,
) -> Result<()> {
    on_stream!(|on = stream, keys, values| run_sort_by_key(on, keys, values))
}

/// Queues [`select`](fn@super::select). `result` gets the number of elements selected.
pub fn select<'a, T: DeviceCopy>(
    stream: &Stream,
    input: impl Argument<'a, &'a [T]>,
    flags: impl Argument<'a, &'a [bool]>,
    output: impl Argument<'a, &'a mut [T]>,
    result: impl Into<BufferViewMut<'a, usize, 0>>,
) -> Result<()> {
    on_stream!(|on = stream, input, flags, output| run_select(on, input, flags, output, result.into()))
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
    on_stream!(|on = stream, values, counts| run_histogram(on, values, counts, bin))
}

/// Queues [`gather`](fn@super::gather).
pub fn gather<'a, T: DeviceCopy, I: Int>(
    stream: &Stream,
    input: impl Argument<'a, &'a [T]>,
    indices: impl Argument<'a, &'a [I]>,
    output: impl Argument<'a, &'a mut [T]>,
) -> Result<()> {
    on_stream!(|on = stream, input, indices, output| run_gather(on, input, indices, output))
}

/// Queues [`scatter`](fn@super::scatter).
pub fn scatter<'a, T: DeviceCopy, I: Int>(
    stream: &Stream,
    input: impl Argument<'a, &'a [T]>,
    indices: impl Argument<'a, &'a [I]>,
    output: impl Argument<'a, &'a mut [T]>,
) -> Result<()> {
    on_stream!(|on = stream, input, indices, output| run_scatter(on, input, indices, output))
}

/// Queues [`transpose`](fn@super::transpose).
pub fn transpose<'a, T: DeviceCopy>(
    stream: &Stream,
    input: impl Argument<'a, View2<'a, T>>,
    output: impl Argument<'a, View2Mut<'a, T>>,
) -> Result<()> {
    on_stream!(|on = stream, input, output| run_transpose(on, input, output))
}

/// Queues [`matmul`](fn@super::matmul).
pub fn matmul<'a, T: Scalar>(
    stream: &Stream,
    a: impl Argument<'a, View2<'a, T>>,
    b: impl Argument<'a, View2<'a, T>>,
    product: impl Argument<'a, View2Mut<'a, T>>,
) -> Result<()> {
    on_stream!(|on = stream, a, b, product| run_matmul(on, a, b, product))
}

/// Queues [`copy`](fn@super::copy).
pub fn copy<'a, T: DeviceCopy, const N: usize>(
    stream: &Stream,
    input: impl Argument<'a, StridedView<'a, T, N>>,
    output: impl Argument<'a, StridedViewMut<'a, T, N>>,
) -> Result<()> {
    on_stream!(|on = stream, input, output| run_copy(on, input, output))
}

/// Queues [`sum_axis`](fn@super::sum_axis).
pub fn sum_axis<'a, T: Scalar, const N: usize, const M: usize>(
    stream: &Stream,
    input: impl Argument<'a, StridedView<'a, T, N>>,
    axis: usize,
    output: impl Argument<'a, StridedViewMut<'a, T, M>>,
) -> Result<()> {
    on_stream!(|on = stream, input, output| run_reduce_axis(on, input, axis, output, Fold::new(Same, Sum)))
}

/// Queues [`min_axis`](fn@super::min_axis).
pub fn min_axis<'a, T: Scalar, const N: usize, const M: usize>(
    stream: &Stream,
    input: impl Argument<'a, StridedView<'a, T, N>>,
    axis: usize,
    output: impl Argument<'a, StridedViewMut<'a, T, M>>,
) -> Result<()> {
    on_stream!(|on = stream, input, output| run_reduce_axis(on, input, axis, output, Fold::without_identity(Min)))
}

/// Queues [`max_axis`](fn@super::max_axis).
pub fn max_axis<'a, T: Scalar, const N: usize, const M: usize>(
    stream: &Stream,
    input: impl Argument<'a, StridedView<'a, T, N>>,
    axis: usize,
    output: impl Argument<'a, StridedViewMut<'a, T, M>>,
) -> Result<()> {
    on_stream!(|on = stream, input, output| run_reduce_axis(on, input, axis, output, Fold::without_identity(Max)))
}

/// Queues [`argmin_axis`](fn@super::argmin_axis).
pub fn argmin_axis<'a, T: Scalar, const N: usize, const M: usize>(
    stream: &Stream,
    input: impl Argument<'a, StridedView<'a, T, N>>,
    axis: usize,
    output: impl Argument<'a, StridedViewMut<'a, usize, M>>,
) -> Result<()> {
    on_stream!(|on = stream, input, output| run_reduce_axis(on, input, axis, output, Find(Min)))
}

/// Queues [`argmax_axis`](fn@super::argmax_axis).
pub fn argmax_axis<'a, T: Scalar, const N: usize, const M: usize>(
    stream: &Stream,
    input: impl Argument<'a, StridedView<'a, T, N>>,
    axis: usize,
    output: impl Argument<'a, StridedViewMut<'a, usize, M>>,
) -> Result<()> {
    on_stream!(|on = stream, input, output| run_reduce_axis(on, input, axis, output, Find(Max)))
}

/// Queues [`reduce_axis`](fn@super::reduce_axis).
pub fn reduce_axis<'a, T: DeviceCopy, const N: usize, const M: usize>(
    stream: &Stream,
    input: impl Argument<'a, StridedView<'a, T, N>>,
    axis: usize,
    output: impl Argument<'a, StridedViewMut<'a, T, M>>,
    op: impl Combine<T>,
) -> Result<()> {
    on_stream!(|on = stream, input, output| run_reduce_axis(on, input, axis, output, Fold::new(Same, op)))
}

/// Queues [`map_reduce_axis`](fn@super::map_reduce_axis).
pub fn map_reduce_axis<'a, T: DeviceCopy, F: Map<T>, const N: usize, const M: usize>(
    stream: &Stream,
    input: impl Argument<'a, StridedView<'a, T, N>>,
    axis: usize,
    output: impl Argument<'a, StridedViewMut<'a, F::Output, M>>,
    map: F,
    op: impl Combine<F::Output>,
) -> Result<()> {
    on_stream!(|on = stream, input, output| run_reduce_axis(on, input, axis, output, Fold::new(map, op)))
}

/// Queues [`softmax`](fn@super::softmax).
pub fn softmax<'a, T: Float, const N: usize>(
    stream: &Stream,
    input: impl Argument<'a, StridedView<'a, T, N>>,
    output: impl Argument<'a, StridedViewMut<'a, T, N>>,
) -> Result<()> {
    on_stream!(|on = stream, input, output| run_softmax::<T, N, false>(on, Some(input), output))
}

/// Queues [`softmax_in_place`](fn@super::softmax_in_place).
pub fn softmax_in_place<'a, T: Float, const N: usize>(
    stream: &Stream,
    values: impl Argument<'a, StridedViewMut<'a, T, N>>,
) -> Result<()> {
    on_stream!(|on = stream, values| run_softmax::<T, N, true>(on, None, values))
}

/// Queues [`layer_norm`](fn@super::layer_norm).
pub fn layer_norm<'a, T: Float, const N: usize>(
    stream: &Stream,
    input: impl Argument<'a, StridedView<'a, T, N>>,
    weight: impl Argument<'a, &'a [T]>,
    bias: impl Argument<'a, &'a [T]>,
    epsilon: T,
    output: impl Argument<'a, StridedViewMut<'a, T, N>>,
) -> Result<()> {
    on_stream!(|on = stream, input, weight, bias, output| run_layer_norm(on, input, [weight, bias], epsilon, output))
}

fn not_empty<T: DeviceCopy>(values: BufferView<'_, T>) -> Result<BufferView<'_, T>> {
    if values.is_empty() {
        return Err(Error::InvalidInput("`values` is empty, so it has no least or greatest element".into()));
    }
    Ok(values)
}
