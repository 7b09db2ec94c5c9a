//! Reductions along an axis, softmax and layer normalisation, and strided views as any algorithm's arguments.

use gpu_runtime::{Api, Graph, Isa, StridedView, StridedViewMut};

use crate::support::*;

/// Shapes whose last axis is empty, short, one block's or in pieces, with few rows and with many.
fn shapes(device: &Device, span: usize) -> Vec<[usize; 3]> {
    let mut shapes =
        vec![[2, 3, 0], [0, 3, 5], [2, 3, 7], [2, 3, 99], [1, 16, if span == TILED_SPAN { 130 } else { 40 }]];
    // These take long where threads run one at a time.
    if device.info().api != Api::Emulator && Device::cpu_with(Isa::Baseline).is_ok_and(|slow| *device != slow)
    {
        shapes.extend([[1, 1, 33_000], [1, 16, 1030]]);
    }
    shapes
}

/// The rows of an array that has its last axis last in memory, and of one that has it first.
fn both_layouts<T: DeviceCopy>(
    device: &Device,
    shape: [usize; 3],
    values: &[T],
    mut check: impl FnMut(gpu_runtime::StridedBufferView<'_, T, 3>) -> Result<()>,
) -> Result<()> {
    check(device.upload_shaped(shape, values)?.strided())?;
    let turned = device.upload_array(&StridedView::new(values, shape).permuted_axes([2, 0, 1]))?;
    check(turned.strided().permuted_axes([1, 2, 0])?)
}

fn rows<T>(values: &[T], [planes, rows, len]: [usize; 3]) -> impl Iterator<Item = &[T]> {
    (0..planes * rows).map(move |row| &values[row * len..][..len])
}

#[track_caller]
fn assert_close(actual: &[f32], expected: &[f64], floor: f64) {
    assert_eq!(actual.len(), expected.len());
    for (i, (&actual, &expected)) in actual.iter().zip(expected).enumerate() {
        let is_close = (f64::from(actual) - expected).abs() <= 3e-5 * expected.abs() + floor;
        assert!(
            is_close || actual.is_nan() && expected.is_nan(),
            "element {i} is {actual}, and should be {expected}"
        );
    }
}

fn softmax(row: &[f32]) -> Vec<f64> {
    let greatest = f64::from(row.iter().copied().fold(f32::MIN, f32::max));
    let terms = Vec::from_iter(row.iter().map(|&x| (f64::from(x) - greatest).exp()));
    let sum: f64 = terms.iter().sum();
    terms.iter().map(|term| if sum == 0.0 { 0.0 } else { term / sum }).collect()
}

on_every_backend! {
    fn the_first_greatest_of_each_row_is_found(device: &Device) -> Result<()> {
        each_strategy(device, |rng, span| {
            for shape @ [planes, count, len] in shapes(device, span).into_iter().filter(|shape| shape[2] > 0) {
                let mut values = random(planes * count * len, || if rng.bool() { f32::NAN } else { rng.i8(..).into() });
                values.iter_mut().skip(len).take(len).for_each(|value| *value = f32::NAN);
                let first = |row: &[f32]| {
                    let greatest = row.iter().copied().fold(f32::NAN, f32::max);
                    row.iter().position(|&value| value == greatest).unwrap_or(0)
                };
                let mut found = device.zeros_shaped([planes, count])?;
                both_layouts(device, shape, &values, |input| {
                    algorithms::argmax_axis(input, 2, &mut found)?;
                    found.to_vec().map(|found| assert_same(&found, &Vec::from_iter(rows(&values, shape).map(first))))
                })?;
            }
            Ok(())
        })
    }

    fn softmax_takes_masks_and_keeps_nan_to_its_row(device: &Device) -> Result<()> {
        each_strategy(device, |rng, span| {
            for shape @ [planes, count, len] in shapes(device, span) {
                let mut values = random(planes * count * len, || 500.0 + 9.0 * rng.f32());
                // The first row is masked in whole pieces, the second in all, and the next two have one odd element.
                values.iter_mut().take(2 * len).skip(len / 3).for_each(|value| *value = f32::NEG_INFINITY);
                values.iter_mut().skip(3 * len.max(1) - 1).step_by(len.max(1)).zip([f32::NAN, f32::INFINITY]).for_each(|(value, odd)| *value = odd);
                let (expected, mut output) = (Vec::from_iter(rows(&values, shape).flat_map(softmax)), device.zeros_shaped(shape)?);
                both_layouts(device, shape, &values, |input| {
                    algorithms::softmax(input, &mut output)?;
                    output.to_vec().map(|output| assert_close(&output, &expected, 0.0))
                })?;
            }
            Ok(())
        })
    }

    fn layer_norm_keeps_a_small_variance_of_large_numbers(device: &Device) -> Result<()> {
        each_strategy(device, |rng, span| {
            for shape @ [planes, count, len] in shapes(device, span) {
                let values = Vec::from_iter((0..planes * count * len).map(|i| 300.0 + rng.f32() + (i % len) as f32 / len as f32));
                let [weight, bias] = [(); 2].map(|()| random(len, || rng.f32()));
                let normalise = |row: &[f32]| {
                    let mean = row.iter().map(|&x| f64::from(x)).sum::<f64>() / len as f64;
                    let variance = row.iter().map(|&x| (f64::from(x) - mean).powi(2)).sum::<f64>() / len as f64;
                    let at = |i: usize| (f64::from(row[i]) - mean) / (variance + 0.01).sqrt() * f64::from(weight[i]) + f64::from(bias[i]);
                    Vec::from_iter((0..len).map(at))
                };
                let (expected, mut output) = (Vec::from_iter(rows(&values, shape).flat_map(normalise)), device.zeros_shaped(shape)?);
                both_layouts(device, shape, &values, |input| {
                    algorithms::layer_norm(input, &weight, &bias, 0.01, &mut output)?;
                    output.to_vec().map(|output| assert_close(&output, &expected, 3e-3))
                })?;
            }
            Ok(())
        })
    }
}

on_backends! { [cpu, emulator]
    fn any_axis_is_summed_into_any_view(device: &Device) -> Result<()> {
        let (shape, values) = ([2, 3, 99, 2], integers::<u32>(&mut Rng::with_seed(1), 1188));
        let (array, buffer) = (ndarray::Array::from_shape_vec(shape, values.clone()).unwrap(), device.upload_shaped(shape, &values)?);
        for axis in 0..4 {
            let expected = array.fold_axis(ndarray::Axis(axis), 0u32, |sum, &term| sum.wrapping_add(term));
            let mut sums = ndarray::Array3::zeros(expected.t().dim());
            algorithms::sum_axis(&buffer, axis, &mut sums.view_mut().reversed_axes())?;
            assert_eq!(sums.t(), expected);
        }
        let mut zeros = device.upload_shaped([1, 2], &[7u32; 2])?;
        algorithms::sum_axis(&device.zeros_shaped([0, 2])?, 0, &mut zeros)?;
        zeros.to_vec().map(|zeros| assert_eq!(zeros, [0; 2]))
    }

    fn operands_keep_their_order(device: &Device) -> Result<()> {
        let maps = affine_maps(&mut Rng::with_seed(2), 2 * 3000);
        let expected = maps.chunks(3000).map(|row| row.iter().fold(Compose.identity(), |all, &next| Compose.combine(all, next)));
        let mut composed = device.zeros(2)?;
        enqueue::reduce_axis(&device.stream()?, &device.upload_shaped([2, 3000], &maps)?, 1, &mut composed, Compose)?;
        composed.to_vec().map(|composed| assert_eq!(composed, Vec::from_iter(expected)))
    }

    fn softmax_works_in_place_between_gaps(device: &Device) -> Result<()> {
        each_strategy(device, |rng, _| {
            let values = random(3 * 110, || rng.f32());
            let mut buffer = device.upload_shaped([3, 110], &values)?;
            enqueue::softmax_in_place(&device.stream()?, buffer.strided_mut().slice_axis(1, ..100)?)?;
            let row = |row: &[f32]| [softmax(&row[..100]), row[100..].iter().map(|&x| x.into()).collect()].concat();
            buffer.to_vec().map(|output| assert_close(&output, &Vec::from_iter(values.chunks(110).flat_map(row)), 0.0))
        })
    }
}

on_backends! { [cpu, opencl]
    fn slice_algorithms_take_strided_views(device: &Device) -> Result<()> {
        let mut matrix = device.upload_shaped([3, 2], &[5u32, 1, 3, 2, 4, 3])?;
        assert_eq!(algorithms::sum(matrix.strided().index_axis(1, 0)?)?, 12);
        algorithms::inclusive_sum(matrix.strided_mut().index_axis(1, 1)?)?;
        let mut graph = Graph::new(device);
        graph.record(|stream| enqueue::inclusive_sum(stream, matrix.strided_mut().index_axis(1, 0)?))?;
        graph.launch()?;
        assert_eq!(matrix.to_vec()?, [5, 1, 8, 3, 12, 6]);

        let mut host = [0; 9];
        algorithms::copy(matrix.t(), StridedViewMut::new(&mut host, [3, 3]).step_axis(1, 2).t())?;
        assert_eq!(host, [5, 0, 1, 8, 0, 3, 12, 0, 6]);
        Ok(())
    }
}

#[test]
fn wrong_shapes_change_nothing() -> Result<()> {
    let device = Device::cpu();
    let (input, mut output) =
        (device.zeros_shaped::<f32, 3>([2, 3, 0])?, device.upload_shaped([2, 3], &[9; 6])?);
    let mut other = device.zeros_shaped([2, 3, 1])?;
    for (result, cause) in [
        (algorithms::argmax_axis(&input, 3, &mut output), "no axis 3"),
        (algorithms::argmax_axis(&input, 0, &mut output), "needs [3, 0] or [1, 3, 0], not [2, 3]"),
        (algorithms::argmax_axis(&input, 2, &mut output), "is empty"),
        (algorithms::softmax(&input, &mut other), "`output` has [2, 3, 1]"),
        (
            algorithms::layer_norm(&other.try_clone()?, &[1.0; 2], &[0.0; 2], 0.0, &mut other),
            "`weight` has 2",
        ),
    ] {
        assert!(matches!(&result, Err(Error::InvalidInput(text)) if text.contains(cause)), "{result:?}");
    }
    output.to_vec().map(|output| assert_eq!(output, [9; 6]))
}
