//! The algorithms that wait for their result.

use super::{
    Combine, Map, Max, Min, Sum,
    axis::{Find, Fold, run_copy, run_layer_norm, run_reduce_axis, run_softmax},
    elementwise::{run_gather, run_map, run_map_in_place, run_scatter, run_zip_map, run_zip_map_in_place},
    executor::{wait, wait_for},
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
    Argument, AtomicInt, DeviceCopy, Float, Int, Result, Scalar, StridedView, StridedViewMut, View2, View2Mut,
};

/// The sum of the elements, or 0 if there are none. Integers wrap.
///
/// Floats are added in an order that depends only on the length and the kind of device, so the result has the
/// same bits on every run.
pub fn sum<'a, T: Scalar>(values: impl Argument<'a, &'a [T]>) -> Result<T> {
    reduce(values, Sum)
}

/// The sum of `a[i] * b[i]`, added as by [`sum`].
pub fn dot<'a, T: Scalar>(a: impl Argument<'a, &'a [T]>, b: impl Argument<'a, &'a [T]>) -> Result<T> {
    with_views!(|device, a, b| wait_for(device, |on, result| run_dot(on, a, b, result)))
}

/// The least element, or `None` if there are none. A NaN is passed over, unless all elements are NaN.
pub fn min<'a, T: Scalar>(values: impl Argument<'a, &'a [T]>) -> Result<Option<T>> {
    with_views!(|device, values| (!values.is_empty()).then(|| reduce(values, Min)).transpose())
}

/// The greatest element, or `None` if there are none. A NaN is passed over, unless all elements are NaN.
pub fn max<'a, T: Scalar>(values: impl Argument<'a, &'a [T]>) -> Result<Option<T>> {
    with_views!(|device, values| (!values.is_empty()).then(|| reduce(values, Max)).transpose())
}

/// The index of the first element that is the [`min`], or `None` if there are none.
pub fn argmin<'a, T: Scalar>(values: impl Argument<'a, &'a [T]>) -> Result<Option<usize>> {
    with_views!(|device, values| {
        let find = || wait_for(device, |on, result| run_position(on, values, Min, result));
        (!values.is_empty()).then(find).transpose()
    })
}

/// The index of the first element that is the [`max`], or `None` if there are none.
pub fn argmax<'a, T: Scalar>(values: impl Argument<'a, &'a [T]>) -> Result<Option<usize>> {
    with_views!(|device, values| {
        let find = || wait_for(device, |on, result| run_position(on, values, Max, result));
        (!values.is_empty()).then(find).transpose()
    })
}

/// Combines all elements by `op`. No elements give its identity.
pub fn reduce<'a, T: DeviceCopy>(values: impl Argument<'a, &'a [T]>, op: impl Combine<T>) -> Result<T> {
    map_reduce(values, Same, op)
}

/// Combines `map` of each element by `op`, with no buffer in between.
pub fn map_reduce<'a, T: DeviceCopy, M: Map<T>>(
    values: impl Argument<'a, &'a [T]>,
    map: M,
    op: impl Combine<M::Output>,
) -> Result<M::Output> {
    with_views!(|device, values| wait_for(device, |on, result| terms(values, map).reduce(on, op, result)))
}

/// Replaces each element by the [`sum`] of all up to and including it: `[1, 2, 3]` becomes `[1, 3, 6]`.
pub fn inclusive_sum<'a, T: Scalar>(values: impl Argument<'a, &'a mut [T]>) -> Result<()> {
    inclusive_scan(values, Sum)
}

/// Replaces each element by the [`sum`] of all before it: `[1, 2, 3]` becomes `[0, 1, 3]`.
pub fn exclusive_sum<'a, T: Scalar>(values: impl Argument<'a, &'a mut [T]>) -> Result<()> {
    exclusive_scan(values, Sum)
}

/// Replaces each element by all up to and including it, combined by `op`.
pub fn inclusive_scan<'a, T: DeviceCopy>(
    values: impl Argument<'a, &'a mut [T]>,
    op: impl Combine<T>,
) -> Result<()> {
    with_views!(|device, values| wait(device, |on| run_scan(on, values, op, Own::Included)))
}

