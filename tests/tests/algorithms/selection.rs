//! Selection by flags, and histograms.

use crate::support::*;

/// Bins of equal width from 0 to 1.
#[derive(Clone, Copy, DeviceCopy)]
#[repr(C)]
struct Bins(f32);

#[device]
impl Map<f32> for Bins {
    type Output = usize;

    fn apply(&self, value: f32) -> usize {
        (value * self.0) as usize
    }
}

fn counted(bins: usize, of_each: impl Iterator<Item = usize>) -> Vec<u32> {
    let mut counts = vec![0; bins];
    of_each.filter(|&bin| bin < bins).for_each(|bin| counts[bin] += 1);
    counts
}

on_every_backend! {
    fn select_keeps_the_order_and_the_rest_of_the_output(device: &Device) -> Result<()> {
        let mut shares = [0.5, 1.0, 0.0, 0.9, 0.1].into_iter().cycle();
        each_length(device, |rng, len| {
            let (input, share) = (integers::<u16>(rng, len), shares.next().unwrap());
            let (flags, mut output) = (random(len, || rng.f32() < share), device.upload(&vec![7; len + 1])?);
            let count = algorithms::select(&device.upload(&input)?, &device.upload(&flags)?, &mut output)?;
            let mut expected: Vec<_> = input.into_iter().zip(flags).filter_map(|(x, flag)| flag.then_some(x)).collect();
            assert_eq!(count, expected.len());
            expected.resize(len + 1, 7);
            assert_same(&output.to_vec()?, &expected);
            Ok(())
        })
    }

    fn histograms_leave_out_what_has_no_bin(device: &Device) -> Result<()> {
        let mut sizes = [3, 0, 4097, 4096, 200].into_iter().cycle();
        each_length(device, |rng, len| {
            let bins: i16 = sizes.next().unwrap();
            let (values, mut counts) = (random(len, || rng.i16(-9..bins + 9)), device.upload(&vec![7; bins as usize])?);
            algorithms::histogram(&device.upload(&values)?, &mut counts)?;
            assert_same(&counts.to_vec()?, &counted(bins as usize, values.into_iter().map(|value| value as usize)));
            Ok(())
        })
    }
}

on_backends! { [cpu, emulator]
    fn histograms_by_the_users_bins(device: &Device) -> Result<()> {
        two_lengths(device, |rng, len| {
            let (values, mut counts) = (random(len, || rng.f32()), device.zeros(10)?);
            algorithms::histogram_by(&device.upload(&values)?, &mut counts, Bins(10.0))?;
            assert_same(&counts.to_vec()?, &counted(10, values.into_iter().map(|value| Bins(10.0).apply(value))));
            Ok(())
        })
    }
}
