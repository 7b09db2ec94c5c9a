//! Matrix products.

use std::{array, fmt::Debug};

use gpu_runtime::{Api, StridedView, StridedViewMut, Widen, algorithms::Epilogue, device_fn};
use half::{bf16, f16};

use crate::support::*;

fn check_matmul<T: Scalar>(
    device: &Device,
    [rows, depth, columns]: [usize; 3],
    mut draw: impl FnMut() -> T,
    mul_add: fn(T, T, T) -> T,
) -> Result<()> {
    let (a, b) = (random(rows * depth, &mut draw), random(depth * columns, &mut draw));
    let mut product = device.upload_shaped([rows, columns], &vec![T::ONE; rows * columns])?;
    let (left, right) =
        (device.upload_shaped([rows, depth], &a)?, device.upload_shaped([depth, columns], &b)?);
    algorithms::matmul(&left, &right, &mut product)?;
    let cell = |i: usize| {
        (0..depth)
            .fold(T::ZERO, |sum, k| mul_add(a[i / columns * depth + k], b[k * columns + i % columns], sum))
    };
    assert_same(&product.to_vec()?, &(0..rows * columns).map(cell).collect::<Vec<_>>());
    Ok(())
}

/// An array of small whole numbers. Their products are exact in any order in `f32`, but not in `bf16`.
struct Array<T> {
    elements: Vec<T>,
    shape: [usize; 4],
    strides: [usize; 4],
}

impl<T: Widen> Array<T> {
    /// The axes are in `order` in memory, from the one that varies fastest. That one has `step`, and the others are padded.
    fn new(rng: &mut Rng, shape: [usize; 4], order: [usize; 4], step: usize, padding: usize) -> Self {
        let (mut strides, mut len) = ([0; 4], step);
        for axis in order {
            (strides[axis], len) = (len, len * shape[axis].max(1) + padding);
        }
        Self { elements: random(len, || T::narrow(rng.i8(-9..=9).cast())), shape, strides }
    }

    fn position(&self, index: [usize; 4]) -> usize {
        (0..4).map(|axis| index[axis] % self.shape[axis] * self.strides[axis]).sum()
    }

    fn at(&self, index: [usize; 4]) -> T::Wide {
        T::widen(self.elements[self.position(index)])
    }

    fn view(&self) -> StridedView<'_, T, 4> {
        StridedView::with_strides(&self.elements, self.shape, self.strides)
    }
}

/// Checks a product whose `a`, `b` and result lie in rows, in columns, padded or with gaps, as the letters of `layouts` say.
/// `gemm` adds the last step, which is `then`.
fn check_gemm<A, B, C>(
    device: &Device,
    rng: &mut Rng,
    ([outer, inner, rows, depth, columns], layouts): Case,
    then: impl Fn(C::Wide) -> C::Wide,
    gemm: impl Fn(
        StridedView<'_, A, 4>,
        StridedView<'_, B, 4>,
        StridedViewMut<'_, C, 4>,
        Epilogue<'_, C, 4>,
    ) -> Result<()>,
) -> Result<()>
where
    A: Widen<Wide = C::Wide>,
    B: Widen<Wide = C::Wide>,
    C: Widen + PartialEq + Debug,
{
    let layout = |index: usize| match layouts.as_bytes()[index] {
        b'r' => ([3, 2, 1, 0], 1, 0),
        b'c' => ([2, 3, 1, 0], 1, 0),
        b'p' => ([3, 1, 2, 0], 1, 3),
        _ => ([0, 2, 3, 1], 2, 1),
    };
    let mut some = |shape: [usize; 4], broadcast: usize| {
        array::from_fn(|axis| if axis < broadcast && rng.bool() { 1 } else { shape[axis] })
    };
    let shape = [outer, inner, rows, columns];
    let shapes =
        [some([outer, inner, rows, depth], 2), some([outer, inner, depth, columns], 2), some(shape, 4)];
    let [(a_order, a_step, a_padding), (b_order, b_step, b_padding), (order, step, padding)] =
        [0, 1, 2].map(layout);
    let a = Array::<A>::new(rng, shapes[0], a_order, a_step, a_padding);
    let b = Array::<B>::new(rng, shapes[1], b_order, b_step, b_padding);
    let (bias, mut c) = (
        Array::<C>::new(rng, shapes[2], [3, 2, 1, 0], 1, 0),
        Array::<C>::new(rng, shape, order, step, padding),
    );
    let (alpha, beta): (C::Wide, C::Wide) = (2.cast(), rng.i8(-1..=1).cast());

    let mut expected = c.elements.clone();
    for at in 0..outer * inner * rows * columns {
        let index @ [i, j, row, column] =
            [at / columns / rows / inner, at / columns / rows % inner, at / columns % rows, at % columns];
        let sum: C::Wide = (0..depth).map(|k| a.at([i, j, row, k]) * b.at([i, j, k, column])).sum();
        let value = alpha * sum + beta * c.at(index) + bias.at(index);
        expected[c.position(index)] = C::narrow(then(value));
    }
    // The one buffer decides the device.
    let bias_buffer = device.upload_shaped(bias.shape, &bias.elements[..bias.shape.iter().product()])?;
    let epilogue = Epilogue::new().alpha(alpha).beta(beta).bias(&bias_buffer);
    let product = StridedViewMut::with_strides(&mut c.elements, c.shape, c.strides);
    gemm(a.view(), b.view(), product, epilogue)?;
    assert!(c.elements == expected, "{:?} by {:?} as {layouts} is wrong", a.shape, b.shape);
    Ok(())
}