/// Replaces each element by all before it, combined by `op`. The first becomes the identity.
pub fn exclusive_scan<'a, T: DeviceCopy>(
    values: impl Argument<'a, &'a mut [T]>,
    op: impl Combine<T>,
) -> Result<()> {
    with_views!(|device, values| wait(device, |on| run_scan(on, values, op, Own::Excluded)))
}

/// `output[i] = op.apply(input[i])`.
pub fn map<'a, T: DeviceCopy, M: Map<T>>(
    input: impl Argument<'a, &'a [T]>,
    output: impl Argument<'a, &'a mut [M::Output]>,
    op: M,
) -> Result<()> {
    with_views!(|device, input, output| wait(device, |on| run_map(on, input, output, op)))
}

/// `values[i] = op.apply(values[i])`.
pub fn map_in_place<'a, T: DeviceCopy>(
    values: impl Argument<'a, &'a mut [T]>,
    op: impl Map<T, Output = T>,
) -> Result<()> {
    with_views!(|device, values| wait(device, |on| run_map_in_place(on, values, op)))
}

/// `output[i] = op.apply((a[i], b[i]))`.
pub fn zip_map<'a, A: DeviceCopy, B: DeviceCopy, M: Map<(A, B)>>(
    a: impl Argument<'a, &'a [A]>,
    b: impl Argument<'a, &'a [B]>,
    output: impl Argument<'a, &'a mut [M::Output]>,
    op: M,
) -> Result<()> {
    with_views!(|device, a, b, output| wait(device, |on| run_zip_map(on, a, b, output, op)))
}

/// `a[i] = op.apply((a[i], b[i]))`.
pub fn zip_map_in_place<'a, A: DeviceCopy, B: DeviceCopy>(
    a: impl Argument<'a, &'a mut [A]>,
    b: impl Argument<'a, &'a [B]>,
    op: impl Map<(A, B), Output = A>,
) -> Result<()> {
    with_views!(|device, a, b| wait(device, |on| run_zip_map_in_place(on, a, b, op)))
}

/// Sorts in rising order, and floats as `total_cmp` orders them. It takes a temporary buffer of the same
/// size.
pub fn sort<'a, T: Scalar>(keys: impl Argument<'a, &'a mut [T]>) -> Result<()> {
    with_views!(|device, keys| wait(device, |on| run_sort(on, keys)))
}

/// [Sorts](sort) `keys`, and moves each of `values` with its key. Equal keys keep their order.
pub fn sort_by_key<'a, K: Scalar, V: DeviceCopy>(
    keys: impl Argument<'a, &'a mut [K]>,
    values: impl Argument<'a, &'a mut [V]>,
) -> Result<()> {
    with_views!(|device, keys, values| wait(device, |on| run_sort_by_key(on, keys, values)))
}

/// Copies the elements whose flag is set to the start of `output`, in order, and returns their number.
///
/// `output` must be at least as long as `input`. The rest of it stays as it is.
pub fn select<'a, T: DeviceCopy>(
    input: impl Argument<'a, &'a [T]>,
    flags: impl Argument<'a, &'a [bool]>,
    output: impl Argument<'a, &'a mut [T]>,
) -> Result<usize> {
    with_views!(|device, input, flags, output| wait_for(device, |on, result| run_select(
        on, input, flags, output, result
    )))
}

/// Sets `counts[i]` to the number of elements that are `i`. Those with no place in `counts` are left out.
pub fn histogram<'a, T: Int, C: AtomicInt>(
    values: impl Argument<'a, &'a [T]>,
    counts: impl Argument<'a, &'a mut [C]>,
) -> Result<()> {
    histogram_by(values, counts, AsIndex)
}

/// The [`histogram`] of `bin` of each element.
pub fn histogram_by<'a, T: DeviceCopy, C: AtomicInt>(
    values: impl Argument<'a, &'a [T]>,
    counts: impl Argument<'a, &'a mut [C]>,
    bin: impl Map<T, Output = usize>,
) -> Result<()> {
    with_views!(|device, values, counts| wait(device, |on| run_histogram(on, values, counts, bin)))
}

