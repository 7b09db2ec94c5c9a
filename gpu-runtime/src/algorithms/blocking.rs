//! The algorithms that wait for their result.

use super::{
    Combine, Map, Max, Min, Sum,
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
    Argument, AtomicInt, Device, DeviceCopy, Int, Result, Scalar, View2, View2Mut, launch::Resident,
};

/// Evaluates the body with each argument as a view. The device is that of the first buffer, or with none the CPU.
macro_rules! with_views {
    (|$device:ident, $($argument:ident),+| $body:expr) => {{
        $(let mut $argument = Resident::new($argument);)+
        let $device = &None$(.or($argument.device()))+.map_or_else(Device::cpu, Device::clone);
        let result = {
            $(let $argument = $argument.view($device)?;)+
            $body
        }?;
        $($argument.finish()?;)+
        Ok(result)
    }};
}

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
/// bits.
pub fn matmul<'a, T: Scalar>(
    a: impl Argument<'a, View2<'a, T>>,
    b: impl Argument<'a, View2<'a, T>>,
    product: impl Argument<'a, View2Mut<'a, T>>,
) -> Result<()> {
    with_views!(|device, a, b, product| wait(device, |on| run_matmul(on, a, b, product)))
}