/// The two extents of the batch, the rows, the terms and the columns, and then the layouts.
type Case = ([usize; 5], &'static str);

/// They reach each kernel and each of its ways to read, and have ragged edges.
const SMALL_CASES: [Case; 14] = [
    ([0, 2, 3, 2, 2], "rrr"),
    ([1, 2, 3, 0, 2], "rrr"),
    ([1, 1, 9, 0, 9], "crr"),
    ([1, 1, 1, 1, 1], "rrr"),
    ([1, 2, 1, 19, 21], "grr"),
    ([1, 1, 3, 37, 9], "gcp"),
    ([1, 1, 18, 35, 1], "rrr"),
    ([1, 1, 18, 11, 2], "crg"),
    ([2, 2, 2, 3, 3], "ggg"),
    ([1, 1, 9, 1, 10], "rrr"),
    ([1, 1, 13, 20, 12], "rrr"),
    ([1, 1, 12, 20, 9], "ccr"),
    ([1, 2, 9, 9, 10], "ppc"),
    ([1, 1, 10, 3, 9], "ggg"),
];

/// They take several tiles, slabs and steps.
const LARGE_CASES: [Case; 7] = [
    ([1, 2, 1, 21, 4200], "rrr"),
    ([1, 1, 7, 1100, 150], "rcr"),
    ([1, 1, 11, 70, 330], "rrr"),
    ([1, 1, 270, 9, 150], "rrr"),
    ([1, 1, 53, 140, 83], "crr"),
    ([1, 1, 20, 140, 83], "rcr"),
    ([2, 3, 20, 20, 70], "rrr"),
];

/// The cases that a device is fast enough for.
fn cases(device: &Device) -> impl Iterator<Item = Case> {
    let has_large = device.info().description.contains("avx") || is_fast(device);
    SMALL_CASES.into_iter().chain(LARGE_CASES.into_iter().filter(move |_| has_large))
}

on_every_backend! {
    fn float_products_have_the_bits_of_a_plain_loop(device: &Device) -> Result<()> {
        each_strategy(device, |rng, span| {
            let mut shapes = vec![[0, 2, 2], [2, 0, 2], [2, 2, 0], [1, 1, 1], [5, 11, 66]];
            // Whole tiles of these take the emulator long.
            if span != TILED_SPAN || device.info().api != Api::Emulator {
                shapes.extend([[3, 131, 33], [1, 40, 33], [193, 37, 2]]);
            }
            if is_fast(device) {
                shapes.extend([[200, 300, 100], [1600, 19, 1500], [2100, 20, 2100]]);
            }
            shapes.into_iter().try_for_each(|shape| check_matmul(device, shape, || rng.f32() - 0.5, f32::mul_add))
        })
    }

    fn products_of_any_layout(device: &Device) -> Result<()> {
        let check = |rng: &mut Rng, case| check_gemm::<f32, f32, f32>(device, rng, case, |x| x, |a, b, product, epilogue| algorithms::gemm(a, b, product, epilogue));
        let rng = &mut Rng::with_seed(1);
        cases(device).try_for_each(|case| check(rng, case))?;
        if device.info().api == Api::Emulator {
            // It is slow with whole tiles, and so takes no batches of them.
            let mut cases = SMALL_CASES.into_iter().filter(|([_, inner, rows, ..], _)| inner * rows < 18 || *inner == 1);
            tiled(|| cases.try_for_each(|case| check(rng, case)))?;
        }
        Ok(())
    }

    fn vectors_are_rows_and_columns(device: &Device) -> Result<()> {
        let (matrix, vector) = (device.upload_shaped([2, 3], &[1.0f32, 2.0, 3.0, 4.0, 5.0, 6.0])?, device.upload(&[1.0f32, 0.0, -2.0])?);
        let (mut pair, mut triple) = (device.upload(&[f32::NAN; 2])?, device.upload(&[1.0f32; 3])?);
        let (mut single, stream) = (device.upload_value(f32::NAN)?, device.stream()?);
        enqueue::gemm(&stream, &matrix, &vector, &mut pair, Epilogue::new())?;
        enqueue::gemm(&stream, &pair, &matrix, &mut triple, Epilogue::new().beta(2.0).bias(&vector))?;
        enqueue::gemm(&stream, &vector, &vector, &mut single, Epilogue::new().alpha(0.5))?;
        assert_eq!((pair.to_vec()?, triple.to_vec()?, single.get()?), (vec![-5.0, -8.0], vec![-34.0, -48.0, -63.0], 2.5));
        Ok(())
    }
}

on_backends! { [cpu, emulator]
    fn integer_products_wrap(device: &Device) -> Result<()> {
        let mul_add = |a: i64, b, sum| a.wrapping_mul(b).wrapping_add(sum);
        each_strategy(device, |rng, _| check_matmul(device, [9, 12, 40], || rng.i64(..), mul_add))
    }

    fn halves_add_up_in_f32_before_the_last_step(device: &Device) -> Result<()> {
        let (limit, rng) = (-1.5, &mut Rng::with_seed(3));
        let mut check = |case| {
            check_gemm::<bf16, bf16, f16>(device, rng, case, |x| x.max(limit), |a, b, product, epilogue| {
                algorithms::gemm(a, b, product, epilogue.then(device_fn!(|x: f32| x.max(limit))))
            })
        };
        cases(device).try_for_each(&mut check)?;
        if device.info().api == Api::Emulator {
            tiled(|| [([1, 1, 12, 16, 12], "rrr"), ([1, 1, 1, 40, 3], "rcr")].into_iter().try_for_each(check))?;
        }
        Ok(())
    }
}

on_backends! { [cuda]
    // The factors are used as they are, or copied for their depth, their columns, their padding or their order.
    fn halves_take_the_tensor_cores(device: &Device) -> Result<()> {
        let (rng, mut cases) = (&mut Rng::with_seed(4), vec![
            ([1, 1, 130, 96, 24], "rrr"),
            ([2, 2, 9, 32, 13], "rcr"),
            ([1, 2, 17, 32, 9], "crp"),
            ([2, 1, 9, 33, 131], "prg"),
            ([1, 1, 9, 0, 9], "rrr"),
        ]);
        if is_fast(device) {
            cases.extend([([1, 1, 520, 256, 392], "rrr"), ([2, 3, 140, 300, 150], "ccc")]);
            check_gemm::<bf16, bf16, bf16>(device, rng, cases[0], |x| x, |a, b, c, epilogue| algorithms::gemm(a, b, c, epilogue))?;
        }
        cases.into_iter().try_for_each(|case| {
            check_gemm::<f16, f16, f16>(device, rng, case, |x| x, |a, b, c, epilogue| algorithms::gemm(a, b, c, epilogue))
        })
    }
}

on_backends! { [emulator]
    // The emulator has one compute unit, so two of them get the large tiles.
    fn large_tiles(device: &Device) -> Result<()> {
        let rng = &mut Rng::with_seed(9);
        tiled(|| check_matmul(device, [129, 8, 132], || rng.f32(), f32::mul_add))
    }

    fn wrong_shapes_and_devices_change_nothing(device: &Device) -> Result<()> {
        let (batch, vector) = (device.zeros_shaped::<f32, 3>([2, 3, 3])?, device.zeros::<f32>(2)?);
        let (mut product, elsewhere) = (device.upload_shaped([3, 3], &[1.0f32; 9])?, Device::cpu().zeros::<f32>(3)?);
        let matrix = batch.strided().index_axis(0, 0)?;
        let refusals = [
            (algorithms::gemm(&batch, matrix, &mut product, Epilogue::new()), "[2, 3, 3] and [3, 3] have no product of the shape [3, 3]"),
            (algorithms::gemm(matrix, &vector, &mut product, Epilogue::new()), "[3, 3] and [2] have no product"),
            (algorithms::gemm(matrix, matrix, &mut product, Epilogue::new().bias(&vector)), "a bias of the shape [2] cannot be broadcast to the shape [3, 3]"),
            (algorithms::gemm(matrix, matrix, &mut product, Epilogue::new().bias(&elsewhere)), "`bias`"),
        ];
        for (outcome, text) in refusals {
            let error = outcome.unwrap_err().to_string();
            assert!(error.contains(text), "{error}");
        }
        assert_eq!(product.to_vec()?, [1.0; 9]);
        Ok(())
    }
}