/// `output[i] = input[indices[i]]`. An index out of range is a fault.
pub fn gather<'a, T: DeviceCopy, I: Int>(
    input: impl Argument<'a, &'a [T]>,
    indices: impl Argument<'a, &'a [I]>,
    output: impl Argument<'a, &'a mut [T]>,
) -> Result<()> {
    with_views!(|device, input, indices, output| wait(device, |on| run_gather(on, input, indices, output)))
}

/// `output[indices[i]] = input[i]`. An index out of range is a fault.
///
/// An index that comes twice is a race: it leaves an unspecified value, and the emulator reports it.
pub fn scatter<'a, T: DeviceCopy, I: Int>(
    input: impl Argument<'a, &'a [T]>,
    indices: impl Argument<'a, &'a [I]>,
    output: impl Argument<'a, &'a mut [T]>,
) -> Result<()> {
    with_views!(|device, input, indices, output| wait(device, |on| run_scatter(on, input, indices, output)))
}

/// `output[[column, row]] = input[[row, column]]`.
pub fn transpose<'a, T: DeviceCopy>(
    input: impl Argument<'a, View2<'a, T>>,
    output: impl Argument<'a, View2Mut<'a, T>>,
) -> Result<()> {
    with_views!(|device, input, output| wait(device, |on| run_transpose(on, input, output)))
}

/// Overwrites `product` with the matrix product of `a` and `b`. Integers wrap.
///
/// For `f32` and `f64`, an element's terms are added in order by `mul_add`, so all devices give the same
/// bits. For transposed factors, batches, half precision or thin shapes, take [`gemm`](super::gemm).
pub fn matmul<'a, T: Scalar>(
    a: impl Argument<'a, View2<'a, T>>,
    b: impl Argument<'a, View2<'a, T>>,
    product: impl Argument<'a, View2Mut<'a, T>>,
) -> Result<()> {
    with_views!(|device, a, b, product| wait(device, |on| run_matmul(on, a, b, product)))
}

/// Copies an array into another of its shape. Either may have any strides.
pub fn copy<'a, T: DeviceCopy, const N: usize>(
    input: impl Argument<'a, StridedView<'a, T, N>>,
    output: impl Argument<'a, StridedViewMut<'a, T, N>>,
) -> Result<()> {
    with_views!(|device, input, output| wait(device, |on| run_copy(on, input, output)))
}

/// The [`sum`] along an axis. `output` has the shape of `input` without that axis, or with 1 for it.
///
/// ```
/// use gpu_runtime::{algorithms, prelude::*};
///
/// let (matrix, mut sums) = (Device::best()?.upload_shaped([2, 3], &[1, 2, 3, 4, 5, 6])?, [0; 3]);
/// algorithms::sum_axis(&matrix, 0, &mut sums)?;
/// assert_eq!(sums, [5, 7, 9]);
/// # Ok::<(), gpu_runtime::Error>(())
/// ```
pub fn sum_axis<'a, T: Scalar, const N: usize, const M: usize>(
    input: impl Argument<'a, StridedView<'a, T, N>>,
    axis: usize,
    output: impl Argument<'a, StridedViewMut<'a, T, M>>,
) -> Result<()> {
    with_views!(|device, input, output| wait(device, |on| run_reduce_axis(
        on,
        input,
        axis,
        output,
        Fold::new(Same, Sum)
    )))
}

/// The [`min`] along an axis, which must not be empty. `output` is as for [`sum_axis`].
pub fn min_axis<'a, T: Scalar, const N: usize, const M: usize>(
    input: impl Argument<'a, StridedView<'a, T, N>>,
    axis: usize,
    output: impl Argument<'a, StridedViewMut<'a, T, M>>,
) -> Result<()> {
    with_views!(|device, input, output| wait(device, |on| run_reduce_axis(
        on,
        input,
        axis,
        output,
        Fold::without_identity(Min)
    )))
}

/// The [`max`] along an axis, which must not be empty. `output` is as for [`sum_axis`].
pub fn max_axis<'a, T: Scalar, const N: usize, const M: usize>(
    input: impl Argument<'a, StridedView<'a, T, N>>,
    axis: usize,
    output: impl Argument<'a, StridedViewMut<'a, T, M>>,
) -> Result<()> {
    with_views!(|device, input, output| wait(device, |on| run_reduce_axis(
        on,
        input,
        axis,
        output,
        Fold::without_identity(Max)
    )))
}

