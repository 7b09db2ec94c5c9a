//! Matrix products.
//!
//! `layout` turns the arguments into a batch of products. `panels` computes those on the CPU, `plain` on a CPU through
//! OpenCL, and `tiles`, `thin` or `tensor` on a GPU. Shapes, strides and factors are values to these kernels, so that few of
//! them are compiled.

mod epilogue;
mod layout;
mod panels;
mod plain;
mod product;
mod tensor;
mod thin;
mod tiles;

pub use epilogue::Epilogue;
use layout::THIN;
use product::Operands;

use super::{
    Map,
    executor::{Executor, wait},
    operation::Same,
    strategy::Strategy,
};
use crate::{
    Argument, BufferView, BufferViewMut, Device, Result, Scalar, Stream, StridedBufferView,
    StridedBufferViewMut, StridedView, StridedViewMut, Widen, launch::Resident,
};

/// The general matrix product: `product = then(alpha * a * b + beta * product + bias)`, as the [`Epilogue`] says.
///
/// The arguments may have any strides, and up to four dimensions. As in NumPy, the last two are those of a matrix, and
/// the others make a batch, along which `a` and `b` are broadcast. A vector is a row as `a` and a column as `b`, and the
/// product then lacks that axis.
///
/// The three may have different elements that [`Widen`] to one type, which is that of the sums. So `f16` and `bf16` are
/// added up as `f32`.
///
/// The result has the same bits on every run on one device. With more than 8 rows and columns, the sums of `f32` or `f64`
/// factors are those of [`matmul`](fn@super::matmul), on every device. A thinner product may add its terms in another order.
/// Two factors of one type of half go to a CUDA GPU's tensor cores, whose sums are only within
/// [a bound](crate::mma::Accumulator::add_product).
///
/// ```
/// use gpu_runtime::{algorithms::{self, Epilogue}, device_fn, prelude::*};
///
/// let device = Device::best()?;
/// let inputs = device.upload_shaped([2, 2], &[1.0f32, 2.0, 3.0, 4.0])?;
/// let weights = device.upload_shaped([3, 2], &[1.0f32, 0.0, 0.0, 1.0, 1.0, -1.0])?;
/// let (bias, mut outputs) = (device.upload(&[0.5f32; 3])?, device.zeros_shaped([2, 3])?);
///
/// let epilogue = Epilogue::new().bias(&bias).then(device_fn!(|x: f32| x.max(0.0)));
/// algorithms::gemm(&inputs, weights.t(), &mut outputs, epilogue)?;
/// assert_eq!(outputs.to_vec()?, [1.5, 2.5, 0.0, 3.5, 4.5, 0.0]);
/// # Ok::<(), gpu_runtime::Error>(())
/// ```
pub fn gemm<'a, A, B, C, F, const I: usize, const J: usize, const K: usize, const N: usize>(
    a: impl Argument<'a, StridedView<'a, A, I>>,
    b: impl Argument<'a, StridedView<'a, B, J>>,
    product: impl Argument<'a, StridedViewMut<'a, C, K>>,
    epilogue: Epilogue<'_, C, N, F>,
) -> Result<()>
where
    A: Widen<Wide = C::Wide>,
    B: Widen<Wide = C::Wide>,
    C: Widen,
    F: Map<C::Wide, Output = C::Wide>,
{
    let Epilogue { alpha, beta, mut bias, then } = epilogue;
    let (mut a, mut b, mut product) = (Resident::new(a), Resident::new(b), Resident::new(product));
    let owner = a.device().or(b.device()).or(product.device()).or(bias.as_ref().and_then(Resident::device));
    let device = &owner.map_or_else(Device::cpu, Device::clone);
    let bias = bias.as_mut().map(|bias| bias.view(device)).transpose()?;
    let operands =
        Operands::new(a.view(device)?, b.view(device)?, product.view(device)?, bias, [alpha, beta], then)?;
    wait(device, |on| run::<false, _, _, _, _, _>(on, operands))?;
    product.finish()
}

/// Queues [`gemm`].
pub fn enqueue_gemm<'a, A, B, C, F, const I: usize, const J: usize, const K: usize, const N: usize>(
    stream: &Stream,
    a: impl Argument<'a, StridedView<'a, A, I>>,
    b: impl Argument<'a, StridedView<'a, B, J>>,
    product: impl Argument<'a, StridedViewMut<'a, C, K>>,
    epilogue: Epilogue<'_, C, N, F>,
) -> Result<()>
where
    A: Widen<Wide = C::Wide>,
    B: Widen<Wide = C::Wide>,
    C: Widen,
    F: Map<C::Wide, Output = C::Wide>,
{
    let Epilogue { alpha, beta, mut bias, then } = epilogue;
    let bias = bias.as_mut().map(|bias| bias.view_on(stream, "bias")).transpose()?;
    on_stream!(|on = stream, a, b, product| {
        run::<false, _, _, _, _, _>(on, Operands::new(a, b, product, bias, [alpha, beta], then)?)
    })
}

pub(super) fn run_matmul<T: Scalar>(
    on: Executor<'_>,
    a: BufferView<'_, T, 2>,
    b: BufferView<'_, T, 2>,
    product: BufferViewMut<'_, T, 2>,
) -> Result<()> {
    let ([a, b], product) = ([a, b].map(StridedBufferView::from), StridedBufferViewMut::from(product));
    let bias = None::<StridedBufferView<'_, T, 0>>;
    run::<true, _, _, _, _, _>(on, Operands::new(a, b, product, bias, [T::ONE, T::ZERO], Same)?)
}

/// `IN_ORDER` asks that each element's terms are added one after the other, which also spares a kernel.
fn run<const IN_ORDER: bool, S, A, B, C, F>(
    on: Executor<'_>,
    operands: Operands<'_, S, A, B, C, F>,
) -> Result<()>
where
    S: Scalar,
    A: Widen<Wide = S>,
    B: Widen<Wide = S>,
    C: Widen<Wide = S>,
    F: Map<S, Output = S>,
{
    operands.check_owners(on)?;
    if operands.is_empty() {
        Ok(())
    } else if operands.layout.wants_transposing() {
        run::<IN_ORDER, S, B, A, C, F>(on, operands.transposed())
    } else if Strategy::of(on.device()) == Strategy::Serial {
        if on.device().is_host() { panels::run(on, operands, IN_ORDER) } else { plain::run(on, operands) }
    } else if const { !IN_ORDER } && operands.layout.shape.rows <= THIN {
        thin::run(on, operands)
    } else if const { tensor::takes::<A, B>() } && on.device().has_tensor_cores::<A::Tile>() {
        tensor::run::<A::Tile, S, A, B, C, F>(on, operands)
    } else {
        tiles::run(on, operands)
    }
}
