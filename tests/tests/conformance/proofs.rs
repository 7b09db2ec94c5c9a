//! A launch's C source has no check that cannot fail in it, and keeps every one that can.

use crate::support::*;

const THREADS: usize = 40;

/// Each body reads `data`, and just stays inside it if that has `len` elements and `n` is 24.
macro_rules! just_inside {
    ($($test:ident, $len:expr, |$i:ident, $n:ident, $data:ident| $body:expr;)*) => {
        on_backends! { [opencl, cuda] $(
            fn $test(device: &Device) -> Result<()> {
                #[device]
                fn read($i: usize, $n: usize, $data: &[u32]) -> u32 {
                    $body
                }

                #[kernel]
                fn each(n: usize, data: &[u32], out: &mut [u32]) {
                    out[global_id().x] = read(global_id().x, n, data);
                }

                let (data, mut out) = (small_numbers($len), [0; THREADS]);
                let text = each(24, &data, &mut out).cuda_source_for(THREADS)?;
                assert!(!text.contains("fault"), "{text}");
                each(24, &data, &mut out).launch(device, THREADS)?;
                assert_eq!(out, std::array::from_fn(|i| read(i, 24, &data)));
                let error = failure(each(24, &data[1..], &mut out).launch(device, THREADS));
                assert!(error.contains("out of"), "{error}");
                Ok(())
            }
        )*}
    };
}

just_inside! {
    rows, THREADS * 24, |i, n, data| (0..n).map(|k| data[i * n + k]).sum();
    tiles, 24, |_i, n, data| (0..n).step_by(8).map(|start| (0..8).map(|k| data[start + k]).sum::<u32>()).sum();
    a_last_tile_that_is_short, 24, |_i, n, data| {
        (0..n).step_by(7).map(|start| (0..7.min(n - start)).map(|k| data[start + k]).sum::<u32>()).sum()
    };
    an_index_made_before_its_guard, 2 * 23 + 1, |i, n, data| {
        let at = 2 * i;
        if i >= n || n == 0 {
            return 0;
        }
        data[at]
    };
    neighbours_with_a_sign, 24, |i, n, data| {
        let at = |step: i32| i as i32 + step;
        (-2..=2).map(at).filter(|&at| at >= 0 && at < n as i32).map(|at| data[at as usize]).sum()
    };
    clamped_neighbours, 24, |i, n, data| data[i.saturating_sub(1).min(n - 1)] + data[(i + 1).min(n - 1)];
    a_difference_after_a_comparison, THREADS - 1, |i, n, data| {
        (1..n).map(|back| if i >= back { data[i - back] } else { 0 }).sum()
    };
    an_option, THREADS - 24, |i, n, data| i.checked_sub(n).map_or(7, |at| data[at]);
    a_second_counter, 3 * 23 + 1, |_i, n, data| {
        let (mut at, mut sum) = (0, 0);
        for _ in 0..n {
            sum += data[at];
            at += 3;
        }
        sum
    };
    a_test_of_a_sum, 24, |_i, n, data| {
        let (mut at, mut sum) = (0, 0);
        while at + 4 <= n {
            sum += data[at] * data[at + 3];
            at += 4;
        }
        sum
    };
    backwards, 24, |i, n, data| (0..n).rev().fold(i as u32, |record, k| mix(record, data[k]));
    a_remainder_of_a_loaded_index, 24, |i, n, data| data[(data[0] as usize + i) % n];
}

#[kernel]
fn scaled(factor: usize, out: &mut [u64]) {
    let i = global_id().x;
    let product = i * factor;
    out[i] = if product > 5 { (product / 3 + (product >> 33)) as u64 } else { 1 };
}

#[kernel]
fn signed(start: i32, out: &mut [u32]) {
    let i = global_id().x;
    out[i] = if start.wrapping_add(i as i32) < start { 1 } else { 2 };
}

#[kernel]
fn pairs(values: &[[u32; 4]], offset: &[u32], out: &mut [u32]) {
    let i = global_id().x;
    out[i] = values[i][0] + values[i][3] + (0..4).map(|k| offset[4 * i + k]).sum::<u32>();
}

#[kernel]
fn halving(by: usize, data: &[u32], out: &mut [u32]) {
    out[0] = data[thread_idx().x];
    let mut stride = 64;
    while stride > 0 {
        sync_threads();
        stride /= by;
    }
}

#[kernel]
fn sparse(starts: &[u32], columns: &[u32], x: &[u32], out: &mut [u32]) {
    let (row, mut record) = (global_id().x, 5);
    for k in starts[row] as usize..starts[row + 1] as usize {
        record = mix(record, x[columns[k] as usize]);
    }
    out[row] = record;
}

#[kernel]
fn segments(spans: &[[usize; 2]], data: &mut [u32]) {
    let [start, len] = spans[global_id().x];
    for k in 0..len {
        data[start.wrapping_add(k)] += 1;
    }
}

#[kernel]
fn positions(out: &mut [u32]) {
    let (at, size) = (global_id(), global_size());
    let x = block_idx().x * block_dim().x + thread_idx().x;
    if x % 5 != 0 {
        out[at.y * size.x + at.x] += (x + 3 * at.y) as u32;
    }
}

#[kernel]
fn smooth(width: usize, image: &[u8], out: &mut [u32]) {
    let (x, y) = (global_id().x, global_id().y);
    let mut record = ((width - 1 - x) * 3) as u32;
    for dy in -1..2 {
        for dx in 0..3 {
            record = mix(record, image[(y as i32 + 1 + dy) as usize * (width + 2) + x + dx] as u32);
        }
    }
    out[y * width + (width - 1 - x)] = record;
}