/// The [`argmin`] along an axis, which must not be empty. `output` is as for [`sum_axis`].
pub fn argmin_axis<'a, T: Scalar, const N: usize, const M: usize>(
    input: impl Argument<'a, StridedView<'a, T, N>>,
    axis: usize,
    output: impl Argument<'a, StridedViewMut<'a, usize, M>>,
) -> Result<()> {
    with_views!(|device, input, output| wait(device, |on| run_reduce_axis(
        on,
        input,
        axis,
        output,
        Find(Min)
    )))
}

/// The [`argmax`] along an axis, which must not be empty. `output` is as for [`sum_axis`].
pub fn argmax_axis<'a, T: Scalar, const N: usize, const M: usize>(
    input: impl Argument<'a, StridedView<'a, T, N>>,
    axis: usize,
    output: impl Argument<'a, StridedViewMut<'a, usize, M>>,
) -> Result<()> {
    with_views!(|device, input, output| wait(device, |on| run_reduce_axis(
        on,
        input,
        axis,
        output,
        Find(Max)
    )))
}

/// [`reduce`] along an axis. `output` is as for [`sum_axis`].
pub fn reduce_axis<'a, T: DeviceCopy, const N: usize, const M: usize>(
    input: impl Argument<'a, StridedView<'a, T, N>>,
    axis: usize,
    output: impl Argument<'a, StridedViewMut<'a, T, M>>,
    op: impl Combine<T>,
) -> Result<()> {
    with_views!(|device, input, output| wait(device, |on| run_reduce_axis(
        on,
        input,
        axis,
        output,
        Fold::new(Same, op)
    )))
}

/// [`map_reduce`] along an axis. `output` is as for [`sum_axis`].
pub fn map_reduce_axis<'a, T: DeviceCopy, F: Map<T>, const N: usize, const M: usize>(
    input: impl Argument<'a, StridedView<'a, T, N>>,
    axis: usize,
    output: impl Argument<'a, StridedViewMut<'a, F::Output, M>>,
    map: F,
    op: impl Combine<F::Output>,
) -> Result<()> {
    with_views!(|device, input, output| wait(device, |on| run_reduce_axis(
        on,
        input,
        axis,
        output,
        Fold::new(map, op)
    )))
}

/// Sets each row of `output`, along the last axis, to `exp` of that row of `input`, scaled to a sum of 1.
///
/// Negative infinity gives 0, even if the row has nothing else. A NaN or positive infinity makes its whole row NaN.
pub fn softmax<'a, T: Float, const N: usize>(
    input: impl Argument<'a, StridedView<'a, T, N>>,
    output: impl Argument<'a, StridedViewMut<'a, T, N>>,
) -> Result<()> {
    with_views!(|device, input, output| wait(device, |on| run_softmax::<T, N, false>(
        on,
        Some(input),
        output
    )))
}

/// Replaces each row by its [`softmax`].
pub fn softmax_in_place<'a, T: Float, const N: usize>(
    values: impl Argument<'a, StridedViewMut<'a, T, N>>,
) -> Result<()> {
    with_views!(|device, values| wait(device, |on| run_softmax::<T, N, true>(on, None, values)))
}

/// Sets each row of `output`, along the last axis, to `(x - mean) / (variance + epsilon).sqrt() * weight + bias`.
///
/// The mean and the variance are those of the row `x` of `input`, and the variance is divided by the row's length.
pub fn layer_norm<'a, T: Float, const N: usize>(
    input: impl Argument<'a, StridedView<'a, T, N>>,
    weight: impl Argument<'a, &'a [T]>,
    bias: impl Argument<'a, &'a [T]>,
    epsilon: T,
    output: impl Argument<'a, StridedViewMut<'a, T, N>>,
) -> Result<()> {
    with_views!(|device, input, weight, bias, output| wait(device, |on| run_layer_norm(
        on,
        input,
        [weight, bias],
        epsilon,
        output
    )))
}
