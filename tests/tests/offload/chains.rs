//! Sources and adapters.

use super::support::*;

on_every_backend! {
    fn zipped_and_numbered_writes(device: &Device) -> Result<()> {
        each_length(device, |x| {
            let (y, scale) = (x.to_vec(), 3);
            same_effect!(device, y, y.par_iter_mut().zip(x.par_iter().rev()).enumerate().skip(2).for_each(|(i, (y, x))| {
                *y += scale * x + i as u32
            }));
            Ok(())
        })
    }

    fn filters_keep_the_order(device: &Device) -> Result<()> {
        each_length(device, |x| {
            same!(device, x.par_chunks(3).filter(|run| run[0] % 3 > 0).filter_map(|run| run.get(2)?.checked_sub(200)).collect::<Vec<_>>());
            Ok(())
        })
    }
}

on_backends! { [cpu, emulator]
    fn chunks_and_windows(device: &Device) -> Result<()> {
        each_length(device, |x| {
            let (size, y) = (x.len() / 50 + 2, x.to_vec());
            same!(device, x.par_windows(size).zip(x.par_chunks_exact(size)).map(|(a, b)| a[size - 1] * b[1]).collect::<Vec<_>>());
            same_effect!(device, y, y.par_chunks_mut(size).for_each(|run| run.reverse()));
            same_effect!(device, y, y.par_chunks_exact_mut(4).zip(0u32..90).for_each(|(run, i)| run[3] = run[0] + i));
            Ok(())
        })
    }

    fn adapters_that_move_indices(device: &Device) -> Result<()> {
        each_length(device, |x| {
            for (skipped, step, taken) in [(0, 1, usize::MAX), (5, 7, 9), (usize::MAX, 2, 1), (1, 5000, 0)] {
                same!(device, x.par_iter().enumerate().with_min_len(8).skip(skipped).step_by(step).rev().take(taken).rev().collect::<Vec<_>>());
            }
            Ok(())
        })
    }

    fn ranges_of_any_integer(device: &Device) -> Result<()> {
        for (start, end) in [(i8::MIN, i8::MAX), (-3, -3), (5, 4), (100, 127)] {
            same!(device, (start..=end).into_par_iter().zip(start..end).collect::<Vec<_>>());
        }
        same!(device, (u64::MAX - 9..u64::MAX).into_par_iter().map(|n| n % 7).sum::<u64>());
        same!(device, (0..100).into_par_iter().map(|n| n * 2).sum::<i32>());
        Ok(())
    }

    fn owned_and_borrowed_collections(device: &Device) -> Result<()> {
        let (list, array, boxed) = (vec![1u8, 2, 3], [4u16, 5, 6, 7], Box::<[u32]>::from([8, 9, 10]));
        same!(device, list.clone().into_par_iter().zip(&array).zip(boxed.par_iter().cloned()).map(|((a, b), c)| (a, *b, c)).collect::<Vec<_>>());
        same_effect!(device, list, (&array).into_par_iter().zip(&mut list).for_each(|(from, to)| *to = *from as u8));
        Ok(())
    }
}
