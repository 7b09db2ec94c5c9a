//! Transposes and products.

use std::fmt::Debug;

use gpu_runtime::Api;

use crate::support::*;

fn check_transpose<T: DeviceCopy + PartialEq + Debug>(
    device: &Device,
    cells: &[T],
    [rows, columns]: [usize; 2],
) -> Result<()> {
    let mut output = device.zeros_shaped([columns, rows])?;
    algorithms::transpose(&device.upload_shaped([rows, columns], cells)?, &mut output)?;
    let expected: Vec<_> = (0..cells.len()).map(|i| cells[i % rows * columns + i / rows]).collect();
    assert_same(&output.to_vec()?, &expected);
    Ok(())
}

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

on_every_backend! {
    fn transposes_of_any_shape(device: &Device) -> Result<()> {
        each_strategy(device, |rng, _| {
            for shape @ [rows, columns] in [[0, 3], [1, 1], [1, 70], [64, 32], [rng.usize(33..99), rng.usize(33..99)]] {
                check_transpose::<u32>(device, &integers(rng, rows * columns), shape)?;
            }
            check_transpose(device, &random(35, || [rng.u64(..); 4]), [5, 7])
        })
    }

    fn float_products_have_the_bits_of_a_plain_loop(device: &Device) -> Result<()> {
        each_strategy(device, |rng, span| {
            let mut shapes = vec![[0, 2, 2], [2, 0, 2], [2, 2, 0], [1, 1, 1], [5, 11, 66]];
            // Whole tiles of these take the emulator long.
            if span != TILED_SPAN || device.info().api != Api::Emulator {
                shapes.extend([[3, 131, 33], [193, 2, 2]]);
            }
            if is_fast(device) {
                shapes.extend([[200, 300, 100], [1600, 19, 1500]]);
            }
            shapes.into_iter().try_for_each(|shape| check_matmul(device, shape, || rng.f32() - 0.5, f32::mul_add))
        })
    }
}

on_backends! { [cpu, emulator]
    fn integer_products_wrap(device: &Device) -> Result<()> {
        let mul_add = |a: i64, b, sum| a.wrapping_mul(b).wrapping_add(sum);
        each_strategy(device, |rng, _| check_matmul(device, [5, 9, 7], || rng.i64(..), mul_add))
    }
}

on_backends! { [emulator]
    // The emulator has one compute unit, so this many elements get the large tiles.
    fn large_tiles(device: &Device) -> Result<()> {
        let rng = &mut Rng::with_seed(9);
        tiled(|| check_matmul(device, [129, 2, 128], || rng.f32(), f32::mul_add))
    }
}
