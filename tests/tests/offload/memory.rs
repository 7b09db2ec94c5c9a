//! Buffers, views and streams.

use super::support::*;

on_every_backend! {
    fn a_stream_leaves_results_in_buffers(device: &Device) -> Result<()> {
        let (mut values, mut total) = (device.upload(&[1.0f32, 3.0, 4.0])?, device.upload_value(0.0)?);
        let stream = device.stream()?;
        offload!(&stream, values.par_iter().sum() => &mut total)?;
        offload!(&stream, values.par_iter_mut().for_each(|value| *value /= total))?;
        assert_eq!((values.to_vec()?, total.get()?), (vec![0.125, 0.375, 0.5], 8.0));
        Ok(())
    }
}

on_backends! { [cpu, emulator]
    fn buffers_are_sources_captures_and_results(device: &Device) -> Result<()> {
        let (numbers, matrix) = (device.upload(&[2usize, 0, 1, 1])?, device.upload_shaped([2, 3], &[1, 2, 3, 4, 5, 6])?);
        let picked: Buffer<i32> =
            offload!(device, numbers.view(..3)?.par_iter().map(|&column| matrix[[numbers[3], column]]).collect())?;
        assert_eq!(picked.to_vec()?, [6, 4, 5]);
        let odd: Buffer<_> = offload!(device, matrix.par_iter().copied().filter(|n| n % 2 == 1).collect())?;
        assert_eq!(odd.to_vec()?, [1, 3, 5]);
        let mut sums = device.zeros(4)?;
        offload!(device, picked.par_iter().zip(&odd).map(|(a, b)| a + b).collect() => sums.view_mut(1..)?)?;
        assert_eq!(sums.to_vec()?, [0, 7, 7, 10]);
        Ok(())
    }

    fn a_stream_sorts_counts_and_collects(device: &Device) -> Result<()> {
        let (mut values, mut doubled) = (device.upload(&[3u32, 1, 2])?, device.zeros(3)?);
        let (stream, mut count) = (device.stream()?, device.upload_value(0)?);
        offload!(&stream, values.par_sort())?;
        offload!(&stream, values.par_iter().map(|n| n * 2).collect() => &mut doubled)?;
        offload!(&stream, doubled.par_iter().filter(|n| **n > 2).count() => &mut count)?;
        assert_eq!((doubled.to_vec()?, count.get()?), (vec![2, 4, 6], 2));
        Ok(())
    }
}
