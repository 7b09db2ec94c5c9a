//! Sums, extremes and the user's own reductions.

use crate::support::*;

fn check_sum<T: Int>(device: &Device, rng: &mut Rng, len: usize) -> Result<()> {
    let values = integers::<T>(rng, len);
    let expected = values.iter().fold(T::ZERO, |sum, &value| sum.wrapping_add(value));
    assert_eq!(algorithms::sum(&device.upload(&values)?)?, expected, "{len} elements");
    Ok(())
}

#[derive(Clone, Copy, DeviceCopy)]
#[repr(C)]
struct Square;

#[device]
impl Map<u8> for Square {
    type Output = u64;

    fn apply(&self, byte: u8) -> u64 {
        u64::from(byte) * u64::from(byte)
    }
}

on_every_backend! {
    fn integer_sums_wrap(device: &Device) -> Result<()> {
        each_length(device, |rng, len| check_sum::<u32>(device, rng, len))
    }

    fn float_sums_and_dots_are_close_and_repeat(device: &Device) -> Result<()> {
        two_lengths(device, |rng, len| {
            let (a, b) = (random(len, || rng.f32()), random(len, || rng.f32()));
            let sum: f64 = a.iter().map(|&a| f64::from(a)).sum();
            let dot: f64 = a.iter().zip(&b).map(|(&a, &b)| f64::from(a * b)).sum();
            let (a, b) = (device.upload(&a)?, device.upload(&b)?);
            let both = || Ok::<_, Error>([algorithms::sum(&a)?, algorithms::dot(&a, &b)?]);
            let first = both()?;
            for (actual, exact) in first.into_iter().zip([sum, dot]) {
                assert!((f64::from(actual) / exact - 1.0).abs() < 1e-6, "{actual} is not {exact}");
            }
            assert_eq!(both()?, first);
            Ok(())
        })
    }

    fn an_operation_that_does_not_commute_keeps_its_order(device: &Device) -> Result<()> {
        each_length(device, |rng, len| {
            let maps = affine_maps(rng, len);
            let expected = maps.iter().fold(Compose.identity(), |all, &next| Compose.combine(all, next));
            assert_eq!(algorithms::reduce(&device.upload(&maps)?, Compose)?, expected, "{len} elements");
            Ok(())
        })
    }

    fn the_first_greatest_float_is_found_among_nans(device: &Device) -> Result<()> {
        two_lengths(device, |rng, len| {
            let values = random(len, || if rng.bool() { f32::NAN } else { rng.i16(-500..0).into() });
            let (buffer, greatest) = (device.upload(&values)?, values.iter().copied().reduce(f32::max));
            assert_eq!(algorithms::max(&buffer)?, greatest);
            assert_eq!(algorithms::argmax(&buffer)?, values.iter().position(|&value| Some(value) == greatest));

            let odd = device.upload(&[f32::NAN, f32::NAN, f32::NEG_INFINITY])?;
            assert!(algorithms::max(odd.view(..2)?)?.is_some_and(f32::is_nan));
            assert_eq!(algorithms::max(&odd)?, Some(f32::NEG_INFINITY));
            assert_eq!((algorithms::argmax(odd.view(..2)?)?, algorithms::argmax(&odd)?), (Some(0), Some(2)));
            assert_eq!((algorithms::max(odd.view(..0)?)?, algorithms::argmax(odd.view(..0)?)?), (None, None));
            Ok(())
        })
    }
}

on_backends! { [cpu, emulator]
    fn the_first_least_integer_is_found(device: &Device) -> Result<()> {
        two_lengths(device, |rng, len| {
            for values in [integers::<i8>(rng, len), vec![i8::MAX; 40]] {
                let (buffer, least) = (device.upload(&values)?, values.iter().copied().min());
                assert_eq!(algorithms::min(&buffer)?, least);
                assert_eq!(algorithms::argmin(&buffer)?, values.iter().position(|&value| Some(value) == least));
            }
            Ok(())
        })
    }

    fn mapped_elements_are_reduced_in_their_new_type(device: &Device) -> Result<()> {
        two_lengths(device, |rng, len| {
            let bytes = integers::<u8>(rng, len);
            let expected: u64 = bytes.iter().map(|&byte| Square.apply(byte)).sum();
            assert_eq!(algorithms::map_reduce(&device.upload(&bytes)?, Square, Sum)?, expected);
            Ok(())
        })
    }
}