on_backends! { [opencl, cuda]
    fn a_large_launch_finds_its_neighbours(device: &Device) -> Result<()> {
        for (width, height) in [(256, 256), (301, 219)] {
            let image: Vec<_> = (0..(width + 2) * (height + 2)).map(|i| (i % 251) as u8).collect();
            let mut out = vec![0; width * height];
            smooth(width, &image, &mut out).launch(device, (width, height))?;
            let expected = |from_right: usize, y: usize| {
                let at = |k: usize| (y + k / 3) * (width + 2) + width - 1 - from_right + k % 3;
                (0..9).fold(3 * from_right as u32, |record, k| mix(record, image[at(k)].into()))
            };
            assert!(out.into_iter().enumerate().all(|(i, got)| got == expected(i % width, i / width)));
        }
        Ok(())
    }

    fn very_many_blocks_each_run_once(device: &Device) -> Result<()> {
        let grids = [
            (Grid::new(1 << 14, 2), 1 << 15, 1),
            (Grid::new((1 << 14) + 1, 8), (1 << 17) + 8, 1),
            (Grid::new((20, 1000), (3, 2)), 60, 2000),
            (Grid::new((19, 1000), (3, 2)), 57, 2000),
        ];
        for (grid, width, height) in grids {
            let mut out = vec![1; width * height];
            assert!(positions(&mut out).cuda_source_for(grid)?.contains("part++"));
            positions(&mut out).launch(device, grid)?;
            let expected = |x: usize, y: usize| if x % 5 != 0 { (1 + x + 3 * y) as u32 } else { 1 };
            assert!(out.into_iter().enumerate().all(|(i, got)| got == expected(i % width, i / width)));
        }
        Ok(())
    }

    fn a_loop_with_loaded_bounds_finds_its_first_fault(device: &Device) -> Result<()> {
        let (x, mut out) = ([10, 20, 30], [0; 3]);
        assert!(sparse(&[0; 4], &[0], &x, &mut out).cuda_source_for(3)?.contains("in_range"));
        sparse(&[0, 2, 1, 4], &[2, 0, 1, 2], &x, &mut out).launch(device, 3)?;
        assert_eq!(out, [&[30, 10][..], &[], &[10, 20, 30]].map(|row| row.iter().copied().fold(5, mix)));
        for (end, columns, x, words) in [
            (4, [0, 3, 9, 1], &x[..], "the len is 3 but the index is 3"),
            (5, [0, 1, 2, 0], &x[..], "the len is 4 but the index is 4"),
            (u32::MAX, [0, 1, 7, 0], &x[..], "the len is 3 but the index is 7"),
            (1, [0; 4], &[][..], "the len is 0 but the index is 0"),
        ] {
            let error = failure(sparse(&[0, end], &columns, x, &mut out).launch(device, 1));
            assert!(error.contains(words), "{error}");
        }
        Ok(())
    }

    fn a_loop_with_a_loaded_start_stays_in_its_slice(device: &Device) -> Result<()> {
        let mut data = [0; 6];
        segments(&[[1, 2], [4, 2], [9, 0]], &mut data).launch(device, 3)?;
        assert_eq!(data, [0, 1, 1, 0, 1, 1]);
        for (span, index) in [([4, 3], 6), ([0, 7], 6), ([usize::MAX, 2], usize::MAX)] {
            let error = failure(segments(&[span], &mut data).launch(device, 1));
            assert!(error.contains(&format!("the len is 6 but the index is {index}")), "{error}");
        }
        Ok(())
    }

    fn a_value_that_outgrows_32_bits_gets_64(device: &Device) -> Result<()> {
        let limits = [i32::MAX as usize, u32::MAX as usize];
        let factors = limits.into_iter().flat_map(|limit| [limit, limit + 1]);
        for factor in [3].into_iter().chain(factors).chain([usize::MAX, 3]) {
            let mut out = [0; 2];
            scaled(factor, &mut out).launch(device, 2)?;
            assert_eq!(out, [1, if factor > 5 { (factor / 3 + (factor >> 33)) as u64 } else { 1 }]);
        }
        Ok(())
    }

    fn a_sum_wraps_after_launches_in_which_it_did_not(device: &Device) -> Result<()> {
        for (start, expected) in [(0, [2, 2]), (i32::MAX - 1, [2, 2]), (i32::MAX, [2, 1])] {
            let mut out = [0; 2];
            signed(start, &mut out).launch(device, 2)?;
            assert_eq!(out, expected);
        }
        Ok(())
    }

    fn elements_may_start_anywhere(device: &Device) -> Result<()> {
        let (values, offset) = (device.upload(&[[1, 0, 0, 2]; 2])?, device.upload(&Vec::from_iter(0..12))?);
        for start in [0, 1, 2, 4] {
            let mut out = [0; 2];
            pairs(&values, &offset.view(start..start + 8)?, &mut out).launch(device, 2)?;
            assert_eq!(out, [9, 25].map(|sum| sum + 4 * start as u32));
        }
        Ok(())
    }

    fn code_after_a_certain_fault_is_still_checked(device: &Device) -> Result<()> {
        let error = failure(halving(0, &[0; 0], &mut [0]).launch(device, Grid::new(1, 4)));
        assert!(error.contains("out of bounds") || error.contains("divide by zero"), "{error}");
        Ok(())
    }
}
