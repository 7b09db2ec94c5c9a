//! Sorts of keys, and of values by their keys.

use crate::support::*;

fn check_sort<T: Int>(device: &Device, mut keys: Vec<T>) -> Result<()> {
    let mut buffer = device.upload(&keys)?;
    algorithms::sort(&mut buffer)?;
    keys.sort_unstable();
    assert_same(&buffer.to_vec()?, &keys);
    Ok(())
}

/// The values are the keys' first positions, so they show whether equal keys keep their order.
fn check_sort_by_key<T: Int>(device: &Device, keys: &[T]) -> Result<()> {
    let mut order: Vec<u32> = (0..keys.len() as u32).collect();
    let (mut sorted, mut values) = (device.upload(keys)?, device.upload(&order)?);
    algorithms::sort_by_key(&mut sorted, &mut values)?;
    order.sort_by_key(|&i| keys[i as usize]);
    assert_same(&values.to_vec()?, &order);
    assert_same(&sorted.to_vec()?, &order.iter().map(|&i| keys[i as usize]).collect::<Vec<_>>());
    Ok(())
}

/// Floats of any bits, and all the special ones.
fn check_floats<T: Float>(
    device: &Device,
    rng: &mut Rng,
    order: fn(&T, &T) -> std::cmp::Ordering,
) -> Result<()> {
    let special = [T::NAN, T::INFINITY, T::MAX, T::MIN_POSITIVE, T::ZERO];
    let mut keys: Vec<T> = integers(rng, 500).into_iter().map(T::from_bits).collect();
    keys.extend(special.into_iter().flat_map(|key| [key, -key]));
    let mut buffer = device.upload(&keys)?;
    algorithms::sort(&mut buffer)?;
    keys.sort_by(order);
    let bits = |keys: Vec<T>| keys.into_iter().map(T::to_bits).collect::<Vec<_>>();
    assert_same(&bits(buffer.to_vec()?), &bits(keys));
    Ok(())
}

on_every_backend! {
    fn integers_of_any_size_and_sign(device: &Device) -> Result<()> {
        each_length(device, |rng, len| check_sort::<i8>(device, integers(rng, len)))?;
        each_strategy(device, |rng, _| check_sort::<u32>(device, integers(rng, if is_fast(device) { 9_000_001 } else { 700 })))
    }

    fn floats_as_total_cmp_orders_them(device: &Device) -> Result<()> {
        each_strategy(device, |rng, _| check_floats(device, rng, f32::total_cmp))
    }

    fn equal_keys_keep_their_order(device: &Device) -> Result<()> {
        two_lengths(device, |rng, len| check_sort_by_key(device, &random(len, || rng.i16(-9..9) * 99)))
    }
}

on_backends! { [cpu, emulator, cuda]
    fn keys_of_64_bits(device: &Device) -> Result<()> {
        each_strategy(device, |rng, _| {
            check_floats(device, rng, f64::total_cmp)?;
            check_sort::<i64>(device, integers(rng, 300))
        })
    }
}

on_backends! { [emulator, cuda]
    // The emulator has one compute unit, so from 9 tiles on a block counts several.
    fn a_block_takes_tile_after_tile(device: &Device) -> Result<()> {
        let (rng, len) = (&mut Rng::with_seed(4), if is_fast(device) { 20_000_000 } else { 9 * 4096 - 5 });
        let keys = random(len, || if rng.bool() { u8::MAX } else { rng.u8(..) });
        tiled(|| check_sort_by_key(device, &keys))
    }
}

on_backends! { [opencl]
    // The tiled sort has most of what the other tiled kernels use, and its blocks run side by side.
    fn the_strategy_of_gpus(device: &Device) -> Result<()> {
        tiled(|| check_sort_by_key::<u16>(device, &integers(&mut Rng::with_seed(5), 30_000)))
    }
}
